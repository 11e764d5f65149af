import math
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainless_console.render.estimates import plot
from brainless_console.render.tables import table_notes
from brainless_console.render.terminal import draw_panel
from brainless_console.render.text import number, percent, to_ascii
from brainless_engine.analysis.curves import curves
from brainless_engine.analysis.plots import heatmap_panel
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.scales import positions
from brainless_engine.analysis.sentences import statement
from brainless_engine.plan.contrasts import parse_contrast
from brainless_engine.systems.analyses import Verdict

DIFFERENCE, RATIO = (parse_contrast(text, {"condition": ("a", "b"), "model": ()}) for text in ("a - b", "a / b"))


def estimate(levels, value, low, high, contrast=DIFFERENCE):
    """Its verdict has the same ends as its interval."""
    plan = SimpleNamespace(titles={}, refined=(), axes={}, lower_is_better=lambda outcome: False)
    results = SimpleNamespace(settings=SimpleNamespace(bands=False), plan=plan)
    verdict = Verdict((low > contrast.ratio) - (high < contrast.ratio), low, high)
    return Estimate(results, levels, "raw", {}, 1, "primary", contrast, value, low, high, 8, verdict=verdict)


def heatmap(points, across, down, width, height):
    return draw_panel(heatmap_panel(points, across, down), width, height)


def test_zero_has_its_own_slot_on_a_log_axis():
    places, log = positions([1.0, 0.0, 0.01, 0.1])
    assert log
    assert places[0.0] == 0 < places[0.01]
    assert places[0.1] - places[0.01] == pytest.approx(places[1.0] - places[0.1])
    assert positions([0.0, 0.25, 0.5, 1.0]) == ({0.0: 0, 0.25: 0.25, 0.5: 0.5, 1.0: 1}, False)


def test_the_zero_line_is_a_line_in_ascii():
    assert "o-----" in to_ascii(
        plot(curves([estimate({"scale": x}, x, x, x) for x in (0.0, 1.0)]), 60, 14).plain
    ).replace(".", "-")


def test_a_heatmap_labels_only_the_columns_whose_label_fits():
    points = [estimate({"scale": x + 0.125, "leak": y}, 1, 0, 2) for x in range(20) for y in (0.0, 1.0)]
    for width in range(24, 32):
        assert len(heatmap(points, "scale", "leak", width, 8).plain.splitlines()[-2].rstrip()) <= width


def test_points_stand_level_with_their_ticks():
    points = [estimate({"scale": x}, y, y, y) for x, y in ((0.0, -0.2), (1.0, 0.4), (2.0, 0.2))]
    rows = [line for line in plot(curves(points), 60, 17).plain.splitlines() if "●" in line]
    assert [float(line.split("┤")[0]) for line in rows] == [0.4, 0.2, -0.2]
    assert rows[2].index("●") < rows[0].index("●") < rows[1].index("●")


def test_without_an_axis_each_row_has_its_label():
    points = [estimate({"model": name}, value, value - 1, value + 1) for name, value in (("x", 3), ("y", -3), ("z", 0))]
    rows = {line[0]: line.index("●") for line in plot(curves(points), 60, 17).plain.splitlines() if "●" in line}
    assert list(rows) == ["x", "y", "z"]
    assert rows["y"] < rows["z"] < rows["x"]


numbers = st.floats(-1e15, 1e15) | st.sampled_from([math.nan, math.inf, 0.0, 5e-324])


@given(
    st.lists(st.tuples(numbers, numbers, numbers), min_size=1, max_size=12), st.integers(20, 200), st.integers(6, 50)
)
def test_any_numbers_draw_within_the_room(triples, width, height):
    """A NaN that reached plotext would abort the interpreter."""
    points = [estimate({"scale": float(n // 2), "leak": n % 2 / 2}, *ends) for n, ends in enumerate(triples)]
    for drawn in (plot(curves(points), width, height), heatmap(points, "scale", "leak", width, height)):
        assert 0 < len(drawn.plain.splitlines()) <= height
        assert to_ascii(drawn.plain).isascii()


@pytest.mark.parametrize(
    ("ends", "contrast", "words"),
    [
        (
            [(1, 2), (-1, 1), (-2, -1)],
            DIFFERENCE,
            "'a' is higher at scale 0; 'b' is higher at scale 2; no difference larger than 1 at scale 1. "
            "The sign changes between 0 and 2.",
        ),
        ([(-0.2201, 0.1), (0, 0.1)], DIFFERENCE, "no difference larger than 0.23 at any scale tried."),
        ([(1, 2), *[(-1, 3)] * 3], DIFFERENCE, "'a' is higher at scale 0; no difference larger than 3 at the others."),
        (
            [(0.2, 0.9), (0.4, 2)],
            RATIO,
            "'b' is higher at scale 0; no difference larger than a factor of 2.5 at scale 1.",
        ),
        ([(0, 2), (0.4, 2)], RATIO, "unclear at every scale tried."),
        ([(1, 2), (math.nan, math.nan)], DIFFERENCE, "'a' is higher at scale 0; no verdict at scale 1."),
    ],
)
def test_words_follow_the_verdicts(ends, contrast, words):
    points = [estimate({"scale": x}, (low + high) / 2, low, high, contrast) for x, (low, high) in enumerate(ends)]
    assert statement(curves(points)[0]) == words


def test_numbers():
    assert [number(value) for value in (0.12345, 21.96, 15000, 0.000914, math.nan)] == [
        "0.123",
        "22.0",
        "15000",
        "0.000914",
        "-",
    ]
    assert percent(9999, 10000) == "99%"


def test_a_table_explains_an_unclear_verdict_only_beside_an_interval_that_misses_no_difference():
    clear, wide = estimate({}, 1.5, 1, 2), estimate({}, 0.5, -1, 2)
    assert table_notes([clear, wide]).plain == ""
    clear.verdict = wide.verdict
    assert "asks for more than one interval" in table_notes([clear]).plain
