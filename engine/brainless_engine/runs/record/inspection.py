"""Finds out which files of a stopped record can be trusted. Viewers and repairs use the same findings."""

from contextlib import suppress
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from brainless_engine.errors import RecordError
from brainless_engine.runs.record import batches, changes, layout
from brainless_engine.runs.record.files import RecordFiles
from brainless_engine.runs.record.layout import Ledger
from brainless_engine.runs.record.snapshot import Part
from brainless_engine.runs.record.status import Status
from brainless_engine.runs.schedule import COUNTED, Schedule

MISSING = "is missing or damaged"
MOST_NAMED = 3  # files in one sentence


class Contents:
    """The files that one copy of the ledger lists, sorted into sound and faulty, with the trials that they hold."""

    def __init__(self, record: RecordFiles, listed: Ledger, intact: Ledger) -> None:
        self.listed = listed
        self.faults = {name: MISSING for name in listed if name not in intact}
        self.sound = {name: intact[name] for name in intact if intact.keys() >= set(batches.paired_files(name))}
        self.revision = layout.revision(listed)
        self.plan = record.stored_plan(self.sound).plan
        self._schedule = Schedule(self.plan)
        for name in layout.parts(self.sound, "means"):
            if fault := self._count(record, name):
                for paired in batches.paired_files(name):
                    self.faults[paired] = fault
                    del self.sound[paired]
        self._schedule.recount_search(record, self.sound)
        self.tasks = self._schedule.progress()
        self.done = sum(task.done for task in self.tasks.values())
        self.failed = sum(task.failed for task in self.tasks.values())
        self.finished = self._schedule.complete and not self.plan.undecided

    def _count(self, record: RecordFiles, name: str) -> str:
        """Add a file of block means to the count. Return why it cannot be counted, or else an empty string."""
        held, rows = np.zeros_like(self._schedule.done), 0
        try:
            part = Part(record, name, self.sound)
            for means in part.pieces(COUNTED):
                cells, blocks, _ = (means[column].to_numpy() for column in COUNTED)
                held.flat[np.ravel_multi_index((cells, blocks), held.shape)] = True
                rows += len(means)
        except (RecordError, KeyError, TypeError, ValueError, pa.ArrowException):
            return "is damaged, or holds rows that are not of this plan"
        if np.count_nonzero(held & ~self._schedule.done) < rows:
            return "repeats trials that are already counted"
        for means in part.pieces(COUNTED):
            self._schedule.count(means)
        return ""

    @property
    def rank(self) -> tuple[int, int, int]:
        """A sort key that is higher for the copy of the ledger that keeps more of the run."""
        others = [name for name in self.sound if name.partition("/")[0] not in (*batches.FOLDERS, layout.SEARCHED)]
        return self.revision, self.done, len(others)


