"""The engine against numbers from elsewhere: BrainlessLab's seeds, nulls, traces and trials, and the baseline."""

from dataclasses import replace

import numpy as np
import pytest

from brainless_engine.systems.closed_loop import null
from brainless_engine.systems.closed_loop.lineup import Lineup
from brainless_engine.systems.closed_loop.loop import Loop
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.seeds import Seeds
from tests.benchmarks import baseline
from tests.engine.systems.direct import plan_of, rows


def test_the_seed_test_vector():
    seeds, keys = Seeds(0, "development"), ("paired-worlds", "tracking", 0, 0)
    assert f"{seeds.seed('world', keys):064x}" == "85dbd15cd227840bcfa872037900038eecd5007e0348ea12a102402e9c354869"
    assert seeds.generator("world", keys).random() == 0.5227338366550207


@pytest.mark.parametrize(
    ("task", "mean", "best", "trajectories"),
    [
        ("tracking", 0.0009137005807769039, 1, 1024),
        ("pong", 0.26388208451744904, 1, 1024),
        ("cartpole", 21.9609375, 15000, 1024),
        ("delayed_cue", 0.5, 1, 0),
    ],
)
def test_the_published_null_means(task, mean, best, trajectories):
    plan = plan_of(task)
    found = null.calibrate(plan.system.preparation(plan.cells[0]))
    assert found.null_mean == pytest.approx(mean, abs=1e-12)
    assert (found.upper_bound, len(found.scores)) == (best, trajectories)


def test_a_calibration_is_shared_by_models_and_gains_but_not_by_worlds():
    plan = plan_of("tracking", [{}, {"nodes": 9, "input_gain": 3}, {"ticks": 99}, {"warmup": 9}, {"turn_rate": 9}])
    first, same, *others = (plan.system.preparation(cell).id for cell in plan.cells)
    assert first == same
    assert len({first, *others}) == 4


def undo(forward, guess, value):
    """The draw near `guess` that `forward` turns into `value`, or as near to it as any does."""
    return min((guess + step * np.spacing(guess) for step in range(-4, 5)), key=lambda u: abs(forward(u) - value))


def draws_of(task, tape):
    if task == "tracking":
        return [*(undo(lambda u: 2 * np.pi * u, angle / (2 * np.pi), angle) for angle in tape[:2]), tape[2] > 0]
    if task == "wall":
        return 1.0 * (tape > 0)
    serves = tape.reshape(-1, 2)
    return [draw for y, sign in serves for draw in (undo(lambda u: 1 + 498 * u, (y - 1) / 498, y), sign > 0)]


@pytest.mark.parametrize(
    ("task", "fields"),
    [
        ("tracking", ["heading", "stimulus", "direction"]),
        ("pong", ["x", "y", "paddle"]),
        ("wall", ["x", "y", "heading"]),
    ],
)
@pytest.mark.parametrize("condition", ["targets", "both"])
def test_every_spike_of_the_golden_traces(shared, task, fields, condition):
    golden = dict(np.load(shared / "data" / "closed-loop" / f"{task}.npz"))
    expected = golden[f"{condition}_spikes"]
    cell = plan_of(task, ticks=len(expected), adapt_weights=condition == "both").cells[0]
    wiring = Wiring(golden["mask"] != 0, golden["weights"], golden["inputs"], golden["outputs"] != 0)
    lineup = Lineup([cell])
    lineup.model = replace(lineup.model, weigh=lambda drawn, settings: drawn)  # these weights have their values
    lineup.lanes = lambda worlds: 1
    loop = Loop(lineup, wiring, np.array([draws_of(task, golden["tape"])]))
    places = loop.rows.places
    spikes, worlds = [], []
    for tick in range(len(expected)):
        loop.advance(1)
        spikes.append(np.unpackbits(loop.body.spikes[tick % 3].view(np.uint8), bitorder="little")[places])
        worlds.append([loop.trials.worlds[field][0] for field in fields])
    assert expected.any()
    np.testing.assert_array_equal(spikes, expected)
    np.testing.assert_allclose(worlds, golden[f"{condition}_world"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(loop.network.membrane[places, 0], golden[f"{condition}_membrane"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(loop.network.target[places, 0], golden[f"{condition}_target"], rtol=0, atol=1e-9)
    assert loop.trials.scores[0] == pytest.approx(golden[f"{condition}_score"], abs=1e-12)


@pytest.mark.parametrize("task", ["tracking", "pong"])
@pytest.mark.parametrize("model", ["falandays", "sorn"])
def test_scores_equal_the_baseline(model, task):
    switches = [{"adapt_weights": w, "adapt_targets": t} for w in (True, False) for t in (True, False)]
    plan = plan_of(task, switches, model)
    found = rows(plan, [0, 1], 2)["raw"]
    code, _, ticks = baseline.TASKS[task]
    for block, place, trial in np.ndindex(found.shape):
        cell = plan.cells[place]
        mask, weights, inputs, outputs, drawn = (1.0 * part for part in plan.system.wiring(cell, block, plan.seeds)[:5])
        draws = np.resize(plan.system.draws(cell, block, trial, plan.seeds), (ticks, 2))
        w, t, e = cell.values["adapt_weights"], cell.values["adapt_targets"], 53
        if model == "falandays":
            network = mask, weights, inputs, outputs, 1.0 * w, 0.01 * t
        else:
            matrices = weights[:e, :e], weights[:e, e:], weights[e:, :e], inputs[:e], outputs[:e]
            network = *map(np.ascontiguousarray, matrices), 0.5 * drawn[:e], drawn[e:], w, t
        expected = getattr(baseline, f"{model}_trial")(code, ticks, *network, draws)
        assert found[block, place, trial] == pytest.approx(expected, abs=1e-12)
