"""The recovery table: its twins, its figures against plain NumPy, and its intervals against simulated courses."""

from math import isnan

import numpy as np
import pytest
from scipy import stats

from brainless_engine.analysis.catalogue import finding
from brainless_engine.analysis.curves import curves
from brainless_engine.analysis.plots import curves_panel
from brainless_engine.analysis.query import Query
from brainless_engine.analysis.sentences import statement
from brainless_engine.errors import BrainlessError
from brainless_engine.systems.closed_loop.recovery import pairs
from brainless_engine.systems.closed_loop.recovery.timing import Family, recovery
from tests.benchmarks import recovery as simulation
from tests.engine.systems.direct import plan_of
from tests.support import finished, stored_table

PLAN = """
name = "blinded"
blocks = 64
trials = 2
[models.falandays]
samples = 40
scale = 0.3
adapt_weights = false
[tasks.tracking]
ticks = 2000
[conditions]
intact = {}
brief = { blind_at = 501, blind_until = 801 }
lasting = { blind_at = 501 }
coarse = { samples = 20, leak = 0.3, blind_at = 501 }
"""


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    return finished(PLAN, tmp_path_factory.mktemp("runs"))


def table(record, **settings):
    return finding(Query("recovery", settings=settings).answer(record)).frame.set_index("condition")


def block_means(record, cell):
    rows = stored_table(record).to_pandas().query(f"cell == {cell}").sort_values(["block", "trial"])
    return np.stack(rows.score_course).reshape(64, 2, -1).mean(axis=1)


def test_the_table_has_the_figures_of_plain_numpy(record):
    found = table(record)
    assert found.recovery.to_dict() == {"brief": "recovered", "lasting": "not recovered", "coarse": "not assessed"}
    for cell, row in enumerate((found.loc["brief"], found.loc["lasting"]), 1):
        gaps = (block_means(record, 0) - block_means(record, cell))[:, 10:]
        rate, means = 0.05 / (2 * 31), gaps.mean(axis=0)
        halves = np.hypot(stats.t.ppf(1 - rate / 2, 63) * stats.sem(gaps), np.log(1 / rate) * 0.5 / 64)
        expected = means.max(), (means - halves).max(), (means + halves).max(), gaps[:, -8:].mean()
        np.testing.assert_allclose(row[["drop", "drop_low", "drop_high", "final"]].astype(float), expected)
        assert row.blocks_behind == np.sum(gaps[:, -8:].mean(axis=1) > means.max() / 2)
    assert 250 <= found.time_low.brief <= found.time.brief <= found.time_high.brief < 1500
    assert found.time_low.lasting > 1100
    assert found.loc["lasting", ["time", "time_high"]].isna().all()


def test_a_course_that_was_not_recorded_is_computed_again(record, runs, monkeypatch):
    bare = finished(PLAN.replace("samples = 40", "").replace("samples = 20,", ""), runs)
    assert table(bare).equals(table(record))
    monkeypatch.setattr(pairs, "MOST_SECONDS", 0)
    assert "samples = 40" in table(bare).note.brief


def test_a_contrast_of_courses_is_taken_within_blocks(record):
    answer = Query.parse(record.plan(), "contrasts", "score_course", ["intact - brief"]).answer(record)
    assert [each.levels["tick"] for each in answer.estimates] == list(range(50, 2001, 50))
    expected = (block_means(record, 0) - block_means(record, 1)).mean(axis=0)
    np.testing.assert_allclose([each.value for each in answer.estimates], expected, atol=1e-12)
    assert "'intact' is higher at the sampled ticks" in statement(*curves(answer.estimates))
    with pytest.raises(BrainlessError, match="sampled at the same ticks"):
        Query.parse(record.plan(), None, "firing_rate", ["intact - coarse"]).answer(record).estimates  # noqa: B018


def test_a_course_is_marked_where_its_own_interventions_begin_and_end(record):
    estimates = Query(outcome="score_course").answer(record).estimates
    panels = curves_panel(curves([each for each in estimates if each.levels["condition"] != "coarse"])).panels
    ticks = {panel.title: [round(50 + 1950 * mark) for mark in panel.x.marks] for panel in panels}
    assert ticks == {"intact": [], "brief": [500, 800], "lasting": [500]}
    assert panels[0].x.marked == "blind at 501 until 801, blind at 501"


def test_the_twin_keeps_what_is_frozen_and_lacks_the_damage():
    frozen, swap, lesion = {"freeze_weights_at": 5}, {"swap_at": 9}, {"lesion_at": 7, "lesion_until": 20}
    plan = plan_of("tracking", [{}, frozen, swap, frozen | swap, swap | lesion, swap | {"leak": 0.5}])
    found = {cell.id: (intact and intact.id, list(map(str, own))) for cell, intact, own in pairs.pairs(plan.cells)}
    assert found == {
        1: (0, ["freeze_weights at 5"]),
        2: (0, ["swap at 9"]),
        3: (1, ["swap at 9"]),
        4: (0, ["lesion at 7 until 20", "swap at 9"]),
        5: (None, ["swap at 9"]),
    }


@pytest.mark.parametrize(
    ("means", "half", "effect", "expected"),
    [
        ([1, 0.6, 0.3, 0], 0.01, 0, ("recovered", 20, 20, 20)),
        ([1, 0.6, 0.3, 0], 0.2, 0, ("recovered", 20, 10, 30)),
        ([1, 0.6, 0.3, 0], 0.01, 0.1, ("recovered", 30, 30, 30)),
        ([1, 0, 0.9, 0], 0.01, 0, ("recovered", 30, 30, 30)),  # a relapse counts
        ([1, 0.6, 0.3, 0.3], 0.1, 0, ("recovered", 20, 10, 20)),
        ([1, 0.6, 0.3, 0.25], 0.15, 0, ("recovered", 20, 10, 30)),
        ([1, 0.6, 0.3, 0.45], 0.2, 0, ("unclear", 20, 10, None)),
        ([1, 0.6, 0.3, 0.3], 0.01, 0.1, ("not recovered", None, 40, None)),
        ([1, 0, 0, 0.9], 0.1, 0, ("not recovered", None, 40, None)),
        ([1, 1, 1, 1, 1, 1, 1, 0.4], 0.1, 0, ("not recovered", None, 70, None)),  # a dip at the end is no recovery
        ([1, 0, 1, 0, 1, 0, 0.9, -0.1], 0.01, 0, ("not recovered", None, 70, None)),  # nor is a swing
        ([0.05] * 4, 0.01, 0.1, ("ends within the margin", 0, 0, 0)),  # a steady gap has not closed
        ([1], 0.01, 0, ("unclear", None, 10, None)),
        ([0.1, 0, 0, 0], 0.2, 0, ("no clear drop", None, None, None)),
    ],
)
def test_worked_courses(means, half, effect, expected):
    def bound(values, among):
        return values + np.array([[0], [-half], [half]])

    found = recovery(10.0 * np.arange(1, 1 + len(means)), np.array([means]), bound, Family(1, 1), effect)
    times = found.time, found.time_low, found.time_high
    assert (found.recovery, *(None if isnan(each) else each for each in times)) == expected


@pytest.mark.parametrize("shape", simulation.SHAPES)
def test_the_intervals_cover_the_truth_of_noisy_courses(shape):
    covered, words = simulation.simulate(shape, blocks=128, runs=100)
    assert covered >= 0.95
    assert words[simulation.SHAPES[shape].word] > 0.5
