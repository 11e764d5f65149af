"""Notices cheaply, mostly from names and times, whether a stopped record has changed since it was last written."""

from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

from brainless_engine.disk import retry_stale
from brainless_engine.runs.record import layout
from brainless_engine.runs.record.status import Status

LARGE = 2**20  # bytes, beyond which only a thorough look reads a file, so that a list of runs stays quick
SLACK = 1.0  # seconds by which a file system's clock may lag


@retry_stale
def as_left(record: Path, status: Status) -> bool:
    """Whether the status was written for this ledger, and every listed file is there and seems unchanged."""
    try:
        ledger = layout.parse_ledger(layout.read_or_empty(record / layout.LEDGER))
    except ValueError:
        return False
    if status.ledger:
        counted = status.ledger == layout.ledger_digest(ledger)
    else:  # the status does not say which ledger it counted
        counted = status.state == "completed" and status.done == status.total and not layout.unlisted(record, ledger)
    stopped = status.updated.timestamp() - SLACK
    intact = (seems_intact(record / name, checksum, stopped) for name, checksum in ledger.items())
    return counted and status.revision == layout.revision(ledger) and all(intact)


@retry_stale
def seems_intact(path: Path, checksum: str, since: float = 0) -> bool:
    """Whether a file is there and, if it is small and was touched after that time, has its checksum."""
    try:
        found = path.stat()
    except FileNotFoundError:
        return False
    return (
        found.st_size > LARGE or found.st_ctime < since or _intact(path, checksum, (found.st_ctime_ns, found.st_size))
    )


@retry_stale
def signature(record: Path) -> Hashable:
    """Return a value that changes whenever a file that an inspection reads does."""
    copies = [layout.read_or_empty(record / name) for name in (layout.LEDGER, layout.SPARE)]
    names = sorted({layout.STATUS, *(name for copy in copies for name in layout.entries(copy))})
    return *copies, *(_changed_at(record / name) for name in names)


def _changed_at(path: Path) -> int | None:
    """Return the time of the file's last change, which `cp -p` and `unzip` cannot set back."""
    try:
        return path.stat().st_ctime_ns
    except FileNotFoundError:
        return None


@lru_cache(maxsize=4096)
def _intact(path: Path, checksum: str, version: Hashable) -> bool:
    """Check a file against its checksum. The answer is cached for each version of the file, because viewers poll."""
    return layout.intact(path, checksum)
