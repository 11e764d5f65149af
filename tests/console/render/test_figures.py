"""One description of a figure, in both renderers."""

import math

from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_console.render import terminal
from brainless_console.render.text import to_ascii
from brainless_engine.figures.description import Axis, Intervals, Listing, Plot, Series

numbers = st.floats(-1e15, 1e15) | st.sampled_from([math.nan, math.inf, 0.0, 5e-324])
POWERS = Plot(Axis("x"), Axis("y", log=True), [Series("_$a$", [0, 1, 2], [0.01, 1, 100], "markers")])


@settings(max_examples=40)
@given(st.lists(st.tuples(numbers, numbers), max_size=6), st.booleans(), st.integers(80, 200), st.integers(14, 50))
def test_any_numbers_fit_a_terminal(points, log, width, height):
    x, y = [each for each, _ in points], [each for _, each in points]
    series = [Series(style, x, y, style) for style in ("line", "markers", "crosses", "dots")]
    plot = Plot(Axis("x", [1], log), Axis("y", [1], log), series, {"on": [(1, 2)]})
    rows = Intervals(
        Axis(marks=[0]), {"all": (0, -1, 1)} | {str(n): (a, a, b) for n, (a, b) in enumerate(points)}, True
    )
    for figure in ([[plot, rows]], [[Listing(["name"], [["long " * 50]] * 60), plot]]):
        lines = terminal.draw(figure, width, height).split()
        assert len(lines) <= height
        assert max(line.cell_len for line in lines) <= width
        assert all(to_ascii(line.plain).isascii() for line in lines)


def test_points_stand_level_with_the_ticks_of_a_log_axis():
    rows = [line for line in terminal.draw([[POWERS]], 60, 18).plain.splitlines()[:-1] if "●" in line]
    assert [float(line.split("┤")[0]) for line in rows] == [100, 1, 0.01]


def test_stacked_plots_go_abreast_where_they_would_be_too_flat():
    figure = [[Plot(Axis("tick"), Axis(name), [Series("", [0, 4000], [0, 1])])] for name in ("score", "gap")]
    short, tall = (terminal.draw(figure, 80, height).plain for height in (10, 30))
    assert short.splitlines()[0].split() == ["score", "gap"]
    assert tall.splitlines()[0].split() == ["score"]
    assert "2000" in tall


def test_plots_with_no_other_name_stand_under_that_of_their_axis():
    figure = [[Plot(Axis(name), Axis(), [Series("", [0, 1], [0, 1])]) for name in ("leak", "scale")]]
    first, *rest = terminal.draw(figure, 80, 12).plain.splitlines()
    assert first.split() == ["→", "leak", "→", "scale"]
    assert "leak" not in "".join(rest)
