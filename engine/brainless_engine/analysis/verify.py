"""Checks a record: its files, its own consistency, its decisions, and its trials against a fresh computation."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby
from operator import call
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from brainless_engine import environment
from brainless_engine.analysis import consistency, decisions
from brainless_engine.analysis.consistency import SHOWN
from brainless_engine.analysis.search import checks as search_checks
from brainless_engine.errors import BrainlessError, RecordError
from brainless_engine.plan.estimate import bundles
from brainless_engine.runs import compatibility, work
from brainless_engine.runs.compatibility import check_dynamics, require_plugins
from brainless_engine.runs.record import Record, layout
from brainless_engine.runs.record.snapshot import in_multiples, with_schema
from brainless_engine.systems.base import Progress
from brainless_engine.systems.parameters import format_value
from brainless_engine.systems.preparations import SLOW, Job, Preparation

T = TypeVar("T")


class Check(NamedTuple):
    """The result of one check. It has passed if there are no faults."""

    name: str
    checked: str  # what was looked at
    faults: list[str]


def verify(
    record: Record, blocks: int | None, workers: int, progress: Progress = lambda share: None
) -> Iterator[Check]:
    """Check a record, and yield the result of each check in turn.

    `blocks` of every cell are picked at random and computed again. None means all of them, and only then are the slow
    preparations made again too.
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
    with suppress(RecordError):  # the checks below report this error
        require_plugins(record.id, record.stored_plan())
    verifier = _Verifier(record, workers, progress)
    checks: dict[str, Callable[[], tuple[str, list[str]]]] = {
        "plans": lambda: consistency.plans(record),
        "rows": verifier.rows.counted,
        "decisions": lambda: decisions.recheck(record),
        "preparations": lambda: verifier.preparations(slow=blocks is None),
        "trials": lambda: verifier.trials(blocks),
    }
    with suppress(RecordError):
        if record.plan().search:
            checks["search"] = lambda: search_checks.verify(
                record, blocks, lambda jobs: _map_in_threads(call, zip(jobs), workers)
            )
    for name, check in checks.items():
        try:
            yield (done := Check(name, *check()))
        except BrainlessError as error:
            yield (done := Check(name, "could not be checked", [str(error)]))
        if name == "rows" and done.faults:
            return


def _map_in_threads(job: Callable[..., T], arguments: Iterable[tuple[Any, ...]], workers: int) -> Iterator[T]:
    """Yield the results of jobs in order. Unlike a pool's `map`, this submits only a few jobs at a time."""
    pool, running = ThreadPoolExecutor(workers), deque[Future[T]]()
    try:
        for each in arguments:
            running.append(pool.submit(job, *each))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        yield from (future.result() for future in running)
    finally:
        pool.shutdown(cancel_futures=True)


