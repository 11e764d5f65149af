"""File helpers: writes that a crash cannot leave half done, and reads that survive a stale NFS handle."""

import errno
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import BinaryIO, ParamSpec, TypeVar

from platformdirs import user_state_path

P = ParamSpec("P")
T = TypeVar("T")

STALE_PAUSES = (0, 0.01, 0.05, 0.2, 0.5, 1, 2)  # seconds before each further attempt


def retry_stale(read: Callable[P, T]) -> Callable[P, T]:
    """Make a function that opens its own files try again when it meets a stale handle.

    NFS gives that error when another host replaces a file that is being read. Opening it again finds the new one.
    """

    @wraps(read)
    def patient(*arguments: P.args, **options: P.kwargs) -> T:
        for pause in STALE_PAUSES:
            try:
                return read(*arguments, **options)
            except OSError as error:
                if error.errno != errno.ESTALE:
                    raise
            time.sleep(pause)
        return read(*arguments, **options)

    return patient


@retry_stale
def read_bytes(path: Path) -> bytes:
    return path.read_bytes()


@retry_stale
def read_end(path: Path, most: int) -> str:
    """Return the last `most` bytes of a file as text."""
    with path.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - most))
        return file.read().decode(errors="replace")


@retry_stale
def exists(path: Path) -> bool:
    return path.exists()


def sync_folder(path: Path) -> None:
    """Flush a folder's entries to disk, so that a rename in it survives a crash."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def replacing(path: Path, drafts: Path | None = None) -> Iterator[BinaryIO]:
    """Open a file that appears at `path` complete and synced, or not at all.

    It keeps the permissions of one it replaces.

    Until then it is a hidden file beside `path`, or in the folder `drafts`.
    """
    path.parent.mkdir(exist_ok=True)
    # The whole name might leave no room for the rest.
    draft = (drafts or path.parent) / f".{path.name[:50]}.{os.urandom(4).hex()}.draft"
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def expanded(path: str | Path) -> Path:
    """Replace a leading ~ in a path. One that names no user stays as it is, where `Path.expanduser` would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def state_folder() -> Path:
    """Return the user's folder for what belongs to no one record: the queue, SLURM's job files and unsaved drafts."""
    return user_state_path("brainless-console")
