"""Picks the cells that PING's views set side by side: those that differ only in one factor."""

from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.scales import ordered
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.analyses import Choice
from brainless_engine.systems.base import Cell
from brainless_engine.systems.cell_names import cell_names, level_name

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


AT = Choice("at", "The levels of the plan's other factors", lambda evidence: list(series(evidence)))
