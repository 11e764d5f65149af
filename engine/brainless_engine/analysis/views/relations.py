"""How each measure goes with the score over the blocks of each cell.

Cells are never pooled, since that would mix in the effect of whatever tells them apart.
"""

import math

from brainless_engine.analysis import scatter
from brainless_engine.analysis.association import Association, associate
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.analysis.verdicts import Reading
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import MAIN
from brainless_engine.systems.analyses import Choice, Finding, View
from brainless_engine.systems.base import Cell

COLUMNS = ("measure", "outcome", "correlation", "low", "high", "verdict", "blocks", "note")
CAUTION = "An association shows no cause; an intervention does."
WORDS = (
    "Spearman's rank correlation of each measure with the score, over the blocks of one cell, with its 95% interval."
    f" A verdict allows for reading all the cells of its measure. {CAUTION}"
)


def _scatter(answer: Answer, cell: Cell, measure: str) -> scatter.Scatter:
    return scatter.against(*(scatter.in_cell(answer.results, cell, outcome) for outcome in (measure, MAIN)))


def points(answer: Answer, cell: str, measure: str) -> scatter.Scatter:
    """Return the measure and the score in each block of the named cell, as points to plot."""
    return _scatter(answer, scatter.named_cells(answer.evidence)[cell], measure)


def _association(answer: Answer, found: scatter.Scatter) -> Association:
    """Associate a scatter's two outcomes. As for a mean, blocks with no value are left out only on request."""
    results, cell = answer.results, min(found.estimate.weights)
    related = associate(found.x, found.y, Reading(sum(answer.plan.expected_cells.values()), results.sequential))
    if not (lacking := results.means.leading[cell] - len(found.blocks)):
        return related
    gap = f"{lacking:,} of {results.means.leading[cell]:,} blocks have an undefined or failed trial"
    if results.complete_blocks:
        return related._replace(note="; ".join(filter(None, [f"a selected sample: {gap}", related.note])))
    return Association(note=f"withheld: {gap}")


def view(answer: Answer, cell: str, measure: str) -> Finding:
    """Tabulate how the measures correlate with the score in every cell, and plot one measure in the named cell."""
    rows = []
    for name in [answer.outcome] if answer.outcome in answer.plan.measures else answer.plan.measures:
        for each in answer.plan.cells:
            found = _scatter(answer, each, name)
            *figures, note = _association(answer, found)
            rows.append((each, name, found.estimate.outcome, *figures, len(found.blocks), note))
    shown = points(answer, cell, measure)
    related = _association(answer, shown)
    said = [] if math.isnan(related.correlation) else [f"rank correlation {related.correlation:+.2f}"]
    if not math.isnan(related.low):
        said[0] += f" [{related.low:+.2f}, {related.high:+.2f}], {related.verdict}"
    title = f"{cell}: {'; '.join(filter(None, [*said, related.note]))}"
    return Finding(answer.evidence.frame(rows, COLUMNS), WORDS, title, [[shown.panel()]])


def _measures(evidence: Evidence) -> list[str]:
    if not (measures := evidence.results.plan.measures):
        raise BrainlessError("this run has no measures to relate to its score; add some with `measure`")
    return list(measures)


VIEW: RunView = View(
    view,
    "Each measure against the score, over the blocks of a cell",
    lambda plan: plan.measures,
    has_figure=True,
    choices=[scatter.CELL, Choice("measure", "The measure along the bottom", _measures)],
    points=points,
)
