"""Figures for print. Matplotlib's own measure of each label is the judge of our layout."""

import math
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_engine.errors import BrainlessError
from brainless_engine.figures.description import (
    Axis,
    Curves,
    Facets,
    Heatmap,
    Intervals,
    Listing,
    Message,
    Plot,
    Point,
    Raster,
    Series,
    Spikes,
    Square,
)
from brainless_engine.figures.paper import millimetres, printed
from tests.printed import layout_faults

pytest.importorskip("matplotlib")

POWERS = Plot(Axis("x"), Axis("y", log=True), [Series("_$a$", [0, 1, 2], [0.01, 1, 100], "markers")])
LONG = "a_condition_with_a_name_that_is_as_long_as_a_plan_allows_W"


def curves(count, levels=7, name="condition {}".format, tick="{:.4g}".format, title="A title"):
    places, rng = np.linspace(0, 1, levels).tolist(), np.random.default_rng(count)
    lines = {
        name(n): [Point(x, y, y - 1, y + 1, (y - 2, y + 2), x > 0.9) for x in places for y in [rng.normal()]]
        for n in range(count)
    }
    y = Axis("contrast in the mean cosine between heading and stimulus", [0], marked="no difference")
    return Curves(Axis("scale"), y, lines, {x: tick(x) for x in places}, title)


def heatmap(columns, rows, title=""):
    squares = {(x, y): Square(x - y, x % 2, False) for x in range(columns) for y in range(rows)}
    names = [f"{n / 7:.4g}" for n in range(columns)], [f"level_{n}" for n in range(rows)]
    return Heatmap(Axis("leak"), Axis("ports"), *names, squares, 0, title, Axis("share of balls hit"))


@pytest.mark.parametrize(("count", "width"), [(1, "single"), (2, 60), (5, "single"), (16, "single"), (100, "double")])
def test_no_label_overlaps_or_is_clipped_and_every_curve_looks_different(count, width):
    figure = printed([[curves(count)]], width)
    assert layout_faults(figure) == []
    drawn = [line for line in figure.axes[0].lines if len(line.get_xdata()) == 7]
    assert len({(line.get_color(), line.get_marker(), str(line._unscaled_dash_pattern)) for line in drawn}) == count
    assert len({(line.get_marker(), str(line._unscaled_dash_pattern)) for line in drawn}) == min(count, 32)
    (legend,) = figure.legends
    assert [text.get_text() for text in legend.get_texts()][:count] == [f"condition {n}" for n in range(count)]
    assert [key.get_color() for key in legend.legend_handles[:count]] == [line.get_color() for line in drawn]


AWKWARD = {
    "long names": [[curves(3, 12, f"{LONG}{{}}".format, f"{LONG}{{:.2f}}".format, LONG * 3)] * 2],
    "many levels": [[curves(2, 300)]],
    "facets": [[Facets([curves(2, title=f"{LONG} {n}") for n in range(5)], "facets")]],
    "heatmaps": [[heatmap(60, 60)], [Facets([heatmap(9, 3, LONG)] * 3)]],
    "rows": [[Intervals(Axis("x"), {f"{LONG}, {n}": (n, n - 1, n + 1) for n in range(count)})] for count in (3, 130)],
    "words": [[Listing(["name", "value"], [[LONG, "-1 [-2, 3]"]] * 3), Message(LONG * 5)]],
    "raster": [[Raster([[Spikes("0.25", "E 102.8 Hz", [1], [0.5]), Spikes("→ 7", "I 3 Hz", [], [])]] * 3, 2000, "ms")]],
}


