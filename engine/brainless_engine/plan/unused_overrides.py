"""Checks that every override has an effect in some cell, so that none is silently ignored."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from brainless_engine.plan.design import Design
from brainless_engine.plan.faults import Key
from brainless_engine.plan.statements import prefixes
from brainless_engine.systems.base import Cell
from brainless_engine.systems.registry import MODELS, TASKS, system_of
from brainless_engine.systems.shadowing import withheld

MOST_NAMED = 3


def check_overrides(design: Design, cells: Sequence[Cell], overridden: Mapping[Key, str]) -> None:
    """Add a fault for each override that reaches no cell. `overridden` has the option that set each key."""

    def option(key: Key) -> str | None:
        return next((overridden[each] for each in prefixes(key) if each in overridden), None)

    # One option can set a parameter in several tables, and has an effect if any of them does.
    layers = (*design.models.values(), *design.tasks.values(), *design.conditions.values())
    override_keys: dict[tuple[str | None, str], Key] = {}
    for settings in (*(layer.settings for layer in layers), design.axes):
        override_keys |= {(option(entry.key), name): entry.key for name, entry in settings.items() if option(entry.key)}
    names = {name for _, name in override_keys}
    effective = set()
    winners: dict[tuple[str | None, str], dict[str, None]] = defaultdict(dict)
    lacking = {}
    for cell in cells if names else ():
        declared = {p.name: p for p in (*MODELS[cell.model_kind].parameters, *TASKS[cell.task_kind].parameters)}
        for name in names & declared.keys() - withheld((kind.name for kind in design.kinds), cell.kinds):
            if keys := [entry.key for entry in design.setters(cell, name)]:
                *beaten, last = ((option(key), name) for key in keys)
                for each in beaten:
                    winners[each][".".join(keys[-1])] = None
                if lack := declared[name].lacks(cell.settings) or system_of(cell).lacks(name, cell.settings):
                    lacking[last] = lack
                else:
                    effective.add(last)
    for each, key in override_keys.items():
        if each not in effective:
            design.fault(key, _reason(list(winners[each]), lacking.get(each, "")))

    if not design.plain["refine"]["rounds"]:
        for (table, name), key in design.plain_keys.items():
            if table == "refine" and name != "rounds" and option(key):
                design.fault(key, "has no effect while refine.rounds = 0")


def _reason(winners: Sequence[str], lack: str) -> str:
    """Say why an override has no effect: other keys win over it, or it needs a setting that the cells lack."""
    if not winners:
        return f"has an effect in no cell: it needs {lack}"
    named = ", ".join(winners[:MOST_NAMED]) + (", ..." if len(winners) > MOST_NAMED else "")
    others = f", and the other cells would need {lack}" if lack else ""
    return f"reaches no cell, since the plan gives values that win over it ({named}){others}; set those instead"
