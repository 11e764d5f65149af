"""A heatmap of the score over any two varied parameters: through the best point, or averaged over the rest."""

import numpy as np
from numpy.typing import NDArray

from brainless_engine.analysis import surfaces
from brainless_engine.analysis.columns import with_levels, without_empty_levels
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.analysis.surfaces import Surface
from brainless_engine.analysis.titles import tick
from brainless_engine.figures.description import Axis, Heatmap, Message, Square
from brainless_engine.systems.analyses import Choice, Finding, View

COLUMNS = ["outcome", "mean", "points"]
BINS = 8  # of a searched range
NEAREST = 0.2  # the share of a search's points that stand for a slice through its best one


def _through_best(surface: Surface, others: list[str]) -> tuple[NDArray[np.bool_], str]:
    """Mark the points that have the best point's values of the other parameters, and say which those are.

    No two points of a search need share a value, so there the nearest ones are taken.
    """
    best = surface.best
    at = ", ".join(f"{name} {tick(surface.values[name][best])}" for name in others)
    if not surface.space:
        alike = [(bins := surface.bins(name, BINS).of_point) == bins[best] for name in others]
        return np.logical_and.reduce(alike), f"Through the best point, at {at}."
    shares = np.array([list(map(surface.space[name].share, surface.values[name])) for name in others])
    offsets = [
        row != row[best] if surface.space[name].choices else row - row[best]
        for name, row in zip(others, shares, strict=True)
    ]
    distances = np.square(np.array(offsets, float)).sum(axis=0)
    return distances <= np.quantile(
        distances, NEAREST
    ), f"From the {NEAREST:.0%} of points nearest to the best one's {at}."


def make(answer: Answer, x: str, y: str, rest: str, of: str) -> Finding:
    """Map the mean outcome of the surface named `of` over the parameters `x` and `y`.

    Other parameters are averaged over, or held near the best point if `rest` is "best".
    """
    plan, surface = answer.plan, surfaces.named(answer).get(of)
    if not (surface and len(surface.values) > 1):
        return Finding(with_levels(plan, [], [], COLUMNS), "A landscape needs two varied parameters.")
    if x == y:  # so that stepping through x, or naming x alone, always gives a picture
        y = next(name for name in surface.values if name != x)
    kept, others = ~np.isnan(surface.means), [name for name in surface.values if name not in (x, y)]
    if not kept.any():
        return Finding(with_levels(plan, [], [], COLUMNS), "", of, [[Message("No point has a score yet.")]])
    words = f"Averaged over {', '.join(others)}." if others else ""
    if rest == "best" and others:
        near, words = _through_best(surface, others)
        kept &= near
    across, up = surface.bins(x, BINS), surface.bins(y, BINS)
    shape = len(across.levels), len(up.levels)
    means, counts = surface.averaged(
        np.ravel_multi_index((across.of_point, up.of_point), shape), shape[0] * shape[1], kept
    )
    places = {divmod(place, shape[1]): place for place in np.flatnonzero(counts).tolist()}
    levels = [surface.levels | {x: across.levels[column], y: up.levels[row]} for column, row in places]
    rows = [(surface.outcome, means[place], counts[place]) for place in places.values()]
    squares = {square: Square(float(means[place]), 0, False) for square, place in places.items()}
    labels = ([*map(tick, bins.levels)] for bins in (across, up))
    panel = Heatmap(Axis(x), Axis(y), next(labels), next(labels), squares, None, scale=Axis(surface.quantity))
    return Finding(
        without_empty_levels(with_levels(plan, levels, rows, COLUMNS), COLUMNS),
        f"{words} A square is the mean of its points, with no interval. {surfaces.caution(plan, [surface])}".strip(),
        f"{of}: {surface.quantity} over {x} and {y}",
        [[panel]],
    )


def _parameters(evidence: Evidence) -> list[str]:
    return surfaces.parameters(evidence.results.plan) or [""]


VIEW: RunView = View(
    make,
    "A heatmap of any two parameters",
    lambda plan: len(surfaces.parameters(plan)) > (1 if plan.search else 2),
    has_figure=True,
    choices=[
        Choice("x", "The parameter along the bottom", _parameters),
        Choice("y", "The one up the side", _parameters),
        Choice("rest", "Average over the others, or go through the best point", lambda evidence: ["average", "best"]),
        surfaces.CHOICE,
    ],
)
