"""A run's notes and tags. They lie beside its results and outside its ledger, so they never affect `verify`.

Each note and each tag is a file of its own. So any number of people can add to a run at once, with no lock.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from brainless_engine import disk
from brainless_engine.errors import BrainlessError

FOLDER = "notebook"
LONGEST_NOTE = 20_000  # characters
_TIME = "%Y%m%dT%H%M%S.%fZ"
_NOTE = re.compile(r"(\d{8}T\d{6}\.\d{6}Z)-\w+\.txt")
_TAG = re.compile(r"\w[\w.-]{0,39}")


class Note(NamedTuple):
    written: datetime
    text: str
    file: str  # its name in the notebook's folder


class Notebook(NamedTuple):
    """A run's notes, oldest first, and its tags, in alphabetical order."""

    notes: list[Note]
    tags: list[str]


def read(record: Path) -> Notebook:
    """Read a record's notebook, passing over any file that is not a note or a tag, or cannot be read."""
    notebook = Notebook([], [])
    with suppress(OSError):
        for path in sorted((record / FOLDER).iterdir()):
            if path.suffix == ".tag" and _TAG.fullmatch(path.stem):
                notebook.tags.append(path.stem)
            elif named := _NOTE.fullmatch(path.name):
                with suppress(OSError, ValueError):
                    text = disk.read_bytes(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n").strip()
                    notebook.notes.append(Note(datetime.fromisoformat(named[1]), text, path.name))
    return notebook


def tag_names(given: Iterable[str]) -> list[str]:
    """Read tags as a user types them: in any letter case, and perhaps several between commas or spaces."""
    tags = [tag.removeprefix("#").lower() for text in given for tag in str(text).replace(",", " ").split()]
    for tag in tags:
        if not _TAG.fullmatch(tag):
            raise BrainlessError(f"a tag is one word of up to 40 letters, digits, _, - or dots, not '{tag[:64]}'")
    return list(dict.fromkeys(tags))


def change(record: Path, text: str, tags: Iterable[str], untag: Iterable[str], remove: int | None) -> None:
    """Add a note and tags, and take away tags and the note of that number, from 1. A refused change changes nothing."""
    notebook, added, dropped, text = read(record), tag_names(tags), tag_names(untag), text.strip()
    if len(text) > LONGEST_NOTE:
        raise BrainlessError(f"a note has at most {LONGEST_NOTE:,} characters, and this has {len(text):,}")
    if missing := [tag for tag in dropped if tag not in notebook.tags]:
        raise BrainlessError(f"no tag '{missing[0]}' to take off. It has: {', '.join(notebook.tags) or 'none'}")
    if remove is not None and not 1 <= remove <= len(notebook.notes):
        raise BrainlessError(f"no note {remove} to remove. It has {len(notebook.notes)}")
    new = {f"{tag}.tag": "" for tag in added}
    if text:
        new[f"{datetime.now(UTC):{_TIME}}-{os.urandom(2).hex()}.txt"] = f"{text}\n"
    for name, content in new.items():
        with disk.replacing(record / FOLDER / name) as file:
            file.write(content.encode(errors="replace"))
    for name in [f"{tag}.tag" for tag in dropped] + ([notebook.notes[remove - 1].file] if remove else []):
        (record / FOLDER / name).unlink(missing_ok=True)
    os.utime(record)  # which tells the consoles that list it to read it again


def files(notebook: Notebook) -> dict[str, str]:
    """Give the text of a notebook's files, by their paths in the record."""
    texts = {note.file: f"{note.text}\n" for note in notebook.notes} | {f"{tag}.tag": "" for tag in notebook.tags}
    return {f"{FOLDER}/{name}": text for name, text in texts.items()}
