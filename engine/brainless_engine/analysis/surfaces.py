"""The score as a function of the varied parameters, in one form for a grid and for a search.

The views that rank points, share out the variance or plot the score against the parameters are made from it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from math import inf, isnan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.scales import logarithmic, numeric, ordered
from brainless_engine.analysis.tables import shared_levels
from brainless_engine.analysis.titles import level_title, outcome_name
from brainless_engine.kernels.lanes import Floats
from brainless_engine.plan.schema import GEOMETRIC, MAIN, Plan
from brainless_engine.plan.search.schema import SETTINGS, Arm
from brainless_engine.plan.search.space import Dimension
from brainless_engine.systems.analyses import Choice
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value


class Bins(NamedTuple):
    """The values of one parameter, in a few groups."""

    levels: Sequence[Value]  # the value that stands for each bin
    of_point: NDArray[np.intp]
    numeric: bool
    log: bool


@dataclass(frozen=True)
class Surface:
    """The scores of a set of points, whose cells are alike in everything else. A search's are in the order tried."""

    levels: dict[str, Value]  # what its cells have in common, such as their task
    outcome: str
    quantity: str  # the score, in words
    values: Mapping[str, NDArray[Any]]  # each parameter's value at each point
    scores: Floats  # [point, block], NaN where a trial failed. They are logarithms if `logged`
    logged: bool
    sign: int  # 1 if higher is better, and otherwise -1
    space: Mapping[str, Dimension] = field(default_factory=dict)  # for a search
    champion: int | None = None  # the point that a search ended with

    @cached_property
    def means(self) -> Floats:
        """Each point's mean score, on the scale of `scores`."""
        return self.scores.mean(axis=1) if self.scores.size else np.full(len(self.scores), np.nan)

    @cached_property
    def order(self) -> NDArray[np.intp]:
        """The points from the best mean to the worst, and then those with none."""
        return np.argsort(-self.sign * self.means, kind="stable")

    @property
    def best(self) -> int:
        return int(self.order[0]) if self.champion is None else self.champion

    def reported(self, scores: Floats) -> Floats:
        """Convert scores to the scale that they are reported on."""
        return np.exp(scores) if self.logged else scores

    def bins(self, name: str, most: int) -> Bins:
        """Group the points by one parameter: by its value, or into `most` equal parts of a searched range."""
        values, span = self.values[name].tolist(), self.space.get(name)
        if span and not span.choices and not (span.whole and span.high - span.low < most):
            parts = np.minimum(np.array(list(map(span.share, values))) * most, most - 1).astype(np.intp)
            return Bins([span.value((part + 0.5) / most) for part in range(most)], parts, True, span.log)
        levels = ordered(values)
        places, numbers = {level: place for place, level in enumerate(levels)}, numeric(levels)
        log = numbers and logarithmic(levels) and 0 not in places
        return Bins(levels, np.array([places[value] for value in values], np.intp), numbers, log)

    def averaged(
        self, groups: NDArray[np.intp], count: int, kept: NDArray[np.bool_]
    ) -> tuple[Floats, NDArray[np.intp]]:
        """Return the reported mean of the `kept` points in each of `count` groups, and their number."""
        sizes = np.bincount(groups[kept], minlength=count)
        sums = np.bincount(groups[kept], self.means[kept], minlength=count)
        return self.reported(sums / np.where(sizes, sizes, np.nan)), sizes


def parameters(plan: Plan) -> list[str]:
    """List the parameters that a search covers, or else the axes of a grid that have more than one value."""
    return list(plan.search.space) if plan.search else [axis for axis, values in plan.axes.items() if len(values) > 1]


def caution(plan: Plan, surfaces: Iterable[Surface]) -> str:
    """Warn of whatever keeps an average over these surfaces' points from covering the space evenly."""
    lacking = [each for surface in surfaces for each in np.isnan(surface.means)]
    warnings = {
        "An evolution crowds its best region, so these are not even averages.": (
            plan.search and plan.search.method == "evolve"
        ),
        f"{sum(lacking):,} of {len(lacking):,} points have no mean, so the rest are a selected sample.": any(lacking),
    }
    return " ".join(text for text, applies in warnings.items() if applies)


def sign(plan: Plan, outcome: str) -> int:
    """Return 1 if an outcome is ranked from its highest value down, and otherwise -1."""
    return -1 if plan.lower_is_better(outcome) else 1


