"""Which classes a network takes for which: the share of each class's trials that got each answer."""

import numpy as np
from numpy.typing import NDArray

from brainless_console.render.text import count
from brainless_console.systems.ping.choices import AT, OF, chosen_cell
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.figures.description import Axis, Heatmap, Message, Square
from brainless_engine.systems.analyses import Finding, View
from brainless_engine.systems.ping import digits
from brainless_engine.systems.ping.block import scored

COLUMNS = ["label", "answer", "trials", "share"]


def confusion(answer: Answer, of: str, at: str) -> Finding:
    """Count one cell's trials by their class and their answer, over all blocks."""
    evidence, cell = answer.evidence, chosen_cell(answer, of, at)
    title = f"{at}, {of}: % of each class that got each answer"
    if not (scored(cell) and (data := digits.stored(cell.settings, evidence.seeds, evidence.prepared(cell)))):
        words = "These trials classify nothing."
        return Finding(evidence.frame([], COLUMNS), words, title, [[Message(words)]])
    rows, names = evidence.rows(cell), [str(each) for each in data.classes]
    counts = np.zeros((len(names), len(names)), np.int64)  # [class, answer]
    np.add.at(counts, tuple(data.numbers.searchsorted(rows[name]) for name in ("label", "answer")), 1)
    with np.errstate(invalid="ignore"):  # a class that no trial showed has no shares
        shares = counts / counts.sum(axis=1, keepdims=True)
    pairs = list(np.ndindex(counts.shape))
    table = [(cell, data.classes[y], data.classes[x], counts[y, x], shares[y, x]) for y, x in pairs]
    squares = {(x, len(names) - 1 - y): Square(100 * shares[y, x], 0, False) for y, x in pairs}
    subject = answer.plan.system.subject(cell)
    return Finding(
        evidence.frame(table, COLUMNS),
        f"{_in_words(counts, names)} Counts over {count(len(evidence.blocks), 'block')}"
        f"{f' {subject}' if subject else ''}, with no intervals.",
        title,
        [
            [
                Heatmap(
                    Axis("answer"), Axis("class"), names, names[::-1], squares, None, scale=Axis("%", includes=(0, 100))
                )
            ]
        ],
    )


def _in_words(counts: NDArray[np.int64], names: list[str]) -> str:
    """Say how many answers were right, and name a most frequent mistake."""
    right, mistakes = f"Right in {counts.trace():,} of {counts.sum():,} trials.", counts - np.diag(counts.diagonal())
    if not mistakes.any():
        return right
    shown, given = np.unravel_index(mistakes.argmax(), mistakes.shape)
    tied = "A" if (mistakes == mistakes.max()).sum() > 1 else "The"
    return (
        f"{right} {tied} commonest mistake takes {names[shown]} for {names[given]}:"
        f" {mistakes.max():,} of its {counts[shown].sum():,}."
    )


VIEW: RunView = View(
    confusion,
    "The share of each class's trials that got each answer",
    lambda plan: any(map(scored, plan.cells)),
    has_figure=True,
    choices=[OF, AT],
)
