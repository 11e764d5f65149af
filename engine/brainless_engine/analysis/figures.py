"""Curves as figures for print. This needs the `reports` extra."""

import io
import math
import os
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from brainless_engine.analysis.curves import Curve, curves, panels, planned
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.scales import positions
from brainless_engine.analysis.titles import headings, tick
from brainless_engine.errors import BrainlessError

MOST_PANELS = 32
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
_styling = threading.RLock()


def _renew_lock() -> None:
    """A forked child lacks the thread that may have held it."""
    global _styling
    _styling = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


class Printable(Figure):
    """It saves in our style, and shows in a notebook without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _styled():
            super().savefig(*arguments, **options)

    def rendered(self, form: str, dpi: int = 200) -> bytes:
        """As `svg`, `pdf` or `png`."""
        self.savefig(file := io.BytesIO(), format=form, dpi=dpi)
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


def figure(shown: Sequence[tuple[Sequence[Curve], str, str]]) -> Printable:
    """Panels two abreast, each given as its curves, its title and what it measures."""
    columns = min(len(shown), 2)
    rows = -(-len(shown) // columns)
    height = max(3.4 if lines[0].axis else min(40, 1.2 + 0.25 * len(lines)) for lines, _, _ in shown)
    with _styled():
        whole = Printable((5.6 * columns, height * rows), layout="constrained")
        grid = whole.add_gridspec(rows, columns)
        for index, (lines, title, quantity) in enumerate(shown):
            axes = whole.add_subfigure(grid[index]).subplots()
            (_along if lines[0].axis else _rows)(axes, lines, textwrap.fill(quantity, 36))
            axes.set_title(textwrap.fill(title, 70), loc="left", fontsize=9, fontweight="bold")
    return whole


def panel_figure(estimates: Sequence[Estimate]) -> Printable:
    """A panel for each task, contrast and outcome."""
    found = panels(estimates).values()
    if not 0 < len(found) <= MOST_PANELS:
        raise BrainlessError(f"that makes {len(found)} panels, and a figure has 1 to {MOST_PANELS}; choose with `at`")
    return figure([(curves(own), *headings(own[0])) for own in found])


def _along(axes: Axes, curves: Sequence[Curve], quantity: str) -> None:
    axis, first = curves[0].axis, curves[0].estimates[0]
    assert axis
    places, log = positions(estimate.levels[axis] for curve in curves for estimate in curve.estimates)
    if first.contrast:
        axes.axhline(float(first.ratio), color="#999999", linewidth=0.8)
    for index, ((label, _, points), (marker, colour)) in enumerate(zip(curves, cycle(PENS), strict=False)):
        shift = (index - (len(curves) - 1) / 2) * min(0.008, 0.04 / len(curves))
        x = [places[estimate.levels[axis]] + shift for estimate in points]
        lows, highs = zip(*(estimate.band for estimate in points), strict=True)
        axes.fill_between(x, lows, highs, color=colour, alpha=0.12, linewidth=0)
        axes.vlines(
            x, [estimate.low for estimate in points], [estimate.high for estimate in points], colour, linewidth=1
        )
        axes.plot(
            x,
            [estimate.value for estimate in points],
            marker=marker,
            markersize=4,
            color=colour,
            linewidth=1,
            label=f" {label}" * bool(label),
        )
        hollow = [estimate.value if estimate.exploratory else math.nan for estimate in points]
        axes.plot(x, hollow, marker, markersize=4, color=colour, markerfacecolor="white")
    labelled = planned(curves) or list(places)
    labelled = labelled[:: 1 + len(labelled) // 12]
    axes.set_xticks([places[level] for level in labelled], [tick(level) for level in labelled])
    axes.set_xticks(list(places.values()), minor=True)
    axes.set(xlabel=f"{axis}{' (log scale)' * log}", ylabel=quantity)
    if len(curves) > 1:
        axes.figure.legend(
            loc="outside lower center", ncols=4 if max(len(c.label) for c in curves) < 14 else 2, frameon=False
        )


def _rows(axes: Axes, curves: Sequence[Curve], quantity: str) -> None:
    points: list[Estimate] = [curve.estimates[0] for curve in curves]
    rows, (marker, colour) = range(len(points)), PENS[0]
    if points[0].contrast:
        axes.axvline(float(points[0].ratio), color="#999999", linewidth=0.8)
    axes.hlines(rows, [estimate.low for estimate in points], [estimate.high for estimate in points], colour)
    axes.plot([estimate.value for estimate in points], rows, marker, markersize=4, color=colour)
    axes.set_yticks(rows, [curve.label[:40] for curve in curves])
    axes.set(xlabel=quantity, ylim=(len(points) - 0.5, -0.5))
