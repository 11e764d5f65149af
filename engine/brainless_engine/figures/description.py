"""What a figure shows, as plain data that names no drawing library.

A figure is rows of panels. Each kind of panel has one drawing function in `printing/`, and one in the console's
`render/terminal.py`. A number that is NaN or infinite is left out of the drawing.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

Span = tuple[float, float, float]  # a mean, then the two ends of its interval


class Axis(NamedTuple):
    label: str = ""
    marks: Sequence[float] = ()  # values that get a line across the panel, such as that of no difference
    log: bool = False
    includes: Sequence[float] = ()  # values that the axis reaches even if the data do not
    marked: str = ""  # what its marks stand for, for a legend


class Point(NamedTuple):
    """One estimate on a curve."""

    x: float
    value: float
    low: float
    high: float
    band: tuple[float, float]
    exploratory: bool


class Curves(NamedTuple):
    """Estimates with their intervals, joined along the levels of a factor. The levels are placed from 0 to 1."""

    x: Axis
    y: Axis
    curves: Mapping[str, Sequence[Point]]  # by label
    ticks: Mapping[float, str]  # the labelled levels, by their places
    title: str = ""
    dimmed: Mapping[str, Sequence[Point]] = {}  # further curves, drawn faintly behind, without intervals or legend


class Series(NamedTuple):
    """Points of a plot. Series with the same label look alike in all the plots of a figure, and share a legend."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    style: Literal["line", "markers", "crosses", "dots"] = "line"  # dots are small and faint


class Plot(NamedTuple):
    """Lines and scattered points on two numeric axes. Later series are drawn on top."""

    x: Axis
    y: Axis
    series: Sequence[Series]
    periods: Mapping[str, Sequence[tuple[float, float]]] = {}  # stretches of x to mark, by what happens in them
    letters: Mapping[str, tuple[float, float]] = {}  # single letters, each at its (x, y)
    title: str = ""
    # Arrows from one (x, y) to another, under the series. Even none make the plot a diagram, whose axes are not drawn.
    arrows: Sequence[tuple[tuple[float, float], tuple[float, float]]] | None = None


class Intervals(NamedTuple):
    """One labelled row for each mean and its interval."""

    x: Axis
    rows: Mapping[str, Span]
    bars: bool = False  # whether a bar runs from 0 to each mean
    title: str = ""
    named: Sequence[str] = ()  # the rows that a caption names, which are kept where not all fit
    context: "Intervals | None" = None  # rows on an axis of their own, which a terminal draws below if it has room


class Square(NamedTuple):
    """One estimate in a heatmap."""

    value: float
    side: int  # of its verdict: 1 for higher, -1 for lower, and otherwise 0
    failed: bool


class Heatmap(NamedTuple):
    """Estimates over the levels of two factors. The first row is at the bottom."""

    x: Axis
    y: Axis
    columns: Sequence[str]
    rows: Sequence[str]
    squares: Mapping[tuple[int, int], Square]  # by the index of their column and of their row
    no_difference: float | None  # 0 for a difference, 1 for a ratio, and None for the means of cells
    title: str = ""
    scale: Axis = Axis()  # of the values, and so of the colours


class Facets(NamedTuple):
    """Small panels of one kind with the same axes, each under its own title. A renderer chooses how many go abreast.

    Curves with the same label look alike in all of them. One whose label is its panel's title needs no legend.
    """

    panels: Sequence[Curves] | Sequence[Heatmap]
    title: str = ""


class Spikes(NamedTuple):
    """The spikes of one population in one trial."""

    note: str  # a few characters that tell the trial from the others
    label: str
    times: Sequence[float]
    heights: Sequence[float]  # where each spike's neuron lies in the population, from 0 to 1


class Raster(NamedTuple):
    """Trials stacked on one time axis. A trial's first population gets most of its height."""

    trials: Sequence[Sequence[Spikes]]
    duration: float
    unit: str
    title: str = ""


class Listing(NamedTuple):
    """A small table of text. Where it does not fit, its `brief` rows are shown, if it has them."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    brief: Sequence[Sequence[str]] = ()
    title: str = ""


class Message(NamedTuple):
    """Words in place of a panel that has nothing to draw."""

    text: str
    title: str = ""


Panel = Curves | Plot | Intervals | Heatmap | Facets | Raster | Listing | Message
Figure = Sequence[Sequence[Panel]]  # rows of panels, from the top


def legend_labels(panels: Sequence[Panel]) -> list[str]:
    """List the labels of these panels' series once each. A label's place in the list picks its colour and marker."""
    return list(dict.fromkeys(each.label for panel in panels if isinstance(panel, Plot) for each in panel.series))


def curve_labels(panels: Sequence[Panel]) -> list[str]:
    """List the labels of these facets' curves once each. A label's place in the list picks its colour and marker."""
    return list(dict.fromkeys(label for panel in panels if isinstance(panel, Curves) for label in panel.curves))
