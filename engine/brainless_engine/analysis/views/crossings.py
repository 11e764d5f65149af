"""Where along the main axis each contrast changes its sign."""

import math
from typing import Any

from brainless_engine.analysis import crossings
from brainless_engine.analysis.columns import with_levels
from brainless_engine.analysis.curves import by_panel
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.systems.analyses import Finding, View


def table(answer: Answer) -> Finding:
    levels, rows = [], []
    for curve in by_panel(answer.contrasts, answer.plan.main_axis):
        first, found = curve.estimates[0], crossings.find(curve)
        if not curve.axis:
            continue
        own: list[tuple[Any, ...]] = [
            (each.crossing, *(each.estimate, each.low, each.high), each.before, each.after) for each in found or ()
        ]
        for crossing, *figures, before, after in own or [(False, math.nan, math.nan, math.nan, 0, 0)]:
            finding = "crossing" if crossing else "possible" if found else "not assessed" if found is None else "none"
            levels.append({factor: level for factor, level in first.levels.items() if factor != curve.axis})
            signs = ({1: "positive", -1: "negative", 0: ""}[sign] for sign in (before, after))
            rows.append((first.name, first.outcome, curve.axis, finding, *figures, *signs, first.blocks))
    columns = ["contrast", "outcome", "axis", "finding", "estimate", "low", "high", "before", "after", "blocks"]
    return Finding(
        with_levels(answer.plan, levels, rows, columns),
        "Each row is a stretch of the axis where the contrast, on straight lines between its levels, cannot be told "
        "from no difference. It is a crossing only if the verdicts before and after it are clear and opposite.",
    )


VIEW: RunView = View(table, "Where a contrast changes sign", lambda plan: plan.contrasts and plan.axes)
