"""Describes estimates as a figure for print, where more curves can share a panel than on a terminal."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from math import isfinite

import numpy as np

from brainless_engine.analysis.curves import Curve, at, axes, curves, panels, varying
from brainless_engine.analysis.plots import best_kind, curves_panel, heatmap_panel, held_levels, in_rows
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.surfaces import best_first
from brainless_engine.analysis.titles import headings, levels_title, tick
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.figures.description import Curves, Facets, Figure, Intervals, Panel
from brainless_engine.figures.paper import is_wide

KINDS = ("plot", "heatmap", "ranking")
MOST_RANKED = 20
MOST_PANELS = 32
MOST_TOGETHER = 4  # curves that can share a printed panel without tangling


def estimates_figure(estimates: Sequence[Estimate], kind: str = "", axis: str | None = None, focus: str = "") -> Figure:
    """Describe a panel for each task, contrast and outcome, with those of one task side by side.

    `kind` insists on one of `KINDS`, and `axis` on the factor along the bottom, in the panels that allow it.
    `focus` is the label of a curve to bring forward from the others.
    """
    if not 0 < len(groups := panels(estimates)) <= MOST_PANELS:
        raise BrainlessError(f"that makes {len(groups)} panels, and a figure has 1 to {MOST_PANELS}; choose with `at`")
    swept = [axes(own) for own in groups.values()]
    if axis and axis not in (known := [factor for own in swept for factor in own]):
        raise BrainlessError(f"no axis '{axis[:64]}' to plot along. {hint(axis, known)}")
    if kind == "heatmap" and max(map(len, swept)) < 2:
        raise BrainlessError("a heatmap needs two axes that vary")
    by_task: dict[object, list[Panel]] = {}
    for (task, _, _), own in groups.items():
        by_task.setdefault(task, []).append(print_panel(own, kind, axis, focus))
    rows = list(by_task.values())
    if len(rows) == len(groups):  # each task has one panel
        return [part for row in _wide_apart([row[0] for row in rows]) for part in in_rows(row)]
    return [part for row in rows for part in _wide_apart(row)]


def _wide_apart(row: Sequence[Panel]) -> list[list[Panel]]:
    """Break a row so that each wide panel stands alone."""
    return [part for wide, own in groupby(row, is_wide) for part in ([[each] for each in own] if wide else [list(own)])]


def print_panel(estimates: Sequence[Estimate], kind: str = "", axis: str | None = None, focus: str = "") -> Panel:
    """Describe the estimates of one task, contrast and outcome, under a title that names any level that is held."""
    swept = sorted(axes(estimates), key=lambda factor: factor != axis)
    quantity = headings(estimates[0])[1]
    many_axes = len(swept) > 2 and "tick" not in swept and not (axis or estimates[0].contrast)
    if kind == "ranking" or (many_axes and not kind):
        return _ranking(estimates, quantity)
    if (kind or best_kind(estimates)) == "heatmap" and len(swept) > 1:
        across, down, *_ = swept
        shown = at(estimates, held_levels(estimates, across, down))
        return heatmap_panel(shown, across, down, _title(shown), quantity)
    lines = curves(estimates, next(iter(swept), None))
    panel = curves_panel(lines, _title(estimates), quantity, focus, together=MOST_TOGETHER)
    if isinstance(panel, Intervals) and len(panel.rows) == 1:  # which its title names
        return panel._replace(rows=dict(zip([""], panel.rows.values(), strict=True)))
    if not isinstance(panel, Facets):
        return panel
    # Several curves in a small panel are enough to compare, without all the others behind them.
    small = [each for each in panel.panels if isinstance(each, Curves)]
    return panel._replace(panels=[each._replace(dimmed={}) if len(each.curves) > 1 else each for each in small])


def _ranking(estimates: Sequence[Estimate], quantity: str) -> Panel:
    """Describe the best estimates in order, and last the worst, which shows the whole range."""
    known = [each for each in best_first(estimates) if isfinite(each.value)]
    shown, factors = [*known[:MOST_RANKED], *known[MOST_RANKED:][-1:]], varying(estimates)
    title = _title(estimates)
    if len(shown) < len(known):
        best = known[0].best_end
        bias, worst = ("overstated", "lowest") if best == "highest" else ("understated", "highest")
        title += f": the {MOST_RANKED} {best} of {len(known):,}, which tend to be {bias}, and the {worst}"
    values = [each.value for each in known]
    ranks = [1 + values.index(each.value) for each in shown]
    labels = (f"{rank}. {_rounded_levels(each, factors)}" for rank, each in zip(ranks, shown, strict=True))
    lines = [Curve(label, None, [each]) for label, each in zip(labels, shown, strict=True)]
    return curves_panel(lines or curves(estimates), title, quantity)


def _rounded_levels(estimate: Estimate, factors: Sequence[str]) -> str:
    """Name an estimate by its levels. A search's have far more digits than a label has room for."""
    levels = {name: float(tick(level)) if type(level) is float else level for name, level in estimate.levels.items()}
    return levels_title(replace(estimate, levels=levels), factors)


def _title(estimates: Sequence[Estimate]) -> str:
    """Name the task, the levels that the plan varies and these estimates do not, and any contrast."""
    first, shown = estimates[0], varying(estimates)
    task, plan = first.levels.get("task"), first.results.plan
    cells = [cell for cell in plan.cells if task in (None, cell.task)]
    held = [name for name in first.levels if name not in shown and len({c.levels.get(name) for c in cells}) > 1]
    place = ", ".join(filter(None, [str(task or "between tasks"), levels_title(first, held)]))
    if not first.name:
        return place
    expression = plan.contrasts.get(first.name, first.name).replace(" - ", " − ")
    return f"{place}: {expression}{', as a ratio' if first.geometric else ''}"


def warning(results: Results) -> str:
    """Word what must stand on any figure of these results, since a figure travels without its caption."""
    means = results.means
    partial = results.complete_blocks and (
        means.failed.any() or any(np.isnan(means.outcomes[name][means.done]).any() for name in results.plan.measures)
    )
    said = {"Provisional: the run is not finished.": results.means.provisional, "Complete blocks only.": partial}
    return " ".join(sentence for sentence, applies in said.items() if applies)
