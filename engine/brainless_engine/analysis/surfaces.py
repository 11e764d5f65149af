"""The score as a function of the varied parameters, in one form for a grid and for a search.

The views that rank points, share out the variance or plot the score against the parameters are made from it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.titles import level_title, outcome_name
from brainless_engine.kernels.lanes import Floats
from brainless_engine.plan.points import Point
from brainless_engine.plan.schema import GEOMETRIC, MAIN, Plan
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value


@dataclass(frozen=True)
class Surface:
    """The scores of a set of points, whose cells are alike in everything else."""

    levels: dict[str, Value]  # what its cells have in common, such as their task
    outcome: str
    quantity: str  # the score, in words
    points: Sequence[Point]
    scores: Floats  # [point, block], NaN where a trial failed. They are logarithms if `logged`
    logged: bool

    @cached_property
    def means(self) -> Floats:
        """Each point's mean score, on the scale of `scores`."""
        return self.scores.mean(axis=1) if self.scores.size else np.full(len(self.points), np.nan)

    def reported(self, scores: Floats) -> Floats:
        """Convert scores to the scale that they are reported on."""
        return np.exp(scores) if self.logged else scores


def varied_axes(plan: Plan) -> list[str]:
    """List the axes of a grid that have more than one value."""
    return [axis for axis, values in plan.axes.items() if len(values) > 1]


def of_grid(answer: Answer) -> list[Surface]:
    """Make a surface for each model, task and condition of a grid, in the plan's order and without refined points."""
    results, plan = answer.results, answer.plan
    axes, groups = varied_axes(plan), defaultdict[tuple[str, str, str], list[Cell]](list)
    for cell in plan.cells:
        if all(cell.point[axis] in plan.axes[axis] for axis in plan.axes):
            groups[cell.model, cell.task, cell.condition].append(cell)
    surfaces = []
    for (model, task, condition), cells in groups.items():
        ids = [cell.id for cell in cells]
        logged = answer.outcome in (MAIN, GEOMETRIC) and ids[0] in plan.geometric
        outcome = GEOMETRIC if logged else answer.outcome or "raw"
        scores = results.means.outcomes[outcome][ids][:, results.shared_blocks(ids)]
        levels: dict[str, Value] = {"model": model, "task": task, "condition": condition}
        points = [{axis: cell.point[axis] for axis in axes} for cell in cells]
        surfaces.append(Surface(levels, outcome, outcome_name(plan, task, outcome), points, scores, logged))
    return surfaces


def names(plan: Plan, levels: Sequence[Mapping[str, Value]]) -> list[str]:
    """Name each set of levels by the factors that tell it from the others, or else by its task."""
    factors = dict.fromkeys(factor for each in levels for factor in each)
    telling = [factor for factor in factors if len({each.get(factor) for each in levels}) > 1] or ["task"]
    return [
        ", ".join(level_title(plan, factor, each[factor]) if factor in each else f"all {factor}s" for factor in telling)
        for each in levels
    ]
