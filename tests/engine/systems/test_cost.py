"""Estimates of time and memory follow the work, whichever cell it is in."""

import tracemalloc

import pytest

from tests.engine.systems.direct import plan_of, rows


def cost(*conditions, trials=8):
    plan = plan_of("tracking", conditions)
    return plan.system.cost(plan.cells, trials)


def test_the_longest_trials_set_the_time_in_any_order():
    short, long = {"ticks": 10}, {"ticks": 1_000_000}
    assert cost(short, long) == cost(long, short)
    assert cost(short, long).seconds == pytest.approx(cost(long).seconds, rel=0.01)
    assert cost(long, trials=16).seconds == pytest.approx(2 * cost(long).seconds, rel=0.01)


def test_recorded_bytes_count_each_cell_and_at_most_one_sample_a_tick():
    assert cost({"samples": 50}, {}, {"samples": 50, "ticks": 7}).recorded == (50 + 7) * 8 * 4 * 8


@pytest.mark.parametrize("model", ["falandays", "sorn"])
@pytest.mark.parametrize("nodes", [16, 200, 1000])
def test_memory_is_within_twice_the_estimate_however_many_blocks(model, nodes):
    plan = plan_of("tracking", model=model, nodes=nodes, ticks=2)
    rows(plan, [0], 4)
    tracemalloc.start()
    rows(plan, range(4), 4)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0.5 < peak / plan.system.cost(plan.cells, 4).memory < 2
