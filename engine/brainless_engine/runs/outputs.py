"""Names and writes files for the user. A file is written whole or not at all, and replaces another only on request."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from brainless_engine.disk import expanded, replacing
from brainless_engine.errors import BrainlessError

MOST_STEM_BYTES = 100  # a file name may have 255 bytes, and some are made of two stems


def stem(text: str, most: int = 60, ascii_only: bool = False) -> str:
    """Turn a user's text into part of a file name: its words joined by hyphens, in at most `most` characters."""
    words = re.sub(r"[^A-Za-z0-9]+" if ascii_only else r"\W+", "-", text).strip("-")[:most]
    return words.encode()[:MOST_STEM_BYTES].decode(errors="ignore").rstrip("-")


def destination(given: Path, suffix: str, overwrite: bool = False) -> Path:
    """Return the path with that suffix, or raise if it cannot be written. Call it before the slow work begins."""
    path = expanded(given)
    if path.is_dir():
        raise BrainlessError(f"{path} is a folder; name a file")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise BrainlessError(f"{path.parent} is not a folder that can be written to")
    path = path if path.suffix.lower() == suffix else path.with_name(path.name + suffix)
    if path.exists() and not overwrite:
        raise BrainlessError(f"{path} exists; choose another name")
    return path


@contextmanager
def writing(path: Path, overwrite: bool = False) -> Iterator[BinaryIO]:
    """Open a file that appears at `path` once it is complete. Unless `overwrite` is set, raise if one is there."""
    with replacing(path) as file:
        yield file
        path.touch(exist_ok=overwrite)  # claims the name, or raises
