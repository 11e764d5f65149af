"""Locks that the kernel drops when their holder dies, however it dies.

They are bare `flock` calls because a launcher hands its open lock to the supervisor that it starts,
so that a record is never without an owner in between.
"""

import errno
import fcntl
from pathlib import Path
from typing import BinaryIO

from brainless_engine import forks
from brainless_engine.disk import retry_stale


class Unsupported(OSError):
    """The file system has no locks, as with Lustre's `noflock` or NFS without its lock service."""


@retry_stale
def take(path: Path) -> BinaryIO | None:
    """Lock a file and return it, or return None if another holder has the lock. Closing the file releases it."""
    with forks.postponed:
        file = path.open("ab", buffering=0)
        forks.keep_private(file)
    taken = False
    try:
        taken = _flock(file, fcntl.LOCK_EX)
    finally:
        if not taken:
            file.close()
    return file if taken else None


@retry_stale
def held(path: Path) -> bool:
    """Whether anyone holds the lock. This writes nothing, so it works on a read-only record."""
    try:
        with path.open("rb") as file:
            if free := _flock(file, fcntl.LOCK_SH):
                fcntl.flock(file, fcntl.LOCK_UN)  # closing would not release it if a fork has just copied the file
            return not free
    except FileNotFoundError:
        return False


def supported(lock: BinaryIO) -> bool:
    """Whether the file system of this open lock file has locks at all.

    It finds out by trying to lock the file, so it takes the lock if that is free. Pass a file whose lock you hold or
    mean to hold.
    """
    try:
        _flock(lock, fcntl.LOCK_EX)
    except Unsupported:
        return False
    return True


def _flock(file: BinaryIO, kind: int) -> bool:
    """Try to take a lock without waiting, and return whether that worked. Raises Unsupported if there are no locks."""
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP):
            raise Unsupported(error.errno, "its file system does not support locks (flock)", file.name) from None
        raise
    return True
