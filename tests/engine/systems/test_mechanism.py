"""Interventions and recording, against the plain reference."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from brainless_engine.plan.expand import resolve
from brainless_engine.plan.faults import PlanError
from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of, rows

both_models = pytest.mark.parametrize("model", ["falandays", "sorn"])


@pytest.mark.parametrize(
    ("model", "verb"),
    # Each pair compiles a kernel. Blinding and shuffling act on the body, which is the same for both models.
    [
        *product(("falandays", "sorn"), ("freeze_weights", "freeze_plasticity")),
        ("falandays", "blind"),
        ("sorn", "shuffle"),
    ],
)
def test_an_intervention_replays_exactly(model, verb):
    """Alone in the lanes, so that once it is frozen nothing else adapts."""
    plan = plan_of(
        "tracking",
        model=model,
        ticks=120,
        stimulus_speed=9,
        scale=2 if model == "falandays" else 1,
        input_gain=3,
        **{f"{verb}_at": 50},
    )
    cell = plan.cells[0]
    arrays = plan.system.replay(cell, {"block": 0, "trial": 1, "ticks": 120}, plan.seeds, {}, lambda share: None)
    reference.trial("tracking", cell.values, *plan.seeds, 0, 1, course := [])
    reference.trial("tracking", cell.values | {f"{verb}_at": 51}, *plan.seeds, 0, 1, later := [])
    assert not np.array_equal(course[-1].weights, later[-1].weights)
    np.testing.assert_array_equal(arrays["spikes"], [state.spikes for state in course[1:]])
    for name in ("weights", "targets"):
        np.testing.assert_allclose(arrays[name], [getattr(state, name) for state in course], rtol=0, atol=1e-9)
    # Beside a cell that has every intervention, the trial runs in another kernel, which the four cases share.
    beside = replace(cell, values=cell.values | {f"{each}_at": 90 for each in reference.VERBS})
    assert arrays["raw"] == rows(plan, [0], 2, cells=[cell, beside])["raw"][0, 0, 1]


@both_models
def test_freezing_at_tick_1_is_the_frozen_condition_to_the_bit(model):
    timed = [{"freeze_weights_at": 1}, {"freeze_plasticity_at": 1}]
    fixed = [{"adapt_weights": False}, {"adapt_weights": False, "adapt_targets": False}]
    first, second = (rows(plan_of("tracking", each, model, ticks=300), [0], 4)["raw"] for each in (timed, fixed))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        ("falandays", {"freeze_weights_at": 9, "adapt_weights": False}, "needs weights that adapt"),
        ("falandays", {"freeze_weights_at": 9, "weight_rate": 0}, "needs weights that adapt"),
        ("sorn", {"freeze_weights_at": 9, "scale": 0}, "needs weights that adapt"),
        ("sorn", {"freeze_weights_at": 9, "freeze_plasticity_at": 9}, "before freeze_plasticity_at"),
        ("falandays", {"freeze_plasticity_at": 9, "weight_rate": 0, "target_rate": 0}, "weights or targets"),
        ("sorn", {"freeze_plasticity_at": 9, "adapt_weights": False, "threshold_rate": 0}, "weights or targets"),
        ("sorn", {"blind_at": 9, "input_gain": 0}, "input_gain above 0"),
        ("sorn", {"shuffle_at": 9, "input_gain": 0}, "input_gain above 0"),
        ("sorn", {"shuffle_at": 9, "blind_at": 9}, "before blind_at"),
        ("sorn", {"blind_at": 145}, "145 is never reached: delayed_cue ends by tick 144"),
        ("sorn", {"sample_until": 9}, "samples above 0"),
    ],
)
def test_a_setting_without_an_effect_is_refused(model, settings, message):
    with pytest.raises(PlanError, match=message):
        plan_of("delayed_cue", model=model, **settings)


def test_a_swept_freezing_tick_can_stand_beside_a_frozen_condition():
    plan = {"name": "t", "models": {"sorn": {"stdp_rate": 0}}, "tasks": {"pong": {}}}
    sweep, frozen = {"sweep": {"freeze_weights_at": [0, 1, 7200]}}, {"frozen": {"adapt_weights": False}}
    assert len(resolve(plan | sweep | {"conditions": frozen | {"both": {}}}).cells) == 6
    with pytest.raises(PlanError, match="needs weights that adapt"):
        resolve(plan | sweep | {"models": {"sorn": {}}, "conditions": frozen})


@pytest.mark.parametrize(
    ("model", "task", "frames", "settings", "ticks"),
    [
        ("falandays", "tracking", 1, {"ticks": 50, "samples": 3}, [16, 33, 50]),
        ("sorn", "tracking", 1, {"ticks": 50, "samples": 3}, [16, 33, 50]),
        ("falandays", "delayed_cue", 1, {"samples": 4}, [36, 72, 108, 144]),
        ("sorn", "cartpole", 24, {"samples": 99, "sample_until": 12}, list(range(1, 13))),
    ],
)
def test_samples_match_the_reference_and_change_no_score(model, task, frames, settings, ticks):
    conditions = [{"scale": 0.6}, {"adapt_weights": False}, {"freeze_plasticity_at": 5}]
    plan = plan_of(task, conditions, model, nodes=30, **settings)
    found = rows(plan, [2], 4)
    off = plan_of(task, conditions, model, nodes=30, **{name: settings[name] for name in settings.keys() & {"ticks"}})
    np.testing.assert_array_equal(found["raw"], (plain := rows(off, [2], 4))["raw"])
    assert "firing_rate" not in plain
    assert plan.system.samples(plan.cells[0]) == ticks
    for place, trial in np.ndindex(3, 4):
        _, length = reference.trial(task, plan.cells[place].values, *plan.seeds, 2, trial, course := [])
        ends = [frames * tick for tick in ticks if tick <= length]
        firing = [state.spikes[: len(state.targets)].mean() for state in course[1:]]
        expected = {
            "firing_rate": [np.mean(firing[start:end]) for start, end in zip([0, *ends], ends, strict=False)],
            "weight_change": [abs(course[end].weights - course[0].weights).mean() for end in ends],
            "mean_target": [course[end].targets.mean() for end in ends],
        }
        for name, values in expected.items():
            samples = found[name][0, place, trial]
            np.testing.assert_allclose([] if samples is None else samples, values, rtol=0, atol=1e-10)


def test_cells_that_share_lanes_keep_their_own_samples_and_a_failed_trial_has_none():
    conditions = [{"samples": 2}, {}, {"samples": 5, "adapt_weights": False}, {"samples": 2, "weight_rate": 100}]
    found = rows(plan_of("tracking", conditions), [0], 3)["mean_target"][0]
    assert [[None if each is None else len(each) for each in cell] for cell in found] == [
        [length] * 3 for length in (2, None, 5, None)
    ]
