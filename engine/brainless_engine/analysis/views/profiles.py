"""The score against each varied parameter, averaged over all the others."""

import numpy as np

from brainless_engine.analysis import surfaces
from brainless_engine.analysis.columns import with_levels, without_empty_levels
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.analysis.surfaces import Bins, Surface
from brainless_engine.analysis.titles import tick
from brainless_engine.figures.description import Axis, Intervals, Message, Panel, Plot, Series
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Choice, Finding, View

COLUMNS = ["outcome", "parameter", "value", "mean", "points"]
BINS = 12  # of a searched range
MOST_DOTS = 1500
MOST_PANELS, ABREAST = 9, 3
EVERY = "all"


def _panel(surface: Surface, name: str, bins: Bins, means: Floats) -> Panel:
    """Draw one parameter: its points and their mean along a numeric axis, or else a row for each choice."""
    if not bins.numeric:
        rows = {tick(level): (mean, np.nan, np.nan) for level, mean in zip(bins.levels, means.tolist(), strict=True)}
        return Intervals(Axis(), rows, title=name)
    some = slice(None, None, -(-len(surface.means) // MOST_DOTS))
    dots = Series("points", surface.values[name][some].tolist(), surface.reported(surface.means[some]).tolist(), "dots")
    line = Series("mean", np.array(bins.levels, float).tolist(), means.tolist())
    return Plot(Axis(name, log=bins.log), Axis(), [dots, line])


def make(answer: Answer, parameter: str, of: str) -> Finding:
    """Tabulate the mean outcome along each parameter, and plot the chosen ones for the surface named `of`."""
    plan, levels, rows, panels, quantity = answer.plan, [], [], list[Panel](), ""
    named = surfaces.named(answer)
    for title, surface in named.items():
        known = ~np.isnan(surface.means)
        for name in surface.values:
            bins = surface.bins(name, BINS)
            means, counts = surface.averaged(bins.of_point, len(bins.levels), known)
            levels += [surface.levels] * len(means)
            rows += [(surface.outcome, name, *each) for each in zip(bins.levels, means, counts, strict=True)]
            if title == of and parameter in (EVERY, name) and known.any():
                panels, quantity = [*panels, _panel(surface, name, bins, means)], surface.quantity
    more = f" The first {MOST_PANELS} parameters are drawn." if len(panels) > MOST_PANELS else ""
    shown, abreast = panels[:MOST_PANELS] or [Message("No point has a score yet.")], 2 if len(panels) == 4 else ABREAST
    return Finding(
        without_empty_levels(with_levels(plan, levels, rows, COLUMNS), COLUMNS),
        "Each point's mean, and the mean of the points at or near each value. "
        f"{surfaces.caution(plan, named.values())}{more}",
        f"{of}: {quantity or 'the score'} against each parameter",
        [shown[first : first + abreast] for first in range(0, len(shown), abreast)],
    )


VIEW: RunView = View(
    make,
    "The score against each parameter",
    lambda plan: plan.search or len(surfaces.parameters(plan)) > 2,
    has_figure=True,
    choices=[
        Choice("parameter", "Which to draw", lambda evidence: [EVERY, *surfaces.parameters(evidence.results.plan)]),
        surfaces.CHOICE,
    ],
)
