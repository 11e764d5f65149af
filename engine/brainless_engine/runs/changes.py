"""Notices cheaply, mostly from names and times, that a stopped record is not as its last writer left it."""

from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

from brainless_engine.disk import retry_stale
from brainless_engine.runs import layout
from brainless_engine.runs.status import Status


@retry_stale
def as_left(record: Path, status: Status) -> bool:
    """Whether the status counts this very ledger, and each of its files is there and unchanged."""
    try:
        ledger = layout.parse_ledger(layout.remains(record / layout.LEDGER))
    except ValueError:
        return False
    if status.ledger:
        counted = status.ledger == layout.ledger_digest(ledger)
    else:  # the status does not say which ledger it counted
        counted = status.state == "completed" and status.done == status.total and not layout.unlisted(record, ledger)
    return counted and status.revision == layout.revision(ledger) and not suspects(record, ledger)


def suspects(record: Path, ledger: layout.Ledger) -> list[str]:
    """The listed files that are missing or have been changed. Only those touched since the last commit are read."""
    committed = _changed_at(record / layout.LEDGER) or 0
    times = {name: _changed_at(record / name) for name in ledger}
    return [
        name
        for name, time in times.items()
        if time is None or (time >= committed and not _intact(record / name, time, ledger[name]))
    ]


@retry_stale
def signature(record: Path) -> Hashable:
    """A value that changes whenever a file that an inspection reads does."""
    copies = [layout.remains(record / name) for name in (layout.LEDGER, layout.SPARE)]
    names = sorted({layout.STATUS, *(name for copy in copies for name in layout.entries(copy))})
    return *copies, *(_changed_at(record / name) for name in names)


def _changed_at(path: Path) -> int | None:
    """The time of the file's last change, which `cp -p` and `unzip` cannot set back."""
    try:
        return path.stat().st_ctime_ns
    except FileNotFoundError:
        return None


@lru_cache(maxsize=4096)
def _intact(path: Path, changed_at: int, expected: str) -> bool:
    """Remembered, because viewers poll."""
    return layout.intact(path, expected)
