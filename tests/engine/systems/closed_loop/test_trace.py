"""Traces against the model and a task written plainly from their definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile
from brainless_engine.systems.closed_loop import trace
from brainless_engine.systems.closed_loop.measures import levels
from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of


def traced(task, ticks=1, progress=lambda share: None, recorded=0, **values):
    lines = "\n".join(f"{name} = {str(value).lower()}" for name, value in values.items())
    plan = PlanFile(
        f'name = "t"\n[models.falandays]\n{lines}\n[tasks.{task}]\n' + f"ticks = {ticks}" * (ticks > 1)
    ).plan()
    cell, system = plan.cells[0], plan.system
    arrays = system.replay(cell, {"block": 1, "trial": 2, "ticks": recorded or ticks}, plan.seeds, {}, progress)
    return arrays, system.wiring(cell, 1, plan.seeds), cell.settings


def plain(wiring, values, receptors):
    """Spikes, weights, targets and membranes after each frame, with each update applied at once."""
    weights, nodes = wiring.weights * values["scale"], len(wiring.mask)
    membrane, target, spikes = np.zeros(nodes), np.ones(nodes), np.zeros(nodes)
    course = [(spikes, weights, target, membrane)]
    for x in receptors:
        level = membrane * 0.75 + (wiring.inputs * x).cumsum(axis=1)[:, -1] + (weights * spikes).cumsum(axis=1)[:, -1]
        active, spikes = wiring.mask * spikes, (level >= 2 * target) * 1.0
        membrane = level - 2 * target * spikes
        error = membrane - target
        if values["adapt_weights"]:
            weights = weights - active * (error / np.maximum(1, active.sum(axis=1)))[:, None]
        if values["adapt_targets"]:
            target = np.maximum(1, target + 0.01 * error)
        course.append((spikes, weights, target, membrane))
    return [np.array(part) for part in zip(*course, strict=True)]


def agree(arrays, wiring, values, receptors):
    spikes, weights, targets, membranes = plain(wiring, values, receptors)
    frames, (destinations, sources) = arrays["sample_frames"], arrays["synapses"].T
    assert (frames[0], frames[-1]) == (0, len(receptors))
    np.testing.assert_array_equal(arrays["spikes"], spikes[1:])
    np.testing.assert_array_equal(arrays["weights"], weights[frames][:, destinations, sources])
    np.testing.assert_array_equal(arrays["targets"], targets[frames])
    np.testing.assert_array_equal(arrays["membranes"], membranes[1:][arrays["kept_frames"]])
    np.testing.assert_array_equal(arrays["receptors"], receptors[arrays["kept_frames"]])
    np.testing.assert_array_equal(arrays["input_weights"], wiring.inputs)
    shares = spikes[1:] @ arrays["effector_nodes"] / wiring.outputs.sum(axis=0)
    np.testing.assert_allclose(arrays["effectors"], shares.reshape(-1, arrays["frames_per_tick"], 2).sum(axis=1))


def cues(arrays):
    lit = [int(arrays["world_cue"][0]) - 1] * 8 + [3] * int(arrays["world_delay"][0]) + [2] * 8
    return np.eye(4)[lit, :3]


@settings(max_examples=15)
@given(st.integers(1, 70), st.sampled_from([0, 0.3, 1, 3]), st.booleans(), st.booleans())
def test_delayed_cue_to_the_bit(nodes, scale, weights, targets):
    arrays, wiring, values = traced(
        "delayed_cue", nodes=nodes, scale=scale, adapt_weights=weights, adapt_targets=targets
    )
    assert arrays["kept_frames"].tolist() == list(range(len(arrays["spikes"])))
    assert len(arrays["synapses"]) == arrays["synapse_count"] == wiring.mask.sum()
    agree(arrays, wiring, values, cues(arrays))


def test_cartpole_has_24_frames_to_a_tick_and_the_world_before_each():
    arrays, wiring, values = traced("cartpole")
    states = np.array([arrays[f"world_{name}"] for name in ("x", "velocity", "angle", "spin")]).T
    receptors = np.zeros((len(states) - 1, 24, 8))
    for tick, state in enumerate(states[:-1]):
        for k, (value, span) in enumerate(zip(state, (2.4, 2, 0.2095, 2), strict=True)):
            receptors[tick, : 3 * min(8, int(np.ceil(8 * abs(value) / span))) : 3, 2 * k + (value > 0)] = 8.0
    assert arrays["spikes"].any()
    assert arrays["raw"] == len(receptors)
    agree(arrays, wiring, values, receptors.reshape(-1, 8))


def test_tracking_follows_its_effectors_and_gives_its_score():
    arrays, _, _ = traced("tracking", 300)
    heading, (first, second) = arrays["world_heading"], arrays["effectors"].T
    np.testing.assert_allclose(np.diff(np.unwrap(heading)), np.radians(10 * (first - second)), atol=1e-12)
    assert arrays["raw"] == pytest.approx(np.cos(heading - arrays["world_stimulus"])[1:].mean(), abs=1e-12)


def test_sorns_receptors_are_those_after_the_interventions_and_its_membranes_are_its_summed_inputs():
    harm = {"sensor_noise": 0.1, "sensor_noise_at": 10, "blind_at": 20, "blind_until": 25}
    plan, course, inputs = plan_of("tracking", model="sorn", ticks=40, input_gain=3, **harm), [], []
    arrays = plan.system.replay(plan.cells[0], {"block": 0, "trial": 1, "ticks": 40}, plan.seeds, {}, lambda _: None)
    reference.trial("tracking", plan.cells[0].values, plan.seed, plan.partition, 0, 1, course, inputs)
    np.testing.assert_allclose(arrays["receptors"], inputs, atol=1e-9)
    assert np.flatnonzero(~arrays["receptors"][9:].any(axis=1)).tolist() == [10, 11, 12, 13, 14]  # ticks 20 to 24
    np.testing.assert_allclose(arrays["membranes"], [state.membrane[:53] for state in course[1:]], atol=1e-9)
    np.testing.assert_array_equal(arrays["effector_nodes"], course[0].outputs)


def test_samples_of_a_long_trial_are_even_and_true(monkeypatch):
    monkeypatch.setattr(trace, "MOST_SAMPLES", 8)
    monkeypatch.setattr(trace, "MOST_SYNAPSES", 50)
    monkeypatch.setattr(levels, "MOST_VALUES", 40 * (64 + 3))
    arrays, wiring, values = traced("delayed_cue", recorded=117, delays=[101])
    assert arrays["kept_frames"].tolist() == list(range(0, 117, 3))
    assert arrays["sample_frames"].tolist() == [*range(0, 117, 16), 117]
    assert len(np.unique(arrays["synapses"], axis=0)) == 50 < arrays["synapse_count"]
    assert np.ptp(arrays["weights"], axis=0).max() > 0.1
    agree(arrays, wiring, values, cues(arrays))


@pytest.mark.parametrize(("nodes", "limit"), [(5000, "8,000"), (200, "500,000")])
def test_too_long_a_trial_is_refused_before_any_work(nodes, limit):
    with pytest.raises(BrainlessError, match=f"1,000,000 frames, and the limit for its {nodes:,} nodes is {limit}"):
        traced("tracking", 1_000_000, progress=pytest.fail, nodes=nodes)


def test_a_trial_that_outlasts_its_record_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(trace, "MOST_FRAMES", 30)
    with pytest.raises(BrainlessError, match="reaches 31 frames"):
        traced("cartpole")
