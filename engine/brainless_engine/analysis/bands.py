"""Simultaneous 95% bands: wide enough to hold a whole curve, where pointwise intervals each hold one point.

The band is mean +- c standard errors, with c from the largest t statistic along the curve under random flips of
each block's sign (the multiplier-t bootstrap). At 8 blocks that covers about 94%,
where the ordinary bootstrap-t covers 99%.
"""

from collections.abc import Sequence
from math import isnan

import numpy as np
from scipy.special import stdtrit

from brainless_engine.analysis.bootstrap import FEW_BLOCKS, NO_SPREAD, flipped_sums
from brainless_engine.analysis.curves import Curve
from brainless_engine.analysis.results import Estimate
from brainless_engine.plan.schema import AnalysisSettings
from brainless_engine.systems.lanes import Floats


def critical_value(values: Floats, settings: AnalysisSettings) -> float:
    """c for `values` as [point, block]."""
    blocks = values.shape[1]
    values = values[np.ptp(values, axis=1) > 0]
    pointwise, bonferroni = stdtrit(blocks - 1, 1 - 0.025 / np.array([1, max(1, len(values))]))
    if blocks < FEW_BLOCKS or len(values) < 2:  # too few ways to flip the signs
        return float(bonferroni)
    centred = values - values.mean(axis=1, keepdims=True)
    unit = centred / np.sqrt((centred**2).sum(axis=1, keepdims=True))
    # Flipping signs leaves the sum of squares alone, so t grows with the flipped sum.
    top = np.quantile(np.abs(flipped_sums(unit, settings)).max(axis=0), 0.95) ** 2
    return float(max(pointwise, np.sqrt(top * (blocks - 1) / (blocks - top)) if top < blocks else bonferroni))


def shared_series(estimates: Sequence[Estimate]) -> Floats | None:
    """The estimates as [point, block], if they all rest on the same blocks."""
    used = [estimate.results.blocks(estimate) for estimate in estimates]
    if not all(np.array_equal(used[0], each) for each in used):
        return None
    return np.array([estimate.results.series(estimate) for estimate in estimates])


def add_bands(curves: Sequence[Curve]) -> None:
    """Give each estimate that has an interval its part of the band across its curve.

    Where all blocks are equal there is none: a band of no width would miss any rare difference, and so the curve.
    """
    for curve in curves:
        known = [each for each in curve.estimates if not isnan(each.low) and each.caution != NO_SPREAD]
        if not (curve.axis and known):
            continue
        values = shared_series(known)
        common = None if values is None else critical_value(values, known[0].results.settings)
        for estimate in known:
            series = estimate.results.series(estimate)
            # Bonferroni's bound needs nothing in common between the points.
            critical = common or stdtrit(len(series) - 1, 1 - 0.025 / len(known))
            outside = estimate.results.calibration_error(estimate)
            variance = (series - series[0]).var(ddof=1) / len(series) + outside.var()
            low, high = estimate.unlogged(series.mean() + critical * np.sqrt(variance) * np.array([-1, 1]))
            estimate.band_axis = curve.axis
            estimate.band = min(low, estimate.low), max(high, estimate.high)  # a skewed interval can reach further
