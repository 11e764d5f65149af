import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.contrasts import parse_contrast
from brainless_engine.plan.document import parse
from brainless_engine.plan.editor.forms import LABELLED, PLAIN, Form
from brainless_engine.plan.editor.labels import add, relabel
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile, shipped_plans
from brainless_engine.plan.settings import TABLES

PLAN = """name = "n"
[models.falandays]
nodes = 16
[models.big]
kind = "falandays"
[tasks.tracking]
[tasks.pong]
ticks = 900
[sweep]
scale = [0, 0.01, 1]
[conditions]
both = {}
big = { adapt_weights = false }
lone = { model = "falandays", task = "PONG" }
[contrasts]
conditions = "big - Both"
models = "big - falandays"
axis = "scale[1] - scale[0]"
tasks = "task[pong] - task[tracking]"
"""


def field(text, key, name):
    form = Form(parse(text))
    return next(each for each in form.fields(form.sections[key]) if each.name == name)


def test_every_table_of_a_plan_has_a_form():
    assert {*LABELLED, *PLAIN, "claims"} == set(TABLES)  # claims are written by confirm, or in the TOML view


@pytest.mark.parametrize("name", shipped_plans())
def test_typing_what_a_field_shows_changes_nothing(name):
    text = PlanFile.open(name).text
    form = Form(parse(text))
    fields = [each for section in form.sections.values() for each in form.fields(section) if each.value is not None]
    assert fields
    for each in fields:
        assert tomllib.loads(each.enter(text, each.shown)) == tomllib.loads(text)


def test_a_default_is_what_the_cells_get():
    cells = PlanFile(PLAN).plan().cells
    for key, chosen in (
        (("tasks", "pong"), lambda cell: cell.task == "pong"),
        (("conditions", "both"), lambda cell: cell.condition == "both"),
    ):
        for name in ("nodes", "weight_init", "warmup"):
            taken = {str(cell.values[name]) for cell in cells if chosen(cell)}
            assert set(field(PLAN, key, name).default.split(" or ")) == taken
    assert field(PLAN, ("tasks", "pong"), "weight_init").default == "pong_mixed"


@pytest.mark.parametrize(
    ("typed", "values"), [("0.5, 2", (0.5, 2)), ("[.5 2]", (0.5, 2)), ("1e-3,", (0.001,)), (" 3 ", (3,))]
)
def test_an_axis_takes_a_list_as_people_type_it(typed, values):
    assert PlanFile(
        field(PLAN, ("sweep", "scale"), "values").enter(PLAN.split("[contrasts]")[0], typed)
    ).plan().axes == {"scale": values}


def test_an_axis_of_lists():
    text = 'name = "n"\n[models.falandays]\n[tasks.delayed_cue]\n[sweep]\ndelays = [[1]]'
    values = field(text, ("sweep", "delays"), "values")
    assert PlanFile(values.enter(text, "[1, 2], [8]")).plan().axes == {"delays": ((1, 2), (8,))}


def test_an_axis_becomes_a_range_and_a_list_again():
    def spaced(text, spacing):
        return field(text, ("sweep", "scale"), "spacing").enter(text, spacing)

    assert parse(spaced(PLAN, "linear"))["sweep"]["scale"] == {"from": 0, "to": 1, "points": 3, "spacing": "linear"}
    log = spaced(PLAN, "log")
    log = field(log, ("sweep", "scale"), "points").enter(log, "3")
    assert parse(spaced(log, "list"))["sweep"]["scale"] == [0.01, 0.1, 1]


@given(st.data(), st.text(max_size=12) | st.sampled_from(["nan", "9" * 5000, "[[", "1,5", "{}", "-0"]))
def test_whatever_is_typed_leaves_a_form_and_faults_that_have_a_place(data, typed):
    form = Form(parse(PLAN))
    fields = [each for section in form.sections.values() for each in form.fields(section)]
    text = data.draw(st.sampled_from(fields)).enter(PLAN, typed)
    form = Form(parse(text))
    for section in form.sections.values():
        assert all(isinstance(each.shown, str) for each in form.fields(section))
    try:
        PlanFile(text).plan()
    except PlanError as error:
        faults = error.faults
    else:
        faults = []
    assert all(form.section_of(fault) in form.sections.values() for fault in faults)


@pytest.mark.parametrize(
    "text",
    ["models = 3\nsweep = [1]\nx = 1979-05-27", "[[models]]\n[tasks]\na = 1\n[sweep]\nb = {}\n[contrasts.c]", ""],
)
def test_a_plan_of_the_wrong_shape_still_has_a_form(text):
    form = Form(parse(text))
    shown = [each.name for section in form.sections.values() for each in form.fields(section)]
    assert "name" in shown
    assert ("x" in shown) == ("x =" in text)


@given(
    st.sampled_from([("models", "falandays"), ("models", "big"), ("tasks", "pong"), ("conditions", "big")]),
    st.sampled_from(["new", "two words", "if", "2nd", "a-b", "né", "BIG_2", "it is [b]"]),
)
def test_renaming_changes_no_cell_and_no_contrast(key, label):
    def meaning(text):
        plan = PlanFile(text).plan()
        weights = [parse_contrast(each, plan.factors).groups(plan.cells) for each in plan.contrasts.values()]
        return [(cell.model_kind, cell.task_kind, cell.values) for cell in plan.cells], weights

    once = relabel(PLAN, key, label)
    assert label in parse(once)[key[0]]
    assert meaning(once) == meaning(relabel(once, (key[0], label), "again")) == meaning(PLAN)


@pytest.mark.parametrize(("label", "why"), [(" BOTH", "is taken"), ("", "must start"), ("=1+1", "must start")])
def test_a_bad_label_is_refused(label, why):
    with pytest.raises(BrainlessError, match=why):
        add(PLAN, "conditions", label, {})
    with pytest.raises(BrainlessError, match=why):
        relabel(PLAN, ("conditions", "big"), label)
