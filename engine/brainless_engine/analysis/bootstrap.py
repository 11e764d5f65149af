"""Bootstrap 95% intervals for means over blocks. All cells use the same resamples, which keeps them paired."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit

from brainless_engine.analysis.spread import Spread, clipped, guard, standard_errors
from brainless_engine.kernels.lanes import Floats
from brainless_engine.plan.schema import AnalysisSettings

FEW_BLOCKS = 8  # resampled means cannot leave the range of the data, which is too narrow below this
_DRAWS = 2**20  # the most random draws that are made at once
_KEPT = 2**26  # a set of resamples is cached if it has at most this many draws, of a byte each


def method(blocks: int, settings: AnalysisSettings) -> str:
    """Name the interval method that is used for this many blocks. The name is empty with fewer than two."""
    if blocks < 2:
        return ""
    if blocks >= FEW_BLOCKS or settings.interval == "percentile":
        return settings.interval
    return "guarded-t" if settings.interval == "guarded" else "student-t"


def caution(values: Floats) -> str:
    """Return "no spread" or "skewed" if an unguarded interval from these block means may cover too little, or ""."""
    if np.ptp(values) == 0:
        return "no spread"
    scaled = (values - values.mean()) / np.ptp(values)
    skewness = np.mean(scaled**3) / np.mean(scaled**2) ** 1.5
    # Cochran's rule asks for 25 blocks for each unit of squared skewness. Slight skew is mostly noise in few blocks.
    return "skewed" if abs(skewness) > 2 and len(values) < 25 * skewness**2 else ""


def snapped(figures: Floats, sources: Floats) -> Floats:
    """Set to 0 each figure that is only the rounding error from summing `sources` along their first axis.

    Counted scores often put a contrast or an interval's end exactly on no difference, and rounding must not give
    it a sign.
    """
    return np.where(abs(figures) < 1e-13 * abs(sources).max(axis=0, initial=0), 0.0, figures)


def _counts(rng: np.random.Generator, rows: int, size: int) -> NDArray[np.int8]:
    """Draw `rows` resamples of `size` items, and count how often each item is in each, as [resample, item]."""
    picks = rng.integers(0, size, (rows, size))
    picks += size * np.arange(rows)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(np.int8)


def _draw_counts(stream: int, seed: int, resamples: int, size: int) -> Iterator[NDArray[np.int8]]:
    """Draw the counts of all resamples, a few resamples at a time."""
    rng, step = np.random.Generator(np.random.Philox(seed).jumped(stream)), max(1, _DRAWS // size)
    return (_counts(rng, min(step, resamples - first), size) for first in range(0, resamples, step))


@lru_cache(maxsize=2)  # one for each stream
def _cached_counts(stream: int, seed: int, resamples: int, size: int) -> list[NDArray[np.int8]]:
    return list(_draw_counts(stream, seed, resamples, size))


def deviations(values: Floats, settings: AnalysisSettings, stream: int = 0) -> Floats:
    """Return each resample's mean minus the sample's mean, as [series, resample], for `values` [series, item].

    Each `stream` has resamples that are independent of the other's: 0 is for blocks, and 1 for a calibration's scores.
    """
    centred = values - values.mean(axis=1, keepdims=True)
    centred[np.ptp(values, axis=1) == 0] = 0  # equal values have no spread, though their mean may round
    size = values.shape[1]
    source = _cached_counts if settings.resamples * size <= _KEPT else _draw_counts
    shares, parts = centred / size, source(stream, settings.seed, settings.resamples, size)
    return np.hstack([shares @ counts.astype(np.float64).T for counts in parts])


def tail(blocks: int, name: str) -> float:
    """Return the share of resamples that lies beyond each end of the interval.

    A plain percentile interval is too narrow in small samples, so the other methods widen it as in Hesterberg (2015).
    """
    if name == "percentile":
        return 0.025
    return float(ndtr(-math.sqrt(blocks / (blocks - 1)) * stdtrit(blocks - 1, 0.975)))


def margins(values: Floats, extra: Floats, settings: AnalysisSettings) -> Floats:
    """Return what to add to each mean to get the two ends of its unguarded interval, as [series, 2].

    `values` is [series, block]. `extra` [series, resample] is error from outside the blocks, such as a calibration's.
    """
    blocks = values.shape[1]
    name = method(blocks, settings)
    if not name:
        return np.full((len(values), 2), np.nan)
    if name.endswith("-t"):
        error = standard_errors(values, extra.var(axis=1))
        return np.outer(stdtrit(blocks - 1, 0.975) * error, [-1, 1])
    share = tail(blocks, name)
    return np.asarray(np.quantile(deviations(values, settings) + extra, [share, 1 - share], axis=1).T)


def intervals(
    values: Floats, spreads: Sequence[Spread], settings: AnalysisSettings, extra: Floats | None = None
) -> Floats:
    """Return the mean of each series of `values` [series, block] and the two ends of its interval, as [series, 3]."""
    means = values.mean(axis=1, keepdims=True)
    reach = margins(values, np.zeros((len(values), 1)) if extra is None else extra, settings)
    if settings.interval == "guarded":
        ends = clipped(means + np.hypot(reach, guard(spreads, values.shape[1], 0.05)[:, None]) * [-1, 1], spreads)
    else:
        ends = means + reach
    return snapped(np.hstack([means, ends]).T, values.T).T
