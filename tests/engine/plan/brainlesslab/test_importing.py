import math
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from brainless_engine import api
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.brainlesslab import vocabulary
from brainless_engine.plan.contrasts import parse_contrast
from brainless_engine.plan.editor.drafts import Draft
from brainless_engine.plan.estimate import bundles
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from brainless_engine.systems.registry import MODELS, TASKS, system_of
from tests.engine.plan.brainlesslab.writing import lab, target
from tests.engine.systems.direct import rows

NULL = {"controller": "reference_null"}
MINIMAL = 'format = "brainlesslab-plan"\nformat_version = 4\nid = "x"\n[[targets]]\nid = "a"\n'


def settings(text):
    return {cell.condition: cell.values for cell in PlanFile(text).plan().cells}


def faults(text):
    with pytest.raises(PlanError) as caught:
        PlanFile(text).plan()
    return str(caught.value).splitlines()


def contrasts(text):
    """By name, the weight of each condition."""
    plan = PlanFile(text).plan()
    groups = {name: parse_contrast(each, plan.factors).groups(plan.cells) for name, each in plan.contrasts.items()}
    return {name: {plan.cells[id_].condition: w for id_, w in group.items()} for name, (group,) in groups.items()}


@pytest.mark.parametrize("tasks", ["tracking", "pong", "cartpole-plank-easy", "delayed-cue", "probes"])
@pytest.mark.parametrize("model", ["falandays", "sorn"])
def test_every_row_of_the_reference_outcomes(model, tasks):
    path = Path(__file__).parent / "outcomes" / f"{model}-{tasks}.toml"
    plan, table = PlanFile.open(path).plan(), pd.read_csv(path.with_suffix(".csv"), na_filter=False)
    assert plan.total == len(table)
    for cells in bundles(plan):
        found = rows(plan, range(plan.blocks), plan.trials, cells=cells)
        for place, cell in enumerate(cells):
            expected = table[table.target == cell.condition].sort_values(["block", "trial"])
            np.testing.assert_allclose(found["raw"][:, place].ravel(), expected.raw, rtol=0, atol=1e-9)
            np.testing.assert_array_equal(found["ticks"][:, place].ravel(), expected.ticks)


@pytest.mark.parametrize(
    ("name", "cells"), [("ablate-delayed-cue", 3), ("calibration-tracking", 1), ("falandays-core", 8)]
)
def test_the_original_plans_are_read_and_their_import_is_the_same_plan(shared, name, cells):
    file = PlanFile.open(shared / "data" / "brainlesslab" / f"{name}.toml")
    ours = PlanFile(file.effective())
    assert (len(file.plan().cells), ours.imported, ours.plan()) == (cells, None, file.plan())


def test_brainlesslabs_defaults_replace_our_presets():
    plan = PlanFile(MINIMAL).plan()
    assert (plan.blocks, plan.trials, plan.cells[0].model, plan.cells[0].task) == (1, 1, "falandays", "delayed_cue")
    found = settings(lab(target("p", "pong"), target("c", "cartpole_plank_easy", "sorn")))
    assert (
        found["p"].items() >= {"nodes": 200, "ports": "bernoulli", "weight_init": "excitatory", "ticks": 7200}.items()
    )
    assert found["c"].items() >= {"nodes": 200, "input_gain": 1, "input_share": 0.05, "output_share": 0.05}.items()


