"""Picks the cells that PING's views set side by side: those that differ only in one factor."""

import numpy as np

from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.scales import ordered
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.analyses import Choice
from brainless_engine.systems.base import Cell
from brainless_engine.systems.cell_names import cell_names, level_name
from brainless_engine.systems.ping.block import RHYTHM

STRENGTH = "ei_strength"


def compared(plan: Plan) -> str:
    """Name the factor to compare along, which is the loop's strength if the plan varies it."""
    varying = [factor for factor, levels in plan.factors.items() if len(levels) > 1]
    return next((factor for factor in (STRENGTH, "condition", *plan.axes, "model") if factor in varying), "condition")


def series(evidence: Evidence) -> dict[str, list[Cell]]:
    """Group the cells by their levels of the other factors, each group in order along the compared factor."""
    plan = evidence.results.plan
    factor = compared(plan)
    names = cell_names(plan.cells, ignoring=factor)
    order, found = ordered(plan.factors[factor]), dict[str, list[Cell]]()
    for cell in plan.cells:
        found.setdefault(names[cell.id] or cell.task, []).append(cell)
    return {name: sorted(cells, key=lambda cell: order.index(cell.levels[factor])) for name, cells in found.items()}


def label(plan: Plan, cell: Cell) -> str:
    """Name a cell by its level of the compared factor."""
    return level_name(compared(plan), cell.levels[compared(plan)])


def _from_most_rhythmic(evidence: Evidence) -> list[str]:
    """Name the groups of `series` in their order, but starting from the one whose last cell has the clearest rhythm.

    With a weak input the loop is never recruited, so the first group may well show nothing.
    """
    groups = series(evidence)
    rhythms = [np.nansum(evidence.rows(cells[-1])[RHYTHM.name][:, 0]) for cells in groups.values()]
    names, first = list(groups), int(np.argmax(rhythms))
    return names[first:] + names[:first]


def _from_strongest(evidence: Evidence) -> list[str]:
    """Name the levels of the compared factor from the last, which has the strongest loop."""
    cells = (cell for own in series(evidence).values() for cell in reversed(own))
    return list(dict.fromkeys(label(evidence.results.plan, cell) for cell in cells))


def chosen_cell(answer: Answer, of: str, at: str) -> Cell:
    """Return the cell that the choices `OF` and `AT` name."""
    for cell in series(answer.evidence)[at]:
        if label(answer.plan, cell) == of:
            return cell
    raise BrainlessError(f"the plan has no cell with {of} at {at}")


OF = Choice("of", "The strength or condition to show", _from_strongest)
AT = Choice("at", "The levels of the plan's other factors", _from_most_rhythmic)
