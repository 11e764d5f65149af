"""Writes a plan that compares a search's champions, or a grid's best cells, with the plan's own settings."""

from collections.abc import Iterator, Mapping
from math import isnan
from typing import Any, NamedTuple

from brainless_engine.analysis.curves import panels
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.surfaces import best_first
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.document import fold, table_at
from brainless_engine.plan.expand import UNUSED, resolve
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.schema import MAIN, Plan
from brainless_engine.plan.search.cells import own_cells
from brainless_engine.plan.search.schema import OWN, SETTINGS
from brainless_engine.runs.outputs import stem
from brainless_engine.systems.parameters import Value, format_value


class Pick(NamedTuple):
    """Settings that were chosen for being good, and the own settings that they are compared with."""

    name: str
    levels: dict[str, Value]  # the model, the condition and perhaps the task that it is of
    own: dict[str, Value]  # the values that it shares with those own settings
    values: Mapping[str, Value]


def champions(plan: Plan) -> Iterator[Pick]:
    """Yield the champions of a search at its present budget, under each model and condition that they serve."""
    assert plan.search
    for champion in (each for each in plan.search.champions if each.points == plan.search.points):
        arm = plan.search.arms[champion.arm]
        factors = ["model", *(arm.levels.keys() & {"task"}), "condition"]
        for cell in {cell.apart_from("task"): cell for cell in filter(arm.has, own_cells(plan))}.values():
            swept = {axis: value for axis, value in cell.point.items() if axis != SETTINGS}
            yield Pick(champion.label, {name: cell.levels[name] for name in factors}, swept, champion.values)


def best_cells(results: Results, count: int) -> Iterator[Pick]:
    """Yield the cells with the best means of each task's main outcome."""
    for estimates in panels(results.cells([MAIN])).values():
        known = [each for each in best_first(estimates) if not isnan(each.value)]
        for rank, estimate in enumerate(known[:count], 1):
            cell = results.by_id[next(iter(estimate.weights))]
            levels: dict[str, Value] = {"model": cell.model, "task": cell.task, "condition": cell.condition}
            yield Pick("best" if count == 1 else f"best {rank}", levels, {}, cell.point)


def comparing(document: dict[str, Any], plan: Plan, picks: list[Pick]) -> dict[str, Any]:
    """Return a plan's document with these picks as its conditions, and a contrast of each with its own settings."""
    if not picks:
        raise BrainlessError("nothing has a score, so there is no best to confirm")
    conditions: dict[str, dict[str, Any]] = {}

    def add(name: str, pick: Pick, values: Mapping[str, Value]) -> str:
        """Add a condition that has the pick's settings and these values, and return its label."""
        telling = {factor: level for factor, level in (pick.levels | pick.own).items() if plan.factors[factor][1:]}
        own = table_at(document, ("conditions", str(pick.levels["condition"])))
        table = {fold(key): value for key, value in own.items() if fold(key) != "label"}
        table |= {factor: level for factor, level in telling.items() if factor in ("model", "task")} | pick.own
        table |= values
        words = stem(" ".join([name, *map(format_value, telling.values())]), 56, ascii_only=True).replace("-", "_")
        label = words if conditions.get(words, table) == table else f"{words}_{len(conditions)}"
        conditions[label] = table
        return label

    pairs = [(add(pick.name, pick, pick.values), add(OWN, pick, {})) for pick in picks]
    kept = {key: value for key, value in document.items() if key not in ("sweep", "search", "claims")}
    contrasts = {f"{best}_gain": f"condition[{best}] - condition[{own}]" for best, own in pairs}
    return _without_unused(kept | {"conditions": conditions, "contrasts": contrasts})


def _without_unused(document: dict[str, Any]) -> dict[str, Any]:
    """Remove the models, tasks and settings that now have no part in any cell, since a plan may not have such."""
    while True:
        try:
            resolve(document)
        except PlanError as error:
            if not (unused := [fault.key for fault in error.faults if UNUSED in fault.message]):
                raise
            for key in unused:
                table_at(document, key[:-1]).pop(key[-1], None)
        else:
            return document
