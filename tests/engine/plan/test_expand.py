"""What a document's tables come to, cell by cell."""

import math
import tomllib

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_engine.plan.design import Design
from brainless_engine.plan.expand import resolve
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile, shipped_plans
from brainless_engine.plan.pairing import pairing
from brainless_engine.runs.record.layout import StoredPlan

LEAST = {"name": "x", "models": {"falandays": {}}, "tasks": {"tracking": {}}}


def plan(**tables):
    return resolve(LEAST | tables)


def faults(**tables):
    with pytest.raises(PlanError) as caught:
        plan(**tables)
    return {".".join(fault.key): fault.message for fault in caught.value.faults}


def test_defaults():
    found = plan()
    assert (found.seed, found.partition, found.blocks, found.trials) == (0, "development", 32, 4)
    assert (found.analysis.resamples, found.analysis.interval) == (5000, "guarded")
    (cell,) = found.cells
    assert (cell.condition, cell.values["nodes"], cell.values["ports"]) == ("default", 64, "fixed")


@pytest.mark.parametrize(
    ("places", "gain"),
    [("", 8), ("m", 1), ("t", 2), ("mt", 2), ("mc", 3), ("mtc", 3), ("mts", 4)],
)
def test_a_later_place_wins_over_the_preset_and_the_earlier_ones(places, gain):
    def at(place, value):
        return {"input_gain": value} if place in places else {}

    (cell,) = plan(
        models={"falandays": at("m", 1)},
        tasks={"cartpole": at("t", 2)},
        conditions={"only": at("c", 3)},
        sweep=at("s", [4]),
    ).cells
    assert cell.values["input_gain"] == gain


def test_a_task_presets_the_model_until_the_plan_says_otherwise():
    tasks = {"tracking": {}, "pong": {}}
    assert [cell.values["weight_init"] for cell in plan(tasks=tasks).cells] == ["excitatory", "pong_mixed"]
    chosen = plan(tasks=tasks, models={"falandays": {"weight_init": "excitatory"}})
    assert [cell.values["weight_init"] for cell in chosen.cells] == ["excitatory"] * 2


def test_cells_are_the_product_in_the_order_of_the_plan():
    found = plan(
        tasks={"pong": {}, "tracking": {}}, sweep={"leak": [1, 0], "nodes": [9, 3]}, conditions={"b": {}, "a": {}}
    )
    assert [(c.task, c.values["leak"], c.values["nodes"], c.condition) for c in found.cells] == [
        (task, leak, nodes, condition)
        for task in ("pong", "tracking")
        for leak in (1, 0)
        for nodes in (9, 3)
        for condition in "ba"
    ]
    assert [cell.id for cell in found.cells] == list(range(16))


def test_a_confined_condition_exists_only_there():
    found = plan(
        models={"falandays": {}, "small": {"kind": "falandays", "nodes": 8}},
        tasks={"tracking": {}, "pong": {}},
        conditions={"p": {"task": "pong"}, "s": {"model": "Small"}, "one": {"model": "falandays", "task": "tracking"}},
    )
    assert [str(cell) for cell in found.cells] == [
        "falandays, tracking, one",
        "falandays, pong, p",
        "small, tracking, s",
        "small, pong, p",
        "small, pong, s",
    ]


@pytest.mark.parametrize(
    ("name", "span", "values"),
    [
        ("leak", {"from": 0, "to": 0.4, "points": 5}, (0, 0.1, 0.2, 0.3, 0.4)),
        ("scale", {"from": 100, "to": 0.01, "points": 5, "spacing": "log"}, (100, 10, 1, 0.1, 0.01)),
        ("nodes", {"from": 16, "to": 256, "points": 5, "spacing": "log"}, (16, 32, 64, 128, 256)),
    ],
)
def test_ranges_give_round_values(name, span, values):
    assert plan(sweep={name: span}).axes == {name: values}


def test_case_and_stray_spaces_do_not_matter_but_labels_keep_their_case():
    tidy = plan(models={"falandays": {"ports": "bernoulli"}}, conditions={"My Own": {"leak": 1}})
    loose = {"Name": " x ", "MODELS": {"Falandays ": {" Ports": "Bernoulli "}}, "tasks": {"TRACKING": {}}}
    assert resolve(loose | {"conditions": {" My Own": {"LEAK": 1.0}}}) == tidy


def model(**values):
    return {"models": {"falandays": values}}


