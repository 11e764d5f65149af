"""Splits an estimate's variance between blocks and trials, and finds how many blocks would detect an effect."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, nctdtr, ndtri

from brainless_engine.analysis.means import trial_values
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.spread import Spread
from brainless_engine.analysis.verdicts import Reading, half_widths
from brainless_engine.kernels.lanes import Floats

POWER = 0.8
ASSURANCE = 0.9  # the chance that a pilot run does not understate the spread of the blocks
MOST_BLOCKS = 10**9


class Variance(NamedTuple):
    between: float  # the variance of the blocks' true means
    within: float  # the variance of a trial about its block's true mean

    @property
    def between_share(self) -> float:
        return self.between / (self.between + self.within) if self.between + self.within > 0 else math.nan


def components(means: Floats, within: float, trials: int) -> Variance:
    """Do a one-way random-effects analysis, from the block means and the mean variance of trials within a block.

    A negative estimate is raised to 0.
    """
    return Variance(max(0.0, float(means.var(ddof=1)) - within / trials), within)


def variances(estimates: Sequence[Estimate]) -> list[Variance]:
    """Split the variance of each of one run's estimates into its parts between and within blocks.

    A contrast is taken trial by trial. A ratio of block means cannot be split, and gives NaN.
    """
    if not estimates:
        return []
    results = estimates[0].results
    trials, unknown = results.plan.trials, Variance(math.nan, math.nan)
    names = list({each.outcome for each in estimates})
    usable = [
        min(trials, each.blocks) > 1 and (each.geometric or not each.ratio) and not math.isnan(each.value)
        for each in estimates
    ]
    within = np.zeros(len(estimates))  # summed over blocks
    for span, columns in trial_values(results.record, names, results.means.done.shape):
        for index in np.flatnonzero(usable).tolist():
            blocks, values = results.blocks(estimates[index]), columns[names.index(estimates[index].outcome)]
            here = blocks[(span.start <= blocks) & (blocks < span.stop)] - span.start
            terms = [weight * values[cell, here] for cell, weight in estimates[index].weights.items()]
            within[index] += np.sum(terms, axis=0).var(axis=1, ddof=1).sum()
    return [
        components(results.series(each), total / each.blocks, trials) if known else unknown
        for each, total, known in zip(estimates, within.tolist(), usable, strict=True)
    ]


class Need(NamedTuple):
    """The blocks that a new run needs to give a contrast a clear verdict four times in five."""

    effect: float
    block_sd: float  # of the logarithm, for a ratio
    blocks: int  # in this run
    blocks_needed: int | None  # allowing for a spread that these blocks understate
    blocks_at_least: int | None  # if the spread is just what was seen


def need(estimate: Estimate, effect: float) -> Need:
    """Find the blocks needed to detect an effect of this size, or of the observed size if `effect` is 0."""
    results = estimate.results
    if estimate.blocks < 2 or math.isnan(estimate.value):
        return Need(effect or estimate.value, math.nan, estimate.blocks, None, None)
    effect = _as_reported(estimate, effect) if effect else estimate.value
    distance = math.log(effect) if estimate.ratio else effect
    series, spread = results.series(estimate), results.spread(estimate)
    seen = float((series - series[0]).std(ddof=1))
    if abs(distance) > max(-spread.low, spread.high) * (1 + 1e-9):  # no run can find an effect that cannot occur
        return Need(effect, seen, estimate.blocks, None, None)
    needs = (blocks_to_detect(distance, sd, spread, estimate.among) for sd in (cautious_sd(series, spread), seen))
    return Need(effect, seen, estimate.blocks, *needs)


def _as_reported(estimate: Estimate, effect: float) -> float:
    """Put an effect on the scale on which the estimate is reported.

    A difference of geometric means is reported as a ratio. The effect then becomes (m + effect) / m, where m is the
    geometric mean of the terms that are subtracted.
    """
    if not estimate.geometric or (estimate.contrast and estimate.contrast.ratio):
        return effect
    results = estimate.results
    lower = [cell for cell, weight in estimate.weights.items() if weight < 0] or list(estimate.weights)
    return 1 + effect / math.exp(results.means.outcomes[estimate.outcome][lower][:, results.blocks(estimate)].mean())


def cautious_sd(series: Floats, spread: Spread) -> float:
    """Return a standard deviation of the blocks that the true one seldom exceeds.

    It is the upper confidence limit for normal blocks, with the variance of any rare blocks that were missed.
    """
    blocks = len(series)
    limit = (series - series[0]).var(ddof=1) * (blocks - 1) / chdtri(blocks - 1, ASSURANCE)
    return math.sqrt(limit + spread.jump**2 * math.log(1 / (1 - ASSURANCE)) / blocks)


def blocks_to_detect(effect: float, sd: float, spread: Spread, among: int) -> int | None:
    """Find the fewest blocks that give this effect a clear verdict four times in five, or None if none do."""

    def enough(blocks: int) -> bool:
        error = sd / math.sqrt(blocks)
        half = float(half_widths(np.array([error]), [spread], blocks, Reading(among))[0])
        # Far beyond the bound the answer is plain, and SciPy's tail can be NaN.
        if not error or abs(effect) > 5 * half or half > 30 * error:
            return bool(abs(effect) > half + ndtri(POWER) * error)
        return bool(1 - nctdtr(blocks - 1, abs(effect) / error, half / error) >= POWER)

    if not effect:
        return None
    blocks = bisect_left(range(MOST_BLOCKS), True, lo=2, key=enough)
    return blocks if blocks < MOST_BLOCKS else None
