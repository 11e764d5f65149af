"""Finds out what in a stopped record can be trusted, and clears away the rest."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from brainless_engine.errors import RecordError
from brainless_engine.runs import batches, layout
from brainless_engine.runs.layout import Ledger
from brainless_engine.runs.record import Record
from brainless_engine.runs.schedule import Schedule
from brainless_engine.runs.status import Status, now
from brainless_engine.runs.writer import Writer


class Inspection:
    """For the holder of the lock. Nothing is written before `repair`, so a refusal leaves the record as it was."""

    def __init__(self, record: Record) -> None:
        self.record = record
        listed, spare = (layout.entries(layout.remains(record.path / name)) for name in (layout.LEDGER, layout.SPARE))
        # Whatever either copy of the ledger lists was once committed, so a file that matches one of them is good.
        intact = {name: each for name, each in {*listed.items(), *spare.items()} if layout.intact(self._at(name), each)}
        self.sound: Ledger = batches.usable(intact)
        whole = layout.remains(self._at(layout.LEDGER)) == layout.format_ledger(listed)
        whole = whole and self.sound.items() <= listed.items()
        self.damaged = sorted(name for name in (listed if whole else spare or listed) if name not in intact)
        self._checksums = spare | listed
        self._lost = {twin for name in self.damaged for twin in batches.twins(name)}
        if not {layout.HEADER, layout.plan_file(1, ".json")} <= {*listed, *spare}:
            raise RecordError(f"{record.id}: {layout.LEDGER} and its spare are both damaged; restore one from a copy")
        for name in self.damaged:
            if layout.irreplaceable(name):
                raise RecordError(f"{record.id}: {name} is missing or damaged; restore it from a copy")
        if not whole:
            self.damaged.append(layout.LEDGER)
        self._schedule = Schedule(record.stored_plan(self.sound).plan)
        self._schedule.recount(record, self.sound)
        try:
            completed = record.stored_status().state == "completed"
        except RecordError:
            completed = False
            self.damaged.append(layout.STATUS)
        self.complete = completed and not self.damaged and bool(self._schedule.done.all())

    def check_unchanged(self, reread: Mapping[str, bytes]) -> None:
        """Of what is read again from the user's files: the trials that are kept were run on the old content."""
        for name, data in reread.items():
            if name in self.damaged and hashlib.sha256(data).hexdigest() != self._checksums[name]:
                raise RecordError(
                    f"{self.record.id}: {name} is missing or damaged, and the file that it was read from has changed "
                    "since; restore one of them from a copy"
                )

    def repair(self) -> tuple[Writer, Status]:
        """A writer of the mended record, and the status that it now has."""
        writer = Writer(self.record.path, self.sound)
        unborn = [layout.plan_file(layout.revision(self.sound) + 1, suffix) for suffix in (".json", ".toml")]
        unborn.append(layout.decision_file(layout.revision(self.sound)))
        for path in (*map(self._at, (layout.PAUSE, layout.RESERVE, *unborn)), *self.record.path.rglob(".*.draft")):
            path.unlink(missing_ok=True)
        for name in self.damaged:
            writer.note(f"{name} is missing or damaged; it is set aside in {layout.DAMAGED}/ and made again")
        status = Status.starting(self._schedule.plan, layout.revision(self.sound))
        status.tasks = self._schedule.progress()
        if layout.STATUS in self.damaged:
            self._set_aside(layout.STATUS)
        if self.damaged:
            writer.publish(status)  # first, so that a crash never leaves `completed` on a record that has lost rows
        if layout.LEDGER in self.damaged:
            self._set_aside(layout.LEDGER)
        writer.list_files(self.sound)
        for name in self._lost - self.sound.keys():
            self._set_aside(name)
        for path in (path for folder in batches.FOLDERS for path in self._at(folder).glob("*.parquet")):
            if path.relative_to(self.record.path).as_posix() not in self.sound:
                path.unlink()  # a crash came before its commit, or after the commit of its merge
        return writer, status

    def _at(self, name: str) -> Path:
        return self.record.path / name

    def _set_aside(self, name: str) -> None:
        self._at(layout.DAMAGED).mkdir(exist_ok=True)
        with suppress(FileNotFoundError):
            self._at(name).replace(self._at(layout.DAMAGED) / f"{now():%Y%m%d-%H%M%S}-{name.replace('/', '-')}")
