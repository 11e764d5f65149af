"""Draws the data of each kind of panel that has axes. `layout.py` then gives it a place."""

from collections.abc import Iterable
from itertools import cycle
from math import isfinite
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import NullLocator

from brainless_engine.figures.description import Axis, Curves, Intervals, Plot, Raster
from brainless_engine.figures.printing.chart import Chart, fitted
from brainless_engine.figures.printing.legend import Legend
from brainless_engine.figures.printing.lettering import height_of
from brainless_engine.figures.printing.style import COLOURS, FAINT, GAP, GREY, LINE, TICK
from brainless_engine.figures.printing.ticks import are_numbers

MOST_BARS = 24  # points on a curve; with more, their intervals are shaded
MOST_LABELLED = 100  # rows of intervals; more are drawn closer together, and only some keep their labels
LEAST_FOR_INTERVALS = 170  # points of a wide panel that long labels leave to the intervals
MOST_VECTOR_POINTS = 5000  # a vector file holds a larger cloud of points as an image
_HALO = {"boxstyle": "circle,pad=0.05", "color": "white", "alpha": 0.7, "linewidth": 0}


def plot_height(width: float) -> float:
    """Return the height of the data's area, for a panel that is so wide with its labels."""
    return float(np.clip(0.42 * width, 72, 130))


def _finite(values: Iterable[Any]) -> Any:
    """Make an array in which infinities are NaN, which matplotlib leaves out."""
    array = np.array(list(values), float)
    return np.where(np.isfinite(array), array, np.nan)


def _scale(axes: Axes, legend: Legend, x: Axis, y: Axis) -> None:
    """Draw both axes' marks, and settle their scales and limits, which take in the values that they must include."""
    for axis, line, along in ((x, axes.axvline, (True, False)), (y, axes.axhline, (False, True))):
        for mark in filter(isfinite, axis.marks):
            line(mark, **legend.mark(axis.marked))
        axes.update_datalim([(value, value) for value in (*axis.marks, *axis.includes)], *along)
    for axis, set_scale, ruler in ((x, axes.set_xscale, axes.xaxis), (y, axes.set_yscale, axes.yaxis)):
        if axis.log and ruler.get_data_interval()[1] > 0:
            set_scale("log", nonpositive="mask")
            ruler.set_minor_locator(NullLocator())
    axes.autoscale_view()


def curves(axes: Axes, panel: Curves, legend: Legend, width: float) -> Chart:
    """Draw curves with their intervals and bands, over any that are dimmed."""
    if panel.dimmed:
        lines = [_finite(point[:2] for point in points) for points in panel.dimmed.values()]
        axes.add_collection(LineCollection(lines, **legend.note("the other curves", color=FAINT, linewidth=0.6)))
    for index, (label, points) in enumerate(panel.curves.items()):
        looks = legend.pen(label, listed=label != panel.title, long=len(points) > MOST_BARS)
        x, values, lows, highs, bands, exploratory = map(_finite, zip(*points, strict=True))
        shade = {"color": looks["color"], "linewidth": 0}
        if np.isfinite(bands).any():
            legend.area("simultaneous 95% band", color=GREY, alpha=0.15, linewidth=0)
            axes.fill_between(x, *bands.T, alpha=0.1, **shade)
        if len(points) > MOST_BARS:
            axes.fill_between(x, lows, highs, alpha=0.25, **shade)
        else:
            # The curves stand a little apart, so that their intervals do not hide each other.
            x = x + (index - (len(panel.curves) - 1) / 2) * min(0.008, 0.04 / len(panel.curves))
            axes.vlines(x, lows, highs, looks["color"], linewidth=0.7)
        axes.plot(x, values, **looks)
        if (added := exploratory == 1).any():
            hollow: dict[str, Any] = {"linestyle": "", "markerfacecolor": "white"}
            legend.note("exploratory", **legend.pen("", color=GREY, **hollow))
            looks.update(hollow, marker=looks["marker"] or "o", markevery=None)
            axes.plot(x[added], values[added], **looks)
    _scale(axes, legend, Axis(marks=panel.x.marks), panel.y)
    margin = 0.05 if are_numbers(panel.ticks) else 0.5 / max(1, len(panel.ticks) - 1)
    axes.set_xlim(-margin, 1 + margin)
    if panel.x.log and panel.ticks.get(0) == "0":  # which has no place on a logarithmic axis, so the axis is broken
        gap = min(place for place in (*panel.ticks, 1) if place) / 2
        slash: dict[str, Any] = {
            "marker": [(-1, -2), (1, 2)],
            "markersize": 5,
            "markeredgewidth": 0.6,
            "color": "black",
        }
        axes.plot([gap - 0.006, gap + 0.006], [0, 0], **slash, transform=axes.get_xaxis_transform(), clip_on=False)
    return Chart(axes, plot_height(width), (along(panel.x), panel.y.label), panel.ticks)


