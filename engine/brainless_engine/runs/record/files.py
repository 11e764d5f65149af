"""Reads the files of a record, and checks each committed one against its checksum in the ledger."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from brainless_engine import disk
from brainless_engine.errors import RecordError
from brainless_engine.plan.former_defaults import add_newer_parameters
from brainless_engine.plugins import loading
from brainless_engine.runs.record import layout
from brainless_engine.runs.record.layout import Header, Ledger, StoredPlan
from brainless_engine.runs.record.status import STARTING, Status

T = TypeVar("T")


class RecordFiles:
    """Reads a record's files. The subclass `Record` also works out the run's present status from them."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._plan: tuple[str, StoredPlan] | None = None

    @property
    def id(self) -> str:
        return self.path.name

    @cached_property
    def header(self) -> Header:
        header = self.parse(layout.HEADER, Header.model_validate_json)
        if header.version > layout.VERSION:
            raise RecordError(f"{self.id} has record format {header.version}; upgrade brainless-console to open it")
        return header

    def as_interrupted(self, status: Status) -> Status:
        """Return a copy of an active status, marked as interrupted because its supervisor has died.

        If the supervisor died as it started, the note quotes the last line of its log.
        """
        last = self.log(2000).strip().rpartition("\n")[2]
        if status.note == STARTING and last and not last.endswith(STARTING):
            return status.stopped("interrupted", f"its supervisor ended as it started, with: {last}")
        return status.stopped("interrupted", "its supervisor is gone; resume it to go on")

    def ledger(self) -> Ledger:
        self.header  # noqa: B018 - raises for a newer format
        return self.parse(layout.LEDGER, layout.parse_ledger)

    def stored_plan(self, ledger: Ledger | None = None, revision: int | None = None) -> StoredPlan:
        """Return the plan in force, or an earlier revision, with any newer parameters filled in.

        An interim revision is stored without its cells, so they are rebuilt from the revision before it. This also
        registers the declarations of the plan's plug-ins, without running their code. The last plan read is cached by
        its checksum and not its name, since the user may copy another version of the record over this one.
        """
        ledger = ledger or self.ledger()
        name = layout.plan_file(revision := revision or layout.revision(ledger), ".json")
        if self._plan is None or self._plan[0] != ledger.get(name):
            stored = self.parse(name, StoredPlan.model_validate_json, ledger)
            if stored.interim:
                with self.reading(name):
                    if revision == 1:
                        raise ValueError("no revision comes before the first")
                    stored = stored.after(self.stored_plan(ledger, revision - 1).plan)
            loading.declare(stored.plugins)
            if unknown := [kind for kind, version in layout.dynamics(stored.plan).items() if not version]:
                raise RecordError(
                    f"{self.id} uses {unknown[0][:64]}, which this installation lacks; "
                    "open it with the release named in its environments folder"
                )
            add_newer_parameters(stored.plan)
            self._plan = ledger[name], stored
        return self._plan[1]

    def read(self, name: str, ledger: Ledger) -> bytes:
        """Return the content of a committed file, checked against its checksum."""
        return self.parse(name, bytes, ledger)

    def log(self, most: int = 200_000) -> str:
        """Return the end of the supervisor's log."""
        try:
            return disk.read_end(self.path / layout.LOG, most)
        except FileNotFoundError:
            return ""

    def parse(self, name: str, parse: Callable[[bytes], T], ledger: Ledger | None = None) -> T:
        """Read and parse one file. It is checked against its checksum if a ledger is given."""
        with self.reading(name):
            data = disk.read_bytes(self.path / name)
            if ledger is not None and hashlib.sha256(data).hexdigest() != ledger.get(name):
                raise ValueError
            return parse(data)

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """Turn a failure to read or parse one of the record's files into a RecordError that says what to do."""
        try:
            yield
            return
        except FileNotFoundError:
            fault = "is missing"
        except OSError as error:
            if error.errno:  # pyarrow gives none for a file that it cannot make sense of
                raise RecordError(f"{self.id}: {name} cannot be read: {error.strerror}") from None
            fault = "is damaged"
        except (ValueError, RecursionError):
            fault = "is damaged"
        raise RecordError(f"{self.id}: {name} {fault}; {layout.repair_advice(self.path, name)}")
