"""Finds where along an axis a contrast could be zero.

The verdicts at its levels say whether it changes sign. To say where, each block's contrast is joined by straight
lines between neighbouring levels, on a log scale if the axis is one. A stretch is the part of the axis, between two
levels with clear verdicts, where the bounds of that line hold zero (Fieller's inversion).
"""

from collections.abc import Sequence
from itertools import pairwise
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np

from brainless_engine.analysis.curves import Curve
from brainless_engine.analysis.scales import logarithmic, numeric
from brainless_engine.analysis.spread import Spread
from brainless_engine.analysis.verdicts import Reading, judge
from brainless_engine.kernels.lanes import Floats

STEPS = 16  # points tried between two neighbouring levels; the ends of a stretch are interpolated between them


class Stretch(NamedTuple):
    """A part of the axis in which the contrast could be zero."""

    low: float
    high: float
    before: int  # the clear sign just below it on the axis, or 0 where it reaches the axis's end
    after: int
    estimate: float  # where the mean is zero, if that happens just once in a crossing

    @property
    def crossing(self) -> bool:
        """Whether the contrast has opposite clear signs on the two sides."""
        return self.before * self.after == -1


def stretches(
    levels: Sequence[float], values: Floats, jumps: Floats, reading: Reading, log: bool, outside: Floats | None = None
) -> list[Stretch]:
    """Find the stretches of a contrast whose `values` [level, block] were measured at ascending `levels`.

    `jumps` has each level's jump, and `outside` its standard error from outside the blocks, such as a calibration's.
    With `log`, levels are interpolated on a log scale.
    """
    errors = np.zeros(len(levels)) if outside is None else outside

    def bounds(gap: int, shares: Floats) -> Floats:
        """Return the mean and its two bounds at these shares of the way across a gap, as [3, share]."""
        series, jump, error = (
            np.multiply.outer(1 - shares, rows[gap]) + np.multiply.outer(shares, rows[gap + 1])
            for rows in (values, jumps, errors)
        )
        verdicts = judge(series, [Spread(-np.inf, np.inf, each) for each in jump], reading, error**2)
        return np.vstack([series.mean(axis=1), np.transpose(verdicts)[1:]])

    def root(line: Floats, index: int) -> float:
        """Interpolate the level at which `line` is zero, between the point at `index` and the next."""
        gap, step = divmod(index, STEPS)
        first, last = levels[gap], levels[gap + 1]
        share = (step + line[index] / (line[index] - line[index + 1])) / STEPS
        return float(first ** (1 - share) * last**share if log and first > 0 else (1 - share) * first + share * last)

    gaps = len(levels) - 1
    mean, low, high = np.hstack([bounds(gap, np.arange(STEPS + (gap == gaps - 1)) / STEPS) for gap in range(gaps)])
    signs = (low > 0).astype(int) - (high < 0)
    # Only the levels that were run have a verdict. Between two unclear ones, a line can look clear by averaging them.
    clear = [-1, *(STEPS * np.flatnonzero(signs[::STEPS])).tolist(), len(signs)]
    found = []
    for left, right in pairwise(clear):
        before, after = (int(signs[index]) if 0 <= index < len(signs) else 0 for index in (left, right))
        while before and left + 1 < right and signs[left + 1] == before:
            left += 1
        while after and left + 1 < right and signs[right - 1] == after:
            right -= 1
        if right - left > 1 or before * after == -1:
            turns = [i for i in range(left, right) if before * after == -1 and (mean[i] > 0) != (mean[i + 1] > 0)]
            found.append(
                Stretch(
                    root(low if before > 0 else high, left) if before else levels[0],
                    root(low if after > 0 else high, right - 1) if after else levels[-1],
                    before,
                    after,
                    root(mean, turns[0]) if len(turns) == 1 else nan,
                )
            )
    return found


def find(curve: Curve) -> list[Stretch] | None:
    """Find the stretches of a curve.

    Return None unless it is a contrast along a swept number, with a verdict from the same blocks at every level.
    """
    estimates, axis = curve.estimates, curve.axis
    if (
        not axis
        or axis == "tick"
        or len(estimates) < 2
        or any(isnan(each.verdict.low) or not each.contrast for each in estimates)
    ):
        return None
    levels: list[Any] = [estimate.levels[axis] for estimate in estimates]
    used = [each.results.blocks(each) for each in estimates]
    if not numeric(levels) or not all(np.array_equal(used[0], each) for each in used):
        return None
    return stretches(
        levels,
        np.array([each.results.series(each) for each in estimates]),
        np.array([each.results.spread(each).jump for each in estimates]),
        estimates[0].results.reading(estimates[0]),
        logarithmic(levels),
        np.array([each.results.calibration_error(each).std() for each in estimates]),
    )


def describe(found: Sequence[Stretch], axis: str) -> str:
    """Say where the crossings lie. Nothing was measured between levels, so the sentence states its assumption."""
    phrases = [
        f"in {axis} {each.low:.3g} to {each.high:.3g}, perhaps more than once"
        if isnan(each.estimate)
        else f"at {axis} {each.estimate:.3g} ({each.low:.3g} to {each.high:.3g})"
        for each in found
        if each.crossing
    ]
    return f"A straight line between levels crosses {', and '.join(phrases)}." if phrases else ""
