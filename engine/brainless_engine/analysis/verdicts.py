"""The one rule that decides every "higher" and "lower". docs/statistics.md gives its measured error rates."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from brainless_engine.analysis.spread import Spread, clipped, guard, standard_errors
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Verdict

ERROR_RATE = 0.05  # for all the estimates that are read together


class Reading(NamedTuple):
    """How many estimates are read together and how often, which sets how many chances there are to be wrong."""

    among: int  # the number that are read together
    sequential: bool = False  # whether they may be read after any number of blocks

    def critical(self, blocks: int) -> tuple[float, float]:
        """Return how many standard errors a bound lies from its mean, and the error rate of its guard.

        A sequential reading uses the confidence sequence of Wang and Ramdas, which holds at every count of blocks.
        """
        rate = ERROR_RATE / self.among
        if not self.sequential:
            return float(stdtrit(blocks - 1, 1 - rate / 2)) if blocks > 1 else math.inf, rate
        prior = 4 / (4 + blocks)
        level = (rate**2 * prior) ** (1 / blocks)
        errors = math.sqrt((blocks - 1) * (1 - level) / (level - prior)) if level > prior else math.inf
        return errors, rate * math.sqrt(prior)


def half_widths(errors: Floats, spreads: Sequence[Spread], blocks: int, reading: Reading) -> Floats:
    """Return how far the bounds lie from means with these standard errors; infinity with too few blocks."""
    critical, rate = reading.critical(blocks)
    if math.isinf(critical):
        return np.full(len(errors), math.inf)
    return np.hypot(critical * errors, guard(spreads, blocks, rate))


def judge(values: Floats, spreads: Sequence[Spread], reading: Reading, outside: Floats | float = 0.0) -> list[Verdict]:
    """Decide whether the mean of each series of `values` [series, block] is clearly above or below 0.

    `outside` is variance of the mean that the blocks do not show, such as a calibration's.
    """
    halves = half_widths(standard_errors(values, outside), spreads, values.shape[1], reading)
    bounds = values.mean(axis=1, keepdims=True) + np.outer(halves, [-1, 1])
    sides = (bounds[:, 0] > 0).astype(int) - (bounds[:, 1] < 0)
    return [Verdict(side, *ends) for side, ends in zip(sides.tolist(), clipped(bounds, spreads).tolist(), strict=True)]
