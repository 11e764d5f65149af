"""How much of the score's variance each parameter explains, alone and with the others."""

import math

import numpy as np

from brainless_engine.analysis import sensitivity, surfaces
from brainless_engine.analysis.columns import with_levels, without_empty_levels
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.analysis.sensitivity import Indices
from brainless_engine.analysis.surfaces import Surface
from brainless_engine.figures.description import Axis, Intervals, Message, Panel
from brainless_engine.plan.schema import Plan
from brainless_engine.runs.search.history import History
from brainless_engine.systems.analyses import Finding, View

COLUMNS = ["outcome", "parameter", "first", "first_low", "first_high", "total", "total_low", "total_high", "note"]
MOST_NAMED = 3  # surfaces in the words, and parameters of each
LOGGED = "shares of the variance of the logarithm"  # for a geometric mean or a ratio
ONE_BLOCK = "one block, whose noise counts as an effect"
SHARE = Axis("share of the variance", includes=(0, 1))


def _of_grid(plan: Plan, surface: Surface) -> tuple[Indices | None, str]:
    """Return a grid's indices, or None, and a note on what they lack."""
    shape, scores = [len(plan.axes[axis]) for axis in surface.values], surface.scores
    if len(scores) != math.prod(shape):
        return None, "the points are not a full grid"
    if not scores.size:
        return None, "no blocks yet"
    if lacking := np.isnan(surface.means).sum():
        return None, f"{lacking:,} of the points have a failed trial or no {surface.outcome}"
    grid = np.empty((*shape, scores.shape[1]))
    grid[tuple(surface.bins(axis, 0).of_point for axis in surface.values)] = scores
    if plan.fixed_blocks:
        return sensitivity.of_grid(grid.mean(axis=-1, keepdims=True)), "exact for this fixed set of blocks"
    notes = {1: ONE_BLOCK, 2: "intervals need three blocks"}
    return sensitivity.of_grid(grid), notes.get(scores.shape[1], "")


def _of_search(history: History, surface: Surface) -> tuple[Indices | None, str]:
    """Return the indices from a search's finished generations, or None, and a note on what they lack."""
    search, row = history.search, len(surface.values) + 2
    if search.method != "sensitivity":
        return None, f"the points of {search.method} cannot give them; run the plan with search.method = sensitivity"
    done = np.logical_and.accumulate(history.scored)
    scores = surface.scores[: done.sum() // search.population * search.population]
    if not scores.size:
        return None, "no generation has finished yet"
    if lacking := np.isnan(scores).any(axis=1).sum():
        return None, f"{lacking:,} of the points have a failed trial or no {surface.outcome}"
    if fixed := history.plan.fixed_blocks:
        scores = scores.mean(axis=1, keepdims=True)
    groups = np.arange(0, len(scores), row) // search.population
    indices = sensitivity.of_saltelli(scores.reshape(len(groups), row, -1), groups)
    return indices, ONE_BLOCK if search.blocks == 1 and not fixed else ""


def _share(index: float, low: float, high: float) -> str:
    return f"{index:.2f}" if math.isnan(low) else f"{index:.2f} [{low:.2f}, {high:.2f}]"


def make(answer: Answer, of: str) -> Finding:
    plan, levels, rows, panels, caveat, said = answer.plan, [], [], list[Panel](), "", []
    for name, surface in surfaces.named(answer).items():
        indices, note = _of_search(answer.results.history(), surface) if plan.search else _of_grid(plan, surface)
        parameters, name_said = list(surface.values), name
        first, total = indices or np.full((2, len(parameters), 3), np.nan)
        if indices and np.isnan(total[:, 0]).all():
            note = "the mean score does not seem to vary"
        elif indices and surface.logged:
            note, name_said = "; ".join(filter(None, [LOGGED, note])), f"{name}, on logarithms"
        order = np.argsort(-total[:, 0], kind="stable")
        levels += [surface.levels] * len(order)
        rows += [(surface.outcome, parameters[each], *first[each], *total[each], note) for each in order]
        if not np.isnan(total[:, 0]).all():
            largest = ", ".join(f"{parameters[each]} {_share(*total[each])}" for each in order[:MOST_NAMED])
            said += [f"{name_said}: the largest total indices are {largest}."]
        if name == of and np.isnan(total[:, 0]).all():
            panels = [Message(f"No indices: {note}.")]
        elif name == of:
            caveat = f" Note: {note}." if note else ""
            panels = [
                Intervals(SHARE, {parameters[each]: tuple(own[each]) for each in order}, True, title)
                for title, own in (("alone (first-order)", first), ("with the others (total)", total))
            ]
    over, tried = ("the searched space", "ranges") if plan.search else ("the grid's points", "values")
    return Finding(
        without_empty_levels(with_levels(plan, levels, rows, COLUMNS), COLUMNS),
        (f"{' '.join(said[:MOST_NAMED])}\n" if said else "")
        + f"Sobol indices: the share of the variance of the mean score, over {over}, that a parameter explains alone, "
        "and with its interactions. Given two blocks, their noise is taken out, and the 95% intervals allow for it. "
        f"The shares depend on the {tried} tried.{caveat}",
        f"{of}: what matters",
        [panels] if panels else (),
    )


VIEW: RunView = View(
    make,
    "Which parameters matter: Sobol indices",
    lambda plan: plan.search.method == "sensitivity" if plan.search else len(surfaces.parameters(plan)) > 1,
    has_figure=True,
    choices=[surfaces.CHOICE],
)
