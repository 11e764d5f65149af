"""How much of the score's variance each parameter explains, alone and with the others."""

import math

import numpy as np

from brainless_engine.analysis import sensitivity, surfaces
from brainless_engine.analysis.columns import with_levels
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.analysis.sensitivity import Indices
from brainless_engine.analysis.surfaces import Surface
from brainless_engine.figures.description import Axis, Intervals, Message, Panel
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.analyses import Choice, Finding, View

COLUMNS = ["outcome", "parameter", "first", "first_low", "first_high", "total", "total_low", "total_high", "note"]


def _of_grid(plan: Plan, surface: Surface) -> tuple[Indices | None, str]:
    """Return a grid's indices, or None, and a note on what they lack."""
    shape, scores = [len(plan.axes[axis]) for axis in surface.points[0]], surface.scores
    if len(surface.points) != math.prod(shape):
        return None, "the points are not a full grid"
    if not scores.size:
        return None, "no blocks yet"
    if lacking := np.isnan(surface.means).sum():
        return None, f"{lacking:,} of the points have a failed trial or no {surface.outcome}"
    places = [[plan.axes[axis].index(value) for axis, value in point.items()] for point in surface.points]
    grid = np.empty((*shape, scores.shape[1]))
    grid[tuple(np.transpose(places))] = scores
    if plan.fixed_blocks:
        return sensitivity.of_grid(grid.mean(axis=-1, keepdims=True)), "exact for this fixed set of blocks"
    notes = {1: "one block, whose noise counts as an effect", 2: "intervals need three blocks"}
    return sensitivity.of_grid(grid), notes.get(scores.shape[1], "")


def make(answer: Answer, of: str) -> Finding:
    plan, found = answer.plan, surfaces.of_grid(answer) if surfaces.varied_axes(answer.plan) else []
    levels, rows, panels = [], [], list[Panel]()
    for name, surface in zip(surfaces.names(plan, [each.levels for each in found]), found, strict=True):
        indices, note = _of_grid(plan, surface)
        parameters = list(surface.points[0])
        first, total = indices or np.full((2, len(parameters), 3), np.nan)
        if indices and np.isnan(total[:, 0]).all():
            note = "the mean score does not seem to vary"
        order = np.argsort(-total[:, 0], kind="stable")
        levels += [surface.levels] * len(order)
        rows += [(surface.outcome, parameters[each], *first[each], *total[each], note) for each in order]
        if name == of and np.isnan(total[:, 0]).all():
            panels = [Message(f"No indices: {note}.")]
        elif name == of:
            panels = [
                Intervals(Axis(includes=(0, 1)), {parameters[each]: tuple(own[each]) for each in order}, True, title)
                for title, own in (("alone (first-order)", first), ("with the others (total)", total))
            ]
    frame = with_levels(plan, levels, rows, COLUMNS)
    empty = [name for name in frame.columns[: -len(COLUMNS)] if frame[name].isna().all()]
    return Finding(
        frame.drop(columns=empty),
        "Sobol indices: the share of the variance of the mean score, over the grid's points, that a parameter explains "
        "alone, and with its interactions. The blocks' noise is taken out, and the 95% intervals allow for it. The "
        "shares depend on the values tried.",
        f"{of}: what matters",
        [panels] if panels else (),
    )


def _options(evidence: Evidence) -> list[str]:
    answer = Answer(evidence.results)
    return surfaces.names(answer.plan, [each.levels for each in surfaces.of_grid(answer)])


VIEW: RunView = View(
    make,
    "Which parameters matter: Sobol indices",
    lambda plan: len(surfaces.varied_axes(plan)) > 1,
    has_figure=True,
    choices=[Choice("of", "Which task, model and condition", _options)],
)
