"""Standard normal draws that compiled code can make in any order, for noise that is never stored.

Draw n of a seed comes from output n of SplitMix64 (Steele, Lea and Flood 2014), which needs none of those before it.
"""

from functools import cache
from statistics import NormalDist

import numpy as np

from brainless_engine.kernels.lanes import Floats, compiled

BITS = 16  # of a draw, which pick one of the normal's quantiles. Those reach 4.3 SD, and have a variance of 0.99998


@cache
def normal_quantiles() -> Floats:
    """Return the middle of each of the standard normal's equally likely slices, rounded to be the same everywhere."""
    middles = (np.arange(2**BITS) + 0.5) / 2**BITS
    return np.array(list(map(NormalDist().inv_cdf, middles.tolist())), np.float32).astype(np.float64)


@compiled
def _split_mix(seed: np.uint64, number: int) -> np.uint64:
    """Return that output of the generator, counted from 0."""
    mixed = seed + np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(31)


@compiled
def normal(quantiles: Floats, seed: np.uint64, number: int) -> float:
    """Return that draw of a seed, counted from 0, given the `normal_quantiles`."""
    return float(quantiles[_split_mix(seed, number) >> np.uint64(64 - BITS)])
