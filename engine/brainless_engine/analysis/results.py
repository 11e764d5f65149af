"""Estimates for cells and contrasts. The block is the unit: trials are averaged within it, and blocks resampled."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isnan, nan

import numpy as np
from numpy.typing import NDArray

from brainless_engine.analysis import bootstrap
from brainless_engine.analysis.means import BlockMeans
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.contrasts import Contrast, parse_contrast
from brainless_engine.plan.schema import AnalysisSettings
from brainless_engine.runs import layout
from brainless_engine.runs.record import Record
from brainless_engine.systems.lanes import Floats
from brainless_engine.systems.parameters import Value

_BLOCK_MEANS = 2**23  # held at once
_RESAMPLED = 2**21


@dataclass
class Estimate:
    """A cell's mean, or a contrast at one level of each other factor. NaN means withheld, and `note` says why."""

    results: "Results" = field(repr=False, compare=False)
    levels: dict[str, Value]  # model, task, each axis and condition, less the factor that a contrast compares
    outcome: str
    weights: dict[int, float]  # by cell id
    name: str = ""  # the contrast's
    contrast: Contrast | None = None
    value: float = nan
    low: float = nan
    high: float = nan
    blocks: int = 0
    failed: int = 0  # trials
    interval: str = ""
    note: str = ""
    caution: str = ""  # why the interval may cover less than it says
    band: tuple[float, float] = (nan, nan)  # its part of a simultaneous band, where one was asked for
    band_axis: str = ""  # along which that band runs

    @property
    def ratio(self) -> bool:
        return bool(self.contrast and self.contrast.ratio)

    @property
    def exploratory(self) -> bool:
        return any(self.results.by_id[cell].exploratory for cell in self.weights)

    def unlogged(self, figures: Floats) -> list[float]:
        """From the scale on which blocks are averaged to the one that is reported."""
        with np.errstate(over="ignore"):
            return [float(figure) for figure in (np.exp(figures) if self.ratio else figures)]


