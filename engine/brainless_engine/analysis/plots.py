"""Chooses the picture for a set of estimates, and describes it as the panels of a figure.

One or two curves share a panel. A few more would tangle, so each gets a small panel of its own. Of many curves, one
or two are in focus and the others are dimmed. Two axes make a heatmap for each condition.
"""

from collections.abc import Mapping, Sequence
from math import isfinite, nan
from statistics import fmean

import numpy as np

from brainless_engine.analysis.curves import Curve, axes, curves, planned, varying
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.scales import ordered, positions
from brainless_engine.analysis.surfaces import best_first
from brainless_engine.analysis.titles import levels_title, tick
from brainless_engine.figures.description import (
    Axis,
    Curves,
    Facets,
    Figure,
    Heatmap,
    Intervals,
    Message,
    Panel,
    Point,
    Square,
)
from brainless_engine.systems.parameters import Value

MOST_TOGETHER = 2  # curves that can share a panel without tangling
MOST_FACETS = 8
MOST_COMPARED = 8  # cells whose means are shown beside a contrast with no axis
MOST_NAMED = 3  # interventions that a legend names


def best_kind(estimates: Sequence[Estimate]) -> str:
    """Name the picture that suits the estimates of one panel: `heatmap` for two axes, and otherwise `plot`.

    Heatmaps are chosen only if they have room for every estimate, since the caption may name any.
    """
    found = axes(estimates)
    return "heatmap" if len(found) == 2 and "tick" not in found and not held_levels(estimates, *found) else "plot"


def picture(estimates: Sequence[Estimate], title: str = "", quantity: str = "") -> Panel:
    """Describe the estimates of one task, contrast and outcome in the picture that suits them."""
    if best_kind(estimates) == "heatmap":
        across, down = axes(estimates)
        return heatmap_panel(estimates, across, down, title, quantity)
    return curves_panel(curves(estimates), title, quantity)


def in_rows(described: Sequence[Panel]) -> Figure:
    """Set panels two abreast, unless any is itself a row of small panels."""
    abreast = 1 if any(isinstance(panel, Facets) for panel in described) else 2
    return [described[first : first + abreast] for first in range(0, len(described), abreast)]


def curves_panel(
    lines: Sequence[Curve], title: str = "", quantity: str = "", focus: str = "", together: int = MOST_TOGETHER
) -> Panel:
    """Describe curves along their axis, or as one row each if they have none.

    `quantity` is what they measure, and `focus` is the label of a curve to bring forward from the others.
    `together` is how many curves can share a panel.
    """
    estimates = [estimate for curve in lines for estimate in curve.estimates]
    ends = [end for e in estimates for end in (e.value, e.low, e.high, *e.band) if isfinite(end)]
    if not ends:
        return _nothing_to_draw(estimates, title)
    values = _value_axis(estimates, quantity)
    if not (axis := lines[0].axis):
        rows = {label or first.name or "mean": (first.value, first.low, first.high) for label, _, (first, *_) in lines}
        named = [curve.label for curve in _extremes(lines)]
        return Intervals(values, rows, title=title, named=named, context=_compared_cells(estimates))
    places, log = positions(estimate.levels[axis] for estimate in estimates)
    points = {
        label: [Point(places[e.levels[axis]], e.value, e.low, e.high, e.band, e.exploratory) for e in own]
        for label, _, own in lines
    }
    ticks = {places[level]: tick(level) for level in planned(lines) or places}
    whole = Curves(_marking(Axis(axis, log=log), lines, places), values, points, ticks, title)

    def showing(labels: Mapping[str, str]) -> Curves:
        """Bring forward the curves with these labels, under their new ones, and dim the others."""
        others = {label: own for label, own in points.items() if label not in labels}
        marks = _marking(whole.x, [curve for curve in lines if curve.label in labels], places).marks
        shown = {new: points[label] for label, new in labels.items()}
        return whole._replace(x=whole.x._replace(marks=marks), curves=shown, dimmed=others)

    if len(front := in_focus(lines, focus, together)) < len(lines):
        return showing({curve.label: curve.label for curve in front})
    if len(lines) <= together:
        return whole
    whole = whole._replace(y=values._replace(includes=[min(ends), max(ends)]))
    return Facets([showing(labels)._replace(title=name) for name, labels in _facets(lines, together).items()], title)


def _compared_cells(contrasts: Sequence[Estimate]) -> Intervals | None:
    """Describe the means of the cells that a contrast compares, if they are few."""
    first, ids = contrasts[0], sorted({cell for each in contrasts for cell in each.weights})
    results = first.results
    if not first.contrast or not 1 < len(ids) <= MOST_COMPARED or any(e.results is not results for e in contrasts):
        return None
    cells = results.fill([Estimate(results, results.by_id[cell].levels, first.outcome, {cell: 1.0}, 1) for cell in ids])
    rows = {levels_title(each, varying(cells)): (each.value, each.low, each.high) for each in cells}
    return Intervals(_value_axis(cells, ""), rows, title="the means that it compares")