class Inspection:
    """The findings on a stopped record: its faults, its unlisted files, and what a repair would keep.

    Nothing is written. Either the ledger or its spare is believed, and never a mixture, since they may come from
    different copies of the run.
    """

    def __init__(self, record: RecordFiles, thorough: bool = True) -> None:
        self.record = record
        intact = layout.intact if thorough else changes.seems_intact
        self._intact = cache(lambda name, checksum: intact(record.path / name, checksum))
        self.stored: Status | None = None
        with suppress(ValueError):
            self.stored = Status.model_validate_json(layout.read_or_empty(record.path / layout.STATUS))
        data = layout.read_or_empty(record.path / layout.LEDGER)
        listed, spare = layout.entries(data), layout.entries(second := layout.read_or_empty(record.path / layout.SPARE))
        self._whole = layout.is_whole_ledger(data)
        if not (self._whole or layout.is_whole_ledger(second)):
            spare = layout.rebuilt(record.path) or spare
        self._readable = self._contents(listed)  # what readers of the record see
        self.kept = self._choose(listed, spare)  # what a repair keeps; None if it cannot be repaired

        if self.kept is None:
            named = listed if layout.HEADER in listed else spare
            self.faults = {name: MISSING for name, checksum in named.items() if not self._intact(name, checksum)}
            if layout.HEADER not in named or not any(map(layout.irreplaceable, self.faults)):
                self.faults = {layout.LEDGER: "and its spare are both damaged"}
            self.unlisted = []
            return
        self.faults = dict(self.kept.faults)
        if self.kept is not self._readable or not self._whole:
            self.faults[layout.LEDGER] = "is damaged, or older than its spare" if self._whole else MISSING
        if self.stored is None:
            self.faults[layout.STATUS] = MISSING
        elif not self.faults and self._miscounts_failures(self.kept):
            self.faults[layout.STATUS] = f"counts {self.stored.failed:,} failed trials, and it has {self.kept.failed:,}"
        elif not self.faults and self._overstated(self.kept):
            self.faults[layout.STATUS] = (
                f"counts {self.stored.done:,} of {self.stored.total:,} trials and {layout.LEDGER} lists "
                f"{self.kept.done:,} of {self.kept.plan.expected_total:,}, so one of them is from another copy"
            )
        self.unlisted = layout.unlisted(record.path, self.kept.listed)

    def _contents(self, listed: Ledger) -> Contents | None:
        """Return what is left of the listed files, or None if one that cannot be made again is missing or changed."""
        intact = {name: checksum for name, checksum in listed.items() if self._intact(name, checksum)}
        essential = {layout.HEADER, layout.plan_file(1, ".json"), *filter(layout.irreplaceable, listed)}
        return Contents(self.record, listed, intact) if essential <= intact.keys() else None

    def _choose(self, listed: Ledger, spare: Ledger) -> Contents | None:
        """Return the ledger's contents, unless they have a fault and the spare's are better."""
        read, stored = self._readable, self.stored
        if spare == listed:
            return read
        counted_spare = stored and stored.ledger == layout.ledger_digest(spare)
        if read and stored and self._whole and not (read.faults or self._overstated(read) or counted_spare):
            return read
        if counted_spare and not read:
            return self._contents(spare)
        # A spare that another copy has left behind must neither undo a revision nor bring in one of its own.
        revision, ours = layout.revision(spare), layout.revision(listed)
        if revision < ours or (self._whole and stored and revision > max(ours, stored.revision)):
            return read
        return max(filter(None, [read, self._contents(spare)]), key=lambda each: each.rank, default=None)

    def _overstated(self, contents: Contents) -> bool:
        """Whether the stored status claims more progress than the files hold.

        A crash can only leave it claiming less.
        """
        stored = self.stored
        if stored is None:
            return False
        if stored.state == "completed" and stored.revision == contents.revision:
            return not contents.finished or stored.done != contents.done
        return stored.revision > contents.revision or stored.done > contents.done

    def _miscounts_failures(self, contents: Contents) -> bool:
        """Whether the stored status agrees with the files on the trials done, but not on how many failed."""
        return bool(self.stored and self.stored.done == contents.done and self.stored.failed != contents.failed)

    @property
    def complete(self) -> bool:
        """Whether the run is completed and undamaged, so that resuming it has nothing to do."""
        kept, stored = self.kept, self.stored
        if not (kept and stored) or self.faults or self.unlisted:
            return False
        prepared = kept.plan.all_preparations.keys() <= kept.sound.keys()
        return stored.state == "completed" and stored.revision == kept.revision and prepared

    def status(self) -> Status:
        """Return the run's status, with its trials counted as a reader of the record finds them."""
        counted = self._readable if self._readable and self._whole else self.kept
        status = self.stored
        if counted:
            status = status or Status.starting(counted.plan)
            if status.revision != counted.revision:
                status = status.revised(counted.plan, counted.revision)
            status = status.model_copy(update={"tasks": counted.tasks})
        if status is None:
            raise RecordError(f"{self.record.id}: {self.diagnosis()}")
        if self.faults:
            return status.stopped("damaged", self.diagnosis())
        return self.record.as_interrupted(status) if status.active else status

    def diagnosis(self) -> str:
        """Say what is wrong with the record, and what to do about it."""
        if self.kept is None:
            if layout.LEDGER in self.faults:
                return f"{layout.LEDGER} {self.faults[layout.LEDGER]}; restore one from a copy, or run its plan again"
            name = min(filter(layout.irreplaceable, self.faults))
            return f"{name} {MISSING}; {layout.restore_advice(name)}"
        faults = [f"{name} {fault}" for name, fault in self.faults.items()]
        advice = "resume the run to repair it"
        if self.unlisted and self.stored and self.stored.done > self.kept.done:
            advice += (
                f". That sets aside {self.describe_unlisted()}. To keep them instead, restore a newer {layout.LEDGER}"
            )
        return f"{_first_few(faults, '; ')}; {advice}"

    def describe_unlisted(self) -> str:
        """Name the files that the ledger does not list, and count the trial rows in them."""
        rows = 0
        for name in self.unlisted:
            if name.startswith("trials/"):
                with suppress(OSError, pa.ArrowException):
                    rows += pq.read_metadata(self.record.path / name).num_rows
        holding = f", with {rows:,} trial row{'s' if rows > 1 else ''}" if rows else ""
        files = "a file" if len(self.unlisted) == 1 else f"{len(self.unlisted):,} files"
        named = sorted(self.unlisted, key=lambda name: not name.startswith("trials/"))
        return f"{files} that the ledger does not list ({_first_few(named, ', ')}){holding}"


def _first_few(items: list[str], separator: str) -> str:
    more = [f"and {len(items) - MOST_NAMED:,} more"] if len(items) > MOST_NAMED else []
    return separator.join([*items[:MOST_NAMED], *more])
