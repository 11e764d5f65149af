"""Groups estimates into panels, which each share a plot, and into curves along an axis."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.scales import numeric, ordered
from brainless_engine.analysis.titles import levels_title
from brainless_engine.systems.cell_names import LABELLED
from brainless_engine.systems.parameters import Value

Panel = tuple[Value | None, str, str]  # task, contrast (empty for cells) and outcome


class Curve(NamedTuple):
    """Estimates that differ only in their level of one axis."""

    label: str  # what sets it apart from the curves beside it
    axis: str | None  # None if there is no axis to run along; the curve is then one estimate
    estimates: list[Estimate]  # in ascending order, where the axis is numeric


def at(estimates: Iterable[Estimate], levels: Mapping[str, Value]) -> list[Estimate]:
    """Select the estimates at these levels. A contrast belongs to every level of the factor that it compares."""
    return [each for each in estimates if all(each.levels.get(name, level) == level for name, level in levels.items())]


def varying(estimates: Sequence[Estimate]) -> list[str]:
    """List the factors on which these estimates differ."""
    factors = dict.fromkeys(factor for estimate in estimates for factor in estimate.levels)
    return [factor for factor in factors if len({estimate.levels.get(factor) for estimate in estimates}) > 1]


def axes(estimates: Sequence[Estimate]) -> list[str]:
    """List the varying factors that a curve could run along, with `tick` first if it is one of them."""
    found = [factor for factor in varying(estimates) if factor not in (*LABELLED, "run")]
    return sorted(found, key=lambda factor: factor != "tick")


def planned(curves: Sequence[Curve]) -> list[Value]:
    """List the curves' levels that the plan itself gave. Only these are labelled, as refined levels crowd together."""
    return ordered(e.levels[c.axis] for c in curves for e in c.estimates if c.axis and not e.exploratory)


def panel(estimate: Estimate) -> Panel:
    """Return the task, contrast and outcome that decide which panel an estimate is shown in."""
    return estimate.levels.get("task"), estimate.name, estimate.outcome


def panels(estimates: Iterable[Estimate]) -> dict[Panel, list[Estimate]]:
    """Group the estimates that can share a plot: those of the same task, contrast and outcome."""
    found: dict[Panel, list[Estimate]] = {}
    for estimate in estimates:
        found.setdefault(panel(estimate), []).append(estimate)
    return found


def by_panel(estimates: Iterable[Estimate], axis: str | None = None) -> list[Curve]:
    """Return the curves of every panel. They run along `axis` in the panels where it varies."""
    return [curve for own in panels(estimates).values() for curve in curves(own, axis if axis in axes(own) else None)]


def curves(estimates: Sequence[Estimate], axis: str | None = None) -> list[Curve]:
    """Make one curve along `axis` for each combination of the other factors. The default is the first of `axes`."""
    axis = axis or next(iter(axes(estimates)), None)
    others = [factor for factor in varying(estimates) if factor != axis]
    groups: dict[str, list[Estimate]] = {}
    for estimate in estimates:
        groups.setdefault(levels_title(estimate, others), []).append(estimate)
    if axis and numeric(estimate.levels[axis] for estimate in estimates):
        for group in groups.values():
            group.sort(key=lambda estimate: estimate.levels[axis])
    return [Curve(label, axis, group) for label, group in groups.items()]
