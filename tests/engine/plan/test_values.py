"""Values as people type or compute them have one meaning in a file, after --set, after --at and in Python."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brainless_engine as brainless
from brainless_engine.plan.contrasts import parse_contrast
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.picking import picked_levels, typed_places

PLAN = """name = "values"
[models.falandays]
[tasks.tracking]
[tasks.delayed_cue]
[sweep]
scale = [0.1, 0.30000000000000004, 1]
"""
OWN_LEAKS = PLAN + "[conditions]\nlow = { leak = 0.1 }\nhigh = { leak = 0.5 }\n"
LAB_SWEEP = (Path(__file__).parent / "brainlesslab" / "sweep.toml").read_text()


def plan(*overrides, text=PLAN):
    return PlanFile(text, overrides=overrides).plan()


def refusal(*overrides, text=PLAN):
    with pytest.raises(PlanError) as caught:
        plan(*overrides, text=text)
    return str(caught.value)


def swept(name, values):
    made = brainless.make_plan(name="x", models={"falandays": {}}, tasks={"tracking": {}}, sweep={name: values})
    return made.plan().axes[name]


@pytest.mark.parametrize(
    ("name", "values", "levels"),
    [
        ("leak", np.linspace(0.1, 0.5, 5), (0.1, 0.2, 0.3, 0.4, 0.5)),
        ("leak", np.linspace(0, 1, 4).tolist(), (0, 0.3333333333, 0.6666666667, 1)),
        ("leak", np.arange(0.1, 0.35, 0.1), (0.1, 0.2, 0.3)),
        ("leak", np.arange(0.3, -0.05, -0.1), (0.3, 0.2, 0.1, 0)),
        ("leak", np.linspace(0.1, 0.5, 5, dtype=np.float32), (0.1, 0.2, 0.3, 0.4, 0.5)),
        ("leak", pd.Series([0.1, 0.3], dtype="float32"), (0.1, 0.3)),
        ("leak", [0, 0.1 * 3, np.float64(0.7), Fraction(4, 5)], (0, 0.3, 0.7, 0.8)),
        ("leak", [0.1, 1 / 3, 0.4, 0.40000000001], (0.1, 1 / 3, 0.4, 0.40000000001)),
        ("scale", [0.0, 1e-20, 1.0], (0, 1e-20, 1)),
        ("scale", np.logspace(-1, 1, 5), (0.1, 0.316227766, 1, 3.16227766, 10)),
        ("nodes", np.geomspace(16, 256, 5), (16, 32, 64, 128, 256)),
        ("eye_offset_deg", np.linspace(-0.3, 0.1, 5), (-0.3, -0.2, -0.1, 0, 0.1)),
        ("eye_offset_deg", {"from": -0.3, "to": 0.1, "points": 5}, (-0.3, -0.2, -0.1, 0, 0.1)),
        ("ports", np.array(["fixed", "bernoulli"]), ("fixed", "bernoulli")),
        ("rectify", np.array([True, False]), (True, False)),
    ],
)
def test_computed_levels_are_the_ones_that_were_meant(name, values, levels):
    assert swept(name, values) == levels


@given(st.integers(-900, 899), st.integers(1, 900), st.integers(3, 12))
def test_numpy_gives_the_levels_of_a_range_and_each_can_be_named(start, length, points):
    first, last = start / 10, (start + length) / 10
    computed = np.linspace(first, last, points)
    levels = swept("eye_offset_deg", computed)
    assert levels == swept("eye_offset_deg", {"from": first, "to": last, "points": points})
    exact = [Fraction(start, 10) + Fraction(length * step, 10 * (points - 1)) for step in range(points)]
    assert levels == pytest.approx(exact, rel=1e-9, abs=0)
    resolved = plan(f"sweep.eye_offset_deg={list(levels)}")
    assert picked_levels(resolved, {"eye_offset_deg": computed.tolist()}) == {"eye_offset_deg": list(levels)}


@pytest.mark.parametrize(
    ("override", "value"),
    [
        ("leak=.5", 0.5),
        ("leak=+.5e0", 0.5),
        ("leak=1.", 1),
        ("nodes=032", 32),
        ("nodes=32.00000000000001", 32),
        ("eye_offset_deg=−.5", -0.5),
        ("rectify=TRUE", True),
        ("pairing_key=007", "007"),
        ("pairing_key='a b'", "a b"),
        ("delays=8", (8,)),
        ("delays=8,32", (8, 32)),
        ("delays=(8, 32)", (8, 32)),
    ],
)
def test_a_typed_value(override, value):
    name = override.partition("=")[0]
    assert {cell.values[name] for cell in plan(override).cells if name in cell.values} == {value}


@pytest.mark.parametrize(
    ("name", "typed", "levels"),
    [
        ("ports", "[fixed,bernoulli]", ("fixed", "bernoulli")),
        ("ports", "Fixed, 'bernoulli'", ("fixed", "bernoulli")),
        ("ports", "[“fixed”, “bernoulli”]", ("fixed", "bernoulli")),
        ("pairing_key", "[01,a b]", ("01", "a b")),
        ("rectify", "[True,False]", (True, False)),
        ("leak", "[.1,.5]", (0.1, 0.5)),
        ("leak", "0.1,0.5", (0.1, 0.5)),
        ("leak", "[0.  0.5 1. ]", (0, 0.5, 1)),
        ("leak", ".5", (0.5,)),
        ("leak", "{from=.01, to=1, points=3, spacing=log}", (0.01, 0.1, 1)),
        ("nodes", "16,32", (16, 32)),
        ("delays", "[8],[8,32]", ((8,), (8, 32))),
    ],
)
def test_a_typed_axis(name, typed, levels):
    assert plan(f"sweep.{name}={typed}").axes[name] == levels


@pytest.mark.parametrize(
    ("text", "overrides", "message"),
    [
        (OWN_LEAKS, ["leak=0.9"], "win over it (conditions.low.leak, conditions.high.leak)"),
        (OWN_LEAKS, ["tasks.tracking={leak=0.9}"], "reaches no cell"),
        (PLAN, ["models.falandays.scale=2"], "win over it (sweep.scale)"),
        (PLAN, ["leak=0.9", "sweep.leak=[0,1]"], "win over it (sweep.leak)"),
        (PLAN.replace("scale", "controller = ['null']\n#"), ["leak=0.9"], "it needs controller = reservoir"),
        (PLAN + "[refine]\nrounds = 0\n", ["refine.points=3"], "no effect while refine.rounds = 0"),
        (LAB_SWEEP, ["leak=0.9"], "reaches no cell"),
        (PLAN, ["scale=0,5"], "one number or several"),
        (PLAN, ["sweep.ticks=1,000"], "one number or several"),
        (PLAN, ["nodes=32.001"], "must be a whole number"),
        (PLAN, ["resamples=100"], "Did you mean 'analysis.resamples'?"),
    ],
    ids=range(11),
)
def test_an_override_that_would_do_nothing_or_is_ambiguous_is_refused(text, overrides, message):
    found = refusal(*overrides, text=text)
    assert found.startswith(f"--set {overrides[0]}: ")
    assert message in found


def test_an_override_may_reach_only_some_cells():
    found = plan("leak=0.9", text=OWN_LEAKS + "usual = {}\n")
    assert {cell.condition: cell.values["leak"] for cell in found.cells} == {"low": 0.1, "high": 0.5, "usual": 0.9}
    found = plan("models.sorn={}", "link_probability=0.3")
    assert {cell.model: cell.values.get("link_probability") for cell in found.cells} == {"falandays": 0.3, "sorn": None}


def test_an_override_that_a_later_one_replaces_is_told_of():
    file = PlanFile(PLAN, overrides=["leak=0.1", "blocks=3", "LEAK=0.2"])
    assert file.notes == ["--set leak=0.1 is replaced by the later --set LEAK=0.2"]
    assert file.plan().cells[0].values["leak"] == 0.2


def test_a_plan_that_was_loaded_with_a_setting_can_go_on_to_sweep_it():
    base = brainless.load_plan(PlanFile(PLAN), leak=np.float32(0.3))
    assert base.plan().cells[0].values["leak"] == 0.3
    assert brainless.load_plan(base, {"sweep.leak": [0, 1]}).plan().axes["leak"] == (0, 1)


def test_an_unknown_key_gets_a_few_names_of_this_plan():
    guess, names = refusal("laek=1").split(" The nearest in this plan: ")
    assert guess.endswith("Did you mean 'leak'?")
    assert len(names.split(", ")) == 5
    assert "e_cells" not in refusal("e_cell=1").partition("unknown key")[2]


@pytest.mark.parametrize(
    ("options", "picked"),
    [
        (["scale=.3"], {"scale": [0.30000000000000004]}),
        (["task=Tracking", " TASK = delayed_cue"], {"task": ["tracking", "delayed_cue"]}),
        (["task=tracking,delayed_cue"], {"task": ["tracking", "delayed_cue"]}),
        (["scale=[1, 1e-1]", "scale=1.0"], {"scale": [1, 0.1]}),
        (["delays=8,32"], {"delays": [(8, 32)]}),
        (["delays=8", "delays=32"], {"delays": [(8,), (32,)]}),
    ],
)
def test_at_keeps_every_level_that_it_names(options, picked):
    assert picked_levels(plan("sweep.delays=[[8],[32],[8,32]]"), typed_places(options)) == picked


@pytest.mark.parametrize("option", ["scale=0.3001", "scale=true", "scale=nan", "scale=", "scale", "task=pong,tracking"])
def test_at_refuses_what_is_no_level(option):
    with pytest.raises(brainless.BrainlessError, match=r"^(no scale|no task|--at takes)"):
        picked_levels(plan(), typed_places([option]))


def test_a_contrast_names_a_level_by_its_rounded_value():
    assert parse_contrast("scale[0.3] - scale[.1]", plan().factors).weights == {0.30000000000000004: 1, 0.1: -1}


def test_an_imported_target_keeps_a_value_that_is_the_default():
    open_target = '[[targets]]\nid = "open"\ncomposition = { count = 16 }\n'
    assert [cell.values["leak"] for cell in plan("leak=0.9", text=LAB_SWEEP + open_target).cells] == [0.1, 0.25, 0.9]
    assert {cell.values["nodes"] for cell in plan("nodes=20", text=LAB_SWEEP).cells} == {20}


def test_an_imported_sweep_without_labels_is_labelled_by_its_values_and_no_two_titles_are_alike():
    assert list(plan(text=LAB_SWEEP.replace("label = ", "# ")).titles.values()) == ["leak 0.1", "leak 0.25"]
    assert len(set(plan(text=LAB_SWEEP.replace("0.25}", "0.1}")).titles.values())) == 2


def test_another_format_of_brainlesslab_plan_gets_one_line():
    old = 'format = "brainlesslab-plan"\nformat_version = 1\nid = "x"\n[[targets]]\nid = "a"\nn_nodes = 9\n[sweep]\n'
    (line,) = refusal(text=old).splitlines()
    assert line.startswith("plan:2: format_version: 1 is not supported: only version 4")


@given(
    st.sampled_from(["leak", "scale", "delays", "sweep.delays", "sweep.ports", "tasks.tracking", "sweep", "name"]),
    st.lists(st.sampled_from([*"[]{}(),=.'\" \\#\n−", "1", "nan", "1e999", "9" * 400, "fixed", "true", "from"])).map(
        "".join
    ),
)
def test_any_typed_text_gives_a_result_or_a_clear_error(key, typed):
    with suppress(brainless.BrainlessError):
        assert plan(f"{key}={typed}").cells
    with suppress(brainless.BrainlessError):
        assert picked_levels(plan("sweep.delays=[[8]]"), [("scale" if "." in key else "delays", typed)])