FALANDAYS = [
    ("leak", "leak", 0.11), ("lrate_wmat", "weight_rate", 0.12), ("lrate_targ", "target_rate", 0.13),
    ("threshold_mult", "threshold", 0.14), ("targ_min", "target_floor", 0.15), ("input_weight", "input_weight", 0.16),
    ("link_p", "link_probability", 0.17), ("input_link_p", "input_probabilities", (0.1, 0, 1)),
    ("weight_init_mode", "weight_init", "legacy_normal"), ("weight_init_std", "weight_sd", 0.18),
    ("recurrent_init_scale", "scale", 0.19), ("rectify", "rectify", True), ("repair_masks", "repair_masks", True),
    ("membrane_noise", "membrane_noise", 0.21), ("noise_gain", "noise_gain", 0.22),
]  # fmt: skip
SORN = [
    ("inhibitory_fraction", "inhibitory_ratio", 0.11), ("p_ee", "ee_probability", 0.12),
    ("p_ei", "ei_probability", 0.13),
    ("p_ie", "ie_probability", 0.14), ("p_input", "input_share", 0.15), ("p_output", "output_share", 0.16),
    ("ee_row_sum", "scale", 0.17), ("ei_row_sum", "ei_sum", 0.18), ("ie_row_sum", "ie_sum", 0.19),
    ("input_row_sum", "input_sum", 0.21), ("T_E_max", "threshold_range", 0.22), ("T_I_max", "inhibitory_range", 0.23),
    ("eta_stdp", "stdp_rate", 0.24), ("eta_ip", "threshold_rate", 0.25), ("H_ip", "firing_goal", 0.26),
]  # fmt: skip


@pytest.mark.parametrize(("node", "terms", "more"), [("falandays", FALANDAYS, {"drive": "oosawa"}), ("sorn", SORN, {})])
def test_each_node_parameter_reaches_its_own_setting(node, terms, more):
    text = lab(target(node=node, parameters={theirs: value for theirs, _, value in terms} | more), target("b"))
    assert settings(text)["a"].items() >= {ours: value for _, ours, value in terms}.items()
    assert settings(text)["b"] == settings(lab(target("b")))["b"]  # or an extension would change it


def test_settings_that_change_their_form():
    keys = {"pairing_key": "p", "construction_key": "c\x9b\né", "mechanism_key": "m"}
    options = {"stim_speed_rad": math.pi / 60, "movement_amp": 4, "theta0": 0, "direction0": -1}
    text = lab(
        target("t", "tracking", options=options, verbs=[("shuffle_input", 3), ("blind_input", 9)], **keys),
        target("d", parameters={"axis": "dale", "inhibitory_frac": 0.5, "learn_on": False}, label="a\nb"),
        target("c", "cartpole_plank_easy", options={"initial_ranges": [[-1, 1], [0, 0], [-2, 2], [3, 4]]}),
        target("n", controller="reference_nullblindpolicy"),
        evaluation={"construction_scope": "trial"},
    )
    found = settings(text)
    ours = {"stimulus_speed": 3, "turn_rate": 4, "theta0": (0,), "direction0": -1, "shuffle_at": 3, "blind_at": 9}
    assert found["t"].items() >= (keys | ours | {"construction_scope": "trial"}).items()
    assert found["d"].items() >= {"dale": True, "inhibitory_share": 0.5, "adapt_targets": False}.items()
    assert (found["c"]["initial_ranges"], found["n"]["controller"]) == ((-1, 1, 0, 0, -2, 2, 3, 4), "null")
    assert PlanFile(text).effective().replace("\n", "").isprintable()


def test_every_term_names_a_parameter_of_ours_and_is_in_the_manual():
    manual = "".join(page.read_text() for page in (Path(__file__).parents[4] / "docs").glob("*.md"))
    kinds = [(MODELS[name], node.parameters) for name, node in vocabulary.NODES.items()]
    kinds += [(TASKS[world.our_name or name], world.options) for name, world in vocabulary.WORLDS.items()]
    for kind, terms in kinds:
        assert {term for term in terms.values() if isinstance(term, str)} <= {p.name for p in kind.parameters}
        assert [name for name in terms if f"`{name}" not in manual] == []


