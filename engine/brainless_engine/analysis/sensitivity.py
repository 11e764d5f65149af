"""First-order and total Sobol indices of the mean score, for a full grid and for Saltelli's design.

A first-order index is the share of the score's variance that one parameter explains alone. A total index adds all its
interactions. The square of a noisy difference is too large on average, so every square here is replaced by the product
of the same difference in two different blocks, whose noise is independent.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from brainless_engine.kernels.lanes import Floats


class Indices(NamedTuple):
    """Each parameter's index and the two ends of its 95% interval, as [parameter, 3]."""

    first: Floats
    total: Floats


def of_grid(scores: Floats) -> Indices:
    """Find the indices from `scores` [level of each axis..., block]. Leaving out each block gives their intervals."""
    axes, blocks = tuple(range(scores.ndim - 1)), scores.shape[-1]
    centred = scores - scores.mean(axis=axes)
    alone = [centred.mean(axis=tuple(other for other in axes if other != axis)) for axis in axes]
    with_others = [centred - centred.mean(axis=axis, keepdims=True) for axis in axes]
    effects = [each.reshape(-1, blocks) for each in (centred, *alone, *with_others)]
    whole = np.array([_products(each, each).mean() for each in effects])
    if blocks < 3:
        return _shares(whole, None)

    def without_each_block(effect: Floats) -> Floats:
        others, squares = effect.sum(axis=1, keepdims=True) - effect, effect**2
        pairs = others**2 - (squares.sum(axis=1, keepdims=True) - squares)
        return np.asarray(pairs.mean(axis=0) / ((blocks - 1) * (blocks - 2)))

    def noise_along(effect: Floats) -> float:
        """Return the variance of the mean effect's size, which the noise of the blocks gives it."""
        mean = effect.mean(axis=1)
        return float((mean @ effect).var(ddof=1) / (blocks * len(mean) * (mean @ mean))) if mean.any() else 0.0

    # A size that may be off by e has a square that may be off by 2 e size + e², and the jackknife sees only the first.
    unseen = stdtrit(blocks - 1, 0.975) ** 2 * np.array([noise_along(each) for each in effects])
    return _shares(whole, np.array([without_each_block(each) for each in effects]), unseen)


def of_saltelli(scores: Floats, groups: NDArray[np.intp]) -> Indices:
    """Find the indices from `scores` [row, point, block], by the estimators of Saltelli and others (2010).

    A row's points are A, B, and then A with each parameter in turn taken from B. `groups` numbers the rows that share
    their blocks. Leaving out each group gives intervals that cover the choice of both the points and the blocks.
    """
    a, b, *mixed = np.moveaxis(scores, 1, 0)
    terms = np.array(
        [
            _products(a - b, a - b) / 2,
            *(_products(b - scores[:, :2].mean(), each - a) for each in mixed),
            *(_products(each - a, each - a) / 2 for each in mixed),
        ]
    )
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 3:
        return _shares(terms.mean(axis=1), None)
    sums = np.array([np.bincount(group, each) for each in terms])
    return _shares(terms.mean(axis=1), (sums.sum(axis=1, keepdims=True) - sums) / (len(groups) - sizes))


def _products(one: Floats, other: Floats) -> Floats:
    """Average the product of two arrays [row, block] over all pairs of different blocks, or take it in the only one."""
    blocks, same = one.shape[1], (one * other).sum(axis=1)
    return np.asarray(same if blocks == 1 else (one.sum(axis=1) * other.sum(axis=1) - same) / (blocks * (blocks - 1)))


def _shares(whole: Floats, left_out: Floats | None, unseen: Floats | None = None) -> Indices:
    """Divide the parts of the variance by the variance, which is the first of `whole`.

    `left_out` [part, replicate] has the same figures without each replicate. The intervals are Fieller's, on the
    jackknife's covariances. They run from 0 to 1 if the score does not clearly vary at all. `unseen` is how much
    larger each figure may be than the jackknife allows for.
    """
    variance, parts = whole[0], whole[1:]
    shares = parts / variance if variance > 0 else np.full(len(parts), np.nan)
    low, high = np.full((2, len(parts)), np.nan)
    if left_out is not None:
        count = left_out.shape[1]
        deviations = left_out - left_out.mean(axis=1, keepdims=True)
        reach = stdtrit(count - 1, 0.975) ** 2 * (count - 1) / count * deviations @ deviations.T
        low, high = np.zeros(len(parts)), np.ones(len(parts))
        if variance > 0 and (square := variance**2 - reach[0, 0]) > 0:
            middle = parts * variance - reach[0, 1:]
            half = np.sqrt(np.maximum(0, middle**2 - square * (parts**2 - reach.diagonal()[1:])))
            low, high = (middle - half) / square, (middle + half) / square
            if unseen is not None:
                low, high = low * variance / (variance + unseen[0]), high + unseen[1:] / variance
    return Indices(*np.split(np.clip(np.column_stack([shares, low, high]), 0, 1), 2))
