"""Which arrays are identical between the cells of a block, and which differ."""

from __future__ import annotations

from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.lazy_pandas import pd
from brainless_engine.systems.analyses import Finding, View


def table(answer: Answer) -> Finding:
    rows = [
        (each.task, each.factor, ", ".join(each.shared), ", ".join(each.different), each.blocks)
        for each in answer.review.pairings()
    ]
    return Finding(
        pd.DataFrame(rows, columns=["task", "across", "identical", "different", "blocks_compared"]),
        "Each cell was built again from its own settings and seeds, and its arrays compared bit for bit with the "
        "others'. Weights are compared before the scale multiplies them.",
    )


VIEW: RunView = View(table, "Review: what paired cells really share", lambda plan: "pairing" in plan.system.review)