def along(axis: Axis) -> str:
    """Label the axis that curves run along, with its scale and what its marks stand for."""
    label = f"{axis.label} (log axis)" if axis.log else axis.label
    return f"{label}; vertical lines: {axis.marked}" if axis.marked else label


def plot(axes: Axes, panel: Plot, legend: Legend, width: float) -> Chart:
    """Draw a panel's series, shaded periods, letters and arrows. A panel with arrows is drawn without axes."""
    for label, x, y, style in panel.series:
        if style == "dots":
            looks = legend.note(label, linestyle="", marker=".", markersize=3, markeredgewidth=0, color=GREY)
        elif style == "line":
            looks = legend.pen(label, long=len(x) > MOST_BARS)
        else:
            cross: dict[str, Any] = {"marker": "x", "markersize": 2.5} if style == "crosses" else {}
            looks = legend.pen(label, listed=bool(len(x)), linestyle="", **cross)
        axes.plot(_finite(x), _finite(y), **looks, rasterized=len(x) > MOST_VECTOR_POINTS)
    for label, periods in panel.periods.items():
        for start, end in periods:
            axes.axvspan(start, end, **legend.period(label))
    for letter, place in panel.letters.items():
        axes.text(*place, letter, ha="center", va="center", fontweight="bold", bbox=_HALO, clip_on=True)
    _scale(axes, legend, panel.x, panel.y)
    if panel.arrows is not None:
        arrow = {"arrowstyle": "-|>", "color": GREY, "linewidth": 0.5, "mutation_scale": 6}
        for tail, head in panel.arrows:
            axes.annotate("", head, tail, arrowprops=arrow, zorder=1)
        axes.set_axis_off()
        return Chart(axes, 0.8 * width, ("", ""), {}, {})
    return Chart(axes, plot_height(width), (panel.x.label, panel.y.label))


def intervals(axes: Axes, panel: Intervals, legend: Legend, width: float) -> Chart:
    """Draw each row's mean and interval, with the first row at the top."""
    rows, (means, lows, highs) = range(len(panel.rows)), map(_finite, zip(*panel.rows.values(), strict=True))
    if panel.bars:
        axes.barh(rows, means, 0.6, color=GREY, alpha=0.35, linewidth=0)
    axes.hlines(rows, lows, highs, "black", linewidth=0.8)
    axes.plot(means, rows, **legend.pen("", linestyle=""))
    for row in np.flatnonzero(np.isnan(means)).tolist() if len(rows) <= MOST_LABELLED else ():
        axes.text(0.5, row, "no estimate", ha="center", va="center", color=GREY, transform=axes.get_yaxis_transform())
    _scale(axes, legend, panel.x, Axis())
    axes.set_ylim(len(rows) - 0.5, -0.5)
    labels = fitted(dict(enumerate(panel.rows)), max(0.55 * width, width - LEAST_FOR_INTERVALS), lines=3)
    named = [short for whole, short in zip(panel.rows, labels.values(), strict=True) if whole in panel.named]
    step = max(LINE, *map(height_of, labels.values())) + (GAP if len(rows) <= MOST_BARS else 0)
    return Chart(axes, step * min(len(rows), MOST_LABELLED), (panel.x.label, ""), down=labels, named=named)


def raster(axes: Axes, panel: Raster, legend: Legend, width: float) -> Chart:
    """Stack the trials from the top, on a vertical axis that counts points. A trial's notes stand above its labels."""
    labels, notes, top = {}, {}, 0.0
    for trial in panel.trials:
        notes[top - LINE / 2] = " ".join(spikes.note for spikes in trial)
        for index, (spikes, colour) in enumerate(zip(trial, cycle(COLOURS), strict=False)):
            height = LINE + 2 if index else 3 * LINE
            top -= height
            dots = top + height * np.asarray(spikes.heights)
            many = len(dots) > MOST_VECTOR_POINTS / 10
            axes.plot(spikes.times, dots, ".", markersize=2, markeredgewidth=0, color=colour, rasterized=many)
            labels[top + min(height / 2, LINE)] = spikes.label
        top -= GAP
        axes.axhline(top + GAP / 2, color=GREY, linewidth=0.4)
    axes.set(xlim=(0, panel.duration), ylim=(top + GAP / 2, 0))
    axes.tick_params("y", length=0, pad=TICK)
    chart = Chart(axes, -top, (f"time, {panel.unit}", ""), down=fitted(labels | notes, 0.4 * width))
    for place, label in zip(axes.get_yticks(), axes.get_yticklabels(), strict=True):
        label.set_fontweight("bold" if place in notes else "normal")
    chart.least_margin = 1.15 * chart.margin  # bold letters are wider
    return chart
