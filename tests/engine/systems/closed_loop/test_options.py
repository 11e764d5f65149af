"""Keys, scopes and the Falandays options, against the plain reference."""

import tracemalloc

import numpy as np
import pytest

from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.pairing import pairing
from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of, rows

NOISE = {"membrane_noise": 0.3, "noise_gain": 0.2}
SPARSE = {"ports": "bernoulli", "link_probability": 0.03, "repair_masks": True, "membrane_noise": 1}
OPTIONS = {
    "dale": {"dale": True, "inhibitory_share": 0.4, "weight_rate": 0.7},
    "noise": NOISE | {"rectify": True},
    "gain": {"noise_gain": 0.8, "mechanism_key": "é"},
    "repair": SPARSE,
    "dale repair": SPARSE | {"dale": True},
    "legacy": {"weight_init": "legacy_normal", "weight_sd": 0.6},
    "receptors": SPARSE | {"input_probabilities": [0, 0.04] * 31},
    "no receptors": SPARSE | {"input_probabilities": [0] * 62},
    "fixed receptors": {"input_probabilities": [0.5, 0.1] * 31},
    "keys": {"pairing_key": "a", "construction_key": "b", "mechanism_key": "c", "shuffle_at": 9},
    "trial": NOISE | {"construction_scope": "trial", "shuffle_at": 9},
    "evaluation": {"construction_scope": "evaluation"},
}


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_an_option_gives_the_trials_of_the_reference_in_mixed_and_refilled_lanes(options):
    conditions = [{"ticks": 60, "scale": 0.6}, {"ticks": 41, "freeze_weights_at": 1}, {"ticks": 50, "leak": 0.5}]
    plan = plan_of("tracking", conditions, nodes=21, **options)
    found = rows(plan, [0, 5], 3)["raw"]
    for block, cell, trial in np.ndindex(found.shape):
        expected, _ = reference.trial("tracking", plan.cells[cell].values, *plan.seeds, 5 * block, trial)
        assert found[block, cell, trial] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("task", ["tracking", "cartpole"])
def test_replay_and_recording_follow_every_frame_across_stretches_of_noise(task):
    options = NOISE | {"dale": True, "construction_scope": "trial", "samples": 2, "sample_until": 6}
    plan, course = plan_of(task, ticks=300, **options), []
    cell = plan.cells[0]
    raw, ticks = reference.trial(task, cell.values, *plan.seeds, 1, 2, course)
    arrays = plan.system.replay(cell, {"block": 1, "trial": 2, "ticks": ticks}, plan.seeds, {}, lambda share: None)
    weights = np.array([state.weights for state in course])
    assert len(course) > 130
    assert (weights == 0).any() and (weights < 0).any()  # noqa: PT018
    np.testing.assert_array_equal(arrays["spikes"], [state.spikes for state in course[1:]])
    np.testing.assert_allclose(arrays["weights"], weights[arrays["sample_frames"]], rtol=0, atol=1e-12)
    found = rows(plan, [1], 3)
    assert found["raw"][0, 0, 2] == arrays["raw"] == pytest.approx(raw, abs=1e-12)
    sampled = weights[np.array([3, 6]) * int(arrays["frames_per_tick"])]
    np.testing.assert_allclose(found["weight_change"][0, 0, 2], abs(sampled - weights[0]).mean(axis=1), atol=1e-12)


def test_noise_takes_no_more_memory_in_a_long_trial():
    def peak(ticks):
        plan = plan_of("tracking", ticks=ticks, **NOISE)
        tracemalloc.start()
        rows(plan, [0], 1)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    for ticks in (1, 20_000):  # loads the wide kernel and the narrow one
        rows(plan_of("tracking", ticks=ticks, **NOISE), [0], 1)
    assert peak(20_000) < peak(200) + 500_000  # all of its noise would take 10 MB


def test_cells_with_other_draws_do_not_share_lanes():
    apart = [{name: "other"} for name in ("pairing_key", "construction_key", "mechanism_key")]
    plan = plan_of("tracking", [{}, *apart, {"construction_scope": "trial"}, NOISE], shuffle_at=1)
    assert len(set(map(plan.system.bundle, plan.cells))) == 6
    assert "world draws: differ by condition" in pairing(plan)


def test_each_scope_says_what_a_block_is_and_the_review_sees_every_wiring():
    plan = plan_of("tracking", [{"construction_scope": scope} for scope in ("block", "trial", "evaluation")])
    assert ["one wiring" in plan.system.scope(cell) for cell in plan.cells] == [False, False, True]
    assert len(set(map(plan.system.unit, plan.cells))) == 3
    built = [[plan.system.construction(cell, block, 3, plan.seeds) for block in (0, 1)] for cell in plan.cells]
    assert [len({*first.parts["weights"], *second.parts["weights"]}) for first, second in built] == [2, 6, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"input_probabilities": [0.5]}, "has 1 values, and tracking has 62 receptors"),
        ({"weight_sd": 2}, "needs weight_init = legacy_normal"),
        ({"dale": True, "weight_init": "pong_mixed"}, "needs dale = false"),
        ({"mechanism_key": "other"}, "needs noise, a shuffle, .* or the null controller"),
    ],
)
def test_an_option_that_cannot_act_is_refused(settings, message):
    with pytest.raises(PlanError, match=message):
        plan_of("tracking", **settings)
