"""The association of two outcomes over the blocks of one cell: Spearman's rank correlation, with its interval.

Ranks keep a rare block from deciding the result. Intervals are on Fisher's z = atanh(r), whose standard error for n
blocks is sqrt((1 + r² / 2) / (n - 3)) (Bonett and Wright 2000).
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from brainless_engine.analysis.bootstrap import FEW_BLOCKS
from brainless_engine.analysis.verdicts import Reading
from brainless_engine.kernels.lanes import Floats
from brainless_engine.lazy_pandas import pd


class Association(NamedTuple):
    """A rank correlation, with its interval and a verdict on its sign."""

    correlation: float = math.nan
    low: float = math.nan
    high: float = math.nan
    verdict: str = "unclear"  # or positive, or negative
    note: str = ""  # why something is withheld


def _rounded(values: Floats) -> Floats:
    return np.asarray(np.round(values / (abs(values).max(initial=0) or 1), 12), np.float64)


def associate(x: Floats, y: Floats, reading: Reading) -> Association:
    """Correlate the ranks of two outcomes. The verdict allows for the `reading`, and the 95% interval does not."""
    # Means of the same counts in another order differ by rounding, which must not rank them.
    blocks, x, y = len(x), _rounded(x), _rounded(y)
    # Blocks that share the commonest value tell nothing of one another's order.
    differing = min(blocks - np.unique(each, return_counts=True)[1].max(initial=0) for each in (x, y))
    if not differing:
        return Association(note="one of the two does not vary" if blocks else "no blocks")
    correlation = float(np.corrcoef([pd.Series(each).rank() for each in (x, y)])[0, 1])
    if differing + 1 < FEW_BLOCKS:
        return Association(correlation, note=f"no interval: fewer than {FEW_BLOCKS} blocks differ")
    # A perfect order is taken as one with its closest pair exchanged, or its interval would have no width.
    nearest = 1 - 12 / (blocks * (blocks**2 - 1))
    centre = math.atanh(min(nearest, max(-nearest, correlation)))
    error = math.sqrt((1 + correlation**2 / 2) / (blocks - 3))
    reach = Reading(1).critical(blocks)[0] * error
    clear = abs(centre) > reading.critical(blocks)[0] * error
    verdict = ("positive" if centre > 0 else "negative") if clear else "unclear"
    low, high = math.tanh(centre - reach), math.tanh(centre + reach)
    return Association(correlation, min(low, correlation), max(high, correlation), verdict)