def test_contrasts_go_to_the_reference_on_the_same_worlds_whatever_its_model():
    targets = [
        target("baseline"),
        target("sorn", node="sorn"),
        target("1e5-x"),
        target("None", **NULL),
        target("oracle", controller="oracle"),
        target("longer", options={"delays": [9]}),
        target("apart", pairing_key="other"),
        target("xor", "delayed_xor"),
    ]
    assert contrasts(lab(*targets, operation="sweep")) == {a: {a: 1, "None": -1} for a in ("baseline", "sorn", "1e5-x")}
    assert contrasts(lab(*targets, operation="ablate")) == {a: {a: 1, "baseline": -1} for a in ("sorn", "1e5-x")}
    assert next(iter(contrasts(lab(*targets))["sorn"])) == "sorn"  # which gives the row its model
    assert contrasts(lab(*targets[1:], operation="ablate")) == {}


@given(st.text(min_size=1, max_size=8) | st.from_regex(r"""\w[-\w "'#\\.−\[\]]{0,6}""", fullmatch=True))
def test_an_id_is_its_condition_exactly_or_is_refused_by_name(name):
    text = lab(target(name), target("the null one", **NULL))
    try:
        assert contrasts(text) == {name: {name: 1, "the null one": -1}}
    except PlanError as error:
        assert [fault.key[-1] for fault in error.faults] == ["id"]  # noqa: PT017


CALIBRATE = {
    "operation": "calibrate",
    "evaluation": {"blocks": 512, "trials_per_block": 2, "seed_partition": "calibration"},
}
FREEZE, STOP, BLIND, SHUFFLE = vocabulary.VERBS
REFUSED = {
    "numerics.fast_math: true is not supported": lab(numerics={"fast_math": True}),
    "format_version: 3 is not supported": lab(format_version=3),
    "the plan is request.toml": lab(format="brainlesslab-record"),
    "format: is required": MINIMAL.partition("\n")[2],
    "targets: a plan needs at least one": MINIMAL.partition("[[")[0],
    'evidence: "confirmed" is not a choice': lab(evidence="confirmed"),
    "evaluation: must be a table": lab(evaluation=3),
    "evaluation.root_seed: must be a whole number": lab(evaluation={"root_seed": -1}),
    "seed_partition: starts or ends with a space": lab(evaluation={"seed_partition": "a "}),
    "seed_partition: this seed and partition": lab(evaluation={"root_seed": 91337, "seed_partition": "calibration"}),
    "warmup: must be 0, since delayed_cue": lab(evaluation={"warmup": 1}),
    "warmup: must be below the horizon": lab(target(task="tracking"), evaluation={"warmup": 2000}),
    "warmup: leaves 1999 scored ticks": lab(target(task="tracking"), evaluation={"warmup": 1}),
    "horizon: leaves 5999 scored ticks": lab(target(task="pong"), evaluation={"horizon": 5999}),
    "can last 144 ticks": lab(evaluation={"horizon": 143}, diagnostic=True),
    "targets[A].id: repeats 'a'; letter case": lab(target(), target("A")),
    "targets[a].composition.task.kind": lab(target(task="wall", options={"x": 1}, controller="oracle")),
    "parameters.p_ee: unknown key": lab(target(parameters={"p_ee": 0.1})),
    "options.cue_ticks: unknown key": lab(target(task="evidence_accumulation", options={"cue_ticks": 2})),
    "options.evidence_fraction": lab(target(task="evidence_accumulation", options={"evidence_fraction": 0.3})),
    "input_link_p: has 2 values": lab(target(parameters={"input_link_p": [0.1, 0.2]})),
    "targets[a].controller: delayed_cue has no controller 'bag'": lab(target(controller="bag")),
    "interventions.1: repeats blind_input": lab(target(verbs=[(BLIND, 1), (BLIND, 2)])),
    "beyond the horizon of 144": lab(target(verbs=[(BLIND, 145)])),
    "without the reservoir controller": lab(target(verbs=[(BLIND, 1)], **NULL)),
    "when learn_on is false": lab(target(node="sorn", parameters={"learn_on": False}, verbs=[(STOP, 1)])),
    "when lrate_wmat is 0": lab(target(parameters={"lrate_wmat": 0}, verbs=[(FREEZE, 1)])),
    "when both rates are 0": lab(target(parameters={"lrate_wmat": 0, "lrate_targ": 0}, verbs=[(STOP, 1)])),
    "at or after freeze_plasticity": lab(target(verbs=[(FREEZE, 2), (STOP, 2)])),
    "at an input_gain of 0": lab(target(sizes={"input_gain": 0}, verbs=[(SHUFFLE, 2)])),
    "at or after blind_input": lab(target(verbs=[(SHUFFLE, 2), (BLIND, 1)])),
    "more than one reference on its worlds: m and n": lab(target(), target("m", **NULL), target("n", **NULL)),
    'targets[a].controller: must be "reference_null"': lab(**CALIBRATE),
    "diagnostic: must be false": lab(target(**NULL), **CALIBRATE, diagnostic=True),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_fault_is_reported_once_under_the_files_own_key(message):
    (fault,) = faults(REFUSED[message])
    assert message in fault


def test_all_faults_come_at_once_with_their_lines():
    text = MINIMAL + (
        '[[targets]]\nid = "b"\ncontroller = "oracle"\n[[targets.interventions]]\ntick = 1\nverb = "blind_input"\n'
        '[[targets.interventions]]\ntick = 0\nverb = "shuffle_input"\n'
        "[[targets]]\n[targets.composition.node.parameters]\nlrate_wmatt = 1\nleak = 2\n"
        '[numerics]\ndtype = "float16"\n'
    )
    assert [": ".join(fault.split(": ")[:2]) for fault in faults(text)] == [
        "plan:9: targets[b].interventions.0",
        "plan:13: targets[b].interventions.1.tick",
        "plan:15: targets[2].id",
        "plan:17: targets[2].composition.node.parameters.lrate_wmatt",
        "plan:18: targets[2].composition.node.parameters.leak",
        "plan:20: numerics.dtype",
    ]


def paths(value, key=()):
    for name, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*key, name)
        yield from paths(item, (*key, name))


