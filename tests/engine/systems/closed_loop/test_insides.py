"""The measures of membranes and inputs, against plain NumPy networks that take each step again for every flipped spike.

The task is memory_capacity, since its input does not depend on what the network does.
"""

import numpy as np
import pytest

from brainless_engine.systems.closed_loop import lineup
from brainless_engine.systems.closed_loop.measures import insides
from tests.engine.systems.direct import plan_of, rows

NAMES = [each.name for each in insides.MEASURES]
SHORT = {"nodes": 30, "ticks": 200, "warmup": 20}


class Falandays:
    def __init__(self, wiring, settings):
        self.mask, self.weights, self.settings = wiring.mask, wiring.weights * settings["scale"], settings
        self.membrane, self.target = np.zeros(len(self.mask)), np.ones(len(self.mask))

    def recurrent(self, previous):
        return self.weights @ previous

    def level(self, sensory, previous):
        return 0.75 * self.membrane + sensory + self.recurrent(previous)

    def fire(self, sensory, previous):
        return 1.0 * (self.level(sensory, previous) >= 2 * self.target)

    def advance(self, sensory, previous, spikes):
        self.membrane = self.level(sensory, previous) - 2 * self.target * self.fire(sensory, previous)
        error, active = self.membrane - self.target, self.mask * previous
        self.weights -= self.settings["adapt_weights"] * active * (error / np.maximum(1, active.sum(axis=1)))[:, None]
        self.target = np.maximum(1, self.target + 0.01 * error)
        return abs(self.membrane - self.target)


class Sorn:
    """With frozen weights. Its recurrent input includes the inhibition."""

    def __init__(self, wiring, settings):
        self.e = e = round(settings["nodes"] / 1.2)
        self.weights, self.inhibitory, self.reach = (
            wiring.weights,
            np.zeros(settings["nodes"] - e),
            wiring.thresholds[e:],
        )
        self.target = 0.5 * wiring.thresholds[:e]

    def recurrent(self, previous):
        return self.weights[: self.e, : self.e] @ previous - self.weights[: self.e, self.e :] @ self.inhibitory

    def fire(self, sensory, previous):
        return 1.0 * (self.recurrent(previous) + sensory >= self.target)

    def advance(self, sensory, previous, spikes):
        self.target = self.target + 0.001 * (spikes - 0.1)
        error = abs(self.recurrent(previous) + sensory - self.target)
        self.inhibitory = 1.0 * (self.weights[self.e :, : self.e] @ previous >= self.reach)
        return error


def plainly(kind, plan, cell):
    """The three measures of the first trial of a cell. A lesion lasts from the first tick."""
    wiring, settings = plan.system.wiring(cell, 0, plan.seeds), cell.values
    network, coins = kind(wiring, settings), plan.system.draws(cell, 0, 0, plan.seeds)
    previous, alive = np.zeros(len(network.target)), np.ones(len(network.target))
    if settings["lesion_at"]:
        order = plan.seeds.generator("lesion", plan.system.streams(cell, 0, 0)["lesion"]).permutation(len(alive))
        alive[order[: round(settings["lesion_share"] * len(alive))]] = 0
    errors, within, without, changes = [], 0, 0, []
    for frame, coin in enumerate(coins[:-1], -settings["warmup"]):
        sensory = wiring.inputs[: len(alive)] @ [coin, 1 - coin]
        spikes = alive * network.fire(sensory, previous)
        if frame > 0 and frame % 17 == 1:
            flipped = (alive * abs(previous - one) for one in np.eye(len(alive)))
            changes += [abs(alive * network.fire(sensory, each) - spikes).sum() for each in flipped]
        if frame >= 0:
            within, without = within + abs(network.recurrent(previous)).sum(), without + abs(sensory).sum()
        errors.append(network.advance(sensory, previous, spikes))
        previous = spikes
    return [np.mean(changes), np.mean(errors[settings["warmup"] :]), within / (within + without)]


@pytest.mark.parametrize(
    ("model", "kind", "conditions"),
    [
        ("falandays", Falandays, [{}, {"adapt_weights": False, "scale": 0.4}, {"lesion_at": 1, "lesion_share": 0.2}]),
        ("sorn", Sorn, [{"adapt_weights": False}]),
    ],
)
def test_they_are_those_of_brute_force_in_either_layout(monkeypatch, model, kind, conditions):
    bare = plan_of("memory_capacity", conditions, model, **SHORT)
    plan = bare.measuring(NAMES)
    found = rows(plan, range(1), 4)
    for cell in plan.cells:
        expected = plainly(kind, plan, cell)
        assert min(expected) > 0
        assert [found[name][0, cell.id, 0] for name in NAMES] == pytest.approx(expected, rel=1e-9)
    monkeypatch.setattr(lineup.Lineup, "lanes", lambda self, worlds: 1)
    np.testing.assert_equal(rows(plan, range(1), 4), found)
    np.testing.assert_array_equal(rows(bare, range(1), 4)["raw"], found["raw"])


def test_with_no_recurrent_weights_a_spike_changes_nothing_and_with_no_input_the_share_is_undefined():
    conditions = [{}, {"input_gain": 0}, {"lesion_at": 1}]
    plan = plan_of("memory_capacity", conditions, scale=0, adapt_weights=False, **SHORT).measuring(NAMES)
    found = rows(plan, range(2), 4)
    assert not found["causal_branching"].any()
    assert not found["recurrent_share"][:, 0].any()
    assert np.isnan(found["recurrent_share"][:, 1]).all()
