"""The points of a grid or a search, from the best score down."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from brainless_engine.analysis import surfaces, tables
from brainless_engine.analysis.columns import factor_columns, level_frame, without_empty_levels
from brainless_engine.analysis.curves import panels
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.analysis.sentences import ties
from brainless_engine.analysis.spread import standard_errors
from brainless_engine.lazy_pandas import pd
from brainless_engine.plan.schema import GEOMETRIC, MAIN
from brainless_engine.plan.search.schema import Search
from brainless_engine.runs.search.history import unmeasured
from brainless_engine.systems.analyses import Finding, View


def _order(signs: set[int]) -> str:
    """Say which end comes first. Most measures have no best end, so it is named."""
    return "Best mean first." if len(signs) > 1 else f"{'Lowest' if -1 in signs else 'Highest'} mean first."


def _of_grid(answer: Answer) -> Finding:
    ranked, ranks, tied, counts = [], [], [], []
    for (task, _, _), cells in panels(answer.results.cells([answer.outcome])).items():
        cells = surfaces.best_first(cells)
        known = [each for each in cells if not math.isnan(each.value)]
        level = {id(each) for each in ties(known[0], known)} if known else set()
        ranked += cells
        ranks += [*range(1, len(known) + 1), *[None] * (len(cells) - len(known))]
        tied += [id(each) in level for each in cells]
        counts += [f"{len(level) - 1:,} of the other {len(known) - 1:,} on {task}"] if known[1:] else []
    frame = tables.cells(answer.plan, ranked).drop(columns=["interval", "caution", "exploratory"])
    # The figures come before the levels, so that many axes cannot push them off the screen.
    figures = ["mean", "low", "high"]
    frame = frame[[*figures, *frame.columns.drop(figures)]]
    frame.insert(0, "rank", ranks, allow_duplicates=True)
    frame.insert(frame.columns.size - 3, "ties_first", tied)
    level_with = f"The first cell cannot be told from {', or '.join(counts)}. " if counts else ""
    order = _order({surfaces.sign(answer.plan, each.outcome) for each in ranked})
    # A confirmation picks by the main outcome, and needs blocks that are fresh.
    main = answer.outcome in (MAIN, GEOMETRIC if answer.plan.geometric else "raw") and not answer.plan.fixed_blocks
    remedy = ", so `confirm --best 1` scores that cell again on fresh blocks" if main else ""
    return Finding(
        frame.astype({"rank": "Int64"}),
        f"{order} {level_with}A mean that was picked for being the best tends to overstate its cell{remedy}.",
    )


def _of_search(answer: Answer, search: Search) -> Finding:
    plan, frames = answer.plan, []
    found = list(surfaces.named(answer).values())
    shared = without_empty_levels(level_frame(plan, [each.levels for each in found]), [])
    columns = factor_columns(plan)
    for number, surface in enumerate(found):
        order = surface.order
        means = surface.means[order]
        errors = standard_errors(surface.scores[order], 0.0) if search.blocks > 1 else np.nan
        own: dict[Hashable, Any] = {
            "rank": pd.array(np.where(np.isnan(means), np.nan, np.arange(1, len(order) + 1)), "Int64"),
            "mean": surface.reported(means),
            **{name: np.full(len(order), np.fromiter([shared[name][number]], object)) for name in shared},
            **{columns[name]: values[order] for name, values in surface.values.items()},
            "outcome": surface.outcome,
            "standard_error": errors,
            "generation": order // search.population,
            "candidate": order,
        }
        frames.append(pd.DataFrame(own).infer_objects())
    apart = "" if search.method == "sobol" else ", and each generation met other blocks"
    logged = " The standard error of a ratio or a geometric mean is that of its logarithm."
    blocks = f"{search.blocks:,} block{'s' if search.blocks > 1 else ''}"
    early = unmeasured(answer.results.record, answer.outcome)
    return Finding(
        pd.concat(frames, ignore_index=True),
        f"{_order({each.sign for each in found})} A mean has only {blocks}{apart}, so the first are partly luck; only "
        "the champion has a score. A point with a failed or undefined trial has no mean."
        + (f" Nor have the {early:,} that were tried before {answer.outcome} was added." if early else "")
        + (logged if any(each.logged for each in found) else ""),
    )


def table(answer: Answer) -> Finding:
    return _of_search(answer, answer.plan.search) if answer.plan.search else _of_grid(answer)


VIEW: RunView = View(table, "The points, from the best down", surfaces.parameters)
