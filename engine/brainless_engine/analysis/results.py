"""Estimates for cells and contrasts. The block is the unit: trials are averaged within it, and blocks resampled."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, isfinite, isnan, nan

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brainless_engine.analysis import bootstrap
from brainless_engine.analysis.means import BlockMeans
from brainless_engine.analysis.spread import Spread, Spreads, combined
from brainless_engine.analysis.verdicts import Reading, judge
from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.plan.contrasts import Contrast, parse_contrast
from brainless_engine.plan.schema import GEOMETRIC, MAIN, AnalysisSettings
from brainless_engine.runs.record import Record, layout
from brainless_engine.runs.search.history import History
from brainless_engine.systems.analyses import Verdict
from brainless_engine.systems.parameters import Value

NO_VERDICT = Verdict(0, nan, nan)
_BLOCK_MEANS = 2**23  # the most block means that are held in memory at once
_RESAMPLED = 2**21  # the same limit for resampled means


@dataclass
class Estimate:
    """A cell's mean, or a contrast at one level of each other factor. NaN means withheld, and `note` says why."""

    results: "Results" = field(repr=False, compare=False)
    levels: dict[str, Value]  # model, task, each axis and condition, less the factor that a contrast compares
    outcome: str
    weights: dict[int, float]  # by cell id
    among: int  # how many are read together with it: the run's cells, or all the estimates of its contrast
    name: str = ""  # the contrast's name; empty for a cell's mean
    contrast: Contrast | None = None
    value: float = nan
    low: float = nan
    high: float = nan
    blocks: int = 0
    failed: int = 0  # the number of failed trials
    undefined: int = 0  # the number of other trials, in its cells, that have no value of its measure
    interval: str = ""  # the name of the interval's method
    note: str = ""
    caution: str = ""  # why an unguarded interval may cover less than it says
    verdict: Verdict = NO_VERDICT  # its bounds hold for all `among` estimates at once

    @property
    def geometric(self) -> bool:
        """Whether it is a geometric mean over trials, or a contrast of such means."""
        return self.outcome == GEOMETRIC and bool(self.results.plan.geometric)

    @property
    def ratio(self) -> bool:
        """Whether it is a contrast for which no difference is 1."""
        return bool(self.contrast and (self.contrast.ratio or self.geometric))

    @property
    def best_end(self) -> str:
        """Where the better of such estimates lie: "lowest" for the mean of an error, and otherwise "highest"."""
        return "lowest" if self.results.plan.lower_is_better(self.outcome) and not self.contrast else "highest"

    @property
    def side(self) -> int:
        """1 or -1 if a contrast is clearly above or below no difference, else 0."""
        return self.verdict.side

    @property
    def band(self) -> tuple[float, float]:
        """The verdict's bounds if the settings ask for simultaneous bands, and otherwise NaN."""
        return (self.verdict.low, self.verdict.high) if self.results.settings.bands else (nan, nan)

    @property
    def exploratory(self) -> bool:
        """Whether any of its cells was added by refinement."""
        return any(self.results.by_id[cell].exploratory for cell in self.weights)

    def unlogged(self, figures: ArrayLike) -> list[float]:
        """Convert figures to the reported scale: for a ratio or a geometric mean, from their logarithms."""
        with np.errstate(over="ignore"):
            return list(map(float, np.exp(figures) if self.ratio or self.geometric else np.asarray(figures)))


