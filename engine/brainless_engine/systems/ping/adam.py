"""The Adam optimiser, with a limit on the gradient's norm and with Dale's law: no weight goes below 0."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from brainless_engine import kernels
from brainless_engine.kernels.lanes import Singles

BETAS, EPSILON, MOST_NORM = (0.9, 0.999), 1e-8, 1.0
NEGLIGIBLE = 1e-18  # a pixel that is never lit again would take its mean into denormals


def _step(weights: Singles, first: Singles, second: Singles, total: Singles, scale: Any, rate: Any, root: Any) -> None:
    """Update the weights and their `first` and `second` moments in place, for the gradient `total` times `scale`."""
    single = np.float32
    for place in range(len(weights)):
        gradient = total[place] * scale
        mean = single(BETAS[0]) * first[place] + single(1 - BETAS[0]) * gradient
        square = single(BETAS[1]) * second[place] + single(1 - BETAS[1]) * gradient * gradient
        first[place], second[place] = mean * single(abs(mean) > single(NEGLIGIBLE)), square
        weights[place] = max(single(0), weights[place] - rate * mean / (np.sqrt(square) / root + single(EPSILON)))


def _add_rows(total: Singles, rows: Any, part: Singles) -> None:
    for place in range(len(rows)):
        into, added = total[rows[place]], part[place]
        for column in range(len(added)):
            into[column] += added[column]


@cache
def _kernel(function: Any) -> Any:
    return kernels.kernel(function, f"ping{function.__name__}")


def add_rows(total: Singles, rows: Any, part: Singles) -> None:
    """Do total[rows] += part, without the two copies that NumPy would make."""
    _kernel(_add_rows)(total, rows, part)


def update(
    weights: Sequence[Singles],
    moments: Sequence[Singles],
    totals: Sequence[Singles],
    batch: int,
    done: int,
    rate: float,
) -> bool:
    """Make one Adam step, from gradients `totals` that are summed over a batch. `done` counts the earlier steps.

    If the gradients are not finite, change nothing and return False.
    """
    with np.errstate(over="ignore"):
        norm = math.sqrt(sum(float(np.square(total).sum()) for total in totals)) / batch
    if not math.isfinite(norm):
        return False
    first, second = (1 - math.prod([beta] * (done + 1)) for beta in BETAS)  # `**` would be the maths library's
    constants = [
        np.float32(each) for each in (MOST_NORM / max(norm, MOST_NORM) / batch, rate / first, math.sqrt(second))
    ]
    for matrix, pair, total in zip(weights, moments, totals, strict=True):
        _kernel(_step)(matrix.ravel(), pair[0].ravel(), pair[1].ravel(), total.ravel(), *constants)
    return True
