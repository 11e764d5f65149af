"""Checks a record: its files, its own consistency, its decisions, and its trials against a fresh computation."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from brainless_engine import environment
from brainless_engine.analysis import decisions
from brainless_engine.errors import BrainlessError, RecordError
from brainless_engine.plan.estimate import bundles
from brainless_engine.plan.schema import Plan
from brainless_engine.runs import work
from brainless_engine.runs.growth import check_dynamics
from brainless_engine.runs.record import Record
from brainless_engine.systems.base import Progress
from brainless_engine.systems.parameters import spell

SAMPLE = 2  # blocks of every cell that are computed again, by default
SHOWN = 5  # faults named in one check


class Check(NamedTuple):
    name: str
    checked: str  # what was looked at
    faults: list[str]


def verify(
    record: Record, blocks: int | None, workers: int, progress: Progress = lambda share: None
) -> Iterator[Check]:
    """Each check in turn. `blocks` of every cell, picked afresh at random, are computed again; None means all."""
    try:
        if record.status().active:
            raise BrainlessError(f"{record.id} is still going; pause it, or wait for it, and then verify it")
        ledger = record.ledger()
    except RecordError as error:
        yield Check("files", "the ledger and status", [str(error)])
        return
    damage = [f"{name} is missing or changed" for name in record.damage()]
    yield Check("files", f"{len(ledger)} checksums", damage)
    if damage:
        return  # the other checks would read those files
    checks: dict[str, Callable[[], tuple[str, list[str]]]] = {
        "rows": (verifier := _Verifier(record, workers, progress)).rows,
        "decisions": lambda: decisions.replay(record),
        "preparations": verifier.preparations,
        "trials": lambda: verifier.trials(blocks),
    }
    for name, check in checks.items():
        try:
            yield (done := Check(name, *check()))
        except RecordError as error:
            yield (done := Check(name, "could not be checked", [str(error)]))
        if name == "rows" and done.faults:
            return


class _Verifier:
    def __init__(self, record: Record, workers: int, progress: Progress) -> None:
        self.record, self.workers, self.progress = record, workers, progress
        self.ledger = record.ledger()

    @cached_property
    def plan(self) -> Plan:
        return self.record.plan()

    @cached_property
    def stored(self) -> pa.Table:
        """Every trial, by block, cell and trial."""
        return self._sorted("trials", "trial")

    def _sorted(self, folder: str, *last: str) -> pa.Table:
        if not (parts := self.record.tables(folder)[1]):
            raise RecordError(f"{self.record.id} has no {folder}")
        table = pa.concat_tables(parts, promote_options="default")
        return table.sort_by([(name, "ascending") for name in ("block", "cell", *last)])

    def rows(self) -> tuple[str, list[str]]:
        """Each trial is there once, and the stored means and counts are those of the trials."""
        plan, status, means = self.plan, self.record.status(), self._sorted("means")
        cells, blocks = (means[name].to_numpy().astype(np.int64) for name in ("cell", "block"))
        expected = {
            "cell": cells.repeat(plan.trials),
            "block": blocks.repeat(plan.trials),
            "trial": np.tile(np.arange(plan.trials), len(means)),
        }
        checked = f"{len(self.stored):,} trials against their block means and the status ({status.state})"
        if not (
            all(np.array_equal(self.stored[name].to_numpy(), values) for name, values in expected.items())
            and ((cells >= 0) & (cells < len(plan.cells)) & (blocks >= 0) & (blocks < plan.blocks)).all()
            and (np.diff(blocks * len(plan.cells) + cells) > 0).all()
        ):
            return checked, ["trials are missing, repeated or outside the plan"]
        faults = []
        if status.state == "completed" and (plan.undecided or not len(self.stored) == plan.total == status.done):
            faults.append(f"it is marked completed with {len(self.stored):,} of {plan.expected_total:,} trials")
        failed = (self.stored["status"].to_numpy() == "failed").reshape(-1, plan.trials).sum(axis=1)
        again = {
            name: self.stored[name].to_numpy().reshape(-1, plan.trials).mean(axis=1)
            for name in plan.outcomes
            if name in means.column_names
        }
        for name, values in (again | {"failed": failed}).items():
            for row in np.flatnonzero(~np.isclose(means[name].to_numpy(), values, 1e-12, 1e-15, equal_nan=True))[
                :SHOWN
            ]:
                faults.append(f"{self._place(cells[row], blocks[row])}: its stored {name} is not that of its trials")
        return checked, faults

    def _place(self, cell: int, block: int) -> str:
        return f"({next(each for each in self.plan.cells if each.id == cell)}), block {block}"

    def _prepared(self) -> Mapping[str, bytes]:
        needed = {each.file for cell in self.plan.cells if (each := self.plan.system.preparation(cell))}
        return {name: self.record.read(name, self.ledger) for name in sorted(needed & self.ledger.keys())}

    def preparations(self) -> tuple[str, list[str]]:
        check_dynamics(self.record.id, self.record.stored_plan())
        system, prepared = self.plan.system, self._prepared()
        needed = {each.file: each for cell in self.plan.cells if (each := system.preparation(cell))}
        faults = [
            f"{name} differs from a fresh one"
            for name, data in prepared.items()
            if system.prepare(needed[name]) != data
        ]
        return f"{len(prepared)} made again", faults + self._environments() * bool(faults)

    def trials(self, count: int | None) -> tuple[str, list[str]]:
        check_dynamics(self.record.id, self.record.stored_plan())
        plan, prepared, rng = self.plan, self._prepared(), np.random.default_rng()
        first = np.full((len(plan.cells), self.stored["block"].to_numpy().max() + 1), -1)  # each block's first row
        rows = np.arange(0, len(self.stored), plan.trials)
        first[self.stored["cell"].to_numpy()[rows], self.stored["block"].to_numpy()[rows]] = rows
        units = [
            work.Unit(done, range(block, block + 1), plan.trials, plan.seeds, list(plan.columns.values()), prepared)
            for cells in bundles(plan)
            for block in rng.permutation(np.flatnonzero((first[[cell.id for cell in cells]] >= 0).any(axis=0)))[
                :count
            ].tolist()
            if (done := [cell for cell in cells if first[cell.id, block] >= 0])
        ]

        def differences(unit: work.Unit) -> list[str]:
            starts = first[[cell.id for cell in unit.cells], unit.blocks[0]]
            old = stored.take((starts[:, None] + np.arange(plan.trials)).ravel()).to_pylist()
            return [
                f"{self._place(row['cell'], row['block'])}, trial {row['trial']}: "
                f"{name} is recorded as {spell(was.get(name))[:60]}, and is now {spell(row[name])[:60]}"
                for was, row in zip(old, work.compute(unit).trials.to_pylist(), strict=True)
                for name in islice((name for name in row if row[name] != was.get(name)), 1)
            ]

        stored, faults, pool = self.stored.combine_chunks(), [], ThreadPoolExecutor(self.workers)
        try:
            for index, found in enumerate(pool.map(differences, units), 1):
                faults += found
                self.progress(index / len(units))
        finally:
            pool.shutdown(cancel_futures=True)
        checked = f"{sum(len(unit.cells) for unit in units) * plan.trials:,} of {len(stored):,} computed again"
        more = [f"and {len(faults) - SHOWN:,} more"] * (len(faults) > SHOWN)
        return checked, faults[:SHOWN] + more + self._environments() * bool(faults)

    def _environments(self) -> list[str]:
        return environment.compared(self.record.environments())
