"""Draws a heatmap, and the bar that explains its colours."""

from math import isfinite
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm, LogNorm, Normalize

from brainless_engine.figures.description import Heatmap
from brainless_engine.figures.printing.chart import Chart, fitted, upright_ticks
from brainless_engine.figures.printing.legend import Legend
from brainless_engine.figures.printing.lettering import height_of, wrapped
from brainless_engine.figures.printing.panels import plot_height
from brainless_engine.figures.printing.sheet import Sheet
from brainless_engine.figures.printing.style import GAP, GREY, LINE

BAR = 6  # the width of a colour bar, in points
TALLEST = 300


def _colours(panel: Heatmap) -> ScalarMappable:
    """Choose the colours of values. No difference is white, and a ratio is as dark as its reciprocal."""
    values = [*filter(isfinite, (*(square.value for square in panel.squares.values()), *panel.scale.includes))] or [1]
    if panel.no_difference is None:
        return ScalarMappable(Normalize(min(values), max(values)), "viridis")
    if panel.no_difference and min(values) > 0:
        reach = max(*values, 1 / min(values), 1.01)
        return ScalarMappable(LogNorm(1 / reach, reach), "RdBu")
    reach = max(abs(value - panel.no_difference) for value in values)
    return ScalarMappable(CenteredNorm(panel.no_difference, reach or 1), "RdBu")


def heatmap(axes: Axes, panel: Heatmap, legend: Legend, width: float) -> Chart:
    """Draw the squares, with a mark on each that has a clear verdict or a failed trial."""
    columns, rows, colours = len(panel.columns), len(panel.rows), _colours(panel)
    height = min(TALLEST, max(plot_height(width), LINE * rows))
    values = np.full((rows, columns), np.nan)
    for (column, row), square in panel.squares.items():
        values[row, column] = square.value
    edges = (np.arange(count + 1) - 0.5 for count in (columns, rows))
    axes.pcolormesh(*edges, np.ma.masked_invalid(values), cmap=colours.cmap, norm=cast(Normalize, colours.norm))
    if np.isnan(values).any():  # a blank would look like no difference
        axes.patch.set(**legend.area("no estimate", facecolor="white", edgecolor=GREY, hatch="xxxx", linewidth=0))

    size = min(3.5, 0.5 * height / rows, 0.3 * width / columns)
    marked = {
        ("o", f"clearly not {panel.no_difference or 0:g}"): [at for at, each in panel.squares.items() if each.side],
        ("X", "a trial failed"): [at for at, each in panel.squares.items() if each.failed],
    }
    for (marker, label), places in marked.items():
        if places:
            looks = legend.pen("", marker=marker, linestyle="", markerfacecolor="white", markersize=3.5)
            legend.note(label, **looks)
            axes.plot(*np.transpose(places), **looks)[0].set_markersize(size)
    down = fitted(dict(enumerate(panel.rows)), 0.35 * width)
    return Chart(axes, height, (panel.x.label, panel.y.label), dict(enumerate(panel.columns)), down)


class ColourBar:
    """The key to the colours of one heatmap, or of several with the same scale. `width` includes its labels."""

    def __init__(self, sheet: Sheet, panel: Heatmap, height: float) -> None:
        self.sheet, self.axes, self.height = sheet, sheet.new_axes(), height
        sheet.figure.colorbar(_colours(panel), self.axes).minorticks_off()
        self._beside = BAR + upright_ticks(self.axes, height) + GAP
        self.axes.set_ylabel(label := wrapped(panel.scale.label, height))
        self.width = self._beside + height_of(label)

    def place(self, left: float, top: float) -> None:
        self.sheet.place(self.axes, left, top, BAR, self.height)
        self.axes.yaxis.set_label_coords(left + self._beside, top + self.height / 2, self.sheet.points)
