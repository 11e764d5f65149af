"""The score over time, against whole trials of the plain reference."""

import numpy as np
import pytest

from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of, rows


@pytest.mark.parametrize(
    ("task", "settings", "ends"),
    [
        ("tracking", {"ticks": 50, "samples": 3}, [16, 33, 50]),
        ("tracking", {"ticks": 60, "samples": 4, "warmup": 20}, [30, 45, 60]),
        ("pong", {"ticks": 1200, "samples": 6, "warmup": 100}, [600, 1000]),
    ],
)
def test_a_window_scores_as_a_trial_of_only_those_ticks_would(task, settings, ends):
    plan = plan_of(task, [{}, {"sample_score": False}], nodes=30, **settings)
    cell, found = plan.cells[0], rows(plan, [1], 2)["score_course"][0]
    assert plan.system.samples(cell, "score_course") == ends
    assert found[1].tolist() == [None, None]
    windows = [
        {"warmup": start, "ticks": end} for start, end in zip([cell.values["warmup"], *ends], ends, strict=False)
    ]
    for trial in range(2):
        expected = [reference.trial(task, cell.values | window, *plan.seeds, 1, trial)[0] for window in windows]
        np.testing.assert_allclose(found[0, trial], expected, rtol=0, atol=1e-12)


def test_the_shortest_window_of_pong_always_has_a_ball():
    plan = plan_of("pong", ticks=20_000, controller="null")
    arrays = plan.system.replay(
        plan.cells[0], {"block": 0, "trial": 0, "ticks": 20_000}, plan.seeds, {}, lambda share: None
    )
    scored = np.flatnonzero(np.diff(arrays["world_hits"] + arrays["world_misses"], prepend=0))
    assert np.diff(scored, prepend=0).max() == plan.system.tasks["pong"].shortest_window


def test_a_task_without_totals_has_no_course():
    assert "score_course" not in plan_of("cartpole", samples=3).columns