class Results:
    """A record's results at one moment.

    With `complete_blocks`, each estimate leaves out the blocks in which one of its trials failed, and says so.
    """

    def __init__(
        self,
        record: Record,
        settings: AnalysisSettings | None = None,
        complete_blocks: bool = False,
        means: BlockMeans | None = None,
    ) -> None:
        self.record = record
        self.means = means or BlockMeans(record)
        self.plan = self.means.plan
        self.settings = settings or self.plan.analysis
        self.complete_blocks = complete_blocks
        self.by_id = {cell.id: cell for cell in self.plan.cells}

    @cached_property
    def sequential(self) -> bool:
        """Whether the reader may have chosen when to look: the run is still going, or it has been extended."""
        return self.means.provisional or bool(layout.extensions(self.means.ledger))

    def with_means(self, means: BlockMeans) -> "Results":
        return Results(self.record, self.settings, self.complete_blocks, means)

    def cells(self, outcomes: Sequence[str] = ()) -> list[Estimate]:
        return self._fill(self._blank_cells(outcomes))

    def contrasts(self, outcomes: Sequence[str] = (), expressions: Mapping[str, str] | None = None) -> list[Estimate]:
        """The plan's contrasts, or others given as name to expression."""
        return self._fill(self._blank_contrasts(outcomes, expressions))

    def everything(self, outcomes: Sequence[str] = (), expressions: Mapping[str, str] | None = None) -> list[Estimate]:
        """Cells and then contrasts, for the price of drawing the resamples once."""
        return self._fill(self._blank_cells(outcomes) + self._blank_contrasts(outcomes, expressions))

    def contrast(self, expression: str) -> tuple[Contrast, list[dict[int, float]]]:
        """A contrast, and its weights by cell id wherever it can be taken."""
        try:
            contrast = parse_contrast(expression, self.plan.factors)
            return contrast, contrast.groups(self.plan.cells)
        except ValueError as error:
            raise BrainlessError(f"contrast '{expression[:60]}': {error}") from None

    def blocks(self, estimate: Estimate) -> NDArray[np.intp]:
        """The blocks that an estimate uses."""
        ids = list(estimate.weights)
        count = self.means.leading[ids].min()
        left_out = self.means.absent[ids, :count] | (self.complete_blocks & (self.means.failed[ids, :count] > 0))
        return np.flatnonzero(~left_out.any(axis=0))

    def series(self, estimate: Estimate) -> Floats:
        """The estimate's value in each block that it uses; for a ratio, the logarithm."""
        return self.combine(estimate, self._terms(estimate))

    def settings_for(self, blocks: int) -> AnalysisSettings:
        """Whoever asked for percentiles did not ask for them from the first few blocks, where they mislead."""
        few = blocks < min(self.plan.blocks, bootstrap.FEW_BLOCKS) and self.means.provisional
        return replace(self.settings, interval="expanded") if few else self.settings

    def _blank_cells(self, outcomes: Sequence[str]) -> list[Estimate]:
        outcomes = outcomes or self.plan.outcomes
        return [
            Estimate(self, cell.levels, outcome, {cell.id: 1.0}) for cell in self.plan.cells for outcome in outcomes
        ]

    def _blank_contrasts(self, outcomes: Sequence[str], expressions: Mapping[str, str] | None) -> list[Estimate]:
        estimates = []
        for name, expression in (self.plan.contrasts if expressions is None else expressions).items():
            contrast, groups = self.contrast(expression)
            for weights in groups:
                levels = dict(self.by_id[next(iter(weights))].levels)
                del levels[contrast.factor]
                for outcome in outcomes or self.plan.outcomes:
                    estimates.append(Estimate(self, levels, outcome, weights, name, contrast))
        return estimates

    def _terms(self, estimate: Estimate) -> Floats:
        """Block means as [term, block]."""
        return self.means.outcomes[estimate.outcome][list(estimate.weights)][:, self.blocks(estimate)]

    @staticmethod
    def combine(estimate: Estimate, terms: Floats) -> Floats:
        """From block means as [term, block]."""
        if estimate.ratio:
            terms = np.log(np.where(terms > 0, terms, nan))
        weighted = np.array(list(estimate.weights.values()))[:, None] * terms
        return bootstrap.snapped(weighted.sum(axis=0), weighted)

    def _fill(self, estimates: list[Estimate]) -> list[Estimate]:
        by_size: dict[int, list[Estimate]] = defaultdict(list)
        for estimate in estimates:
            if self._usable(estimate):
                by_size[estimate.blocks].append(estimate)
        for blocks, alike in by_size.items():
            step = max(1, min(_BLOCK_MEANS // blocks, _RESAMPLED // self.settings.resamples))
            for first in range(0, len(alike), step):
                self._estimate(alike[first : first + step])
        return estimates

    def _usable(self, estimate: Estimate) -> bool:
        """Count the estimate's blocks and failures, and note why it has no value if it can have none."""
        ids, terms = list(estimate.weights), self._terms(estimate)
        estimate.blocks, estimate.failed = terms.shape[1], int(self.means.failed[ids].sum())
        if estimate.failed:
            cause = next(self.means.causes[cell] for cell in ids if cell in self.means.causes)
            estimate.note = f"{'complete blocks only; ' * self.complete_blocks}{estimate.failed} failed: {cause}"
            if not (self.complete_blocks and estimate.blocks):
                return False
        if not estimate.blocks:
            estimate.note = "no blocks yet"
        elif np.isnan(terms).any():
            estimate.note = f"{estimate.outcome} is undefined in {np.isnan(terms).any(axis=0).sum()} blocks"
        elif estimate.ratio and (terms <= 0).any():
            estimate.note = f"a ratio needs positive means, which {(terms <= 0).any(axis=0).sum()} blocks lack"
        else:
            return True
        return False

    def _estimate(self, estimates: list[Estimate]) -> None:
        values = np.array([self.series(estimate) for estimate in estimates])
        extra = np.array([self.calibration_error(estimate) for estimate in estimates])
        settings = self.settings_for(values.shape[1])
        margins = bootstrap.margins(values, extra, settings)
        for estimate, series, margin in zip(estimates, values, margins, strict=True):
            ends = bootstrap.snapped(series.mean() + np.array([0, *margin]), series)
            estimate.value, estimate.low, estimate.high = estimate.unlogged(ends)
            if not isnan(estimate.low):
                estimate.interval = bootstrap.method(estimate.blocks, settings)
                estimate.caution = bootstrap.caution(series)
            elif estimate.blocks > 1:
                estimate.note = estimate.note or "no interval: the null is too close to the best score"

    def calibration_error(self, estimate: Estimate) -> Floats:
        """How far each resample of the null moves a null-adjusted estimate.

        With the null moved by d, a score z becomes 1 + (z - 1) span / (span - d).
        """
        error = np.zeros(self.settings.resamples)
        if estimate.outcome == "normalised":
            for (cell, weight), scores in zip(estimate.weights.items(), self._terms(estimate), strict=True):
                if (calibration := self.means.calibrations.get(cell)) and calibration.scores:
                    reach = np.mean((scores - 1) / scores if estimate.ratio else scores - 1)
                    error += weight * reach * self._stretches[calibration.id]
        return error

    @cached_property
    def _stretches(self) -> dict[str, Floats]:
        """span / (span - d) - 1 for each resample of each empirical null; NaN where the null reaches the best."""
        nulls = {each.id: each for each in self.means.calibrations.values() if each.scores}
        shifts = bootstrap.null_deviations(np.array([each.scores for each in nulls.values()]), self.settings)
        return {
            each.id: shift / np.where(shift < each.span, each.span - shift, nan)
            for each, shift in zip(nulls.values(), shifts, strict=True)
        }
