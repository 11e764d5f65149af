"""The points and blocks that a run added as it went, each with its reason."""

from __future__ import annotations

from dataclasses import astuple
from typing import Any

from brainless_engine.analysis import decisions
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.lazy_pandas import pd
from brainless_engine.systems.analyses import Finding, View


def table(answer: Answer) -> Finding:
    rows: list[tuple[Any, ...]] = []
    for number, decision in enumerate(decisions.stored(answer.results.record), 1):
        details = [astuple(point) for point in decision.points] or [(None, None, None, decision.summary)]
        rows += [(number, decision.kind, decision.blocks, *detail) for detail in details]
    return Finding(
        pd.DataFrame(rows, columns=["decision", "kind", "blocks", "task", "axis", "value", "reason"]),
        "Each decision was stored before its trials ran. Refined values are exploratory until they are confirmed.",
    )


VIEW: RunView = View(table, "Refinement and added blocks", lambda plan: plan.refine or plan.precision or plan.refined)
