"""Writes that a crash cannot leave half done."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that appears at `path` whole and on disk, or not at all. It keeps the permissions of one it replaces."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.draft")  # the whole name might leave no room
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
    """With a leading ~ replaced. One that names no user stays as it is, where `Path.expanduser` would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
