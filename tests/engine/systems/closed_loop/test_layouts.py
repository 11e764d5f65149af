"""How trials are laid out in lanes, and which of them share the lanes, changes no number."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainless_engine.kernels.sparse import Entries
from brainless_engine.kernels.spikes import places_by_length
from brainless_engine.systems.closed_loop import lineup
from tests.engine.systems.direct import plan_of, rows

VARIANTS = {
    "falandays": [{"input_weight": 0}, {"input_weight": 1}, {"input_weight": 2.5}],
    "sorn": [{"input_sum": 0}, {"ei_sum": 2}, {"ie_sum": 3, "input_sum": 2}],
}


def exactly(found):
    return {name: repr([np.asarray(each).tolist() for each in values.ravel()]) for name, values in found.items()}


def in_lanes(monkeypatch, lanes, plan, trials):
    with monkeypatch.context() as patch:
        patch.setattr(lineup.Lineup, "lanes", lambda self, worlds: lanes)
        return exactly(rows(plan, range(2), trials))


@given(st.integers(1, 40), st.integers(1, 13), st.floats(0, 1), st.sampled_from([1, 2, 4, 16]), st.integers(0, 2**32))
def test_a_row_meets_its_sources_in_ascending_order_and_nothing_else(height, length, density, abreast, seed):
    mask = np.random.default_rng(seed).random((height, length)) < density
    entries, places = Entries(mask), places_by_length(mask)
    starts, slots = entries.by_destination(places, abreast)
    laid = np.full(starts[-1] * abreast, -1)
    laid[slots] = entries.sources
    for node, row in enumerate(places):
        met = laid.reshape(-1, abreast)[starts[row // abreast] : starts[row // abreast + 1], row % abreast]
        assert met[met >= 0].tolist() == np.flatnonzero(mask[node]).tolist()


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("model", ["falandays", "sorn"])
def test_one_trial_at_a_time_gives_the_same_bits_as_many(monkeypatch, model, dtype):
    conditions = [{"scale": scale, "adapt_weights": adapts} for scale in (0, 0.2, 3) for adapts in (True, False)]
    # The sizes lie on either side of a word of bits and of a shuffle's table; the last is past any shuffle.
    for nodes, ticks in ((1, 50), (5, 100), (64, 200), (77, 200), (129, 100), (650, 30), (2500, 3)):
        plan = plan_of(
            "tracking", conditions[-2 if nodes > 1000 else 0 :], model, nodes=nodes, ticks=ticks, dtype=dtype
        )
        assert in_lanes(monkeypatch, 1, plan, 3) == in_lanes(monkeypatch, 8, plan, 3)


def test_the_layouts_agree_with_noise_signs_interventions_and_samples(monkeypatch):
    conditions = [{}, {"adapt_weights": False}, {"freeze_weights_at": 90, "shuffle_at": 50}]
    plan = plan_of("tracking", conditions, ticks=200, membrane_noise=0.1, dale=True, samples=3)
    assert in_lanes(monkeypatch, 1, plan, 2) == in_lanes(monkeypatch, 8, plan, 2)


@pytest.mark.parametrize("model", VARIANTS)
def test_cells_that_differ_in_their_weights_share_lanes_and_keep_their_rows(monkeypatch, model):
    conditions = [variant | {"adapt_weights": adapts} for variant in VARIANTS[model] for adapts in (True, False)]
    plan = plan_of("tracking", conditions, model, ticks=200)
    assert len({plan.system.bundle(cell) for cell in plan.cells}) == 1
    assert [len(each.variants) for each, _ in lineup.line_up(plan.cells, 3)] == [3]
    alone = np.hstack([rows(plan, range(2), 3, cells=[cell])["raw"] for cell in plan.cells])
    assert len(np.unique(alone[0, :, 0])) > 3
    for lanes in (1, 8):
        assert in_lanes(monkeypatch, lanes, plan, 3)["raw"] == exactly({"raw": alone})["raw"]
    monkeypatch.setattr(lineup, "MOST_VARIANTS", 2)
    np.testing.assert_array_equal(rows(plan, range(2), 3)["raw"], alone)
