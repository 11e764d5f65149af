"""Estimates a recorded quantity through a trial: cells and contrasts at each sample, with intervals over blocks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.kernels.lanes import Floats
from brainless_engine.plan.schema import Plan
from brainless_engine.runs.record.snapshot import Snapshot

# A thinned curve has at most CURVE_POINTS. It has fewer if its task would have over TASK_POINTS, but not under FEWEST.
CURVE_POINTS, TASK_POINTS, FEWEST = 100, 2500, 5
MEANS_HELD = 2**22  # the most block means of samples that one pass over the record computes
Counts = NDArray[np.int32]


def quantities(plan: Plan) -> dict[str, str]:
    """Return the quantities that a plan records, each with its description."""
    return {name: column.help for name, column in plan.columns.items() if column.type is list}


def trajectories(
    results: Results,
    quantity: str,
    task: str,
    survivors: bool = False,
    thin: bool = False,
    expressions: Mapping[str, str] | None = None,
) -> list[Estimate]:
    """Estimate a quantity at each sample, in each of the task's cells that record. `tick` is a further factor.

    The contrasts in `expressions` follow, wherever all of their cells took their samples at the same ticks.
    A cell's curve ends where its shortest trial did, since the trials that last longer are not a fair sample.
    With `survivors` it goes on among those still running, and each such estimate says how many they are.
    With `thin`, as for a plot, only some samples of a long curve are taken, and their estimates say so.
    """
    plan = results.plan
    if not quantities(plan):
        raise BrainlessError("this run recorded nothing; set samples in its plan, as in samples = 50")
    for given, known in ((quantity, list(quantities(plan))), (task, list(map(str, plan.factors["task"])))):
        if given not in known:
            raise BrainlessError(f"the run has no '{given[:60]}'. {hint(given, known)}")
    ticks = {cell.id: np.array(plan.system.samples(cell, quantity), np.int64) for cell in plan.cells}
    lengths = {cell: len(own) for cell, own in ticks.items()}
    ticks = {cell.id: ticks[cell.id] for cell in plan.cells if cell.task == task and lengths[cell.id]}
    recording = _Recording(results, quantity, ticks, thin)
    found: dict[tuple[str, tuple[int, ...]], list[Estimate]] = {("", (cell,)): [] for cell in ticks}
    absent = results.means.absent
    for point, values, count in recording.points():
        # A sample is analysed as a score would be, with the same rules for failed trials and the same resamples.
        lacking = results.means.absent | ((count == 0) & (results.means.failed == 0))
        absent = absent if np.array_equal(absent, lacking) else lacking  # one array serves as many samples as it can
        means = results.means.without(absent)
        means.outcomes = {quantity: values}
        estimates = results.with_means(means, lengths).everything([quantity], expressions or {})
        means.outcomes = _Reread(partial(recording.means_at, point))
        for estimate in estimates:
            cells = list(estimate.weights)
            if not (tick := recording.shared_tick(cells, point)):
                continue
            used, notes = np.ix_(np.array(cells), results.blocks(estimate)), [estimate.note]
            running, started = count[used].sum(), count[used].size * plan.trials
            if running < started and not results.means.failed[used].any():
                if not (survivors and running):
                    continue
                notes.append(f"{running:,} of {started:,} trials still run")
            if recording.thinned.intersection(cells):
                notes.append(f"only some samples are shown; results --outcome {quantity} --csv gives them all")
            estimate.note = "; ".join(filter(None, notes))
            estimate.levels = estimate.levels | {"tick": tick}
            found.setdefault((estimate.name, tuple(cells)), []).append(estimate)
    return [estimate for course in found.values() for estimate in course]


class _Reread(dict[str, Floats]):
    """Stands in for one sample's block means, and reads them again if they are asked for.

    The means of all samples together might not fit in memory.
    """

    def __init__(self, read: Callable[[], Floats]) -> None:
        self._read = read

    def __missing__(self, quantity: str) -> Floats:
        return self.setdefault(quantity, self._read())


class _Recording:
    """Reads the samples of one quantity. `ticks` has the ticks of each cell's samples, by cell id."""

    def __init__(self, results: Results, quantity: str, ticks: Mapping[int, NDArray[np.int64]], thin: bool) -> None:
        self._stored, self._quantity = Snapshot(results.record, "trials"), quantity
        self._ticks, self._cells, self._shape = ticks, list(ticks), results.means.done.shape
        self.taken = {cell: np.arange(len(own)) for cell, own in ticks.items()}  # the sample at each point of a curve
        self.thinned: set[int] = set()
        most = max(FEWEST, min(CURVE_POINTS, TASK_POINTS // max(1, len(ticks))))
        if thin and any(len(own) > most for own in ticks.values()):
            reached = {cell: ticks[cell][:count] for cell, count in self._reached().items()}
            last = max((own[-1] for own in reached.values()), default=0)
            for cell in ticks:
                # The first sample from each of some evenly spaced ticks, which are the same for all cells.
                own = reached.get(cell, ticks[cell][:most])
                if len(own) > most:
                    self.taken[cell] = np.unique(np.searchsorted(own[:-1], np.linspace(0, last, most)))
                    self.thinned.add(cell)
                else:
                    self.taken[cell] = np.arange(len(own))

    def points(self) -> Iterator[tuple[int, Floats, Counts]]:
        """Yield each point of the curves, with its block means and their counts of trials, as [cell id, block]."""
        total, step = max(map(len, self.taken.values()), default=0), MEANS_HELD // max(1, int(np.prod(self._shape)))
        for first in range(0, total, max(1, step)):
            points = range(first, min(first + max(1, step), total))
            yield from zip(points, *self._means(points), strict=True)

    def shared_tick(self, cells: Sequence[int], point: int) -> int:
        """Return the tick of a point of these cells' curves, or 0 unless it covers the same ticks in all of them."""
        if any(point >= len(self.taken.get(cell, ())) for cell in cells):
            return 0
        samples = ((self._ticks[cell], self.taken[cell][point]) for cell in cells)
        spans = {(own[sample - 1] if sample else 0, own[sample]) for own, sample in samples}
        return int(spans.pop()[1]) if len(spans) == 1 else 0

    def means_at(self, point: int) -> Floats:
        return np.asarray(self._means(range(point, point + 1))[0][0])

    def _means(self, points: range) -> tuple[Floats, Counts]:
        """Return the mean over the trials that reached each point, and their count, as [point, cell id, block]."""
        samples = np.full((self._shape[0], len(points)), np.iinfo(np.int32).max)  # beyond any trial's last
        for cell, taken in self.taken.items():
            own = taken[points.start : points.stop]
            samples[cell, : len(own)] = own
        sums, counts = (np.zeros((len(points), *self._shape), kind) for kind in (np.float64, np.int32))
        for piece, lengths in self._pieces():
            cells, blocks = piece["cell"].to_numpy(), piece["block"].to_numpy()
            rows, point = np.nonzero(samples[cells] < lengths[:, None])
            values = pc.list_flatten(piece[self._quantity]).to_numpy()
            place, starts = (point, cells[rows], blocks[rows]), lengths.cumsum() - lengths
            np.add.at(sums, place, values[starts[rows] + samples[cells[rows], point]])
            np.add.at(counts, place, 1)
        with np.errstate(invalid="ignore"):  # no trial gives NaN
            return np.divide(sums, counts, out=sums), counts

    def _reached(self) -> dict[int, int]:
        """Count the samples in each cell's shortest trial that has any, by cell id."""
        fewest: dict[int, int] = {}
        for piece, lengths in self._pieces():
            for cell, length in set(zip(piece["cell"].to_pylist(), lengths.tolist(), strict=True)):
                fewest[cell] = min(length, fewest.get(cell, length))
        return fewest

    def _pieces(self) -> Iterator[tuple[pa.Table, NDArray[np.int32]]]:
        """Yield the trials that have samples, a piece at a time, with the number of samples in each trial."""
        for piece in self._stored.read([self._quantity], self._cells, range(self._shape[1])):
            if len(recorded := piece.drop_null()):
                yield recorded, pc.list_value_length(recorded[self._quantity]).to_numpy()
