"""Arranges estimates as curves along an axis, and says in words what they favour."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from math import isnan, log10
from typing import Any, NamedTuple

from brainless_engine.analysis.results import Estimate
from brainless_engine.plan.contrasts import Contrast
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.parameters import Value, spell

LABELLED = ("model", "task", "condition")  # factors whose levels need no introduction
Panel = tuple[Value | None, str, str]  # task, contrast (empty for cells) and outcome


class Curve(NamedTuple):
    label: str  # what sets it apart from the curves beside it
    axis: str | None  # None if there is no axis to run along; the curve is then one estimate
    estimates: list[Estimate]  # in ascending order, where the axis is numeric


def level_name(factor: str, level: Value) -> str:
    return spell(level) if factor in LABELLED else f"{factor} {spell(level)}"


def outcome_name(plan: Plan, task: str, outcome: str) -> str:
    """What an outcome measures on a task."""
    cell = next(cell for cell in plan.cells if cell.task == task)
    return next((column.help for column in plan.system.columns(cell) if column.name == outcome), outcome)


def headings(estimate: Estimate) -> tuple[str, str]:
    """The title of an estimate's panel, and what it measures."""
    plan, (task, name, outcome) = estimate.results.plan, panel(estimate)
    quantity = outcome_name(plan, str(task), outcome) if task else outcome
    subject = "conditions" if outcome == "raw" else outcome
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
        groups.setdefault(", ".join(level_name(name, estimate.levels[name]) for name in others), []).append(estimate)
    if axis and numeric(estimate.levels[axis] for estimate in estimates):
        for group in groups.values():
            group.sort(key=lambda estimate: estimate.levels[axis])
    return [Curve(label, axis, group) for label, group in groups.items()]


def side(estimate: Estimate) -> int:
    """1 or -1 if a contrast's interval lies wholly above or below no difference, else 0."""
    neutral = 1 if estimate.ratio else 0
    return (estimate.low > neutral) - (estimate.high < neutral)


def _sides(contrast: Contrast) -> tuple[str, str] | None:
    """The two levels of a plain difference or ratio."""
    by_weight: Mapping[float, Value] = {weight: level for level, weight in contrast.weights.items()}
    if len(contrast.weights) == 2 and by_weight.keys() == {1, -1}:
        return level_name(contrast.factor, by_weight[1]), level_name(contrast.factor, by_weight[-1])
    return None


def meaning(contrast: Contrast) -> str:
    """What a contrast's sign says."""
    neutral = "1" if contrast.ratio else "0"
    if sides := _sides(contrast):
        return f"above {neutral}: '{sides[0]}' is higher; below {neutral}: '{sides[1]}' is"
    raised = " and ".join(f"'{level_name(contrast.factor, level)}'" for level, w in contrast.weights.items() if w > 0)
    lowered = " and ".join(f"'{level_name(contrast.factor, level)}'" for level, w in contrast.weights.items() if w < 0)
    return f"above {neutral}: {raised} outweigh {lowered}" if raised and lowered else "a sum, not a comparison"


def ranking(cells: Sequence[Estimate]) -> str:
    """The highest and lowest means. That is no test of a difference, which takes a contrast."""
    known, factors = [cell for cell in cells if not isnan(cell.value)], varying(cells)
    if len(known) < 2:
        return ""
    highest, lowest = (pick(known, key=lambda cell: cell.value) for pick in (max, min))
    if highest.value == lowest.value:
        return "All means are equal."
    top, bottom = (", ".join(level_name(name, cell.levels[name]) for name in factors) for cell in (highest, lowest))
    return f"Highest mean: {top}. Lowest: {bottom}. Contrasts say which gaps are clear."


def verdict(curve: Curve) -> str:
    """What a contrast's curve shows, going by its pointwise intervals."""
    contrast, axis = curve.estimates[0].contrast, curve.axis
    assert contrast
    known = [estimate for estimate in curve.estimates if not isnan(estimate.low)]
    if not known:
        return "No interval, so nothing is decided."
    neutral = 1 if contrast.ratio else 0
    sides = _sides(contrast)
    claims = [f"'{name}' is higher" for name in sides] if sides else [f"Above {neutral}", f"Below {neutral}"]

    def where(estimates: Sequence[Estimate]) -> str:
        if axis is None:
            return ""
        if len(estimates) == len(curve.estimates):
            return f" at every {axis}"
        return f" at {axis} {', '.join(spell(estimate.levels[axis]) for estimate in estimates)}"

    sentences = [
        f"{claim}{where(found)}."
        for claim, sign in zip(claims, (1, -1), strict=True)
        if (found := [estimate for estimate in known if side(estimate) == sign])
    ]
    if not sentences:
        sentences.append(f"No clear difference{where(known).replace(' every ', ' any ')}.")
    if axis and numeric(estimate.levels[axis] for estimate in known):
        for one, other in pairwise(estimate for estimate in known if side(estimate)):
            if side(one) != side(other):
                sentences.append(f"The sign changes between {spell(one.levels[axis])} and {spell(other.levels[axis])}.")
    if lacking := [estimate for estimate in curve.estimates if isnan(estimate.low)]:
        sentences.append(f"No interval{where(lacking)}.")
    return " ".join(sentences)
