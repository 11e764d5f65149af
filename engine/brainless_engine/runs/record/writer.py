"""Writes a record. Files are synced first and listed in the ledger second, so a crash leaves nothing half-counted."""

import io
import json
import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import BinaryIO

from brainless_engine import environment
from brainless_engine.disk import replacing
from brainless_engine.errors import RecordError
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import Plan
from brainless_engine.plugins import loading
from brainless_engine.runs.record import layout, turns
from brainless_engine.runs.record.layout import Ledger, StoredPlan
from brainless_engine.runs.record.status import Status, now


class Writer:
    """Adds files to a record. Only the holder of the record's lock may have a writer.

    It continues the `turn` that it is given, or else takes the next one (see turns.py).
    """

    def __init__(self, path: Path, ledger: Ledger, turn: int | None = None) -> None:
        self.path = path
        self.ledger = ledger  # as committed
        self.turn = turn or turns.take(path, turns.latest(path))
        self._turn_folder = turns.folder(path, self.turn)  # changes go through it, so they fail after the turn
        self._added: Ledger = {}

    @contextmanager
    def adding(self, name: str) -> Iterator[BinaryIO]:
        """Open a new file of the commit that is under way."""
        with self._replacing(name) as file:
            yield file
            if name not in self._added and os.path.lexists(self.path / name):
                self.set_aside(name)
                self.note(f"a file that this run did not write was in the way of {name}; it is in {layout.DAMAGED}/")
            self._added[name] = ""  # from here on, a failure must take it back
        self._added[name] = layout.checksum(self.path / name)

    def add(self, name: str, data: bytes) -> None:
        with self.adding(name) as file:
            file.write(data)

    @contextmanager
    def commit(self, drop: Sequence[str] = ()) -> Iterator[None]:
        """Add the files written in this block to the record and remove those in `drop`, all at once or not at all."""
        self._added = {}
        try:
            yield
            listed = layout.read_or_empty(self.path / layout.LEDGER)
            if listed != layout.format_ledger(self.ledger) and layout.is_whole_ledger(listed):
                raise RecordError(f"{layout.LEDGER} was replaced while the run was going; resume the run to go on")
            self.list_files({name: each for name, each in self.ledger.items() if name not in drop} | self._added)
        except Exception:
            # A commit that fails at its very end has happened.
            now_listed = layout.entries(layout.read_or_empty(self.path / layout.LEDGER))
            self._remove([name for name in self._added if name not in now_listed])
            raise
        self._remove(drop)

    def list_files(self, ledger: Ledger) -> None:
        """Replace the ledger and its spare copy."""
        data = layout.format_ledger(ledger)
        # Both copies are written before either is put in place, so a full disk cannot come between them.
        with self._replacing(layout.SPARE) as spare:
            spare.write(data)
            spare.flush()
            with self._replacing(layout.LEDGER) as file:
                file.write(data)
        self.ledger = ledger

    def set_aside(self, name: str) -> None:
        """Move a file, if it is there, to the folder of damaged files."""
        if os.path.lexists(self.path / name):
            with self._in_turn():
                (self._turn_folder / ".." / name).rename(self.path / self._name_aside(name))

    def copy_aside(self, name: str) -> None:
        """Copy a file, if it has any content, to the folder of damaged files."""
        if data := layout.read_or_empty(self.path / name):
            with self._replacing(self._name_aside(name)) as file:
                file.write(data)

    def _name_aside(self, name: str) -> str:
        """Return an unused name in the folder of damaged files."""
        (self.path / layout.DAMAGED).mkdir(exist_ok=True)
        stamp, flat = f"{now():%Y%m%d-%H%M%S}", name.replace("/", "-")[-200:]
        places = (f"{layout.DAMAGED}/{stamp}{f'.{number}' if number else ''}-{flat}" for number in count())
        return next(place for place in places if not os.path.lexists(self.path / place))

    def _remove(self, names: Sequence[str]) -> None:
        """Delete files that this writer has just written or merged."""
        for name in names:
            with suppress(FileNotFoundError), self._in_turn():
                (self._turn_folder / ".." / name).unlink()

    @contextmanager
    def _replacing(self, name: str) -> Iterator[BinaryIO]:
        turns.check(self.path, self.turn)
        with self._in_turn(), replacing(self.path / name, self._turn_folder) as file:
            yield file

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        """Raise Displaced in place of an OSError that comes from having lost the record to another writer."""
        try:
            yield
        except OSError:
            turns.check(self.path, self.turn)
            raise

    def add_plan(self, text: str, plan: Plan, given: PlanFile | None = None) -> None:
        """Store the next revision of the plan. If the `given` file was a BrainlessLab plan, store that too."""
        revision = layout.revision(self.ledger) + 1 if self.ledger else 1
        if given and given.imported:
            self.add(layout.plan_file(revision, ".brainlesslab.toml"), given.text.encode())
        self.add(layout.plan_file(revision, ".toml"), text.encode())
        dynamics = layout.dynamics(plan)
        decided = layout.decision_file(revision - 1) in self._added
        interim = plan.undecided and decided and self._version() >= 2  # format 1 has none
        kept = replace(plan, cells=()) if interim else plan
        stored = StoredPlan(plan=kept, dynamics=dynamics, plugins=loading.declarations(dynamics), interim=interim)
        text = stored.model_dump_json(exclude={name for name in ("plugins", "interim") if not getattr(stored, name)})
        self.add(layout.plan_file(revision, ".json"), text.encode())
        self.add_sources(stored)

    def _version(self) -> int:
        """Return the record's format version, which stays that of the release that began it."""
        return layout.Header.model_validate_json(layout.read_or_empty(self.path / layout.HEADER)).version

    def add_sources(self, stored: StoredPlan) -> None:
        """Store the source of the plan's plug-ins, unless the record has it.

        It is there to be read, and is never run.
        """
        for name in {loading.stored_as(each.sha256) for each in stored.plugins} - self.ledger.keys():
            self.add(name, loading.sources()[name].text.encode())

    def add_environment(self, versions: dict[str, str]) -> None:
        """Keep the versions and the source that compute trials, unless the record has them already."""
        text = json.dumps(versions, indent=2).encode()
        source = f"environments/engine-{environment.source_hash()}.zip"
        if (name := f"environments/{environment.digest(text)}.json") not in self.ledger:
            self.add(name, text)
        if source not in self.ledger:
            archive = io.BytesIO()
            with zipfile.ZipFile(archive, "w") as zipped:
                for name, data in environment.source().items():
                    zipped.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
            self.add(source, archive.getvalue())

    def note(self, message: str) -> None:
        """Append a line to the log, in the same form as the supervisor's."""
        with (self.path / layout.LOG).open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"{now():{layout.LOG_TIME}} {message}\n")

    def publish(self, status: Status) -> None:
        """Write the status, stamped with the time, this writer's turn and the ledger's digest."""
        status.updated, status.turn = now(), self.turn
        status.ledger = layout.ledger_digest(self.ledger) if self.ledger else ""
        with self._replacing(layout.STATUS) as file:
            file.write(status.model_dump_json(indent=1).encode())
