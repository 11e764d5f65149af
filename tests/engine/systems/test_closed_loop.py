"""The lane engine against the plain reference, and the promises that let trials share lanes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_engine.kernels.lanes import WIDTH
from brainless_engine.systems.closed_loop.models import MODELS
from brainless_engine.systems.closed_loop.tasks import TASKS
from brainless_engine.systems.closed_loop.wirings import parameters as wirings
from brainless_engine.systems.seeds import Seeds
from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of, rows


def between(low, high):
    """Scrambled, since the simplest examples would otherwise be silent networks, on which any engine is right."""
    return st.integers(0, 997).map(lambda step: low + (high - low) * ((613 * step + 400) % 998) / 997)


WIRING = {
    "nodes": st.sampled_from([24, 33, 15, 2, 1]),
    "ports": st.sampled_from(["fixed", "bernoulli"]),
    "link_probability": st.sampled_from([0.2, 0.1, 0.5, 1.0, 0.0]),
    "input_weight": between(1.3, 4),
    "weight_init": st.sampled_from(["excitatory", "pong_mixed"]),
}
TIMED = {f"{verb}_at": st.sampled_from([0, 7, 0, 2, 0, 1, 15, 0, 30]) for verb in reference.VERBS}
LANE = {
    "scale": between(0, 2),
    "adapt_weights": st.sampled_from([True, False]),
    "adapt_targets": st.sampled_from([True, False]),
    "weight_rate": between(0, 1),
    "target_rate": between(0, 0.2),
    "leak": between(0, 1),
    "threshold": between(1.1, 3),
    "target_floor": between(0.3, 1.5),
    "rectify": st.booleans(),
    "input_gain": between(0.9, 8),
}
SORN_WIRING = {
    "nodes": st.sampled_from([24, 33, 15, 2, 1]),
    "inhibitory_ratio": st.sampled_from([0.2, 0.5, 0.0, 3.0]),
    "ee_probability": st.sampled_from([0.2, 0.05, 1.0, 0.0]),
    "ei_probability": between(0, 1),
    "ie_probability": between(0, 1),
    "input_share": between(0, 0.5),
    "output_share": between(0, 0.5),
    "ei_sum": between(0, 2),
    "ie_sum": between(0.5, 2),
    "input_sum": between(0.5, 2),
}
SORN_LANE = {
    **{name: LANE[name] for name in ("scale", "adapt_weights", "adapt_targets", "input_gain")},
    "initial_scale": between(0, 2),
    "stdp_rate": between(0, 0.1),
    "threshold_rate": between(0, 0.05),
    "firing_goal": between(0, 0.5),
    "threshold_range": between(0.1, 1),
    "inhibitory_range": between(0.1, 1),
}
NETWORKS = {"falandays": (WIRING, LANE), "sorn": (SORN_WIRING, SORN_LANE)}
# For each task, what its lanes must share and what may differ between them.
WORLDS = {
    "tracking": (
        {},
        {
            "ticks": st.integers(31, 90),
            "warmup": st.integers(0, 30),
            "stimulus_speed": between(0, 9),
            "turn_rate": between(5, 40),
        },
    ),
    "pong": ({"ticks": st.integers(380, 450)}, {"warmup": st.integers(0, 220)}),
    "cartpole": ({}, {"ticks": st.sampled_from([20, 12, 1])}),
    "delayed_cue": (
        {"delays": st.lists(st.integers(0, 20), min_size=1, max_size=3, unique=True).map(tuple)},
        {"cue_ticks": st.integers(1, 9), "response_ticks": st.integers(1, 9)},
    ),
}


def assert_matches_reference(model, task, changes, block, trials, seeds):
    plan = plan_of(task, model=model)
    cells = [replace(plan.cells[0], values=plan.cells[0].values | change) for change in changes]
    found = rows(plan, [block], trials, seeds, cells)
    expected = np.array(
        [[reference.trial(task, cell.values, *seeds, block, trial) for trial in range(trials)] for cell in cells]
    )
    np.testing.assert_allclose(found["raw"][0], expected[..., 0], rtol=0, atol=1e-12)
    np.testing.assert_array_equal(found["ticks"][0], expected[..., 1])
    warmups = [[cell.values.get("warmup", 0)] for cell in cells]
    np.testing.assert_array_equal(found["scored_ticks"][0], expected[..., 1] - warmups)


@pytest.mark.parametrize("task", WORLDS)
@pytest.mark.parametrize("model", NETWORKS)
@settings(max_examples=6)
@given(data=st.data(), block=st.integers(0, 10**6), root=st.integers(0, 2**63 - 1), partition=st.text(min_size=1))
def test_mixed_and_refilled_lanes_match_the_reference(model, task, data, block, root, partition):
    (wiring, lane), (shared, own) = NETWORKS[model], WORLDS[task]
    common = data.draw(st.fixed_dictionaries(wiring | shared))
    changes = data.draw(st.lists(st.fixed_dictionaries(lane | own | TIMED), min_size=3, max_size=4, unique_by=repr))
    changes.append(changes[0] | dict.fromkeys(TIMED, 30))  # with every intervention in use, examples share a kernel
    assert len(changes) * 3 > WIDTH
    assert_matches_reference(model, task, [common | change for change in changes], block, 3, Seeds(root, partition))


@pytest.mark.parametrize("task", WORLDS)
@pytest.mark.parametrize("adapt_weights", [True, False])
def test_presets_match_the_reference(task, adapt_weights):
    short = {"ticks": 1500} if task in ("tracking", "pong") else {}  # past the stimulus's second reversal
    assert_matches_reference(
        "falandays", task, [short | {"adapt_weights": adapt_weights, "scale": 0.7}], 3, 2, Seeds(5, "presets")
    )


@pytest.mark.parametrize("task", WORLDS)
@pytest.mark.parametrize("model", NETWORKS)
def test_a_trial_is_the_same_to_the_bit_alone_and_in_company(model, task):
    conditions = [{"scale": scale, "adapt_weights": adapt} for scale in (0, 0.3, 1.7) for adapt in (True, False)]
    plan = plan_of(task, conditions, model, **({"ticks": 900} if task != "delayed_cue" else {}))
    together = rows(plan, [0, 1], 5)["raw"]
    for place, cell in enumerate(plan.cells):
        np.testing.assert_array_equal(rows(plan, [1], 3, cells=[cell])["raw"][0, 0], together[1, place, :3])


@pytest.mark.parametrize("task", ["tracking", "pong"])
@pytest.mark.parametrize("rectify", [False, True])
@pytest.mark.parametrize("wild", [{"weight_rate": 100}, {"weight_rate": 100, "target_rate": 100}])
def test_overflow_fails_its_trial_and_spoils_no_neighbour_or_successor(task, rectify, wild):
    tame = [{"scale": 0.5}, {"adapt_weights": False}, {"leak": 0.4}]
    plan = plan_of(task, [wild, tame[0], wild, tame[1], wild, tame[2]], ticks=2000, rectify=rectify)
    found = rows(plan, [0], 5)
    with np.errstate(all="ignore"):
        overflows = [
            np.isnan(reference.trial(task, plan.cells[0].values, *plan.seeds, 0, trial)[0]) for trial in range(2)
        ]
    assert rectify or all(overflows)  # a floor under the membrane can hold even these rates in bounds
    assert np.isnan(found["raw"][0, 0, :2]).tolist() == overflows
    assert ((found["error"] != "") == np.isnan(found["raw"])).all()
    np.testing.assert_array_equal(found["raw"][:, 1::2], rows(plan, [0], 5, cells=plan.cells[1::2])["raw"])
    assert np.isfinite(found["raw"][:, 1::2]).all()


@pytest.mark.parametrize(("nodes", "links"), [(1, 1), (4, 1), (64, 6), (66, 7), (200, 20)])
def test_fixed_ports_have_exactly_k_nodes_and_the_recurrent_matrix_of_bernoulli(nodes, links):
    plan = plan_of("pong", [{"ports": "fixed"}, {"ports": "bernoulli"}], nodes=nodes)
    fixed, bernoulli = (plan.system.wiring(cell, 2, plan.seeds) for cell in plan.cells)
    assert set(np.count_nonzero(fixed.inputs, axis=0)) == set(fixed.outputs.sum(axis=0)) == {links}
    np.testing.assert_array_equal(fixed.mask, bernoulli.mask)
    np.testing.assert_array_equal(fixed.weights, bernoulli.weights)


class Watched(dict):
    """Settings that note which of them are read."""

    def __init__(self, values):
        super().__init__(values)
        self.read = set()

    def __getitem__(self, name):
        self.read.add(name)
        return super().__getitem__(name)


def reads(kind, function):
    """The parameters that `function` reads, at the defaults and at each other choice or switch."""
    defaults = {p.name: p.default for p in kind.parameters}
    changes = [{p.name: choice} for p in kind.parameters for choice in p.choices]
    changes += [{name: not value} for name, value in defaults.items() if isinstance(value, bool)]
    found = set()
    for change in ({}, *changes):
        function(np.random.default_rng(0), watched := Watched(defaults | change))
        found |= watched.read
    return found


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_wired_by_names_all_that_shapes_a_wiring(model):
    common = {each.name for each in (*wirings.PARAMETERS, *wirings.DELAYS)}
    assert reads(model, lambda rng, values: model.wire(rng, values, 5, 2)) | common == set(model.wired_by)
    drawn = lambda rng, values: model.wire(rng, dict(values), 5, 2)  # noqa: E731 - a copy's reads are not counted
    weighed = reads(model, lambda rng, values: model.weigh(drawn(rng, values), values))
    assert weighed - set(model.wired_by) == set(model.weighed_by)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_drawn_by_names_all_that_shapes_a_world(task):
    assert reads(task, task.draw) == set(task.drawn_by)
