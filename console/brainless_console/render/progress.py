"""Draws the progress curves that workers report during long work, such as a training."""

from collections.abc import Sequence

import numpy as np
from rich.text import Text

from brainless_console.render.plotext_tools import PENS
from brainless_console.render.terminal import draw
from brainless_engine.figures.description import Axis, Plot, Series
from brainless_engine.systems.progress_curves import ProgressCurve

NARROWEST = 24  # columns for one plot


def progress_plots(reports: Sequence[ProgressCurve], width: int, height: int) -> Text:
    """Draw a plot for each quantity of the last report, with a line for every report that has the same quantities."""
    axis, *names = reports[-1].series
    alike = [each for each in reports if each.series.keys() == reports[-1].series.keys()][: len(PENS)]

    def line(report: ProgressCurve, name: str) -> Series:
        x, y = (np.array(report.series[key], float).tolist() for key in (axis, name))  # None becomes NaN
        return Series(f"{report.label} {report.share:.0%}", x, y)

    plots = [Plot(Axis(axis), Axis(name.replace("_", " ")), [line(each, name) for each in alike]) for name in names]
    return draw([plots[: max(1, width // NARROWEST)]], width, height)
