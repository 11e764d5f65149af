"""95% intervals for means over blocks. One set of resamples serves every cell, which keeps them paired."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr, stdtrit

from brainless_engine.plan.schema import AnalysisSettings
from brainless_engine.systems.lanes import Floats

FEW_BLOCKS = 8  # resampled means cannot leave the range of the data, which is too narrow below this
_DRAWS = 2**20  # indices held at once


def method(blocks: int, settings: AnalysisSettings) -> str:
    """The interval's name; empty if there can be none."""
    if blocks < 2:
        return ""
    return "student-t" if blocks < FEW_BLOCKS and settings.interval == "expanded" else settings.interval


def caution(values: Floats) -> str:
    """Why an interval from these blocks may hold the truth less often than it says, if there is a sign of that."""
    if np.ptp(values) == 0:
        return "no spread"
    scaled = (values - values.mean()) / np.ptp(values)
    skewness = np.mean(scaled**3) / np.mean(scaled**2) ** 1.5
    # Cochran's rule asks for 25 blocks for each unit of squared skewness. Slight skew is mostly noise in few blocks.
    return "skewed" if abs(skewness) > 2 and len(values) < 25 * skewness**2 else ""


def _counts(bits: np.random.BitGenerator, resamples: int, size: int) -> Iterator[Floats]:
    """How often each item is in each row of `integers(0, size, (resamples, size))`, some rows at a time."""
    rng, step = np.random.Generator(bits), max(1, _DRAWS // size)
    for first in range(0, resamples, step):
        rows = min(step, resamples - first)
        picks = rng.integers(0, size, (rows, size))
        picks += size * np.arange(rows)[:, None]
        yield np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(np.float64)


def deviations(values: Floats, bits: np.random.BitGenerator, resamples: int) -> Floats:
    """Each resample's mean less the mean, as [series, resample], for `values` [series, item]."""
    centred = values - values.mean(axis=1, keepdims=True)
    centred[np.ptp(values, axis=1) == 0] = 0  # equal values have no spread, though their mean may round
    centred /= values.shape[1]
    return np.hstack([centred @ counts.T for counts in _counts(bits, resamples, values.shape[1])])


def block_deviations(values: Floats, settings: AnalysisSettings) -> Floats:
    return deviations(values, np.random.Philox(settings.seed), settings.resamples)


def null_deviations(scores: Floats, settings: AnalysisSettings) -> Floats:
    """Resampled apart from the blocks, but alike for all calibrations, whose trajectories share their seeds."""
    return deviations(scores, np.random.Philox(settings.seed).jumped(), settings.resamples)


def tail(blocks: int, name: str) -> float:
    """The share of resamples beyond each end. Hesterberg (2015) expands it to undo the narrowness of small samples."""
    if name == "percentile":
        return 0.025
    return float(ndtr(-math.sqrt(blocks / (blocks - 1)) * stdtrit(blocks - 1, 0.975)))


def margins(values: Floats, extra: Floats, settings: AnalysisSettings) -> Floats:
    """What to add to each mean for the interval's two ends, as [series, 2].

    `values` is [series, block]. `extra` [series, resample] is error from outside the blocks, such as a calibration's.
    """
    blocks = values.shape[1]
    name = method(blocks, settings)
    if not name:
        return np.full((len(values), 2), np.nan)
    if name == "student-t":
        error = np.sqrt((values - values[:, :1]).var(axis=1, ddof=1) / blocks + extra.var(axis=1))
        return np.outer(stdtrit(blocks - 1, 0.975) * error, [-1, 1])
    share = tail(blocks, name)
    return np.asarray(np.quantile(block_deviations(values, settings) + extra, [share, 1 - share], axis=1).T)
