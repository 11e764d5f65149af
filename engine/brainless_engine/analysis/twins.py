"""Finds the cells that a replay can be shown beside."""

from brainless_engine.plan.schema import Plan
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value


def twins(plan: Plan, cell: Cell) -> dict[tuple[str, Value], Cell]:
    """Find a cell's twins: the cells on the same task that differ from it in just one factor.

    They are keyed by that factor and their level of it. Those that differ in their condition come first.
    """
    found = {}
    for other in plan.cells:
        differences = [(factor, level) for factor, level in other.levels.items() if level != cell.levels[factor]]
        if len(differences) == 1 and other.task == cell.task:
            found[differences[0]] = other
    return dict(sorted(found.items(), key=lambda item: (item[0][0] != "condition", item[0][0])))
