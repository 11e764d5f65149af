"""Adds refined points to a plan. `analysis/decisions.py` chooses them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from brainless_engine.plan.schema import Plan, Point
from brainless_engine.systems.base import Cell


def with_points(plan: Plan, points: Sequence[Point]) -> Plan:
    """Each point gets the cells that its task has at any other value of the axis. Existing cells keep their ids."""
    cells, fresh = list(plan.cells), count(len(plan.cells))
    for point in points:
        task, axis, value = point.task, point.axis, point.value
        own = [cell for cell in cells if cell.task == task and axis in cell.point]
        if planned := {cell.id for cell in own if cell.point[axis] == value}:
            # An extension has put it on the grid, but it was still chosen by looking at these blocks.
            cells = [replace(cell, exploratory=True) if cell.id in planned else cell for cell in cells]
            continue
        for cell in own:
            if cell.point[axis] == own[0].point[axis]:
                values = cell.values | ({axis: value} if axis in cell.values else {})
                cells.append(
                    replace(cell, id=next(fresh), point=cell.point | {axis: value}, values=values, exploratory=True)
                )
    refined = {point.axis for point in (*plan.refined, *points)}
    ranks = {factor: {level: rank for rank, level in enumerate(levels)} for factor, levels in plan.factors.items()}

    def order(cell: Cell) -> list[Any]:
        return [level if factor in refined else ranks[factor][level] for factor, level in cell.levels.items()]

    return replace(plan, cells=tuple(sorted(cells, key=order)), refined=(*plan.refined, *points)) if points else plan