WHOLE = lab(
    target("t", "tracking", parameters={"leak": 0.2, "drive": "none"}, options={"direction0": 1}, verbs=[(BLIND, 2)]),
    target("c", "cartpole_plank_easy", options={"initial_ranges": [[0, 1]] * 4}, label="x", **NULL),
    evaluation={"horizon": 50, "warmup": 0, "blocks": 2},
    numerics={"dtype": "float64"},
    diagnostic=True,
)


def test_any_value_in_any_place_is_read_or_refused_plainly():
    refused = 0
    for *outer, last in paths(tomllib.loads(WHOLE)):
        for value in ("", -1, math.nan, 10**30, True, [], [[]], {"x": 1}):
            holder = document = tomllib.loads(WHOLE)
            for name in outer:
                holder = holder[name]
            holder[last] = value
            try:
                PlanFile(tomli_w.dumps(document)).plan()
            except PlanError as error:
                refused += 1
                assert all(fault.line for fault in error.faults if fault.key)  # noqa: PT017
    assert refused > 300


def test_what_does_nothing_is_left_out_with_a_note_and_so_is_a_row_sum_of_zero():
    text = lab(
        *(target(name, parameters={"learn_on": False, "lrate_targ": 0.5}) for name in "ab"),
        target("c", parameters={"noise_gain": 1}, verbs=[(BLIND, 200)]),
        target("d", node="sorn", parameters={"ee_row_sum": 0}),
        evaluation={"horizon": 200},
    )
    file = PlanFile(text)
    assert [re.sub(r"\.\S*\.", " ", note.split(":")[0]) for note in file.imported.notes] == [
        "targets[a] lrate_targ",
        "targets[c] 0",
        "targets[c] noise_gain",
        "targets[d] ee_row_sum",
    ]
    assert all(note in file.effective() for note in file.imported.notes)
    assert (settings(text)["c"]["noise_gain"], settings(text)["c"]["blind_at"]) == (0, 0)


