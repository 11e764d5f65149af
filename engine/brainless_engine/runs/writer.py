"""Writes a record. Files are synced first and listed in the ledger second, so a crash leaves nothing half-counted."""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from brainless_engine import environment
from brainless_engine.disk import replacing
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import Plan
from brainless_engine.plugins import loading
from brainless_engine.runs import layout
from brainless_engine.runs.layout import Ledger, StoredPlan
from brainless_engine.runs.status import Status, now


class Writer:
    """Only the holder of the record's lock may have one."""

    def __init__(self, path: Path, ledger: Ledger) -> None:
        self.path = path
        self.ledger = ledger  # as committed
        self._added: Ledger = {}

    @contextmanager
    def adding(self, name: str) -> Iterator[BinaryIO]:
        """A new file of the commit under way."""
        with replacing(self.path / name) as file:
            yield file
        self._added[name] = layout.checksum(self.path / name)

    def add(self, name: str, data: bytes) -> None:
        with self.adding(name) as file:
            file.write(data)

    @contextmanager
    def commit(self, drop: Sequence[str] = ()) -> Iterator[None]:
        """The files added inside join the record, and those in `drop` leave it, all at once or not at all."""
        self._added = {}
        try:
            yield
        except Exception:
            for name in self._added:
                (self.path / name).unlink()
            raise
        self.list_files({name: checksum for name, checksum in self.ledger.items() if name not in drop} | self._added)
        for name in drop:
            (self.path / name).unlink(missing_ok=True)

    def list_files(self, ledger: Ledger) -> None:
        data = layout.format_ledger(ledger)
        # Both copies are written before either is put in place, so a full disk cannot come between them.
        with replacing(self.path / layout.SPARE) as spare:
            spare.write(data)
            spare.flush()
            with replacing(self.path / layout.LEDGER) as file:
                file.write(data)
            self.ledger = ledger

    def add_plan(self, text: str, plan: Plan, given: PlanFile | None = None) -> None:
        """The next revision of the plan. The file that was `given` for it is kept too, if it had to be imported."""
        revision = layout.revision(self.ledger) + 1 if self.ledger else 1
        if given and given.imported:
            self.add(layout.plan_file(revision, ".brainlesslab.toml"), given.text.encode())
        self.add(layout.plan_file(revision, ".toml"), text.encode())
        dynamics = layout.dynamics(plan)
        stored = StoredPlan(plan=plan, dynamics=dynamics, plugins=loading.declarations(dynamics))
        text = stored.model_dump_json(exclude=None if stored.plugins else {"plugins"})
        self.add(layout.plan_file(revision, ".json"), text.encode())
        self.add_sources(stored)

    def add_sources(self, stored: StoredPlan) -> None:
        """Of its plug-ins, unless the record has them already. They are there to be read, and are never run."""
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
        """A line in the log, in the supervisor's own form."""
        with (self.path / layout.LOG).open("a") as log:
            log.write(f"{now():{layout.LOG_TIME}} {message}\n")

    def publish(self, status: Status) -> None:
        status.updated = now()
        with replacing(self.path / layout.STATUS) as file:
            file.write(status.model_dump_json(indent=1).encode())