def best_first(estimates: Sequence[Estimate]) -> list[Estimate]:
    """Sort estimates of one outcome from the best mean to the worst, and then those with none."""
    direction = -1 if estimates[0].best_end == "lowest" else 1
    return sorted(estimates, key=lambda each: inf if isnan(each.value) else -direction * each.value)


def _of_grid(answer: Answer) -> Iterator[Surface]:
    """Yield a surface for each model, task and condition of a grid, in the plan's order and without refined points."""
    results, plan = answer.results, answer.plan
    axes, groups = parameters(plan), defaultdict[tuple[str, str, str], list[Cell]](list)
    planned = {axis: set(values) for axis, values in plan.axes.items()}
    for cell in plan.cells if axes else ():
        if all(cell.point[axis] in values for axis, values in planned.items()):
            groups[cell.model, cell.task, cell.condition].append(cell)
    for (model, task, condition), cells in groups.items():
        ids = [cell.id for cell in cells]
        logged = answer.outcome in (MAIN, GEOMETRIC) and ids[0] in plan.geometric
        outcome = GEOMETRIC if logged else answer.outcome or "raw"
        scores = results.means.outcomes[outcome][ids][:, results.shared_blocks(ids)]
        levels: dict[str, Value] = {"model": model, "task": task, "condition": condition}
        values = {axis: np.fromiter((cell.point[axis] for cell in cells), object) for axis in axes}
        yield Surface(levels, outcome, outcome_name(plan, task, outcome), values, scores, logged, sign(plan, outcome))


def arm_levels(plan: Plan, arm: Arm) -> dict[str, Value]:
    """Return the levels that all the cells of an arm's objective have."""
    levels = shared_levels([plan.cells[cell] for cell in arm.weights])
    return {factor: level for factor, level in levels.items() if factor != SETTINGS}


def objective_name(plan: Plan, arm: Arm, outcome: str = "") -> str:
    """Say in words what an arm's weights make of an outcome, which by default is the search's."""
    assert plan.search
    task, outcome = arm_levels(plan, arm).get("task"), outcome or plan.search.outcome
    name = outcome_name(plan, str(task), outcome) if task else outcome
    if plan.search.contrast and arm in plan.search.arms:
        return f"{plan.search.contrast} in {name}"
    return name if task else f"{name}, mean over the tasks"


def _of_search(answer: Answer) -> Iterator[Surface]:
    """Yield a surface for the objective of each arm and repeat, and for each cell of one that joins several."""
    plan, history = answer.plan, answer.results.history(answer.outcome)
    search, outcome = history.search, history.outcome
    champions = {(each.repeat, each.arm): each.candidate for each in search.champions}
    for (number, arm), repeat in product(enumerate(search.arms), range(search.repeats)):
        tried = slice(int(np.count_nonzero(~np.isnan(history.positions[repeat, number, :, 0]))))
        values = {name: own[repeat, number, tried] for name, own in history.values.items()}
        for part in [arm, *(Arm(arm.levels, {cell: 1.0}) for cell in arm.weights if len(arm.weights) > 1)]:
            ratio = search.ratio and part is arm
            aimed_at = outcome == search.outcome and (part is arm or not search.contrast)
            yield Surface(
                arm_levels(plan, part) | ({"repeat": repeat} if search.repeats > 1 else {}),
                outcome,
                objective_name(plan, part, outcome),
                values,
                history.scores(repeat, part.weights, tried, ratio),
                ratio or history.geometric,
                search.sign if aimed_at else sign(plan, outcome),
                search.space,
                champions.get((repeat, number)),
            )


def names(plan: Plan, levels: Sequence[Mapping[str, Value]]) -> list[str]:
    """Name each set of levels by the factors that tell it from the others, or else by its task."""
    factors = dict.fromkeys(factor for each in levels for factor in each)
    telling = [factor for factor in factors if len({each.get(factor) for each in levels}) > 1] or ["task"]
    contrast = plan.search and plan.search.contrast

    def name(factor: str, own: Mapping[str, Value]) -> str:
        if factor in own:
            return level_title(plan, factor, own[factor])
        return "all tasks" if factor == "task" or not contrast else contrast

    return [", ".join(dict.fromkeys(name(factor, each) for factor in telling)) for each in levels]


def named(answer: Answer) -> dict[str, Surface]:
    """Make the surfaces of a run's grid or search, by their names."""
    found = list(_of_search(answer) if answer.plan.search else _of_grid(answer))
    return dict(zip(names(answer.plan, [each.levels for each in found]), found, strict=True))


CHOICE = Choice("of", "Which task, model and condition", lambda evidence: [*named(Answer(evidence.results))] or [""])