@pytest.mark.parametrize("targets", [[{}], [{}, NULL], [NULL]])
def test_float32_reaches_the_networks_with_a_note(targets):
    text = lab(*(target(f"t{place}", **each) for place, each in enumerate(targets)), numerics={"dtype": "float32"})
    networks = [each for each in settings(text).values() if each["controller"] == "reservoir"]
    assert [each["dtype"] for each in networks] == ["float32"] * targets.count({})
    (note,) = PlanFile(text).imported.notes
    assert re.match("numerics.dtype: .*trials differ", note)


def test_trials_that_may_differ_are_noted_once_in_python(tmp_path):
    trains = {"exact": {}, "short": {"pulse_count": 10, "evidence_fraction": 0.8}}  # 10 (1 - 0.8) / 2 < 1
    targets = [target(name, "evidence_accumulation", options=options) for name, options in trains.items()]
    (path := tmp_path / "lab.toml").write_text(lab(*targets, target("rule", controller="last")))
    with pytest.warns(UserWarning, match="BrainlessLab") as caught:
        api.check(api.load_plan(path))
    assert [(each.filename, str(each.message).split(": ")[1]) for each in caught] == [
        (__file__, "targets[short].composition.task.options.evidence_fraction"),
        (__file__, "targets[rule].controller"),
    ]


def some(**values):
    return st.fixed_dictionaries({}, optional={name: st.sampled_from(each) for name, each in values.items()})


NODES = {
    "falandays": some(
        learn_on=[True, False], lrate_wmat=[0, 0.5], axis=["unsigned", "dale"], inhibitory_frac=[0.5],
        weight_init_mode=["pong_mixed", "legacy_normal"], weight_init_std=[2], drive=["oosawa"], noise_gain=[0, 1],
    ),
    "sorn": some(learn_on=[True, False], eta_ip=[0, 0.5], p_input=[0.12], ee_row_sum=[0, 2]),
}  # fmt: skip


@st.composite
def compositions(draw):
    node, task = (
        draw(st.sampled_from(list(NODES))),
        draw(st.sampled_from(["pong", "cartpole_plank_easy", "delayed_cue"])),
    )
    own = draw(some(controller=["reference_null", "oracle"], mechanism_key=["m"], construction_key=["c"]))
    sizes = draw(some(count=[20, 64], input_gain=[0, 8]))
    return {"node": node, "task": task, "parameters": draw(NODES[node]), "sizes": sizes, **own}


@given(st.lists(compositions(), min_size=2, max_size=4), some(construction_scope=["trial"]))
def test_a_target_is_the_same_among_any_others_as_alone(parts, evaluation):
    def acting(*targets):
        cells = PlanFile(lab(*targets, evaluation=evaluation, operation="ablate")).plan().cells
        return {c.condition: {n: v for n, v in c.values.items() if not system_of(c).lacks(n, c.values)} for c in cells}

    targets = [target(name, **each) for name, each in zip(["baseline", *"abc"], parts, strict=False)]
    assert acting(*targets) == {each["id"]: acting(each)[each["id"]] for each in targets}


def test_a_sweep_longer_than_a_plan_of_ours_may_be():
    text = lab(*(target(f"{n:016x}", parameters={"leak": n / 1500}) for n in range(1500)), operation="sweep")
    assert len(text) > 256_000
    assert [each["leak"] for each in settings(text).values()] == [n / 1500 for n in range(1500)]


def test_a_plan_of_ours_that_quotes_the_format_is_still_ours():
    assert not PlanFile(f"name = 'x'\nquestion = '''\n{MINIMAL}'''\n[models.sorn]\n[tasks.pong]").imported


def test_a_draft_is_a_copy_that_never_replaces_the_original(tmp_path):
    path, data = tmp_path / "lab.toml", MINIMAL.replace("\n", "\r\n").encode("utf-8-sig")
    path.write_bytes(data)
    draft = Draft.open(path)
    assert (draft.path, draft.file().text, PlanFile(draft.text).imported) == ("", MINIMAL, None)
    with pytest.raises(BrainlessError, match="is a BrainlessLab plan; save yours under another name"):
        draft.save(path)
    assert path.read_bytes() == data
    draft.text += "# edited\n"
    assert not draft.file().imported
