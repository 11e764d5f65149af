"""The rows of the Runs page: the runs in a folder, each read again only when it has changed."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from rich.text import Text

from brainless_console.render.notebook import tag_line
from brainless_console.render.summaries import state
from brainless_console.render.text import bar, fitted, percent, plain
from brainless_engine import Run, list_runs
from brainless_engine.errors import RecordError
from brainless_engine.runs.finding import Searchable
from brainless_engine.runs.record.status import Status

NAME_WIDTH = 24
HEADER = ["name", "state", "progress", "trials", "started", "question"]


class Entry(NamedTuple):
    """One run in the list, with the texts of its row under HEADER."""

    run: Run
    created: datetime
    status: Status | None  # None if the record cannot be read
    problem: str
    row: list[str]
    searchable: Searchable

    @classmethod
    def read(cls, run: Run) -> "Entry":
        """Read a run's status, and write its row. A record that cannot be read gets a row that says so."""
        searchable = Searchable.read(run.path)
        try:
            status, created = run.status(), run.created
        except RecordError as error:
            row = [run.id[-24:], "unreadable", "", "", "", ""]
            return cls(run, datetime.fromtimestamp(0, UTC), None, str(error), row, searchable)
        row = [
            status.name,
            state(status).plain,
            f"{bar(status.done, status.total, 6).plain} {percent(status.done, status.total):>4}",
            f"{status.total:,}",
            f"{created.astimezone():%Y-%m-%d %H:%M}",
            " ".join([*tag_line(searchable.notebook).split(), *status.question.split()]),
        ]
        return cls(run, created, status, "", row, searchable)

    @property
    def label(self) -> Text:
        """The run's line in a list to choose from."""
        name, state, _, _, started, _ = self.row
        return plain(f"{name}  {started}  {state}  {self.run.id[-6:]}  {tag_line(self.searchable.notebook)}".rstrip())

    def matches(self, words: str) -> bool:
        """Whether a filter finds the run, as `status --find` would or in its row."""
        return not words or self.searchable.matches(words, " ".join(self.row))


ORDERS: dict[str, Callable[[Entry], Any]] = {
    "newest first": lambda entry: -entry.created.timestamp(),
    "oldest first": lambda entry: entry.created,
    "by name": lambda entry: entry.row[0].casefold(),
    "by state": lambda entry: entry.row[1],
    "by progress": lambda entry: entry.status.done / entry.status.total if entry.status else -1,
    "largest first": lambda entry: -entry.status.total if entry.status else 0,
}


class Listing:
    """The runs in a folder. It remembers each entry, with the time at which its record was last modified."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._known: dict[str, tuple[int, Entry]] = {}

    def read(self, selected: Run | None = None) -> list[Entry]:
        """List every run. The selected one is always read again, as damage to a file leaves its folder unchanged."""
        known = {}
        for run in list_runs(self.folder):
            try:
                stamp = run.modified()
            except OSError:
                continue  # deleted this moment
            last_stamp, entry = self._known.get(run.id, (0, None))
            # A supervisor's death changes no file, so a live run is always read again.
            if selected and selected.path == run.path:
                entry = Entry.read(selected)
            elif entry is None or last_stamp != stamp or not entry.status or entry.status.active:
                entry = Entry.read(run)
            known[run.id] = stamp, entry
        self._known = known
        entries = [entry for _, entry in known.values()]
        short = _short_names(frozenset(entry.row[0] for entry in entries))
        return [entry._replace(row=[short[entry.row[0]], *entry.row[1:]]) for entry in entries]


@lru_cache(maxsize=1)
def _short_names(names: frozenset[str]) -> dict[str, str]:
    """Fit the runs' names into their column, keeping the parts that tell them apart."""
    return dict(zip(names, fitted(names, NAME_WIDTH), strict=True))
