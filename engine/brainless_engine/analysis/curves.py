"""Arranges estimates as curves along an axis."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from math import log10
from typing import Any, NamedTuple

from brainless_engine.analysis.results import Estimate
from brainless_engine.plan.schema import GEOMETRIC, MAIN, Plan
from brainless_engine.systems.parameters import Value, spell

LABELLED = ("model", "task", "condition")  # factors whose levels need no introduction
Panel = tuple[Value | None, str, str]  # task, contrast (empty for cells) and outcome


class Curve(NamedTuple):
    label: str  # what sets it apart from the curves beside it
    axis: str | None  # None if there is no axis to run along; the curve is then one estimate
    estimates: list[Estimate]  # in ascending order, where the axis is numeric


def level_name(factor: str, level: Value) -> str:
    return spell(level) if factor in LABELLED else f"{factor} {spell(level)}"


def level_title(plan: Plan, factor: str, level: Value) -> str:
    """Like `level_name`, but a condition that has a label goes by it."""
    return plan.titles[level] if factor == "condition" and level in plan.titles else level_name(factor, level)


def outcome_name(plan: Plan, task: str, outcome: str) -> str:
    """What an outcome measures on a task."""
    cell = next(cell for cell in plan.cells if cell.task == task)
    columns = plan.averaged[cell.id]
    if outcome in (MAIN, GEOMETRIC) and cell.id in plan.geometric:
        return f"{columns['raw'].help}, geometric mean"
    return columns[name].help if (name := outcome or "raw") in columns else outcome


def headings(estimate: Estimate) -> tuple[str, str]:
    """The title of an estimate's panel, and what it measures."""
    plan, (task, name, outcome) = estimate.results.plan, panel(estimate)
    quantity = outcome_name(plan, str(task), outcome) if task else outcome
    subject = "conditions" if outcome in ("raw", GEOMETRIC) else outcome
    if name:
        subject = f"{name} = {plan.contrasts[name]}" if plan.contrasts.get(name, name) != name else name
        quantity = f"{'ratio of' if estimate.ratio else 'contrast in'} {quantity}"
    return f"{task or 'between tasks'}: {subject}", quantity


def tick(level: Value) -> str:
    """A level of an axis, kept short."""
    return f"{level:.4g}" if isinstance(level, float) else spell(level)


def at(estimates: Iterable[Estimate], levels: Mapping[str, Value]) -> list[Estimate]:
    """Those at these levels. A contrast belongs to every level of the factor that it compares."""
    return [each for each in estimates if all(each.levels.get(name, level) == level for name, level in levels.items())]


def varying(estimates: Sequence[Estimate]) -> list[str]:
    """The factors on which these estimates differ."""
    factors = dict.fromkeys(factor for estimate in estimates for factor in estimate.levels)
    return [factor for factor in factors if len({estimate.levels.get(factor) for estimate in estimates}) > 1]


def axes(estimates: Sequence[Estimate]) -> list[str]:
    """Those that a curve could run along. Time comes first, where there is any."""
    found = [factor for factor in varying(estimates) if factor not in (*LABELLED, "run")]
    return sorted(found, key=lambda factor: factor != "tick")


def numeric(values: Iterable[Value]) -> bool:
    return all(type(value) in (int, float) for value in values)


def ordered(levels: Iterable[Any]) -> list[Any]:
    """Each level once: numbers ascending, and anything else in the plan's order."""
    distinct = list(dict.fromkeys(levels))
    return sorted(distinct) if numeric(distinct) else distinct


def logarithmic(levels: Sequence[Any]) -> bool:
    """Whether ascending numbers are better spaced by ratio than by difference. A 0 may lead them."""
    above, gaps = [level for level in levels if level > 0], [b - a for a, b in pairwise(levels)]
    return len(above) > 2 and levels[0] >= 0 and above[-1] >= 10 * above[0] and max(gaps) > 4 * min(gaps)


def positions(levels: Iterable[Any]) -> tuple[dict[Value, float], bool]:
    """Where each level goes from 0 to 1, and whether that is by its logarithm. On a log axis, 0 has its own slot."""
    levels = ordered(levels)
    places = levels if numeric(levels) else list(range(len(levels)))
    if log := numeric(levels) and logarithmic(levels):
        logs = [log10(level) for level in levels if level > 0]
        places = [logs[0] - (logs[-1] - logs[0]) / 5] * (levels[0] == 0) + logs
    span = places[-1] - places[0]
    return {
        level: (place - places[0]) / span if span else 0.5 for level, place in zip(levels, places, strict=True)
    }, log


def planned(curves: Sequence[Curve]) -> list[Value]:
    """The levels along their axis that get a label. Refined ones crowd together, so they go without."""
    return ordered(e.levels[c.axis] for c in curves for e in c.estimates if c.axis and not e.exploratory)


def panel(estimate: Estimate) -> Panel:
    return estimate.levels.get("task"), estimate.name, estimate.outcome


def panels(estimates: Iterable[Estimate]) -> dict[Panel, list[Estimate]]:
    """Estimates that can share a plot."""
    found: dict[Panel, list[Estimate]] = {}
    for estimate in estimates:
        found.setdefault(panel(estimate), []).append(estimate)
    return found


def by_panel(estimates: Iterable[Estimate], axis: str | None = None) -> list[Curve]:
    """The curves of every panel, along `axis` in those that have it."""
    return [curve for own in panels(estimates).values() for curve in curves(own, axis if axis in axes(own) else None)]


def curves(estimates: Sequence[Estimate], axis: str | None = None) -> list[Curve]:
    """One curve for each combination of the other factors. The axis defaults to the first that varies."""
    axis = axis or next(iter(axes(estimates)), None)
    others = [factor for factor in varying(estimates) if factor != axis]
    groups: dict[str, list[Estimate]] = {}
    for estimate in estimates:
        titles = (level_title(estimate.results.plan, name, estimate.levels[name]) for name in others)
        groups.setdefault(", ".join(titles), []).append(estimate)
    if axis and numeric(estimate.levels[axis] for estimate in estimates):
        for group in groups.values():
            group.sort(key=lambda estimate: estimate.levels[axis])
    return [Curve(label, axis, group) for label, group in groups.items()]