@pytest.mark.parametrize(
    ("tables", "key", "message"),
    [
        (model(leek=1), "models.falandays.leek", "Did you mean 'leak'? Allowed: kind, nodes"),
        (model(leak=2), "models.falandays.leak", "must be a number from 0 to 1, not 2"),
        (model(leak=math.nan), "models.falandays.leak", "not nan"),
        (model(scale=math.inf), "models.falandays.scale", "not inf"),
        (model(nodes=-math.inf), "models.falandays.nodes", "not -inf"),
        (model(nodes=6.5), "models.falandays.nodes", "a whole number"),
        (model(nodes=True), "models.falandays.nodes", "not true"),
        (model(nodes="64"), "models.falandays.nodes", 'not "64"'),
        (model(rectify=1), "models.falandays.rectify", "true or false"),
        (model(ports="fixd"), "models.falandays.ports", "Did you mean 'fixed'? Allowed: fixed, bernoulli"),
        (model(leak=0, LEAK=1), "models.falandays.LEAK", "repeats 'leak'"),
        (model(blocks=3), "models.falandays.blocks", "belongs at the top"),
        (model(delays=[3]), "models.falandays.delays", "has an effect in no cell"),
        (model(adapt_weights=False, weight_rate=2), "models.falandays.weight_rate", "needs adapt_weights = true"),
        (model(ticks=5, warmup=5), "models.falandays.warmup", "must be below ticks, which is 5"),
        ({"leak": 1}, "leak", "belongs under a model"),
        ({"name": " "}, "name", "text of 1 to 100"),
        ({"seed": 91337, "partition": "calibration"}, "partition", "the calibration's own"),
        ({"models": {}}, "models", "a plan needs a model"),
        ({"models": {"falanday": {}}}, "models.falanday", "Did you mean 'falandays'?"),
        ({"tasks": ["pong"]}, "tasks", "must be a table"),
        ({"tasks": {"delayed_cue": {"delays": [8, 8]}}}, "tasks.delayed_cue.delays", "distinct"),
        ({"tasks": {"delayed_cue": {"delays": []}}}, "tasks.delayed_cue.delays", "not []"),
        ({"sweep": {"scale": []}}, "sweep.scale", "a list of 1 to 2,000 values"),
        ({"sweep": {"scale": [1, 1.0]}}, "sweep.scale", "has 1 more than once"),
        ({"sweep": {"scale": [0, -0.0]}}, "sweep.scale", "has 0 more than once"),
        ({"sweep": {"scale": [1, math.nan]}}, "sweep.scale", "each value must be a number"),
        ({"sweep": {"scale": {"from": 0, "to": 1}}}, "sweep.scale", "needs points"),
        ({"sweep": {"scale": {"from": 0, "to": 1, "points": 3, "spacing": "log"}}}, "sweep.scale", "above 0"),
        ({"sweep": {"leak": [0]}, "conditions": {"a": {"leak": 1}}}, "conditions.a.leak", "is also an axis"),
        ({"conditions": {"a": {"task": "traking"}}}, "conditions.a.task", "Did you mean 'tracking'?"),
        ({"conditions": {"=1+1": {}}}, "conditions.=1+1", "must start with a letter or digit"),
        ({"conditions": {"a\x1b[2J": {}}}, "conditions.a\x1b[2J", "on one line"),
        ({"tasks": {"pong": {}, "tracking": {}}, "conditions": {"a": {"task": "pong"}}}, "tasks.tracking", "no cell"),
        ({"contrasts": {"a": 1}}, "contrasts.a", "must be text"),
        ({"analysis": {"interval": "bca"}}, "analysis.interval", "Allowed: guarded, expanded"),
    ],
)
def test_one_mistake_gives_one_fault_that_names_it(tables, key, message):
    found = faults(**tables)
    assert list(found) == [key]
    assert message in found[key]


def test_a_design_with_too_many_faults_to_report_still_has_its_valid_parts():
    tables = model(leak=0.5, **{f"unknown{number}": 1 for number in range(300)}) | {"sweep": {"scale": {}}}
    assert Design(LEAST | tables).models["falandays"].settings["leak"].value == 0.5
    found = faults(**tables)
    assert (len(found), found[""]) == (101, "has more than 100 faults; these are the first")


def test_pairing_is_told_from_the_seeds():
    assert pairing(plan(tasks={"tracking": {}, "pong": {}}, sweep={"scale": [0, 1], "nodes": [8, 9]}))[1:] == [
        "construction draws: shared across scale; differ by task, nodes",
        "world draws: shared across scale, nodes; differ by task",
    ]


def test_a_stored_plan_keeps_every_value_and_its_type():
    axes = {"scale": [0, 1, 1e-300], "nodes": [1], "rectify": [True], "ports": ["fixed"], "delays": [[1], [2, 3]]}
    found = plan(seed=2**63 - 1, tasks={"delayed_cue": {}}, sweep=axes)
    stored = StoredPlan.model_validate_json(StoredPlan(plan=found, dynamics={}).model_dump_json())
    assert repr(stored.plan) == repr(found)


WORDS = st.sampled_from(
    ["kind", "task", "model", "scale", "nodes", "delays", "warmup", "from", "to", "points", "pong", "both", "a / b", ""]
)
JUNK = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | WORDS | st.dates() | st.times(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS | st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


def holders(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from holders(item)


@settings(max_examples=250)
@given(st.data())
def test_junk_anywhere_gives_a_plan_or_a_plan_error(data):
    document = tomllib.loads(shipped_plans()["smoke"].read_text())
    document["sweep"]["leak"] = {"from": 0, "to": 1, "points": 2}
    for _ in range(data.draw(st.integers(1, 3))):
        holder = data.draw(st.sampled_from(list(holders(document))))
        if isinstance(holder, list):
            holder.append(data.draw(JUNK))
        else:
            holder[data.draw(st.sampled_from([*holder, "analysis"]) | WORDS)] = data.draw(JUNK)
    try:
        found = PlanFile(tomli_w.dumps(document)).plan()
    except PlanError as error:
        found = error
    if isinstance(found, PlanError):
        assert all(fault.message and fault.source == "plan" for fault in found.faults)
    else:
        assert all(math.isfinite(v) for cell in found.cells for v in cell.values.values() if isinstance(v, float))
