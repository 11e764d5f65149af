"""Draws a figure's description for print, with matplotlib. This needs the `reports` extra."""

import io
import os
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from brainless_engine.figures import description
from brainless_engine.figures.description import (
    Axis,
    Curves,
    Facets,
    Heatmap,
    Intervals,
    Listing,
    Message,
    Panel,
    Plot,
    Raster,
)
from brainless_engine.figures.labels import shortened

GREY, FAINT = "#999999", "#d0d0d0"
FACETS_ABREAST = 4
# Okabe and Ito's colours, which stay apart for colour-blind readers; the markers do without colour altogether
PENS = tuple(
    zip(
        "o^sDvP<X",
        ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777"),
        strict=True,
    )
)
_STYLE = {
    "text.parse_math": False,  # a label is the user's text
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "brainless",
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that one record always gives the same file
_styling = threading.RLock()


def _renew_lock() -> None:
    """Give a forked child a new lock, since it lacks the thread that may have held the old one."""
    global _styling
    _styling = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


class Printable(Figure):
    """A matplotlib figure that saves in our style, and shows in a notebook without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _styled():
            super().savefig(*arguments, **options)

    def rendered(self, form: str, dpi: int = 200) -> bytes:
        """Return the figure as the bytes of an `svg`, `pdf` or `png` file."""
        self.savefig(file := io.BytesIO(), format=form, dpi=dpi, metadata=_UNDATED.get(form))
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.rendered("png", 100)


@contextmanager
def _styled() -> Iterator[None]:
    """Apply our style for a while. Matplotlib's settings belong to the whole process, so threads take turns.

    `rc_context` would put back every setting, and so undo what another thread has chosen meanwhile.
    """
    settings: Any = mpl.rcParams
    with _styling, warnings.catch_warnings(action="ignore"):  # of missing glyphs
        usual = {name: settings[name] for name in _STYLE}
        settings.update(_STYLE)
        try:
            yield
        finally:
            settings.update(usual)


def draw(figure: description.Figure) -> Printable:
    """Draw the rows of panels. Curves have a legend under each panel, and plots share one under the figure."""
    labels = description.legend_labels([panel for row in figure for panel in row])
    heights, columns = [max(map(_height, row)) for row in figure], max(map(len, figure))
    wide = any(isinstance(panel, Raster | Listing | Facets) for row in figure for panel in row)
    with _styled():
        whole = Printable((11.2 if columns > 1 else 7.2 if wide else 5.6, sum(heights)), layout="constrained")
        grid = whole.add_gridspec(len(figure), columns, height_ratios=heights)
        keys: dict[str, Any] = {}
        for top, row in enumerate(figure):
            for left, panel in enumerate(row):
                cell = grid[top, :] if wide and len(row) == 1 else grid[top, left]
                if isinstance(panel, Facets):
                    _facets(whole.add_subfigure(cell), panel)
                    continue
                # A legend under one panel needs a subfigure to make room in.
                axes = whole.add_subplot(cell) if labels else whole.add_subfigure(cell).subplots()
                _panel(axes, panel, labels)
                axes.set_title(textwrap.fill(panel.title, 70), loc="left", fontsize=9, fontweight="bold")
                if isinstance(panel, Plot):
                    keys |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        if keys:
            whole.legend(list(keys.values()), list(keys), loc="outside lower center", ncols=4, frameon=False)
    return whole


def _height(panel: Panel) -> float:
    """Return the height that a panel needs, in inches."""
    match panel:
        case Intervals():
            return min(40, 1.2 + 0.25 * len(panel.rows))
        case Listing():
            return 0.6 + 0.19 * len(panel.rows)
        case Raster():
            return 0.8 + 1.1 * len(panel.trials)
        case Facets():
            return 0.9 + 1.9 * -(-len(panel.panels) // FACETS_ABREAST)
    return 3.4


def _facets(part: SubFigure, facets: Facets) -> None:
    """Draw small panels on shared axes, with one set of axis labels and one legend or colour bar."""
    count, first, labels = len(facets.panels), facets.panels[0], description.curve_labels(facets.panels)
    rows = -(-count // FACETS_ABREAST)
    grid = list(part.subplots(rows, -(-count // rows), sharey=True, squeeze=False).flat)
    for axes, panel in zip(grid, list[Curves | Heatmap](facets.panels), strict=False):
        if isinstance(panel, Curves):
            _curves(axes, panel, labels)
        else:
            _heatmap(axes, panel, beside=grid if panel is first else [])
        axes.set(xlabel="", ylabel="")
        axes.set_title(textwrap.fill(panel.title, 24), fontsize=9)
        axes.tick_params("x", labelrotation=90)
    for axes in grid[count:]:
        axes.set_axis_off()
    part.suptitle(textwrap.fill(facets.title, 70), x=0.01, ha="left", fontsize=9, fontweight="bold")
    part.supxlabel(f"{first.x.label} (log scale)" if first.x.log else first.x.label, fontsize=9)
    part.supylabel(textwrap.fill(first.y.label, 36), fontsize=9)
    if labels and first.title not in labels:
        keys = {label: line for axes in grid for line, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        part.legend(list(keys.values()), list(keys), loc="outside right center", frameon=False)


def _panel(axes: Axes, panel: Panel, labels: Sequence[str]) -> None:
    """Draw one panel of any kind. `labels` are those of the whole figure's legend."""
    match panel:
        case Curves():
            _curves(axes, panel)
        case Plot():
            _plot(axes, panel, labels)
        case Intervals():
            _intervals(axes, panel)
        case Heatmap():
            _heatmap(axes, panel)
        case Raster():
            _raster(axes, panel)
        case Listing():
            _listing(axes, panel)
        case Message():
            axes.text(0, 1, textwrap.fill(panel.text, 70), va="top")
            axes.set_axis_off()


def _key(label: str) -> str:
    """Prepare a label for a legend, from which matplotlib would drop one that starts with an underscore."""
    return f" {label}" if label else ""


def _annotate(axes: Axes, x: Axis, y: Axis) -> None:
    """Label both axes, draw their marks, and extend them to the values that they must include."""
    axes.set(xlabel=textwrap.fill(x.label, 60), ylabel=textwrap.fill(y.label, 36))
    for axis, line, along in ((x, axes.axvline, (True, False)), (y, axes.axhline, (False, True))):
        for mark in axis.marks:
            line(mark, color=GREY, linewidth=0.8, zorder=1)
        axes.update_datalim([(value, value) for value in axis.includes], *along)
    axes.autoscale_view()


def _along(axis: Axis) -> str:
    """Label the axis that curves run along, with its scale and what its marks stand for."""
    label = f"{axis.label} (log scale)" if axis.log else axis.label
    return f"{label}; vertical lines: {axis.marked}" if axis.marked else label


def _curves(axes: Axes, panel: Curves, shared: Sequence[str] = ()) -> None:
    """Draw curves over their legend. A facet has none, and takes its pens from the `shared` labels of all facets."""
    count = len(panel.curves)
    for points in panel.dimmed.values():
        axes.plot([point.x for point in points], [point.value for point in points], color=FAINT, linewidth=0.7)
    for index, (label, points) in enumerate(panel.curves.items()):
        marker, colour = PENS[(shared.index(label) if shared else index) % len(PENS)]
        x, values, lows, highs, bands, exploratory = map(np.array, zip(*points, strict=True))
        x = x + (index - (count - 1) / 2) * min(0.008, 0.04 / count)  # so that intervals do not hide each other
        axes.fill_between(x, *bands.T, color=colour, alpha=0.12, linewidth=0)
        axes.vlines(x, lows, highs, colour, linewidth=1)
        axes.plot(x, values, marker=marker, markersize=4, color=colour, linewidth=1, label=_key(label))
        axes.plot(x[exploratory], values[exploratory], marker, markersize=4, color=colour, markerfacecolor="white")
    labelled = list(panel.ticks)[:: 1 + len(panel.ticks) // 12]
    axes.set_xticks(labelled, [panel.ticks[place] for place in labelled])
    axes.set_xticks(sorted({point.x for points in panel.curves.values() for point in points}), minor=True)
    _annotate(axes, panel.x._replace(label=_along(panel.x)), panel.y)
    if not shared and (count > 1 or panel.dimmed):
        columns = 4 if max(map(len, panel.curves)) < 14 else 2
        axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns, frameon=False)


def _plot(axes: Axes, panel: Plot, labels: Sequence[str]) -> None:
    for label, x, y, style in panel.series:
        marker, colour = PENS[labels.index(label) % len(PENS)]
        looks: dict[str, dict[str, Any]] = {
            "line": {"linestyle": "-", "marker": marker, "markevery": [-1] if len(x) else None},
            "markers": {"marker": marker},
            "crosses": {"marker": "x", "markersize": 3, "markeredgewidth": 0.7},
            "dots": {"marker": ".", "markersize": 3, "color": GREY},
        }
        usual: dict[str, Any] = {
            "linestyle": "",
            "linewidth": 1,
            "markersize": 4,
            "color": colour,
            "label": _key(label),
        }
        axes.plot(x, y, **(usual | looks[style]))
    for label, periods in panel.periods.items():
        for start, end in periods:
            axes.axvspan(start, end, color=GREY, alpha=0.25, linewidth=0, label=_key(label))
    for letter, place in panel.letters.items():
        axes.text(*place, letter, ha="center", va="center", fontweight="bold", color=PENS[0][1])
    _annotate(axes, panel.x, panel.y)
    for axis, scale, ruler in ((panel.x, axes.set_xscale, axes.xaxis), (panel.y, axes.set_yscale, axes.yaxis)):
        if axis.log and ruler.get_data_interval()[1] > 0:
            scale("log", nonpositive="mask")
            ratio = ruler.get_data_interval()[1] / ruler.get_minpos()
            ruler.set_major_locator(
                MaxNLocator(5) if ratio < 6 else LogLocator(subs=(1, 2, 5) if ratio < 100 else (1,))
            )
            ruler.set_major_formatter("{x:g}")  # the usual labels are mathematical text, which our style turns off
            ruler.set_minor_formatter(NullFormatter())


def _intervals(axes: Axes, panel: Intervals) -> None:
    rows, (marker, colour) = range(len(panel.rows)), PENS[0]
    means, lows, highs = zip(*panel.rows.values(), strict=True)
    if panel.bars:
        axes.barh(rows, means, 0.6, color=colour, alpha=0.3)
    axes.hlines(rows, lows, highs, colour)
    axes.plot(means, rows, marker, markersize=4, color=colour)
    axes.set_yticks(rows, shortened(list(panel.rows), 40))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    _annotate(axes, panel.x, Axis())


def _heatmap(axes: Axes, panel: Heatmap, beside: Sequence[Axes] | None = None) -> None:
    """Draw a heatmap. Its colour bar stands beside it, or beside the given axes, or nowhere if those are none."""
    values = np.full((len(panel.rows), len(panel.columns)), np.nan)
    for (column, row), square in panel.squares.items():
        values[row, column] = square.value
        if square.side or square.failed:
            ground = {"boxstyle": "circle,pad=0.1", "color": "white"}
            axes.text(column, row, "!" if square.failed else "*", ha="center", va="center", bbox=ground)
    centred = None if panel.no_difference is None else CenteredNorm(panel.no_difference)
    norm = centred or Normalize()
    norm.autoscale(np.ma.masked_invalid([*values.flat, *panel.scale.includes]))
    image = axes.imshow(values, "RdBu" if centred else "Blues", norm, aspect="auto", origin="lower")
    if beside != []:
        key = [panel.scale.label, f"(* clearly not {panel.no_difference:g})" if centred else ""]
        axes.figure.colorbar(image, ax=beside or axes, label=textwrap.fill(" ".join(key).strip(), 36))
    for ruler, levels in ((axes.xaxis, panel.columns), (axes.yaxis, panel.rows)):
        step = 1 + len(levels) // 12
        ruler.set_ticks(range(0, len(levels), step), levels[::step])
    _annotate(axes, panel.x, panel.y)


def _raster(axes: Axes, panel: Raster) -> None:
    ticks, top = {}, 0.0
    for trial in panel.trials:
        for index, (spikes, (_, colour)) in enumerate(zip(trial, cycle(PENS), strict=False)):
            height = 1 if index else 3
            top -= height
            # There can be a great many spikes, so a vector file holds them as an image.
            dots = top + height * np.asarray(spikes.heights)
            axes.plot(spikes.times, dots, ".", markersize=2.5, markeredgewidth=0, color=colour, rasterized=True)
            ticks[top + height / 2] = f"{spikes.note}    {spikes.label}"
        axes.axhline(top - 0.2, color=GREY, linewidth=0.5)
        top -= 0.4
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set(xlim=(0, panel.duration), ylim=(top + 0.2, 0), xlabel=f"time, {panel.unit}")


def _listing(axes: Axes, panel: Listing) -> None:
    cells = [[f"{text}    " for text in row] for row in (panel.header, *panel.rows)]
    table = axes.table(cells, cellLoc="left", loc="upper left", edges="open")
    table.auto_set_font_size(False)
    table.auto_set_column_width(range(len(panel.header)))
    for (row, _), cell in table.get_celld().items():
        cell.PAD = 0
        cell.set_height(min(1 / len(cells), 0.2 / _height(panel)))
        cell.set_text_props(fontsize=8, fontweight="normal" if row else "bold")
    axes.set_axis_off()
