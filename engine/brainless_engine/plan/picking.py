"""Picks the cells that `--at FACTOR=LEVEL` names, for every command and for the Python API."""

from collections.abc import Mapping, Sequence
from typing import Any

from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.contrasts import Levels
from brainless_engine.plan.faults import label_hint
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.typed_values import read_list
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value, format_value

Wanted = Mapping[str, Any] | Sequence[tuple[str, Any]]  # for each factor, a level or several, as values or typed text


def typed_places(options: Sequence[str]) -> list[tuple[str, str]]:
    """Split each FACTOR=LEVEL option into its factor and its level."""
    for option in options:
        if "=" not in option:
            raise BrainlessError(f"--at takes FACTOR=LEVEL, as in task=pong or scale=0.3, and not '{option[:64]}'")
    return [(factor, level) for factor, _, level in (option.partition("=") for option in options)]


def picked_levels(plan: Plan, wanted: Wanted) -> dict[str, list[Value]]:
    """Return the levels to keep, by factor. A factor that is named several times keeps each of those levels."""
    levels = Levels(plan.factors, plan.labels)
    picked: dict[str, list[Value]] = {}
    for name, given in wanted.items() if isinstance(wanted, Mapping) else wanted:
        factor = name.strip().lower()
        if factor not in plan.factors and (factor := factor.removeprefix("set_")) not in plan.factors:  # a CSV column
            raise BrainlessError(f"'{name.strip()[:64]}' is not a factor of the plan. {hint(factor, plan.factors)}")
        picked.setdefault(factor, []).extend(_named(plan, levels, factor, given))
    picked = {factor: list(dict.fromkeys(own)) for factor, own in picked.items()}
    if not cells_at(plan, picked):
        described = " and ".join(f"{factor} {' or '.join(map(format_value, own))}" for factor, own in picked.items())
        raise BrainlessError(f"no cell of the plan has {described}")
    return picked


def cells_at(plan: Plan, picked: dict[str, list[Value]]) -> list[Cell]:
    """Return the cells that have one of the picked levels of every picked factor."""
    return [cell for cell in plan.cells if all(cell.levels[factor] in own for factor, own in picked.items())]


def open_factors(cells: Sequence[Cell]) -> dict[str, list[Value]]:
    """The factors that tell these cells apart, with their levels."""
    levels = {factor: list(dict.fromkeys(cell.levels[factor] for cell in cells)) for factor in cells[0].levels}
    return {factor: own for factor, own in levels.items() if len(own) > 1}


def _named(plan: Plan, levels: Levels, factor: str, given: Any) -> list[Value]:
    """Return the level that `given` names, or else those that its items name. A level can itself be a list."""
    if (level := levels.find(factor, format_value(given))) is not None:
        return [level]
    items = read_list(given.strip(), str) if isinstance(given, str) else given
    found = []
    for text in map(format_value, items if items and isinstance(items, list) else [given]):
        if (level := levels.find(factor, text)) is None:
            nearest = label_hint(text, map(format_value, plan.factors[factor]))
            raise BrainlessError(f"no {factor} '{text[:64]}'. {nearest}")
        found.append(level)
    return found
