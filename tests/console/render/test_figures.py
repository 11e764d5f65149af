"""One description of a figure, in both renderers."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_console.render import terminal
from brainless_console.render.text import to_ascii
from brainless_engine.figures.description import Axis, Heatmap, Intervals, Listing, Plot, Raster, Series, Spikes, Square

numbers = st.floats(-1e15, 1e15) | st.sampled_from([math.nan, math.inf, 0.0, 5e-324])
POWERS = Plot(Axis("x"), Axis("y", log=True), [Series("_$a$", [0, 1, 2], [0.01, 1, 100], "markers")])


@pytest.fixture(scope="module")
def printing():
    pytest.importorskip("matplotlib")
    from brainless_engine.figures import printing

    return printing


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


def test_print_has_the_same_points_and_labels_as_typed(printing):
    figure = printing.draw([[POWERS, POWERS]])
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[0, 0.01], [1, 1], [2, 100]]
    assert figure.axes[0].get_yscale() == "log"
    assert [text.get_text().strip() for text in figure.legends[0].get_texts()] == ["_$a$"]


def test_a_printed_heatmap_and_raster_put_each_value_in_its_place(printing):
    squares = {(0, 0): Square(1, 0, False), (2, 0): Square(3, 1, False), (1, 1): Square(math.nan, 0, True)}
    axes = printing.draw([[Heatmap(Axis("x"), Axis("y"), "abc", "de", squares, 0)]]).axes[0]
    np.testing.assert_array_equal(axes.images[0].get_array().filled(-1), [[1, -1, 3], [-1, -1, -1]])
    assert {text.get_position(): text.get_text() for text in axes.texts} == {(2, 0): "*", (1, 1): "!"}
    trial = [Spikes("", "E", [1, 5], [0.1, 0.9]), Spikes("", "I", [3], [0.99])]
    e, i, _ = printing.draw([[Raster([trial], 10, "ms")]]).axes[0].lines
    assert (list(e.get_xdata()), list(i.get_xdata())) == ([1, 5], [3])
    assert i.get_ydata()[0] < e.get_ydata()[0] < e.get_ydata()[1]


@pytest.mark.parametrize(("form", "date"), [("svg", b"dc:date"), ("pdf", b"CreationDate")])
def test_a_figure_file_has_no_date(printing, form, date):
    first, second = (printing.draw([[POWERS]]).rendered(form) for _ in range(2))
    assert date not in first
    assert first == second
