"""Makes the cells of a search's candidates and champions, from those with the plan's own settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from brainless_engine.plan.schema import Plan
from brainless_engine.plan.search.schema import OWN, SETTINGS, Champion
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value


def with_values(cell: Cell, values: Mapping[str, Value], number: int, label: str = OWN) -> Cell:
    """Return a copy of a cell, with a new id, and with those of the values that its model or task has."""
    changed = cell.values | {name: value for name, value in values.items() if name in cell.values}
    return replace(cell, id=number, point=cell.point | {SETTINGS: label}, values=changed)


def own_cells(plan: Plan) -> list[Cell]:
    """List the cells that have the plan's own settings. Each is at the index of its id."""
    return [cell for cell in plan.cells if cell.point[SETTINGS] == OWN]


def with_champions(plan: Plan, champions: Sequence[Champion], points: int) -> Plan:
    """Return a plan with a cell for each champion on every task, and note that its search was decided at `points`."""
    assert plan.search
    fresh, own = count(len(plan.cells)), own_cells(plan)
    added = [
        with_values(cell, champion.values, next(fresh), champion.label)
        for champion in champions
        for cell in filter(plan.search.arms[champion.arm].has, own)
    ]
    labels = tuple(dict.fromkeys([*plan.axes[SETTINGS], *(each.label for each in champions)]))
    search = replace(plan.search, champions=(*plan.search.champions, *champions), decided=points)
    return replace(plan, cells=(*plan.cells, *added), axes=plan.axes | {SETTINGS: labels}, search=search)