def _marking(axis: Axis, lines: Sequence[Curve], places: Mapping[Value, float]) -> Axis:
    """Mark where the interventions of these curves' cells begin and end, if the axis is that of ticks."""
    if axis.label != "tick":
        return axis
    firsts = [curve.estimates[0] for curve in lines]
    cells = [(each.results.plan.system, each.results.by_id[cell]) for each in firsts for cell in each.weights]
    periods = dict.fromkeys(period for system, cell in cells for period in system.periods(cell))
    # A change comes just after the tick before it. One that comes before the first sample has no place on the axis.
    changes = sorted({tick - 1 for period in periods for tick in (period.start, period.end) if tick})
    marks = np.interp(changes, np.array(list(places)), list(places.values()), nan, nan)
    words = ", ".join(map(str, periods)) if len(periods) <= MOST_NAMED else "an intervention begins or ends"
    return axis._replace(marks=marks[np.isfinite(marks)].tolist(), marked=words)


def in_focus(lines: Sequence[Curve], focus: str = "", together: int = MOST_TOGETHER) -> list[Curve]:
    """Return the curves that are drawn in full: the one asked for, or all if there is room, or else the extremes."""
    if asked := [curve for curve in lines if focus and curve.label == focus and curve.axis]:
        return asked
    fit = not lines or not lines[0].axis or len(_facets(lines, together)) <= MOST_FACETS
    return list(lines) if fit else _extremes(lines)


def _extremes(lines: Sequence[Curve]) -> list[Curve]:
    """Return the curves that hold the highest and the lowest estimate. A course over time counts by its mean."""
    heights = []
    for curve in lines:
        known = [each.value for each in curve.estimates if isfinite(each.value)]
        heights += [(value, curve) for value in ([fmean(known)] if known and curve.axis == "tick" else known)]
    picked = [pick(heights, key=lambda pair: pair[0])[1] for pick in (max, min) if heights]
    return list({curve.label: curve for curve in picked}.values())


def _facets(lines: Sequence[Curve], together: int) -> dict[str, dict[str, str]]:
    """Share curves among small panels. For each panel's title, map the labels of its curves to their labels in it.

    Where several factors vary, the last that has at most `together` levels stays within the panels.
    """
    firsts = [curve.estimates[0] for curve in lines]
    factors = [factor for factor in varying(firsts) if factor != lines[0].axis]
    pairs = [factor for factor in factors if len({each.levels.get(factor) for each in firsts}) <= together]
    inner = pairs[-1:] if len(factors) > 1 else []
    outer = [factor for factor in factors if factor not in inner]
    found: dict[str, dict[str, str]] = {}
    for curve, first in zip(lines, firsts, strict=True):
        found.setdefault(levels_title(first, outer), {})[curve.label] = levels_title(first, inner or outer)
    return found


def _value_axis(estimates: Sequence[Estimate], quantity: str) -> Axis:
    """Make the axis of values, with a mark at no difference or at the null."""
    if estimates[0].contrast:
        return Axis(quantity, [float(estimates[0].ratio)], marked="no difference")
    null = null_score(estimates)
    return Axis(quantity, [null], marked="random actions") if isfinite(null) else Axis(quantity)


def null_score(cells: Sequence[Estimate]) -> float:
    """Return what random actions earn, if these are scores and it is the same for all of them, and otherwise NaN."""
    first = cells[0]
    nulls = {id(null): null for each in cells for null in map(each.results.means.calibrations.get, each.weights)}
    if not (first.outcome == "raw" or first.geometric) or not all(nulls.values()):
        return nan
    scores = {null.geometric_mean if first.geometric else null.null_mean for null in nulls.values() if null}
    return scores.pop() if len(scores) == 1 else nan


def held_levels(estimates: Sequence[Estimate], across: str, down: str) -> dict[str, Value]:
    """Choose a level of each factor that heatmaps have no room for, so that they pass through the best estimate."""
    others = [factor for factor in varying(estimates) if factor not in (across, down)]
    held = [factor for factor in others if factor in axes(estimates)]
    beside = [factor for factor in others if factor not in held]
    while len({tuple(map(each.levels.get, beside)) for each in estimates}) > MOST_FACETS:
        held.append(beside.pop(0))
    best = best_first(estimates)[0]
    return {factor: best.levels[factor] for factor in held}


def heatmap_panel(estimates: Sequence[Estimate], across: str, down: str, title: str = "", quantity: str = "") -> Panel:
    """Describe estimates over the factors `across` and `down`, side by side for the levels of any other factors."""
    if not (values := [estimate.value for estimate in estimates if isfinite(estimate.value)]):
        return _nothing_to_draw(estimates, title)
    columns, rows = (
        {level: place for place, level in enumerate(ordered(estimate.levels[factor] for estimate in estimates))}
        for factor in (across, down)
    )
    others = [factor for factor in varying(estimates) if factor not in (across, down)]
    squares: dict[str, dict[tuple[int, int], Square]] = {}
    for each in estimates:
        place = columns[each.levels[across]], rows[each.levels[down]]
        squares.setdefault(levels_title(each, others), {})[place] = Square(each.value, each.side, bool(each.failed))
    no_difference = float(estimates[0].ratio) if estimates[0].contrast else None
    scale = Axis(quantity, includes=[min(values), max(values)])
    frame = Axis(across), Axis(down), [*map(tick, columns)], [*map(tick, rows)]
    maps = [Heatmap(*frame, own, no_difference, name or title, scale) for name, own in squares.items()]
    return Facets(maps, title) if others else maps[0]


def _nothing_to_draw(estimates: Sequence[Estimate], title: str = "") -> Message:
    return Message(f"Nothing to draw: {estimates[0].note if estimates else 'no such cells'}.", title)
