"""How an outcome varies between blocks: its standard error, its possible range, and its jump.

The jump is how far a rare kind of block may lie from the rest. Intervals and verdicts add a guard for it.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from brainless_engine.analysis.means import BlockMeans
from brainless_engine.kernels.lanes import Floats
from brainless_engine.plan.schema import GEOMETRIC
from brainless_engine.systems.base import Column


class Spread(NamedTuple):
    """The possible range and the jump of the value that an estimate takes in one block."""

    low: float
    high: float
    jump: float

    @classmethod
    def declared(cls, column: Column, trials: int, values: Floats, seen: Floats | None = None) -> Self:
        """Make the spread of a cell with these block means, from what its column declares.

        An undeclared jump is the whole range. An end that is not declared either is then taken from `seen`,
        which is all that the run has shown of the outcome, and the range takes in 0. If that leaves no range, as for
        a count of rare events that has always been 0, the jump is NaN, and no guarded interval or verdict follows.
        """
        # A declaration that the data contradict must not cut an interval short.
        low = column.low if values.min() >= column.low - 1e-9 * abs(column.low) else -math.inf
        high = column.high if values.max() <= column.high + 1e-9 * abs(column.high) else math.inf
        if column.jump or column.trial_jump or column.relative_jump:
            jump = max(column.jump, column.trial_jump / trials, column.relative_jump * abs(values.mean()))
        else:
            seen = values if seen is None else seen
            top = high if math.isfinite(high) else np.nanmax(seen, initial=0)
            jump = top - (low if math.isfinite(low) else np.nanmin(seen, initial=0))
            jump = jump if jump or low == high else math.nan
        return cls(low, high, float(jump))


class Spreads:
    """The spread of each outcome in each of a run's cells. `of(cell, outcome)` gives it, and caches it."""

    def __init__(self, means: BlockMeans) -> None:
        self._means = means
        self._tasks = {cell.id: cell.task for cell in means.plan.cells}
        self.of = cache(self._of)
        self._seen = cache(self._all_seen)

    def _of(self, cell: int, outcome: str) -> Spread:
        """Work out one cell's spread. Those of null-adjusted and geometric scores are derived from that of `raw`."""
        means, calibration = self._means, self._means.calibrations.get(cell)
        columns = means.plan.averaged_columns[cell]
        if outcome == "normalised" and calibration:
            low, high, jump = self.of(cell, "raw")
            return Spread(calibration.adjust(low), calibration.adjust(high), jump / calibration.span)
        if outcome == GEOMETRIC and cell in means.plan.geometric:
            return _logarithms(self.of(cell, "raw"), columns["raw"].log_jump)
        column = columns[outcome]
        if outcome == "raw" and calibration:
            column = column._replace(high=calibration.upper_bound)
        seen = self._seen(self._tasks[cell], outcome)
        return Spread.declared(column, means.trials, self._values(cell, outcome), seen)

    def of_logarithm(self, cell: int, outcome: str) -> Spread:
        """Return the spread of the logarithm of positive block means. Its jump is the plain jump over their mean."""
        spread, values = self.of(cell, outcome), self._values(cell, outcome)
        return _logarithms(spread, spread.jump / values[values > 0].mean())

    def _values(self, cell: int, outcome: str) -> Floats:
        """Return a cell's block means, without those that are NaN or left out."""
        values: Floats = self._means.outcomes[outcome][cell]
        return np.extract(~np.isnan(values) & ~self._means.absent[cell], values)

    def _all_seen(self, task: str, outcome: str) -> Floats:
        """Return the lowest and highest of 0, a task's block means in any cell, and its calibrations' scores."""
        cells = [cell for cell, own in self._tasks.items() if own == task]
        nulls = {each.id: each.scores for cell in cells if (each := self._means.calibrations.get(cell))}
        parts = [self._means.outcomes[outcome][cells].ravel(), *(nulls.values() if outcome == "raw" else ())]
        values = np.concatenate(parts)
        return np.array([np.nanmin(values, initial=0), np.nanmax(values, initial=0)])


def _logarithms(spread: Spread, jump: float) -> Spread:
    """Return a spread whose range is the logarithm of this one's, with the given jump."""
    return Spread(math.log(spread.low) if spread.low > 0 else -math.inf, math.log(spread.high), jump)


def combined(terms: Iterable[tuple[float, Spread]]) -> Spread:
    """Return the spread of a weighted sum, on the assumption that a rare block moves only one term."""
    scaled = [(*sorted((weight * each.low, weight * each.high)), abs(weight) * each.jump) for weight, each in terms]
    lows, highs, jumps = zip(*scaled, strict=True)
    return Spread(sum(lows), sum(highs), float(np.max(jumps)))


def standard_errors(values: Floats, outside: Floats | float) -> Floats:
    """Return the standard error of each mean of `values` [series, block], with `outside` added to its variance."""
    blocks = values.shape[1]
    # Subtracting the first block makes the variance of equal values exactly 0.
    variances = (values - values[:, :1]).var(axis=1, ddof=min(1, blocks - 1))
    return np.asarray(np.sqrt(variances / blocks + outside))


def guard(spreads: Sequence[Spread], blocks: int, error_rate: float) -> Floats:
    """Return how far each mean could be moved by a kind of block that the sample has missed.

    If a share p of blocks is of that kind, n blocks miss it with a chance of about exp(-p n). That is the error rate
    when p = ln(1 / error rate) / n, and such a share moves the mean by p times the jump.
    """
    return np.array([each.jump for each in spreads], np.float64) * (math.log(1 / error_rate) / blocks)


def clipped(ends: Floats, spreads: Sequence[Spread]) -> Floats:
    """Clip the ends [series, 2] of intervals to the possible range of each series."""
    lows, highs, _ = np.transpose(spreads)
    return np.clip(ends, lows[:, None], highs[:, None])
