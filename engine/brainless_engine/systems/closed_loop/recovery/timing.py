"""Reads the drop and the recovery from a course of gaps.

A gap is the intact score less the score under an intervention, in one window of ticks. A course is one cell's gaps,
window by window.

The gaps' bounds hold in all windows at once. So whatever is true of every course within them is true of the real one,
and picking the deepest window, or the last that is behind, costs the intervals nothing.
"""

from collections.abc import Callable
from math import ceil, nan
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats

FINAL_SHARE = 0.25  # of the windows, whose mean gap says whether the score has come back
# Takes gaps [block, column] and how many estimates are read together. Gives the [mean, low, high] of each column.
Bound = Callable[[Floats, int], Floats]


class Family(NamedTuple):
    """The numbers of courses and estimates in one table. Bounds are widened to hold for all of them at once."""

    courses: int
    estimates: int  # the windows of all its courses, and their final gaps


class Recovery(NamedTuple):
    drop: float  # the largest gap
    drop_low: float
    drop_high: float
    final: float  # the mean gap of the final windows
    final_low: float
    final_high: float
    recovery: str = "no clear drop"  # or recovered, not recovered, ends within the margin, or unclear
    time: float = nan  # the ticks until the gap stays within the margin; NaN if it is beyond that in a final window
    time_low: float = nan
    time_high: float = nan  # NaN if a final window may be beyond the margin
    blocks_behind: float = nan  # whose own final gap is beyond the margin
    blocks_ahead: float = nan  # that are as far ahead


def recovery(elapsed: Floats, gaps: Floats, bound: Bound, family: Family, effect: float = 0.0) -> Recovery:
    """Assess gaps [block, window], in windows that end `elapsed` ticks after the intervention began.

    The margin is the largest gap that counts as recovered: the smallest `effect` of interest, or else half the drop.
    """
    first_final = len(elapsed) - ceil(FINAL_SHARE * len(elapsed))
    finals = gaps[:, first_final:].mean(axis=1, keepdims=True)
    means, lows, highs = course = bound(gaps, family.estimates)
    found = Recovery(*course.max(axis=1).tolist(), *bound(finals, family.estimates).ravel().tolist())
    if not found.drop_low > 0:
        return found

    def last_behind(own: Floats, drop: float) -> float:
        """Return when the last window whose gap is beyond the margin for this drop ends, or 0 if there is none."""
        return float(elapsed[own > (effect or drop / 2)].max(initial=0))

    if effect:
        within, beyond = found.final_high < effect, found.final_low > effect
    else:
        # The final gap is below half the drop if it is below half the gap of any one window. Comparing the two within
        # blocks is much sharper than comparing their bounds. To be beyond it must hold for every window, so that test
        # has only one chance to be wrong. Dividing by 1.5 keeps the differences within the range of a gap.
        excess = (finals - gaps / 2) / 1.5
        _, _, excess_highs = bound(excess, family.estimates)
        _, excess_lows, _ = bound(excess, family.courses)
        within, beyond = excess_highs.min() < 0, excess_lows.min() > 0
    time, latest = last_behind(means, found.drop), last_behind(highs, found.drop_low)
    earliest, margin = last_behind(lows, found.drop_high), effect or found.drop / 2
    end = elapsed[first_final]  # a gap that lasts until this tick has reached the final windows
    # A gap that swings up and down can have a small mean, so a single final window also counts against recovery.
    # A course of only one window shows nothing either way.
    within, beyond = within and time < end, (beyond or earliest >= end) and first_final > 0
    # A gap that may never have been beyond the user's margin has had nothing to recover from.
    back = "recovered" if found.drop_low > effect else "ends within the margin"
    return found._replace(
        recovery=back if within else "not recovered" if beyond else "unclear",
        time=time if time < end else nan,
        time_low=earliest,
        time_high=latest if latest < end else nan,
        blocks_behind=int(np.sum(finals > margin)),
        blocks_ahead=int(np.sum(finals < -margin)),
    )
