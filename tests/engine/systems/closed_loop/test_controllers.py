"""The controllers that take the network's place, against what each must score."""

import numpy as np
import pytest

from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.pairing import pairing
from brainless_engine.systems.closed_loop import null
from brainless_engine.systems.closed_loop.tasks import TASKS
from tests.engine.systems import reference, reference_probes
from tests.engine.systems.direct import plan_of, rows


def scores(task, controller, trials=24, **settings):
    return rows(plan_of(task, controller=controller, **settings), [0], trials)["raw"].ravel()


def world_stream(task, trial):
    return reference.stream(0, "development", "world", "paired-worlds", TASKS[task].stream_name, 0, trial)


@pytest.mark.parametrize("task", reference.WORLDS)
def test_the_oracle_earns_the_best_score(task):
    settings = {"warmup": 30} if task == "tracking" else {}  # time to turn round
    best = TASKS[task].best_score(plan_of(task).cells[0].values)
    np.testing.assert_allclose(scores(task, "oracle", **settings), best, rtol=0, atol=1e-12)


@pytest.mark.parametrize("task", ["tracking", "cartpole", "wall", "delayed_xor", "reversal_adaptation"])
@pytest.mark.parametrize("controller", ["null", "constant_left", "constant_right"])
def test_blind_controllers_match_the_reference(task, controller):
    settings = {"ticks": 200} if task in ("tracking", "wall") else {}
    settings |= {"mechanism_key": "other"} if controller == "null" else {}
    values = plan_of(task, controller=controller, **settings).cells[0].values
    held = {"delayed_xor": 56, "reversal_adaptation": 24}.get(task, 1)
    for trial, found in enumerate(scores(task, controller, 3, **settings)):
        control = reference.stream(0, "development", "control", "other", TASKS[task].stream_name, 0, trial)
        pushes = {"null": 2 * control.random(2304).repeat(held) - 1}.get(controller, np.ones(2304))
        if task in ("tracking", "wall") and controller == "null":
            actions = np.c_[pushes, -pushes].clip(0)
        else:
            actions = np.eye(2)[1 * (pushes >= 0) * (controller != "constant_left")]
        next(world := reference.WORLDS[task](world_stream(task, trial), values))
        with pytest.raises(StopIteration) as end:
            [world.send(action) for action in actions]
        assert found == pytest.approx(end.value.value[0], abs=1e-12)


def seen(shown, pair=0):
    """The values that a pair of receptors shows, tick by tick; 1 if none."""
    values = shown[:, 2 * pair : 2 * pair + 2] @ [1, 2]
    return values[values > 0].astype(int) if values.any() else np.array([1])


def majority(*values):
    return 1 + (np.concatenate(values).mean() > 1.5)


@pytest.mark.parametrize(
    ("task", "controller", "settings", "rule"),
    [
        ("delayed_cue", "memoryless", {}, lambda shown: 1),
        ("delayed_cue", "memoryless", {"cue_mode": "persistent"}, lambda shown: seen(shown)[0]),
        ("delayed_cue", "last", {}, lambda shown: seen(shown)[0]),
        ("delayed_cue", "last", {"cue_mode": "hidden"}, lambda shown: 1),
        ("recall_interference", "last", {"distractors": 3}, lambda shown: seen(shown)[-1]),
        ("delayed_xor", "last", {}, lambda shown: seen(shown, 1)[0]),
        ("delayed_xor", "memoryless", {}, lambda shown: 1),
        ("delayed_xor", "memoryless", {"cue_mode": "persistent"}, lambda s: 1 + (seen(s)[0] != seen(s, 1)[0])),
        ("evidence_accumulation", "first", {}, lambda shown: seen(shown)[0]),
        ("evidence_accumulation", "last", {}, lambda shown: seen(shown)[-1]),
        ("context_integration", "first", {}, lambda shown: seen(shown, seen(shown)[0])[0]),
        ("context_integration", "last", {}, lambda shown: seen(shown, seen(shown)[0])[-1]),
        ("context_integration", "context_blind", {}, lambda shown: majority(seen(shown, 1), seen(shown, 2))),
        ("context_integration", "irrelevant", {}, lambda shown: majority(seen(shown, 3 - seen(shown)[0]))),
        ("temporal_order", "bag", {}, lambda shown: 1),
        ("temporal_order", "last", {}, lambda shown: seen(shown)[-1]),
    ],
)
def test_a_shortcut_follows_its_rule(task, controller, settings, rule):
    values = plan_of(task, **settings).cells[0].values
    scripts = [reference_probes.SCRIPTS[task](world_stream(task, trial), values) for trial in range(24)]
    assert scores(task, controller, **settings).tolist() == [rule(shown) == label for shown, label in scripts]


def test_a_fixed_mapping_is_right_after_the_reversal_only_if_it_was_wrong_before():
    swapped = [world_stream("reversal_adaptation", trial).integers(2) for trial in range(24)]
    assert scores("reversal_adaptation", "fixed_mapping").tolist() == swapped


def test_the_null_on_the_calibrations_seeds_is_the_calibration():
    plan = plan_of("cartpole", controller="null")
    expected = null.calibrate(plan.system.preparation(plan.cells[0])).scores[:20]
    assert rows(plan, range(20), 1, null.SEEDS)["raw"].ravel().tolist() == expected


def test_controllers_stand_beside_the_network_and_are_the_same_alone():
    conditions = [{}, *({"controller": name, "ticks": ticks} for name in ("null", "oracle") for ticks in (50, 70))]
    plan = plan_of("tracking", [*conditions, {"controller": "null", "ticks": 50}], ticks=60, samples=3, blind_at=9)
    together = rows(plan, [0, 1], 3)["raw"]
    for place, cell in enumerate(plan.cells):
        np.testing.assert_array_equal(rows(plan, [1], 2, cells=[cell])["raw"][0, 0], together[1, place, :2])
    assert [len(plan.system.samples(cell)) for cell in plan.cells[:2]] == [3, 0]
    assert not any("differ" in sentence for sentence in pairing(plan))


@pytest.mark.parametrize(
    ("task", "condition", "message"),
    [
        ("pong", {"controller": "last"}, "pong has no controller 'last'. Allowed: reservoir, null, oracle, constant"),
        ("delayed_cue", {"controller": "bag"}, "constant_right, memoryless, last$"),
        ("pong", {"controller": "null", "blind_at": 3}, "blind_at: .*needs controller = reservoir"),
        ("pong", {"controller": "oracle", "scale": 3}, "scale: .*needs controller = reservoir"),
        ("pong", {"controller": "oracle", "mechanism_key": "x"}, "needs noise, a shuffle, .* or the null controller"),
    ],
)
def test_what_a_controller_cannot_honour_is_refused(task, condition, message):
    with pytest.raises(PlanError, match=message):
        plan_of(task, [{}, condition])
