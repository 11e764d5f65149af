"""Draws the estimates of one task on a terminal, alone or with their table."""

from collections.abc import Sequence

from rich.text import Text

from brainless_console.render.grids import table
from brainless_console.render.layout import beside
from brainless_console.render.tables import estimate_grid
from brainless_console.render.terminal import draw_panel
from brainless_engine.analysis.curves import Curve
from brainless_engine.analysis.plots import picture
from brainless_engine.figures.description import Curves, Intervals

NARROWEST = 42  # columns for a plot that has its table beside it


def plot(curves: Sequence[Curve], width: int, height: int) -> Text:
    """Draw the curves' estimates in the picture that suits them. It takes `height` lines at most."""
    panel = picture([estimate for curve in curves for estimate in curve.estimates])
    return draw_panel(panel, width, min(height, len(curves) + 3) if isinstance(panel, Intervals) else height)


def plot_with_table(curves: Sequence[Curve], width: int, height: int) -> Text:
    """Draw the picture, and its numbers beside it if it is a single plot and they fit."""
    estimates = [estimate for curve in curves for estimate in curve.estimates]
    rows = list(table(estimate_grid(estimates)).split()) if 0 < len(estimates) < height else []
    rest = width - 2 - max((row.cell_len for row in rows), default=width)
    if rest < NARROWEST or not isinstance(picture(estimates), Curves | Intervals):
        return plot(curves, width, height)
    return beside([plot(curves, rest, height), Text("\n").join(rows)], [rest + 2])
