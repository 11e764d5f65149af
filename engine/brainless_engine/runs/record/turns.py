"""Gives a record one writer at a time, even where locks do not reach between hosts.

Each writer takes the next numbered turn by making a folder, which only one can do. Every file that it writes is
drafted in that folder and renamed out of it. The next writer begins by removing the folder, so from then on the file
system itself refuses the earlier writer's commits, however long that one has been stalled.
"""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from brainless_engine.disk import exists, retry_stale


class Displaced(BaseException):
    """The record is no longer this process's, so nothing more may be written to it."""


def folder(record: Path, turn: int) -> Path:
    """Return the folder in which the writer with this turn drafts its files."""
    return record / f".writer-{turn}"


def latest(record: Path) -> int:
    """Return the number of the last turn that was taken, or 0."""
    return max(_taken(record), default=0)


def take(record: Path, after: int) -> int:
    """Take the turn that follows `after`, and end all earlier ones. Raises Displaced if another writer was quicker."""
    turn = after + 1
    try:
        folder(record, turn).mkdir()
    except FileExistsError:
        raise Displaced("another process has just begun to write to it") from None
    taken = _taken(record)
    if max(taken, default=0) != turn:
        shutil.rmtree(folder(record, turn), ignore_errors=True)
        raise Displaced("another process has just begun to write to it")
    for earlier in taken - {turn}:
        # Moving it ends that turn in one step. Removing it also voids the handles that other NFS clients have cached.
        ended = folder(record, turn) / f"ended-{earlier}"
        with suppress(FileNotFoundError):
            folder(record, earlier).rename(ended)
        shutil.rmtree(ended, ignore_errors=True)
    check(record, turn)
    return turn


def check(record: Path, turn: int) -> None:
    """Raise Displaced if that turn is over."""
    if not exists(folder(record, turn)):
        raise Displaced("another process has taken it over" if exists(record) else "the record was moved or removed")


@retry_stale
def _taken(record: Path) -> set[int]:
    return {int(found[1]) for path in record.iterdir() if (found := re.fullmatch(r"\.writer-([1-9]\d*)", path.name))}
