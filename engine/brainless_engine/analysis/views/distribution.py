"""How one outcome is distributed over the blocks of a cell, which its mean and interval do not show."""

import numpy as np

from brainless_engine.analysis import scatter
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.analysis.titles import outcome_name
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import GEOMETRIC
from brainless_engine.systems.analyses import Choice, Finding, View


def points(answer: Answer, cell: str, outcome: str) -> scatter.Scatter:
    """Return the named cell's block means, as the points of their distribution."""
    chosen = scatter.named_cells(answer.evidence)[cell]
    if outcome == GEOMETRIC and answer.plan.geometric and chosen.id not in answer.plan.geometric:
        raise BrainlessError(f"{chosen.task} has no geometric mean")
    return scatter.distribution(scatter.in_cell(answer.results, chosen, outcome))


def view(answer: Answer, cell: str, outcome: str) -> Finding:
    """Tabulate, describe and plot the outcome in each block of the named cell."""
    found = points(answer, cell, outcome)
    chosen, words = answer.results.by_id[min(found.estimate.weights)], "Each point is one block's mean."
    if len(found.x):
        least, lower, median, upper, most = np.quantile(found.x, [0, 0.25, 0.5, 0.75, 1])
        words += (
            f" They run from {least:.3g} to {most:.3g}, with half between {lower:.3g} and {upper:.3g},"
            f" and a median of {median:.3g}."
        )
    if lacking := answer.results.means.leading[chosen.id] - len(found.x):
        words += f" {lacking:,} more have no value, because a trial failed or the outcome is undefined."
    rows = [(chosen, block, outcome, value) for block, value in zip(found.blocks, found.x, strict=True)]
    table = answer.evidence.frame(rows, ["block", "outcome", "mean"])
    title = f"{cell}: histogram of the blocks' {outcome_name(answer.plan, chosen.task, outcome)}"
    return Finding(table, words, title, [[found.panel()]])


def _outcomes(evidence: Evidence) -> list[str]:
    return evidence.results.plan.reported


VIEW: RunView = View(
    view,
    "How an outcome is distributed over a cell's blocks",
    lambda plan: plan.measures,
    has_figure=True,
    choices=[scatter.CELL, Choice("outcome", "What is shown of each block", _outcomes)],
    points=points,
)
