"""Picking the cells to set side by side: those that differ only in the loop's strength, where a plan varies it."""

from brainless_console.render.exhibit import Choice
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.scales import ordered
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.base import Cell
from brainless_engine.systems.cell_names import cell_names, level_name

STRENGTH = "ei_strength"


def compared(plan: Plan) -> str:
    varying = [factor for factor, levels in plan.factors.items() if len(levels) > 1]
    return next((factor for factor in (STRENGTH, "condition", *plan.axes, "model") if factor in varying), "condition")


def series(evidence: Evidence) -> dict[str, list[Cell]]:
    """Cells along the compared factor, by their levels of the others."""
    plan = evidence.results.plan
    factor = compared(plan)
    names = cell_names(plan.cells, ignoring=factor)
    order, found = ordered(plan.factors[factor]), dict[str, list[Cell]]()
    for cell in plan.cells:
        found.setdefault(names[cell.id] or cell.task, []).append(cell)
    return {name: sorted(cells, key=lambda cell: order.index(cell.levels[factor])) for name, cells in found.items()}


def label(plan: Plan, cell: Cell) -> str:
    return level_name(compared(plan), cell.levels[compared(plan)])


AT = Choice("at", "The levels of the plan's other factors", lambda evidence: list(series(evidence)))
