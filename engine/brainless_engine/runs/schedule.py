"""Keeps track of the work that a run has left, and hands it out in order."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa

from brainless_engine.plan.estimate import UNIT_BYTES, block_bytes, bundles, search_seconds
from brainless_engine.plan.schema import Plan
from brainless_engine.runs.record import layout
from brainless_engine.runs.record.files import RecordFiles
from brainless_engine.runs.record.snapshot import Part
from brainless_engine.runs.record.status import Progress
from brainless_engine.runs.search.history import History
from brainless_engine.runs.work import Unit
from brainless_engine.systems.preparations import SLOW

COUNTED = ("cell", "block", "failed")  # the columns of block means that `Schedule.count` reads


class Schedule:
    """The blocks of each cell that are done, and the units of work that would complete the rest."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.done = np.zeros((len(plan.cells), plan.blocks), bool)  # [cell id, block]: committed
        self._blocks = np.zeros(len(plan.cells), np.int64)  # how many are done. This and the next two are by cell id
        self._failed = np.zeros(len(plan.cells), np.int64)
        self._seconds = np.zeros(len(plan.cells))  # the estimated cost of a block
        self.history = History(plan) if plan.search else None  # of the candidates, which are not among the cells
        self._bundles = bundles(plan)
        self._tasks: dict[str, list[int]] = {}
        self._most: list[int] = []  # for each bundle, the blocks that a unit may have
        for cells in self._bundles:
            ids, cost = [cell.id for cell in cells], plan.system.cost(cells, plan.trials)
            self._seconds[ids] = cost.seconds / len(cells)
            self._most.append(UNIT_BYTES // block_bytes(plan, cells, cost))
            self._tasks.setdefault(cells[0].task, []).extend(ids)

    def recount(self, record: RecordFiles, ledger: layout.Ledger) -> None:
        """Mark as done every block whose means the record holds."""
        for name in layout.parts(ledger, "means"):
            for means in Part(record, name, ledger).pieces(COUNTED):
                self.count(means)
        self.recount_search(record, ledger)

    def recount_search(self, record: RecordFiles, ledger: layout.Ledger) -> None:
        if self.plan.search:
            self.history = History.read(record, self.plan, ledger=ledger)

    @property
    def complete(self) -> bool:
        """Whether every trial of this revision of the plan is done."""
        return bool(self.done.all()) and (not self.history or self.history.complete)

    @cached_property
    def _search_seconds(self) -> float:
        return search_seconds(self.plan)

    def count(self, means: pa.Table) -> None:
        """Mark the blocks of these committed means as done, and add up their failed trials."""
        cells = means["cell"].to_numpy()
        self.done[cells, means["block"].to_numpy()] = True
        np.add.at(self._blocks, cells, 1)
        np.add.at(self._failed, cells, means["failed"].to_numpy())

    @property
    def seconds_left(self) -> float:
        """The estimated time that the remaining trials would take on one core."""
        to_come = self._seconds.sum() * (self.plan.growth - 1) * self.plan.blocks
        if history := self.history:
            to_come += self._search_seconds * (1 - history.done[:, history.search.cells].mean())
        return float(self._seconds @ (self.plan.blocks - self._blocks) + to_come)

    def seconds_to_prepare(self, ledger: layout.Ledger) -> float:
        """Estimate the time for the preparations that the record lacks, such as the trainings of later blocks."""
        return sum(each.seconds for name, (_, each) in self.plan.all_preparations.items() if name not in ledger)

    def progress(self) -> dict[str, Progress]:
        """Return each task's counts of done, failed and expected trials."""
        done, failed = self.history.counts() if self.history else (Counter(), Counter())
        return {
            task: Progress(
                done=int(self._blocks[ids].sum()) * self.plan.trials + done[task],
                failed=int(self._failed[ids].sum()) + failed[task],
                total=self.plan.expected_trials[task],
            )
            for task, ids in self._tasks.items()
        }

    def stage(self, first: int, prepared: Mapping[str, bytes], at_once: int) -> range:
        """Return the blocks to prepare and run next, from `first` on.

        They end once they need `at_once` slow preparations that belong to a single block. Where blocks have no such
        preparations, one stage holds them all.
        """
        lacking = sorted(
            each.block
            for name, (_, each) in self.plan.all_preparations.items()
            if each.block is not None and each.seconds >= SLOW and name not in prepared
        )
        return range(first, lacking[at_once - 1] + 1 if len(lacking) > at_once else self.plan.blocks)

    def units(self, stage: range, prepared: Mapping[str, bytes], seconds: float, gently: bool = True) -> Iterator[Unit]:
        """Yield a stage's missing work, lowest block first, so that every curve exists early and then sharpens.

        Quick blocks go out several at a time, up to about `seconds` of work. If `gently`, the first units are smaller.
        """
        plan, columns = self.plan, list(self.plan.columns.values())
        ids = [np.array([cell.id for cell in cells]) for cells in self._bundles]
        uses: list[dict[int | None, set[str]]] = [defaultdict(set) for _ in ids]  # preparations, by their block
        for files, cells in zip(uses, self._bundles, strict=True):
            for each in (each for cell in cells for each in plan.preparations[cell.id]):
                files[each.block].add(each.file)
        queue = [(stage.start, index) for index in range(len(ids))]
        while queue:
            first, index = heapq.heappop(queue)
            most = min(
                seconds / self._seconds[ids[index]].sum(), self._most[index], first + 1 if gently else stage.stop
            )
            done = self.done[ids[index], first : min(first + max(1, int(most)), stage.stop)]
            alike = (done == done[:, :1]).all(axis=0)
            blocks = range(first, first + (len(alike) if alike.all() else int(alike.argmin())))
            if cells := [cell for cell, skip in zip(self._bundles[index], done[:, 0], strict=True) if not skip]:
                needed = {name: prepared[name] for block in (None, *blocks) for name in uses[index].get(block, ())}
                yield Unit(cells, blocks, plan.trials, plan.seeds, columns, needed)
            if blocks.stop < stage.stop:
                heapq.heappush(queue, (blocks.stop, index))
