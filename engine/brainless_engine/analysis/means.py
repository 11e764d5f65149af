"""Reads a record's block means into arrays."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats
from brainless_engine.plan.schema import GEOMETRIC, Plan
from brainless_engine.runs.record import Record
from brainless_engine.runs.record.snapshot import Snapshot
from brainless_engine.systems.calibration import Calibration

_TRIAL_VALUES = 2**20  # the most values of trials that are held in memory at once


class BlockMeans:
    """The mean of each outcome in each block of each cell, as the record was when this was made.

    Arrays are [cell id, block]. A block that is not done, or that has a failed trial, has NaN outcomes.

    The outcome `geometric` is held as the mean of the trials' logarithms.
    """

    def __init__(self, record: Record, earlier: Plan | None = None) -> None:
        """Read the means. If an `earlier` revision of the plan is given, read only its cells and blocks."""
        stored = Snapshot(record, "means")
        self.ledger = stored.ledger
        self.plan = plan = earlier or stored.plan
        inside = (range(len(plan.cells)), range(plan.blocks)) if earlier else ()
        # Sized by what exists, so that a long run is cheap to watch at its start.
        blocks = max((int(table["block"].to_numpy().max()) + 1 for table in stored.read((), *inside)), default=0)
        shape = (len(plan.cells), blocks)
        self.absent = np.zeros(shape, bool)  # left out of an analysis on purpose
        self.done = np.zeros(shape, bool)
        self.failed = np.zeros(shape, np.int32)
        self.outcomes = {name: np.full(shape, np.nan) for name in plan.outcomes}
        self.undefined_counts: dict[str, NDArray[np.int64]] = {}  # those that `undefined` has made so far
        self.causes: dict[int, str] = {}  # by cell id: why one of its trials failed
        for table in stored.read([*self.outcomes, "error"], *inside):
            place = cells, _ = table["cell"].to_numpy(), table["block"].to_numpy()
            self.done[place] = True
            self.failed[place] = failed = table["failed"].to_numpy()
            for name in self.outcomes:
                self.outcomes[name][place] = table[name].to_numpy()
            self.causes |= zip(cells[failed > 0].tolist(), table["error"].filter(failed > 0).to_pylist(), strict=True)
        if plan.geometric:
            self.outcomes[GEOMETRIC] = np.where(self.done, _mean_logarithms(record, plan, shape), np.nan)
        self.trials = plan.trials  # the fewest trials that a block mean may rest on
        # By cell id, how many blocks are done without a gap from block 0. Only those are used, because quick blocks
        # finish first, and quick can mean a low score.
        self.leading = np.logical_and.accumulate(self.done, axis=1).sum(axis=1)
        made = record.calibrations(self.ledger)
        self.calibrations: dict[int, Calibration] = {  # by cell id
            cell: made[each.id] for cell, each in plan.calibrations.items() if each.id in made
        }

    @property
    def provisional(self) -> bool:
        """Whether the run still has blocks to compute or decisions to make."""
        return self.plan.undecided or bool((self.leading < self.plan.blocks).any())

    def without(self, absent: NDArray[np.bool_]) -> Self:
        """Return a shallow copy in which the blocks marked in `absent` [cell id, block] are left out."""
        fewer = copy(self)
        fewer.absent = absent
        return fewer

    def undefined(self, record: Record, outcome: str) -> NDArray[np.int64]:
        """Count each cell's completed trials that lack a value of an outcome, and all of those, as [2, cell id]."""
        if outcome not in self.undefined_counts:
            counts = np.zeros((2, len(self.plan.cells)), np.int64)
            for table in Snapshot(record, "trials").read([outcome, "raw"], *map(range, self.done.shape)):
                cells, completed = table["cell"].to_numpy(), ~np.isnan(table["raw"].to_numpy())
                for count, marked in zip(
                    counts, (np.isnan(table[outcome].to_numpy()) & completed, completed), strict=True
                ):
                    count += np.bincount(cells[marked], minlength=len(count))
            self.undefined_counts[outcome] = counts
        return self.undefined_counts[outcome]

    def split(self, record: Record, column: str) -> dict[int, Self]:
        """Return the means of the trials that drew each value of a column, by that value.

        A block with no such trial is marked absent.
        """
        parts: dict[int, Self] = {}
        for blocks, (drawn, *outcomes) in trial_values(record, [column, *self.outcomes], self.done.shape):
            for value in map(int, np.unique(drawn[~np.isnan(drawn)])):
                if value not in parts:
                    parts[value] = self.without(np.ones_like(self.absent))
                    parts[value].trials = 1
                    parts[value].outcomes = {name: np.zeros(self.done.shape) for name in self.outcomes}
                counts = (drawn == value).sum(axis=2)
                parts[value].absent[:, blocks] = self.absent[:, blocks] | (counts == 0)
                for means, values in zip(parts[value].outcomes.values(), outcomes, strict=True):
                    means[:, blocks] = np.where(drawn == value, values, 0).sum(axis=2) / np.maximum(counts, 1)
        return dict(sorted(parts.items()))


def trial_values(record: Record, columns: Sequence[str], shape: tuple[int, ...]) -> Iterator[tuple[slice, Floats]]:
    """Read columns of the trial rows, a few blocks at a time. `shape` is the number of cells and of blocks.

    Each step gives those blocks, and their values as [column, cell id, block, trial]; NaN where there is none.
    """
    stored, (cells, blocks) = Snapshot(record, "trials"), shape
    step = max(1, _TRIAL_VALUES // (len(columns) * cells * stored.plan.trials))
    for first in range(0, blocks, step):
        last = min(first + step, blocks)
        values = np.full((len(columns), cells, last - first, stored.plan.trials), np.nan)
        for table in stored.read([*columns, "raw"], range(cells), range(first, last)):
            place = table["cell"].to_numpy(), table["block"].to_numpy() - first, table["trial"].to_numpy()
            for into, name in zip(values, columns, strict=True):
                derived = name == GEOMETRIC and name not in stored.types
                into[place] = _logarithms(table, stored.plan) if derived else table[name].to_numpy()
        yield slice(first, last), values


def _mean_logarithms(record: Record, plan: Plan, shape: tuple[int, ...]) -> Floats:
    """Return the mean of log(raw) over each block's trials, as [cell id, block]."""
    sums = np.zeros(shape)
    for table in Snapshot(record, "trials").read(["raw"], *map(range, shape)):
        np.add.at(sums, (table["cell"].to_numpy(), table["block"].to_numpy()), _logarithms(table, plan))
    return sums / plan.trials


def _logarithms(trials: pa.Table, plan: Plan) -> Floats:
    """Return log(raw) for each trial of a cell that has a geometric mean, and NaN for other trials."""
    wanted = np.isin(trials["cell"].to_numpy(), list(plan.geometric))
    return np.log(np.where(wanted, trials["raw"].to_numpy(), np.nan))