@pytest.mark.parametrize("width", ["single", "double"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_panels_keep_their_labels_apart(name, width):
    assert layout_faults(printed(AWKWARD[name], width, f"{LONG} {LONG}")) == []


def test_the_judge_of_layouts_finds_overlaps_and_clipping():
    figure = printed([[POWERS]])
    figure.text(0.99, 0.5, "too far")
    for words in ("one", "two"):
        figure.text(0.5, 0.5, words)
    assert layout_faults(figure) == ["clipped: too far", "overlap: one, two"]


@settings(max_examples=12)
@given(st.lists(st.floats(-1e15, 1e15) | st.sampled_from([math.nan, math.inf, 0.0, 1e-300]), max_size=4), st.booleans())
def test_any_numbers_get_ticks_that_say_where_they_stand(values, log):
    figure = printed([[Plot(Axis("x", log=log), Axis("y", log=log), [Series("a", values, values[::-1])])]])
    assert layout_faults(figure) == []
    for ruler in (figure.axes[0].xaxis, figure.axes[0].yaxis):
        read = [float(label.get_text().replace("−", "-").replace(",", "")) for label in ruler.get_ticklabels()]
        assert all(a < b for a, b in combinations(read, 2))
        np.testing.assert_allclose(read, ruler.get_ticklocs(), atol=np.ptp(ruler.get_view_interval()) / 1000)


def test_print_has_the_same_points_and_labels_as_typed():
    figure = printed([[POWERS, POWERS]])
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[0, 0.01], [1, 1], [2, 100]]
    assert figure.axes[0].get_yscale() == "log"
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["_$a$"]


def test_a_printed_heatmap_and_raster_put_each_value_in_its_place():
    squares = {(0, 0): Square(1, 0, False), (2, 0): Square(3, 1, False), (1, 1): Square(math.nan, 0, True)}
    axes = printed([[Heatmap(Axis("x"), Axis("y"), "abc", "de", squares, 0)]]).axes[0]
    np.testing.assert_array_equal(axes.collections[0].get_array().filled(-1), [[1, -1, 3], [-1, -1, -1]])
    assert {line.get_marker(): line.get_xydata().tolist() for line in axes.lines} == {"o": [[2, 0]], "X": [[1, 1]]}
    trial = [Spikes("", "E", [1, 5], [0.1, 0.9]), Spikes("", "I", [3], [0.99])]
    e, i, _ = printed([[Raster([trial], 10, "ms")]]).axes[0].lines
    assert (list(e.get_xdata()), list(i.get_xdata())) == ([1, 5], [3])
    assert i.get_ydata()[0] < e.get_ydata()[0] < e.get_ydata()[1]


def test_a_ratio_is_as_dark_as_its_reciprocal():
    squares = {(x, 0): Square(value, 0, False) for x, value in enumerate([0.25, 1, 4])}
    mesh = printed([[Heatmap(Axis(), Axis(), "abc", "d", squares, 1)]]).axes[0].collections[0]
    np.testing.assert_allclose(mesh.norm([0.25, 1, 4]), [0, 0.5, 1])


@pytest.mark.parametrize(("form", "date"), [("svg", b"dc:date"), ("pdf", b"CreationDate")])
def test_a_figure_file_has_no_date(form, date):
    first, second = (printed([[POWERS]]).rendered(form) for _ in range(2))
    assert date not in first
    assert first == second


def test_files_have_the_width_asked_for_and_text_that_can_be_edited():
    figure = printed([[POWERS._replace(title="<b> & \x01")]], "89mm")
    svg = ElementTree.fromstring(figure.rendered("svg"))
    assert float(svg.get("width").removesuffix("pt")) == pytest.approx(89 / 25.4 * 72)
    assert {"_$a$", "<b> &"} < {each.text for each in svg.iter("{http://www.w3.org/2000/svg}text")}
    pdf = figure.rendered("pdf")
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert int.from_bytes(figure.rendered("png")[16:20]) == int(89 / 25.4 * 600)


@pytest.mark.parametrize("width", ["triple", "nan", "10", 1e9, True, "-85"])
def test_a_wrong_width_is_refused(width):
    with pytest.raises(BrainlessError, match="single, double, or millimetres"):
        millimetres(width)
