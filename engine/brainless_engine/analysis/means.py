"""A record's block means at one moment, as arrays."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.plan.schema import GEOMETRIC, Plan
from brainless_engine.runs.record import Record
from brainless_engine.systems.calibration import Calibration
from brainless_engine.systems.lanes import Floats


class BlockMeans:
    """Arrays are [cell id, block]. A block that is not done, or that has a failed trial, has NaN outcomes.

    The outcome `geometric` is held as the mean of the trials' logarithms.
    """

    def __init__(self, record: Record, earlier: Plan | None = None) -> None:
        """With an `earlier` revision of the plan, only its cells and blocks are read."""
        self.ledger, tables = record.tables("means")
        self.plan = plan = earlier or record.stored_plan(self.ledger).plan
        if earlier:
            tables = [table.filter(_inside(table, (len(plan.cells), plan.blocks))) for table in tables]
        # Sized by what exists, so that a long run is cheap to watch at its start.
        blocks = max((int(table["block"].to_numpy().max(initial=-1)) + 1 for table in tables), default=0)
        shape = (len(plan.cells), blocks)
        self.absent = np.zeros(shape, bool)  # left out of an analysis on purpose
        self.done = np.zeros(shape, bool)
        self.failed = np.zeros(shape, np.int32)
        self.outcomes = {name: np.full(shape, np.nan) for name in plan.outcomes}
        self.causes: dict[int, str] = {}  # by cell id: why one of its trials failed
        for table in tables:
            place = cells, _ = table["cell"].to_numpy(), table["block"].to_numpy()
            self.done[place] = True
            self.failed[place] = failed = table["failed"].to_numpy()
            for name in self.outcomes.keys() & table.column_names:
                self.outcomes[name][place] = table[name].to_numpy()
            self.causes |= zip(cells[failed > 0].tolist(), table["error"].filter(failed > 0).to_pylist(), strict=True)
        if plan.geometric:
            self.outcomes[GEOMETRIC] = np.where(self.done, _mean_logarithms(record, plan, shape), np.nan)
        self.trials = plan.trials  # the fewest that a block mean may rest on
        # Quick blocks finish first, and quick can mean a low score. So only the unbroken run from block 0 is used.
        self.leading = np.logical_and.accumulate(self.done, axis=1).sum(axis=1)
        made = record.calibrations(self.ledger)
        self.calibrations: dict[int, Calibration] = {  # by cell id
            cell: made[each.id] for cell, each in plan.calibrations.items() if each.id in made
        }

    @property
    def provisional(self) -> bool:
        return self.plan.undecided or bool((self.leading < self.plan.blocks).any())

    def without(self, absent: NDArray[np.bool_]) -> Self:
        fewer = copy(self)
        fewer.absent = absent
        return fewer

    def split(self, record: Record, column: str) -> dict[int, Self]:
        """For each value of a drawn column, the means of just those trials. A block with none of them is absent."""
        drawn, *outcomes = trial_values(record, [column, *self.outcomes], self.done.shape)
        parts = {}
        for value in np.unique(drawn[~np.isnan(drawn)]):
            counts = (drawn == value).sum(axis=2)
            parts[int(value)] = part = self.without(self.absent | (counts == 0))
            part.trials = 1
            sums = (np.where(drawn == value, values, 0).sum(axis=2) for values in outcomes)
            part.outcomes = {
                name: total / np.maximum(counts, 1) for name, total in zip(self.outcomes, sums, strict=True)
            }
        return parts


def trial_values(record: Record, columns: Sequence[str], shape: tuple[int, ...]) -> Floats:
    """Trial rows as [column, cell id, block, trial], for that many cells and blocks; NaN where there is none."""
    _, tables = record.tables("trials")
    plan = record.plan()
    values = np.full((len(columns), *shape, plan.trials), np.nan)
    for table in tables:
        table = table.filter(_inside(table, shape))
        place = tuple(table[name].to_numpy() for name in ("cell", "block", "trial"))
        for into, name in zip(values, columns, strict=True):
            if name in table.column_names:
                into[place] = table[name].to_numpy()
            elif name == GEOMETRIC:
                into[place] = _logarithms(table, plan)
    return values


def _mean_logarithms(record: Record, plan: Plan, shape: tuple[int, ...]) -> Floats:
    sums = np.zeros(shape)
    for table in record.tables("trials")[1]:
        table = table.filter(_inside(table, shape))
        np.add.at(sums, (table["cell"].to_numpy(), table["block"].to_numpy()), _logarithms(table, plan))
    return sums / plan.trials


def _logarithms(trials: Any, plan: Plan) -> Floats:
    """Of `raw`, in the cells that have a geometric mean; NaN in the others."""
    wanted = np.isin(trials["cell"].to_numpy(), list(plan.geometric))
    return np.log(np.where(wanted, trials["raw"].to_numpy(), np.nan))


def _inside(table: Any, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    return np.asarray((table["cell"].to_numpy() < shape[0]) & (table["block"].to_numpy() < shape[1]))
