"""Reads the drop and the time to recover from a course of gaps. A gap is the intact score less the other.

The gaps' bounds hold in all windows at once. So whatever is true of every course within them is true of the real one,
and picking the deepest window, or the last that is behind, costs the intervals nothing.
"""

from math import ceil, nan
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats

FINAL_SHARE = 0.25  # of the windows. A gap must stay small in all of these, since a passing dip is no recovery


class Recovery(NamedTuple):
    drop: float  # the largest gap
    drop_low: float
    drop_high: float
    recovery: str  # recovered, not recovered, unclear or no clear drop
    time: float = nan  # the ticks until the gap stays within the margin; NaN if it is beyond that in a final window
    time_low: float = nan
    time_high: float = nan  # NaN if the recovery may come too late to be seen, or never


def first_final(windows: int) -> int:
    """Return the place of the first of the final windows."""
    return windows - ceil(FINAL_SHARE * windows)


def margin(drop: float, effect: float) -> float:
    """Return the largest gap that counts as recovered: the smallest effect of interest, or else half the drop."""
    return effect or drop / 2


def recovery(elapsed: Floats, means: Floats, lows: Floats, highs: Floats, effect: float = 0.0) -> Recovery:
    """Assess gaps with these means and bounds, in windows that end `elapsed` ticks after the intervention began."""
    drop, drop_low, drop_high = (float(each.max()) for each in (means, lows, highs))
    if not drop_low > 0:
        return Recovery(drop, drop_low, drop_high, "no clear drop")

    def last_behind(gaps: Floats, size: float) -> float:
        return float(elapsed[gaps > margin(size, effect)].max(initial=0))

    time, earliest, latest = last_behind(means, drop), last_behind(lows, drop_high), last_behind(highs, drop_low)
    end = elapsed[first_final(len(elapsed))]
    word = "recovered" if latest < end else "not recovered" if earliest >= end else "unclear"
    time, latest = np.where([time < end, latest < end], [time, latest], nan).tolist()
    return Recovery(drop, drop_low, drop_high, word, time, earliest, latest)
