"""The named measures, against plain NumPy on a replay's arrays and against cases whose answer is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_engine.plan.expand import resolve
from brainless_engine.plan.faults import PlanError
from brainless_engine.systems.closed_loop import lineup
from brainless_engine.systems.closed_loop.measures import NAMED, spike_log, tally
from brainless_engine.systems.closed_loop.measures.transfer_entropy import transfer_entropy
from brainless_engine.systems.closed_loop.tasks.memory_capacity import capacity
from tests.engine.systems.closed_loop import plain_measures
from tests.engine.systems.direct import plan_of, prepared, rows

CONDITIONS = [{}, {"adapt_weights": False, "scale": 0.3, "warmup": 77}, {"input_gain": 0}, {"ticks": 9}]


def measuring(plan, names=NAMED):
    return plan.measuring(names)


def replayed(plan, cell, block, trial, found):
    row = {"block": block, "trial": trial, "ticks": found["ticks"][block, cell.id, trial]}
    return plan.system.replay(cell, row, plan.seeds, prepared(plan.system, [cell]), lambda share: None)


def tallied(spikes, graded=False, stretch=4096, lanes=1):
    """The cheap measures of spikes [frame, node], by the kernel, in the last of that many lanes."""
    count, nodes = spikes.shape
    sums = tally.Tally.blank(1, lanes, nodes, count, stretch, pairs=True)
    for first in range(0, count, stretch):
        part = spikes[first : first + stretch]
        if graded:
            frames = part.astype(float)
        else:
            bits = np.zeros((stretch, nodes + -nodes % 64, lanes), bool)
            bits[: len(part), :nodes], bits[: len(part), :nodes, -1] = True, part
            frames = np.packbits(bits.reshape(stretch, -1), axis=1, bitorder="little").view(np.int64)
        tally.tallier(graded)(sums, frames, np.array([[lanes - 1, 0, count]]), first, first + len(part))
    return dict(zip(tally.FOUND.names, sums.found[0].tolist(), strict=True))


def close(expected):
    return pytest.approx(expected, rel=2e-6, abs=1e-7, nan_ok=True)


@settings(max_examples=60)
@given(st.integers(1, 900), st.integers(1, 70), st.floats(0, 1), st.sampled_from([1, 8, 16]), st.integers(0, 2**32))
def test_the_tally_is_that_of_plain_numpy_however_the_frames_are_cut(count, nodes, rate, lanes, seed):
    rng = np.random.default_rng(seed)
    spikes = rng.random((count, nodes)) < rate * (1 + np.sin(np.arange(count) / 9)[:, None] * rng.random(nodes) / 3)
    found = tallied(spikes, lanes=lanes)
    assert found == close(plain_measures.of_spikes(spikes))
    assert repr(found) == repr(tallied(spikes, stretch=64)) == repr(tallied(spikes, graded=True, stretch=100))


def test_graded_activity_is_tallied_as_numbers():
    activity = np.random.default_rng(0).random((1500, 12)) * (2 + np.sin(np.arange(1500) / 9))[:, None] / 3
    assert tallied(activity, graded=True) == close(plain_measures.of_spikes(activity))
    steady = tallied(np.full((100, 5), 0.3), graded=True)
    assert steady["susceptibility"] == 0
    assert np.isnan([steady["participation_ratio"], steady["autocorrelation"]]).all()


def test_independent_and_identical_nodes():
    spikes = np.random.default_rng(0).random((40_000, 30)) < 0.2
    found = tallied(spikes)
    assert found["fano_factor"] == pytest.approx(0.8, abs=0.02)
    assert 29.9 < found["participation_ratio"] <= 30
    assert tallied(spikes[:, [0] * 30])["participation_ratio"] == pytest.approx(1)
    assert abs(transfer_entropy(spikes.T, ~np.eye(30, dtype=bool))) < 1e-5


def test_a_copied_train_transfers_all_its_entropy_and_only_forwards():
    source = np.random.default_rng(0).random(20_000) < 0.5
    trains, forwards = np.array([source, np.roll(source, 1)]), np.array([[False, False], [True, False]])
    assert transfer_entropy(trains, forwards) == pytest.approx(1, abs=1e-3)
    assert transfer_entropy(trains, forwards.T.copy()) == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("ratio", [0.6, 0.9, 0.98])
def test_a_subsampled_branching_process_gives_its_ratio(ratio):
    rng, active = np.random.default_rng(1), [100]
    for _ in range(100_000):
        active.append(rng.poisson(ratio * active[-1] + 100 * (1 - ratio)))
    found = tallied(np.arange(64) < rng.binomial(active, 0.1)[:, None])
    assert found["branching_ratio"] == pytest.approx(ratio, abs=0.25 * (1 - ratio))
    assert found["autocorrelation"] < 0.8 * ratio  # which is why one lag is not enough


def test_a_power_law_of_durations_gives_its_exponent():
    durations = np.random.default_rng(0).zipf(2.5, 5000)
    active = np.concatenate([[2] * duration + [1] * (duration + 1) for duration in durations])
    found = tallied(np.arange(2) < active[:, None])
    assert found["avalanche_count"] == 5000
    assert found["avalanche_duration_exponent"] == pytest.approx(2.5, abs=0.06)


@pytest.mark.parametrize("model", ["falandays", "sorn"])
def test_every_measure_of_a_run_is_that_of_its_replay(model):
    plan = measuring(plan_of("tracking", CONDITIONS, model, nodes=40, ticks=1500))
    found = rows(plan, range(1), 3)
    for cell in plan.cells:
        arrays = replayed(plan, cell, 0, 2, found)
        nodes = arrays["targets"].shape[1]
        spikes, weights = arrays["spikes"][cell.values["warmup"] :, :nodes], np.zeros((nodes, nodes))
        weights[tuple(arrays["synapses"].T)] = arrays["weights"][-1]
        expected = plain_measures.of_spikes(spikes) | {
            "transfer_entropy": plain_measures.transfer_entropy(spikes, arrays["synapses"]),
            "spectral_radius": abs(np.linalg.eigvals(weights)).max(),
        }
        assert {name: found[name][0, cell.id, 2] for name in expected} == close(expected)
    assert np.isnan(found["fano_factor"][0, 2]).all() == (model == "falandays")  # with no input, it is silent
    assert not found["error"].any()


@pytest.mark.parametrize("model", ["falandays", "sorn"])
def test_measures_change_no_score_and_depend_on_no_layout_or_stretch(monkeypatch, model):
    bare = plan_of("tracking", CONDITIONS, model, nodes=77, ticks=300)
    found = rows(measuring(bare), range(1), 5)
    np.testing.assert_array_equal(found["raw"], rows(bare, range(1), 5)["raw"])
    monkeypatch.setattr(spike_log, "STRETCH", 128)
    monkeypatch.setattr(spike_log, "FINAL_BYTES", 1)
    for lanes in (8, 1):
        monkeypatch.setattr(lineup.Lineup, "lanes", lambda self, worlds, lanes=lanes: lanes)
        np.testing.assert_equal(rows(measuring(bare), range(1), 5), found)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"measures": ["mean_rat"]}, "Did you mean 'mean_rate'"),
        ({"measures": [1]}, "must be a list of names"),
        ({"tasks": {"pong": {"controller": "oracle"}}}, "no cell has a network"),
        ({"models": {"pdne": {}}, "tasks": {"wilson_cowan": {}}}, "has none besides its own outcomes"),
    ],
)
def test_a_plan_with_a_measure_that_it_cannot_have_is_refused(changes, message):
    document = {"name": "x", "measures": [" Mean_Rate "], "models": {"sorn": {}}, "tasks": {"pong": {}}}
    assert "mean_rate" in resolve(document).outcomes
    with pytest.raises(PlanError, match=message):
        resolve(document | changes)


def test_memory_capacity_is_that_of_a_plain_ridge_regression_and_its_replay_agrees():
    plan = measuring(plan_of("memory_capacity", ticks=900, recalled=6, scale=0.3), ["mean_rate"])
    found = rows(plan, range(1), 4)
    arrays = replayed(plan, plan.cells[0], 0, 1, found)
    spikes, coins, total = arrays["spikes"][300:].astype(float), arrays["world_coin"], 0
    centred = spikes - spikes[:400].mean(axis=0)
    for past in (coins[300 - delay : 900 - delay] for delay in range(6)):
        weights = np.linalg.solve(centred[:400].T @ centred[:400] + 0.04 * np.eye(64), centred[:400].T @ past[:400])
        misses = past[400:] - past[:400].mean() - centred[400:] @ weights
        total += max(0, 1 - np.mean(misses**2) / past[400:].var())
    assert total > 1
    assert found["raw"][0, 0, 1] == arrays["raw"] == pytest.approx(total)


@pytest.mark.parametrize("length", [1, 7])
def test_a_delay_line_has_a_memory_of_its_length(length):
    coins = np.random.default_rng(0).integers(2, size=3000).astype(float)
    line = np.column_stack([np.roll(coins, delay) for delay in range(length)])
    assert capacity(line[100:], coins, 20) == pytest.approx(length, abs=0.02)
