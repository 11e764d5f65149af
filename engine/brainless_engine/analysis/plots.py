"""Describes estimates as the panels of a figure: curves along an axis, rows without one, and heatmaps over two."""

from collections.abc import Sequence
from math import isfinite

from brainless_engine.analysis.curves import Curve, curves, panels, planned
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.scales import ordered, positions
from brainless_engine.analysis.titles import headings, tick
from brainless_engine.errors import BrainlessError
from brainless_engine.figures.description import Axis, Curves, Figure, Heatmap, Intervals, Message, Panel, Point, Square

MOST_PANELS = 32


def curves_panel(lines: Sequence[Curve], title: str = "", quantity: str = "") -> Panel:
    """Describe curves along their axis, or as one row each if they have none. `quantity` is what they measure."""
    estimates = [estimate for curve in lines for estimate in curve.estimates]
    if not any(isfinite(end) for e in estimates for end in (e.value, e.low, e.high, *e.band)):
        return _nothing_to_draw(estimates, title)
    values = Axis(quantity, [float(estimates[0].ratio)] if estimates[0].contrast else [])
    if not (axis := lines[0].axis):
        rows = {label or "all": (first.value, first.low, first.high) for label, _, (first, *_) in lines}
        return Intervals(values, rows, title=title)
    places, log = positions(estimate.levels[axis] for estimate in estimates)
    points = {
        label: [Point(places[e.levels[axis]], e.value, e.low, e.high, e.band, e.exploratory) for e in own]
        for label, _, own in lines
    }
    ticks = {places[level]: tick(level) for level in planned(lines) or places}
    return Curves(Axis(axis, log=log), values, points, ticks, title)


def heatmap_panel(estimates: Sequence[Estimate], across: str, down: str) -> Panel:
    """Describe estimates that differ only in the two factors `across` and `down`."""
    if not any(isfinite(estimate.value) for estimate in estimates):
        return _nothing_to_draw(estimates)
    columns, rows = (ordered(estimate.levels[factor] for estimate in estimates) for factor in (across, down))
    squares = {
        (columns.index(e.levels[across]), rows.index(e.levels[down])): Square(e.value, e.side, bool(e.failed))
        for e in estimates
    }
    no_difference = float(estimates[0].ratio) if estimates[0].contrast else None
    return Heatmap(Axis(across), Axis(down), [*map(tick, columns)], [*map(tick, rows)], squares, no_difference)


def estimates_figure(estimates: Sequence[Estimate]) -> Figure:
    """Describe estimates in a titled panel for each task, contrast and outcome, two abreast."""
    groups = panels(estimates).values()
    if not 0 < len(groups) <= MOST_PANELS:
        raise BrainlessError(f"that makes {len(groups)} panels, and a figure has 1 to {MOST_PANELS}; choose with `at`")
    described = [curves_panel(curves(group), *headings(group[0])) for group in groups]
    return [described[first : first + 2] for first in range(0, len(described), 2)]


def _nothing_to_draw(estimates: Sequence[Estimate], title: str = "") -> Message:
    return Message(f"Nothing to draw: {estimates[0].note if estimates else 'no such cells'}.", title)
