"""Locks that the kernel drops when their holder dies, however it dies.

They are bare `flock` calls because a launcher hands its open lock to the supervisor that it starts,
so that a record is never without an owner in between.
"""

import fcntl
from pathlib import Path
from typing import BinaryIO


def take(path: Path) -> BinaryIO | None:
    """The locked file, or None if somebody has it. Closing it releases the lock."""
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def held(path: Path) -> bool:
    """Looks without writing, so it works on a read-only record."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
