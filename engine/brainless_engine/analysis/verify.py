"""Checks a record: its files, its own consistency, its decisions, and its trials against a fresh computation."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from brainless_engine import environment
from brainless_engine.analysis import consistency, decisions
from brainless_engine.analysis.consistency import SHOWN
from brainless_engine.errors import BrainlessError, RecordError
from brainless_engine.plan.estimate import bundles
from brainless_engine.runs import layout, work
from brainless_engine.runs.growth import check_dynamics, supply
from brainless_engine.runs.record import Record
from brainless_engine.systems.base import Progress
from brainless_engine.systems.parameters import spell
from brainless_engine.systems.preparations import SLOW, Job, Preparation

SAMPLE = 2  # blocks of every cell that are computed again, by default


class Check(NamedTuple):
    name: str
    checked: str  # what was looked at
    faults: list[str]


def verify(
    record: Record, blocks: int | None, workers: int, progress: Progress = lambda share: None
) -> Iterator[Check]:
    """Each check in turn. `blocks` of every cell, picked afresh at random, are computed again; None means all.

    Only then are slow preparations made again too.
    """
    try:
        if (status := record.status(thorough=True)).active:
            raise BrainlessError(f"{record.id} is still going; pause it, or wait for it, and then verify it")
        ledger = record.ledger()
    except RecordError as error:
        yield Check("files", "the ledger and status", [str(error)])
        return
    damage = [f"{name} is missing or changed" for name in record.damage()]
    diagnosis = [status.note] if status.state == "damaged" else []
    yield Check("files", f"{len(ledger)} checksums", damage + diagnosis)
    if damage:
        return  # the other checks would read those files
    with suppress(RecordError):  # the checks will tell of that
        supply(record.id, record.stored_plan())
    verifier = _Verifier(record, workers, progress)
    checks: dict[str, Callable[[], tuple[str, list[str]]]] = {
        "plans": lambda: consistency.plans(record),
        "rows": verifier.rows.counted,
        "decisions": lambda: decisions.replay(record),
        "preparations": lambda: verifier.preparations(slow=blocks is None),
        "trials": lambda: verifier.trials(blocks),
    }
    for name, check in checks.items():
        try:
            yield (done := Check(name, *check()))
        except BrainlessError as error:
            yield (done := Check(name, "could not be checked", [str(error)]))
        if name == "rows" and done.faults:
            return


class _Verifier:
    def __init__(self, record: Record, workers: int, progress: Progress) -> None:
        self.record, self.workers, self.progress = record, workers, progress
        self.ledger, self.rows = record.ledger(), consistency.Rows(record)

    def _needed(self) -> dict[str, Preparation]:
        """By file name. Whatever asks for them is about to compute, which takes the dynamics that made the record."""
        stored = self.record.stored_plan()
        check_dynamics(self.record.id, stored)
        for cell in np.unique(self.rows.trials["cell"].to_numpy()).tolist():
            for each in stored.plan.preparations[cell]:
                if each.block is None and each.file not in self.ledger:
                    raise RecordError(f"{each.file} is missing; resume the run to repair it")
        return {name: each for name, (_, each) in stored.plan.groundwork.items()}

    def _prepared(self) -> dict[str, bytes]:
        return {name: self.record.read(name, self.ledger) for name in sorted(self._needed().keys() & self.ledger)}

    def preparations(self, slow: bool) -> tuple[str, list[str]]:
        """Those that came from the user's own files have only their checksums to vouch for them."""
        plan, needed, prepared = self.record.plan(), self._needed(), self._prepared()
        remade = [name for name in prepared if not needed[name].local and (slow or needed[name].seconds < SLOW)]
        with TemporaryDirectory() as folder:  # never the cache, which may be where the record's copy came from
            faults = [
                f"{name} differs from a fresh one"
                for name in remade
                if plan.system.prepare(needed[name], Job(prepared, self.workers, Path(folder, needed[name].id)))
                != prepared[name]
            ]
        faults += self._environments() * bool(faults)
        for kind in sorted({each.kind for each in needed.values()}):
            faults += [f"{name} is of no cell" for name in layout.parts(self.ledger, f"{kind}s") if name not in needed]
        trusted = [needed[name] for name in prepared if name not in remade]
        given = sum(each.local for each in trusted)
        checked = [f"{len(remade)} made again" + ", and the scores adjusted by them" * bool(plan.calibrations)]
        checked += [f"{given} read from files at the launch, and taken as stored"] * bool(given)
        checked += [f"{len(trusted) - given} slow, and NOT made again (--all does that)"] * (len(trusted) > given)
        return "; ".join(checked), faults + self.rows.misadjusted()

    def trials(self, count: int | None) -> tuple[str, list[str]]:
        plan, prepared, rng = self.record.plan(), self._prepared(), np.random.default_rng()
        stored = self.rows.trials.combine_chunks()
        first = np.full((len(plan.cells), stored["block"].to_numpy().max(initial=0) + 1), -1)  # each block's first row
        rows = np.arange(0, len(stored), plan.trials)
        first[stored["cell"].to_numpy()[rows], stored["block"].to_numpy()[rows]] = rows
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
                f"{self.rows.place(row['cell'], row['block'])}, trial {row['trial']}: "
                f"{name} is recorded as {spell(was.get(name))[:60]}, and is now {spell(row[name])[:60]}"
                for was, row in zip(old, work.compute(unit).trials.to_pylist(), strict=True)
                for name in islice((name for name in row if row[name] != was.get(name)), 1)
            ]

        faults, pool = [], ThreadPoolExecutor(self.workers)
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