class Results:
    """Computes estimates from a record's block means, as they were when this was made.

    With `complete_blocks`, each estimate leaves out the blocks in which one of its trials failed or has no value
    of a measure, and says so.

    `sequential` says that the reader may have chosen when to look, which widens the verdicts' bounds. By default that
    holds if the run is unfinished or has been extended. `parts` says, by cell id, how many estimates a cell is split
    into, since all of those are read together.
    """

    def __init__(
        self,
        record: Record,
        settings: AnalysisSettings | None = None,
        complete_blocks: bool = False,
        means: BlockMeans | None = None,
        sequential: bool | None = None,
        parts: Mapping[int, int] | None = None,
    ) -> None:
        self.record = record
        self.means = means or BlockMeans(record)
        self.plan = self.means.plan
        self.settings = settings or self.plan.analysis
        self.complete_blocks = complete_blocks
        self.by_id = {cell.id: cell for cell in self.plan.cells}
        self.spreads = Spreads(self.means)
        still_open = self.means.provisional or bool(layout.extensions(self.means.ledger))
        self.sequential = still_open if sequential is None else sequential
        self.parts = parts or {}
        self._histories: dict[str, History] = {}

    def history(self, outcome: str = MAIN) -> History:
        """Return a search's candidates with their block means of an outcome, which by default is the objective's."""
        assert self.plan.search
        if (outcome := outcome or self.plan.search.outcome) not in self._histories:
            self._histories[outcome] = History.read(self.record, self.plan, outcome)
        return self._histories[outcome]

    def with_means(self, means: BlockMeans, parts: Mapping[int, int] | None = None) -> "Results":
        """Return results with the same settings for other block means, such as those of some of the trials."""
        return Results(self.record, self.settings, self.complete_blocks, means, self.sequential, parts or self.parts)

    def cells(self, outcomes: Sequence[str] = ()) -> list[Estimate]:
        """Estimate each cell's mean of these outcomes, or of all that the plan reports."""
        return self.fill(self._blank_cells(outcomes))

    def contrasts(self, outcomes: Sequence[str] = (), expressions: Mapping[str, str] | None = None) -> list[Estimate]:
        """Estimate the plan's contrasts, or those in `expressions`, which maps names to expressions."""
        return self.fill(self._blank_contrasts(outcomes, expressions))

    def everything(self, outcomes: Sequence[str] = (), expressions: Mapping[str, str] | None = None) -> list[Estimate]:
        """Estimate the cells and then the contrasts. One call is quicker than two, as it resamples once."""
        return self.fill(self._blank_cells(outcomes) + self._blank_contrasts(outcomes, expressions))

    def contrast(self, expression: str) -> tuple[Contrast, list[dict[int, float]]]:
        """Parse a contrast. Return it with its weights by cell id, for each group of cells that it can be taken in."""
        try:
            contrast = parse_contrast(expression, self.plan.factors)
            return contrast, contrast.groups(self.plan.cells)
        except ValueError as error:
            raise BrainlessError(f"contrast '{expression[:60]}': {error}") from None

    def blocks(self, estimate: Estimate) -> NDArray[np.intp]:
        """Return the numbers of the blocks that an estimate uses."""
        blocks = self.shared_blocks(list(estimate.weights))
        if self.complete_blocks and estimate.outcome in self.plan.measures:
            return blocks[self._defined(estimate, blocks)]
        return blocks

    def _defined(self, estimate: Estimate, blocks: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Mark those of these blocks in which all of an estimate's cells have a mean."""
        means = self.means.outcomes[estimate.outcome][list(estimate.weights)]
        return np.asarray(~np.isnan(means[:, blocks]).any(axis=0))

    def shared_blocks(self, ids: list[int]) -> NDArray[np.intp]:
        """Return the blocks that all these cells have finished without a gap, less those that are left out."""
        count = self.means.leading[ids].min()
        left_out = self.means.absent[ids, :count] | (self.complete_blocks & (self.means.failed[ids, :count] > 0))
        return np.flatnonzero(~left_out.any(axis=0))

    def series(self, estimate: Estimate) -> Floats:
        """Return the estimate's value in each block that it uses; for a ratio or a geometric mean, the logarithm."""
        return self.combine(estimate, self._terms(estimate))

    def spread(self, estimate: Estimate) -> Spread:
        """Return the range and the jump of the estimate's `series`."""
        of = self.spreads.of_logarithm if _takes_logarithms(estimate) else self.spreads.of
        return combined((weight, of(cell, estimate.outcome)) for cell, weight in estimate.weights.items())

    def reading(self, estimate: Estimate) -> Reading:
        """Return how many estimates are read together with this one, and whether they may be read repeatedly."""
        return Reading(estimate.among, self.sequential)

    def settings_for(self, blocks: int) -> AnalysisSettings:
        """Return the settings for an interval from this many blocks.

        An unguarded interval misleads in the first few blocks of an unfinished run, so those get a guarded one.
        """
        few = blocks < min(self.plan.blocks, bootstrap.FEW_BLOCKS) and self.means.provisional
        return replace(self.settings, interval="guarded") if few else self.settings

    def _blank_cells(self, outcomes: Sequence[str]) -> list[Estimate]:
        """Make an estimate for each cell and outcome, with its numbers left for `fill` to compute."""
        among = self._family_size([[cell] for cell in self.by_id])
        return [
            Estimate(self, cell.levels, outcome, {cell.id: 1.0}, among)
            for cell in self.plan.cells
            for outcome in self._applicable_outcomes(outcomes, [cell.id])
        ]

    def _blank_contrasts(self, outcomes: Sequence[str], expressions: Mapping[str, str] | None) -> list[Estimate]:
        """Make an estimate for each contrast, group of cells and outcome, with its numbers left for `fill`."""
        estimates = []
        for name, expression in (self.plan.contrasts if expressions is None else expressions).items():
            contrast, groups = self.contrast(expression)
            among = self._family_size(groups)
            for weights in groups:
                levels = dict(self.by_id[next(iter(weights))].levels)
                del levels[contrast.factor]
                for outcome in self._applicable_outcomes(outcomes, weights, contrast):
                    estimates.append(Estimate(self, levels, outcome, weights, among, name, contrast))
        return estimates

    def _applicable_outcomes(
        self, outcomes: Sequence[str], cells: Collection[int], contrast: Contrast | None = None
    ) -> Iterator[str]:
        """Yield the outcomes that were asked for, or else all, in the form that applies to these cells."""
        geometric = self.plan.geometric.issuperset(cells)
        for outcome in outcomes or self.plan.reported:
            if outcome == MAIN:
                yield GEOMETRIC if geometric and _suits_logarithms(contrast) else "raw"
            elif outcome != GEOMETRIC or geometric or not self.plan.geometric:
                yield outcome

    def _family_size(self, groups: Sequence[Collection[int]]) -> int:
        """Count the estimates that these groups of cells give, with those that refinement has yet to add."""
        now = sum(max(self.parts.get(cell, 1) for cell in group) for group in groups)
        return max(1, ceil(now * sum(self.plan.expected_cells.values()) / len(self.plan.cells)))

    def _terms(self, estimate: Estimate) -> Floats:
        """Return the block means of the estimate's cells, as [term, block]."""
        return self.means.outcomes[estimate.outcome][list(estimate.weights)][:, self.blocks(estimate)]

    @staticmethod
    def combine(estimate: Estimate, terms: Floats) -> Floats:
        """Weight and sum block means [term, block], to give the estimate's value in each block."""
        if _takes_logarithms(estimate):
            terms = np.log(np.where(terms > 0, terms, nan))
        weighted = np.array(list(estimate.weights.values()))[:, None] * terms
        return bootstrap.snapped(weighted.sum(axis=0), weighted)

    def fill(self, estimates: list[Estimate]) -> list[Estimate]:
        """Compute the value, interval and verdict of each blank estimate, in place, and return the list."""
        by_size: dict[tuple[int, int], list[Estimate]] = defaultdict(list)
        for estimate in estimates:
            if self._usable(estimate):
                by_size[estimate.blocks, estimate.among].append(estimate)
        for (blocks, _), alike in by_size.items():
            step = max(1, min(_BLOCK_MEANS // blocks, _RESAMPLED // self.settings.resamples))
            for first in range(0, len(alike), step):
                self._estimate(alike[first : first + step])
        return estimates

    def _usable(self, estimate: Estimate) -> bool:
        """Set the estimate's counts of blocks and failures, and return whether it can have a value.

        Its `note` is set too, if it cannot or if some of its trials failed.
        """
        ids, terms = list(estimate.weights), self._terms(estimate)
        estimate.blocks, estimate.failed = terms.shape[1], int(self.means.failed[ids].sum())
        if estimate.failed:
            cause = next(self.means.causes[cell] for cell in ids if cell in self.means.causes)
            estimate.note = (
                f"{'complete blocks only; ' if self.complete_blocks else ''}{estimate.failed} failed: {cause}"
            )
            if not (self.complete_blocks and estimate.blocks):
                return False
        if self._note_undefined(estimate) and not (self.complete_blocks and estimate.blocks):
            return False
        if not estimate.blocks:
            estimate.note = "no blocks yet"
        elif estimate.geometric and not _suits_logarithms(estimate.contrast):
            estimate.note = "a contrast of geometric means needs weights that add up to 0"
        elif np.isnan(terms).any():
            estimate.note = f"{estimate.outcome} is undefined in {np.isnan(terms).any(axis=0).sum()} blocks"
        elif _takes_logarithms(estimate) and (terms <= 0).any():
            estimate.note = f"a ratio needs positive means, which {(terms <= 0).any(axis=0).sum()} blocks lack"
        else:
            return True
        return False

    def _note_undefined(self, estimate: Estimate) -> bool:
        """Say whether some of an estimate's blocks have no value of its measure, and note how many trials lack it."""
        ids, name = list(estimate.weights), estimate.outcome
        if (
            name not in self.plan.measures
            or not np.isnan(self.means.outcomes[name][ids][:, self.shared_blocks(ids)]).any()
        ):
            return False
        estimate.undefined, trials = self.means.undefined(self.record, name)[:, ids].sum(axis=1).tolist()
        note = f"{name} is undefined in {estimate.undefined:,} of {trials:,} trials"
        if estimate.undefined < trials:
            selected = (
                "a selected sample" if self.complete_blocks else "a selected sample, shown with complete blocks only"
            )
            note += f"; the other blocks are {selected}"
        estimate.note = "; ".join(filter(None, [estimate.note, note]))
        return True

    def _estimate(self, estimates: list[Estimate]) -> None:
        """Fill in estimates that have the same number of blocks and the same `among`."""
        values = np.array([self.series(estimate) for estimate in estimates])
        spreads = [self.spread(estimate) for estimate in estimates]
        adjusted = any(estimate.outcome == "normalised" for estimate in estimates)
        extra = np.array([self.calibration_error(each) if adjusted else [0.0] for each in estimates])
        blocks, reading = values.shape[1], self.reading(estimates[0])
        settings, decidable = self.settings_for(blocks), isfinite(reading.critical(blocks)[0])
        intervals = bootstrap.intervals(values, spreads, settings, extra)
        verdicts = judge(values, spreads, reading, extra.var(axis=1))
        rows = zip(estimates, values, spreads, intervals, verdicts, strict=True)
        for estimate, series, spread, (mean, low, high), verdict in rows:
            # A skewed interval can reach beyond the verdict's bounds, which are then widened to hold it.
            figures = estimate.unlogged([mean, low, high, min(verdict.low, low), max(verdict.high, high)])
            estimate.value, estimate.low, estimate.high = figures[:3]
            if not isnan(low):
                estimate.interval = bootstrap.method(blocks, settings)
                estimate.caution = "" if settings.interval == "guarded" else bootstrap.caution(series)
                if decidable and not isnan(spread.jump):
                    estimate.verdict = Verdict(verdict.side if estimate.contrast else 0, *figures[3:])
            elif blocks > 1:
                unsized = f"{estimate.outcome} has never varied, and declares no range or jump"
                cause = unsized if isnan(spread.jump) else "the null is too close to the best score"
                estimate.note = estimate.note or f"no interval: {cause}"

    def calibration_error(self, estimate: Estimate) -> Floats:
        """Return how far each resample of the null moves an estimate. It is 0 unless the score is null-adjusted.

        With the null moved by d, a score z becomes 1 + (z - 1) span / (span - d).
        """
        error = np.zeros(self.settings.resamples)
        if estimate.outcome == "normalised":
            for (cell, weight), scores in zip(estimate.weights.items(), self._terms(estimate), strict=True):
                if (calibration := self.means.calibrations.get(cell)) and calibration.scores:
                    reach = np.mean((scores - 1) / scores if estimate.ratio else scores - 1)
                    error += weight * reach * self._null_rescalings[calibration.id]
        return error

    @cached_property
    def _null_rescalings(self) -> dict[str, Floats]:
        """The factor span / (span - d) - 1 for each resample of each empirical null; NaN if it reaches the best."""
        nulls = {each.id: each for each in self.means.calibrations.values() if each.scores}
        # A second stream keeps these resamples independent of the blocks'. All calibrations use the same ones,
        # because their trajectories share their seeds.
        shifts = bootstrap.deviations(np.array([each.scores for each in nulls.values()]), self.settings, stream=1)
        return {
            each.id: shift / np.where(shift < each.span, each.span - shift, nan)
            for each, shift in zip(nulls.values(), shifts, strict=True)
        }


def _takes_logarithms(estimate: Estimate) -> bool:
    """Whether the block means must be logged before they are combined. Those of `geometric` already are."""
    return estimate.ratio and not estimate.geometric


def _suits_logarithms(contrast: Contrast | None) -> bool:
    """Whether a contrast still compares its levels when it is taken on logarithms.

    On logarithms 'a - b' becomes a ratio, but 'a + b' would become a product, and '2 * a - b' no comparison.
    """
    return contrast is None or contrast.ratio or contrast.balanced
