"""Draws curves of estimates on a terminal, alone or with their table."""

from collections.abc import Sequence

from rich.text import Text

from brainless_console.render.grids import table
from brainless_console.render.plotext_tools import beside
from brainless_console.render.tables import estimate_grid
from brainless_console.render.terminal import draw_panel
from brainless_engine.analysis.curves import Curve
from brainless_engine.analysis.plots import curves_panel
from brainless_engine.figures.description import Intervals, Message

NARROWEST = 42  # columns for a plot that has its table beside it


def plot(curves: Sequence[Curve], width: int, height: int) -> Text:
    """Draw curves along their axis, or on one line each if they have none. It takes `height` lines at most."""
    panel = curves_panel(curves)
    return draw_panel(panel, width, min(height, len(curves) + 3) if isinstance(panel, Intervals) else height)


def plot_with_table(curves: Sequence[Curve], width: int, height: int) -> Text:
    """Draw the plot, and its numbers beside it if they fit."""
    estimates = [estimate for curve in curves for estimate in curve.estimates]
    rows = list(table(estimate_grid(estimates)).split()) if 0 < len(estimates) < height else []
    rest = width - 2 - max((row.cell_len for row in rows), default=width)
    if rest < NARROWEST or isinstance(curves_panel(curves), Message):
        return plot(curves, width, height)
    return beside([plot(curves, rest, height), Text("\n").join(rows)], [rest + 2])
