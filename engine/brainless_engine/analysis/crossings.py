"""Where along an axis a contrast could be zero.

Each block's contrast is joined by straight lines between neighbouring levels, on a log scale if the axis is one.
The answer is every place where the 95% interval of that line holds zero (Fieller's inversion), so it can be one
stretch, several or none. A stretch is a crossing only if the contrast has clear and opposite signs on its two sides.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np

from brainless_engine.analysis import bootstrap
from brainless_engine.analysis.bands import shared_series
from brainless_engine.analysis.curves import Curve, logarithmic, numeric
from brainless_engine.plan.schema import AnalysisSettings
from brainless_engine.systems.lanes import Floats

STEPS = 16  # places tried in each gap; the ends of a stretch are interpolated between them
_NUMBERS = 2**20  # held at once


class Stretch(NamedTuple):
    low: float
    high: float
    before: int  # the clear sign just below it on the axis, or 0 where it reaches the axis's end
    after: int
    estimate: float  # where the mean is zero, if that happens just once in a crossing

    @property
    def crossing(self) -> bool:
        return self.before * self.after == -1


def stretches(
    levels: Sequence[float], values: Floats, settings: AnalysisSettings, log: bool, extra: Floats | None = None
) -> list[Stretch]:
    """For ascending `levels`, `values` as [level, block], and any error from outside them as [level, resample]."""
    places = np.arange((len(levels) - 1) * STEPS + 1) / STEPS  # in gaps from the first level
    # Resampling is linear, so the resamples between two levels follow from theirs.
    known = values, np.zeros((len(levels), 1)) if extra is None else extra, bootstrap.deviations(values, settings)

    def ends(at: Floats) -> Floats:
        gap = np.minimum(at.astype(int), len(levels) - 2)
        share = (at - gap)[:, None]
        series, outside, resampled = ((1 - share) * rows[gap] + share * rows[gap + 1] for rows in known)
        margins = bootstrap.margins(series, outside, settings, resampled)
        return bootstrap.snapped(series.mean(axis=1) + np.vstack([np.zeros(len(at)), margins.T]), series.T)

    def level(place: float) -> float:
        gap = min(int(place), len(levels) - 2)
        first, last, share = levels[gap], levels[gap + 1], place - gap
        return float(first ** (1 - share) * last**share if log and first > 0 else (1 - share) * first + share * last)

    def root(line: Floats, index: int) -> float:
        """Where `line` is zero, between this place and the next."""
        return level(places[index] + line[index] / (line[index] - line[index + 1]) / STEPS)

    parts = 1 + len(places) * max(values.shape[1], settings.resamples) // _NUMBERS
    mean, low, high = np.hstack([ends(part) for part in np.array_split(places, min(parts, len(places)))])
    signs = (low > 0).astype(int) - (high < 0)
    clear = [-1, *np.flatnonzero(signs).tolist(), len(places)]
    found = []
    for left, right in pairwise(clear):
        before, after = (int(signs[index]) if 0 <= index < len(places) else 0 for index in (left, right))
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
    """None unless the curve is a contrast along a numeric axis, with an interval from the same blocks throughout."""
    estimates, axis = curve.estimates, curve.axis
    if not axis or len(estimates) < 2 or any(isnan(each.low) or not each.contrast for each in estimates):
        return None
    levels: list[Any] = [estimate.levels[axis] for estimate in estimates]
    if not numeric(levels) or (values := shared_series(estimates)) is None:
        return None
    extra = np.array([each.results.calibration_error(each) for each in estimates])
    return stretches(levels, values, estimates[0].results.settings_for(values.shape[1]), logarithmic(levels), extra)


def describe(found: Sequence[Stretch], axis: str) -> str:
    def span(stretch: Stretch) -> str:
        return f"{stretch.low:.3g} to {stretch.high:.3g}"

    crossings = [
        "It crosses "
        + (
            f"in {axis} {span(each)}, perhaps more than once."
            if isnan(each.estimate)
            else f"at {axis} {each.estimate:.3g} (95%: {span(each)})."
        )
        for each in found
        if each.crossing
    ]
    doubtful = ", or ".join(span(each) for each in found if not each.crossing)
    if not crossings:
        return (
            f"No crossing is established; one is possible in {axis} {doubtful}."
            if found
            else "The sign never changes in this range."
        )
    return " ".join([*crossings, *[f"Another is possible in {doubtful}."] * bool(doubtful)])
