"""The points of a grid or a search, from the best score down."""

import math

from brainless_engine.analysis import surfaces, tables
from brainless_engine.analysis.curves import panels
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.analysis.sentences import ties
from brainless_engine.systems.analyses import Finding, View


def table(answer: Answer) -> Finding:
    ranked, ranks, tied, counts = [], [], [], []
    for (task, _, _), cells in panels(answer.results.cells([answer.outcome])).items():
        known = sorted((each for each in cells if not math.isnan(each.value)), key=lambda each: -each.value)
        level = {id(each) for each in ties(known[0], known)} if known else set()
        ranked += [*known, *(each for each in cells if math.isnan(each.value))]
        ranks += [*range(1, len(known) + 1), *[None] * (len(cells) - len(known))]
        tied += [id(each) in level for each in ranked[-len(cells) :]]
        counts += [f"{len(level) - 1:,} of the other {len(known) - 1:,} on {task}"] if known[1:] else []
    frame = tables.cells(answer.plan, ranked).drop(columns=["interval", "caution", "exploratory"])
    frame.insert(0, "rank", ranks, allow_duplicates=True)
    frame.insert(frame.columns.size - 3, "ties_first", tied)
    level_with = f"The first cell cannot be told from {', or '.join(counts)}. " if counts else ""
    return Finding(
        frame.astype({"rank": "Int64"}),
        f"Highest mean first. {level_with}A mean that was picked for being high tends to overstate its cell, so "
        "`confirm --best` scores the first cells again on fresh blocks.",
    )


VIEW: RunView = View(table, "The points, from the best down", surfaces.varied_axes)
