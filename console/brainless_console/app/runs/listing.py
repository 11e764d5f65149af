"""The records in a folder, read again only where they have changed."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from rich.cells import cell_len, set_cell_size

from brainless_console.render.summaries import state
from brainless_console.render.text import bar, percent
from brainless_engine.disk import retry_stale
from brainless_engine.errors import RecordError
from brainless_engine.runs.home import records
from brainless_engine.runs.record import Record, layout
from brainless_engine.runs.record.status import Status

HEADER = ["name", "state", "progress", "trials", "started", "question"]


class Entry(NamedTuple):
    record: Record
    created: datetime
    status: Status | None  # None if the record cannot be read
    problem: str
    row: list[str]

    @classmethod
    def read(cls, record: Record) -> "Entry":
        try:
            status, created = record.status(), record.header.created
        except RecordError as error:
            row = [record.id[-24:], "unreadable", "", "", "", ""]
            return cls(record, datetime.fromtimestamp(0, UTC), None, str(error), row)
        row = [
            status.name if cell_len(status.name) <= 24 else f"{set_cell_size(status.name, 23)}…",
            state(status).plain,
            f"{bar(status.done, status.total, 6).plain} {percent(status.done, status.total):>4}",
            f"{status.total:,}",
            f"{created.astimezone():%Y-%m-%d %H:%M}",
            " ".join(status.question.split()),
        ]
        return cls(record, created, status, "", row)

    def matches(self, words: str) -> bool:
        text = " ".join([self.record.id, *self.row, self.status.name if self.status else ""]).casefold()
        return all(word in text for word in words.casefold().split())


ORDERS: dict[str, Callable[[Entry], Any]] = {
    "newest first": lambda entry: -entry.created.timestamp(),
    "oldest first": lambda entry: entry.created,
    "by name": lambda entry: entry.row[0].casefold(),
    "by state": lambda entry: entry.row[1],
    "by progress": lambda entry: entry.status.done / entry.status.total if entry.status else -1,
    "largest first": lambda entry: -entry.status.total if entry.status else 0,
}


@retry_stale
def _written(record: Path) -> int:
    """Every commit renames a file in the record's folder, and a copy over it rewrites the ledger in place."""
    ledger = record / layout.LEDGER
    return max(record.stat().st_mtime_ns, ledger.stat().st_ctime_ns if ledger.exists() else 0)


class Listing:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._known: dict[str, tuple[int, Entry]] = {}

    def read(self, selected: Record | None = None) -> list[Entry]:
        """Every record. The selected one is read afresh, since damage to a file leaves no mark on its folder."""
        known = {}
        for record in records(self.folder):
            try:
                stamp = _written(record.path)
            except OSError:
                continue  # deleted this moment
            seen, entry = self._known.get(record.id, (0, None))
            # A supervisor's death changes no file, so a live run is always read again.
            if selected and selected.path == record.path:
                entry = Entry.read(selected)
            elif entry is None or seen != stamp or not entry.status or entry.status.active:
                entry = Entry.read(record)
            known[record.id] = stamp, entry
        self._known = known
        return [entry for _, entry in known.values()]