class _Verifier:
    """The checks that compute preparations and trials again."""

    def __init__(self, record: Record, workers: int, progress: Progress) -> None:
        self.record, self.workers, self.progress = record, workers, progress
        self.ledger, self.rows = record.ledger(), consistency.Rows(record)

    def _needed(self) -> dict[str, Preparation]:
        """Return the preparations that the plan needs, by file name.

        Callers are about to compute, so this raises an error if the dynamics differ from the record's, or if a
        preparation that finished blocks share is missing.
        """
        stored = self.record.stored_plan()
        check_dynamics(self.record.id, stored)
        for cell in np.flatnonzero(self.rows.done.any(axis=1)).tolist():
            for each in stored.plan.preparations[cell]:
                if each.block is None and each.file not in self.ledger:
                    raise RecordError(f"{each.file} is missing; resume the run to repair it")
        return {name: each for name, (_, each) in stored.plan.all_preparations.items()}

    def _read(self, preparations: Iterable[Preparation]) -> dict[str, bytes]:
        return {name: self.record.read(name, self.ledger) for name in {each.file for each in preparations}}

    def _is_reproduced(self, preparation: Preparation) -> bool:
        """Whether a fresh preparation equals the stored one. The cache is not used, as it may be the source."""
        fresh = self.record.plan().system.prepare(preparation, Job(self._read(preparation.needs), self.workers))
        return fresh == self.record.read(preparation.file, self.ledger)

    def preparations(self, slow: bool) -> tuple[str, list[str]]:
        """Make the preparations again, the slow ones only if `slow`. Return what was checked, and the faults.

        Those that were read from the user's own files are checked by their checksums alone.
        """
        plan, needed = self.record.plan(), self._needed()
        prepared = sorted(needed.keys() & self.ledger)
        remade = [name for name in prepared if not needed[name].local and (slow or needed[name].seconds < SLOW)]
        faults = [f"{name} differs from a fresh one" for name in remade if not self._is_reproduced(needed[name])]
        faults += self._possible_causes() if faults else []
        for kind in sorted({each.kind for each in needed.values()}):
            faults += [f"{name} is of no cell" for name in layout.parts(self.ledger, f"{kind}s") if name not in needed]
        trusted = [needed[name] for name in prepared if name not in remade]
        given = sum(each.local for each in trusted)
        checked = [f"{len(remade)} made again" + (", and the scores adjusted by them" if plan.calibrations else "")]
        checked += [f"{given} read from files at the launch, and taken as stored"] if given else []
        checked += (
            [f"{len(trusted) - given} slow, and NOT made again (--all does that)"] if len(trusted) > given else []
        )
        return "; ".join(checked), faults + self.rows.misadjusted()

    def trials(self, count: int | None) -> tuple[str, list[str]]:
        """Compute `count` blocks of each cell again, or all. Return what was checked, and the faults."""
        self._needed()
        plan, chosen = self.record.plan(), self._chosen(count)
        total, done, differing, faults = int(np.count_nonzero(chosen)) * plan.trials, 0, 0, list[str]()
        for rows, found in _map_in_threads(self._differences, self._units(chosen), self.workers):
            done, differing, faults = done + rows, differing + len(found), (faults + found)[:SHOWN]
            self.progress(done / total)
        if done != total:
            faults.append(f"{total - done:,} trials are not where their file's own index says")
        if differing > SHOWN:
            faults.append(f"and {differing - SHOWN:,} more")
        checked = f"{done:,} of {len(self.rows.trials):,} computed again"
        return checked, faults + self._possible_causes() if faults else []

    def _chosen(self, count: int | None) -> NDArray[np.bool_]:
        """Pick `count` of each bundle's finished blocks at random, and mark them in an array [cell id, block]."""
        done, chosen, rng = self.rows.done, np.zeros_like(self.rows.done), np.random.default_rng()
        for ids in (np.array([cell.id for cell in cells]) for cells in bundles(self.record.plan())):
            picked = np.ix_(ids, rng.permutation(np.flatnonzero(done[ids].any(axis=0)))[:count])
            chosen[picked] = done[picked]
        return chosen

    def _units(self, chosen: NDArray[np.bool_]) -> Iterator[tuple[work.Unit, pa.Table]]:
        """Yield the units of work that gave the chosen blocks, each with its stored rows."""
        plan, stored = self.record.plan(), self.rows.trials
        by_id = {cell.id: cell for cell in plan.cells}
        bundle = {cell.id: number for number, cells in enumerate(bundles(plan)) for cell in cells}
        pieces = stored.read(stored.types, blocks=np.flatnonzero(chosen.any(axis=0)))
        pieces = (piece.filter(chosen[piece["cell"].to_numpy(), piece["block"].to_numpy()]) for piece in pieces)
        for piece in in_multiples(filter(len, pieces), plan.trials):
            places = zip(*(piece[name].to_numpy()[:: plan.trials].tolist() for name in ("cell", "block")), strict=True)
            first = 0
            for (_, block), together in groupby(places, lambda place: (bundle[place[0]], place[1])):
                cells = [by_id[cell] for cell, _ in together]
                prepared = self._read(
                    each for cell in cells for each in plan.preparations[cell.id] if each.block in (None, block)
                )
                columns = list(plan.columns.values())
                unit = work.Unit(cells, range(block, block + 1), plan.trials, plan.seeds, columns, prepared)
                yield unit, piece.slice(first, len(cells) * plan.trials)
                first += len(cells) * plan.trials

    def _differences(self, unit: work.Unit, old: pa.Table) -> tuple[int, list[str]]:
        """Compute a unit again. Return its number of trials, and a fault for each trial that differs."""
        new = work.compute(unit).trials
        old = with_schema(old, self.rows.trials.schema(new.column_names))
        unequal, faults = [name for name in new.column_names if not new[name].equals(old[name])], []
        for row in range(len(new)) if unequal else ():
            values = ((name, old[name][row].as_py(), new[name][row].as_py()) for name in unequal)
            if differing := next((each for each in values if each[1] != each[2]), None):
                name, was, now = differing
                place = self.rows.place(unit.cells[row // unit.trials].id, unit.blocks[0])
                change = f"{name} is recorded as {format_value(was)[:60]}, and is now {format_value(now)[:60]}"
                faults.append(f"{place}, trial {row % unit.trials}: {change}")
        return len(new), faults

    def _possible_causes(self) -> list[str]:
        """Describe what differs between this installation and those that computed the record."""
        cause = compatibility.draws_difference(self.record)
        return [*filter(None, [cause]), *environment.compared(self.record.environments())]
