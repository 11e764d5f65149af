"""Where an estimate's noise comes from, and how many blocks would overcome it."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import nctdtr, stdtrit

from brainless_engine.analysis.means import trial_values
from brainless_engine.analysis.results import Estimate
from brainless_engine.systems.lanes import Floats

POWER = 0.8
MOST_BLOCKS = 10**9


class Variance(NamedTuple):
    between: float  # of the blocks' true means
    within: float  # of a trial about its block's true mean

    @property
    def between_share(self) -> float:
        return self.between / (self.between + self.within) if self.between + self.within > 0 else math.nan


def components(trials: Floats) -> Variance:
    """One-way random-effects analysis of `trials` as [block, trial]. A negative estimate is raised to 0."""
    if min(trials.shape) < 2:
        return Variance(math.nan, math.nan)
    within = float(trials.var(axis=1, ddof=1).mean())
    return Variance(max(0.0, float(trials.mean(axis=1).var(ddof=1)) - within / trials.shape[1]), within)


def variances(estimates: Sequence[Estimate]) -> list[Variance]:
    """For estimates of one run and outcome. A contrast is taken trial by trial; a ratio has no such parts."""
    if not estimates:
        return []
    results = estimates[0].results
    (values,) = trial_values(results.record, [estimates[0].outcome], results.means.done.shape)

    def split(estimate: Estimate) -> Variance:
        if estimate.ratio or math.isnan(estimate.value):
            return Variance(math.nan, math.nan)
        blocks = results.blocks(estimate)
        return components(np.sum([weight * values[cell, blocks] for cell, weight in estimate.weights.items()], axis=0))

    return [split(estimate) for estimate in estimates]


def block_sd(estimate: Estimate) -> float:
    """Of the logarithm, for a ratio."""
    if estimate.blocks < 2 or math.isnan(estimate.value):
        return math.nan
    series = estimate.results.series(estimate)
    return float((series - series[0]).std(ddof=1))


def blocks_to_detect(effect: float, sd: float) -> int | None:
    """The fewest blocks with which a two-sided t test at 5% finds this effect four times in five."""

    def enough(blocks: int) -> bool:
        critical, shift = stdtrit(blocks - 1, 0.975), abs(effect) / sd * math.sqrt(blocks)
        # Far beyond the critical value the answer is plain, and SciPy's tail can be NaN.
        return bool(shift > 5 * critical or 1 - nctdtr(blocks - 1, shift, critical) >= POWER)

    if not (sd > 0 and effect):
        return None
    blocks = bisect_left(range(MOST_BLOCKS), True, lo=2, key=enough)
    return blocks if blocks < MOST_BLOCKS else None
