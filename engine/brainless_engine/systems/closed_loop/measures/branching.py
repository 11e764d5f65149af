"""Measures of how the population's activity A follows from its own past.

r[k] is the least-squares slope of A[t + k] on A[t], with an intercept. The branching ratio is the m of the
least-squares fit r[k] = b m^k, with b above 0 (Wilting and Priesemann 2018).
"""

import math
from typing import Any

from brainless_engine.kernels.lanes import WIDTH, Floats, compiled, load_at, store_at, zero
from brainless_engine.systems.closed_loop.measures.firing import tallied
from brainless_engine.systems.closed_loop.measures.sums import LAGS, PADDING, Sums

LARGEST_RATIO = 2.0  # a fit that is best here has no maximum, and is undefined
STEPS, HALVINGS = 64, 40  # of the grid on which the best fit is sought, and of the step around it


@compiled
def _find_slopes(sums: Sums) -> None:
    """Set lags[k] to r[k + 1], or to NaN where A[t] does not vary. This leaves A measured from its first frame."""
    frames, active, lags, origin = sums.frames, sums.active, sums.lags, sums.active[0]
    for frame in range(frames):
        active[frame] -= origin
    for frame in range(frames, frames + PADDING):
        active[frame] = 0.0
    near = middle = far = zero()
    early = late = squares = 0.0
    for frame in range(frames):
        value = active[frame]
        near += load_at(active, frame + 1) * value
        middle += load_at(active, frame + 1 + WIDTH) * value
        far += load_at(active, frame + 1 + 2 * WIDTH) * value
        late += value
        if frame < frames - LAGS:
            early, squares = early + value, squares + value * value
    store_at(lags, 0, near)
    store_at(lags, WIDTH, middle)
    store_at(lags, 2 * WIDTH, far)
    for frame in range(LAGS):
        late -= active[frame]
    # From the longest lag down, each shorter one has another pair of frames.
    for lag in range(LAGS, 0, -1):
        pairs = frames - lag
        spread = pairs * squares - early * early
        lags[lag - 1] = (pairs * lags[lag - 1] - early * late) / spread if pairs > 1 and spread > 0.0 else math.nan
        if pairs >= 0:
            early, squares = early + active[pairs], squares + active[pairs] * active[pairs]
        late += active[lag - 1]


@compiled
def _fit(slopes: Floats, ratio: float) -> tuple[float, bool]:
    """Say how well b m^k fits the slopes at this m and its best b, and whether a larger m would fit better."""
    match = match_slope = norm = norm_slope = 0.0
    for lag in range(LAGS - 1, -1, -1):
        match, match_slope = match * ratio + slopes[lag], match_slope * ratio + match
        norm, norm_slope = norm * (ratio * ratio) + 1.0, norm_slope * (ratio * ratio) + norm
    return match / math.sqrt(norm), match_slope * norm > match * ratio * norm_slope


@compiled
def _branching_ratio(slopes: Floats) -> float:
    step, best, place = LARGEST_RATIO / STEPS, 0.0, STEPS
    for trying in range(STEPS + 1):
        goodness, _ = _fit(slopes, trying * step)
        if goodness > best:
            best, place = goodness, trying
    if place == STEPS:
        return math.nan
    low, high = max(0, place - 1) * step, (place + 1) * step
    for _ in range(HALVINGS):
        middle = 0.5 * (low + high)
        low, high = (middle, high) if _fit(slopes, middle)[1] else (low, middle)
    return low


@compiled
def summarise(sums: Sums, found: Any) -> None:
    """Set this file's measures in the record `found`. It changes `sums.active`, so it must come last."""
    _find_slopes(sums)
    found.autocorrelation, found.branching_ratio = sums.lags[0], _branching_ratio(sums.lags)


MEASURES = (
    tallied("autocorrelation", "slope of a frame's spike count on the last frame's", jump=0.5),
    tallied("branching_ratio", "decay of the spike count's memory per frame", low=0, high=LARGEST_RATIO, jump=0.5),
)
