"""How many links each input and output port has, over the blocks."""

from typing import Any

from brainless_engine.analysis import tables
from brainless_engine.analysis.columns import with_levels
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.systems.analyses import Finding, View


def table(answer: Answer) -> Finding:
    levels: list[dict[str, Any]] = []
    rows: list[tuple[Any, ...]] = []
    for built in answer.review.built:
        levels += [tables.shared_levels(built.cells)] * len(built.ports)
        rows += [(name, p.fewest, p.links / p.wirings, p.most, p.disconnected) for name, p in built.ports.items()]
    columns = ["port", "fewest", "mean", "most", "blocks_disconnected"]
    return Finding(with_levels(answer.plan, levels, rows, columns), "Each port's links, over the blocks.")


VIEW: RunView = View(table, "Review: the links of each port", lambda plan: "ports" in plan.system.review)
