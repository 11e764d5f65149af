"""The blocks whose network has a flaw, such as a disconnected port."""

from __future__ import annotations

from brainless_engine.analysis import tables
from brainless_engine.analysis.columns import with_levels
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.lazy_pandas import pd
from brainless_engine.systems.analyses import Finding, View


def table(answer: Answer) -> Finding:
    flawed = [built for built in answer.review.built if built.flaws]
    levels = with_levels(answer.plan, [tables.shared_levels(built.cells) for built in flawed], [], [])
    frame = levels.loc[levels.index.repeat([len(built.flaws) for built in flawed])].reset_index(drop=True)
    frame["block"] = [block for built in flawed for block in built.flawed]
    frame["flaw"] = pd.Series([flaw for built in flawed for flaw in built.flaws], dtype=object)
    affected = len({(built.cells[0].task, block) for built in flawed for block in built.flawed})
    words = f"Blocks with a flaw, counted once for each task: {affected}."
    return Finding(frame, words if flawed else "No block has a flaw.")


VIEW: RunView = View(table, "Review: disconnected ports", lambda plan: "flaws" in plan.system.review)
