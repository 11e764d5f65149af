"""Adds refined values to a plan's axes. `analysis/decisions.py` chooses them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import Any

from brainless_engine.plan.points import lines_along
from brainless_engine.plan.schema import Plan, RefinedValue
from brainless_engine.systems.base import Cell
from brainless_engine.systems.shadowing import withheld


def with_points(plan: Plan, points: Sequence[RefinedValue]) -> Plan:
    """Add each value to every line of cells that its task has along its axis. Existing cells keep their ids."""
    cells, fresh = {cell.id: cell for cell in plan.cells}, count(len(plan.cells))
    kinds = {kind for cell in plan.cells for kind in cell.kinds}
    for axis, additions in groupby(points, key=lambda point: point.axis):
        on_axis = (cell for cell in cells.values() if axis in cell.point)
        lines = [{cell.point[axis]: cell for cell in line} for line in lines_along(on_axis, axis)]
        for added in additions:
            for line in lines:
                if (first := next(iter(line.values()))).task != added.task:
                    continue
                if added.value not in line:
                    change = {axis: added.value}
                    reaches = axis in first.values and axis not in withheld(kinds, first.kinds)
                    values = first.values | (change if reaches else {})
                    line[added.value] = replace(first, id=next(fresh), point=first.point | change, values=values)
                # Even if an extension has since planned this cell, it was chosen by looking at these blocks.
                cell = replace(line[added.value], exploratory=True)
                cells[cell.id] = cell
    refined = {point.axis for point in (*plan.refined, *points)}
    ranks = {factor: {level: rank for rank, level in enumerate(levels)} for factor, levels in plan.factors.items()}

    def order(cell: Cell) -> list[Any]:
        return [level if factor in refined else ranks[factor][level] for factor, level in cell.levels.items()]

    if not points:
        return plan
    return replace(plan, cells=tuple(sorted(cells.values(), key=order)), refined=(*plan.refined, *points))
