"""A plan that is being edited. Saving it never replaces a file that the user has not agreed to replace."""

import os
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from brainless_engine import disk
from brainless_engine.environment import digest
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.brainlesslab.importing import recognised
from brainless_engine.plan.files import PlanFile, shipped_plans
from brainless_engine.plan.limits import MOST_BYTES

BLANK = 'name = "my-study"\n'


class Conflict(BrainlessError):
    """Saving would replace something that the user has not seen. `found` identifies it, for `Draft.save`."""

    def __init__(self, message: str, found: str) -> None:
        super().__init__(message)
        self.found = found


@dataclass
class Draft:
    """The text of a plan in the editor, with where it came from and how to write it back."""

    text: str  # with plain line endings, and no byte order mark
    kept: str  # the text that exists elsewhere too: in its file, a shipped plan or a record
    origin: str  # where it came from, in words for the user
    path: str = ""  # of its file, if it has one
    on_disk: str = ""  # the digest of that file, when last read or written
    newline: str = "\n"
    encoding: str = "utf-8"
    original: str = ""  # the BrainlessLab plan that it was made from

    @classmethod
    def copy(cls, file: PlanFile, origin: str) -> Self:
        """Return a draft that has a plan's text and belongs to no file."""
        text = file.effective().removeprefix("\ufeff").replace("\r\n", "\n")
        return cls(text, text, origin, original=file.text if file.imported else "")

    @classmethod
    def open(cls, name: str | Path) -> Self:
        """Open a plan by its path, or by the name of a shipped plan. Shipped and BrainlessLab plans open as copies."""
        path = _located(name)
        if path.exists() and not (path.is_file() or path.is_dir()):  # reading a pipe would never end
            raise BrainlessError(f"{name} is not a plain file")
        # The bytes come first: should the file change between the two reads, saving then asks.
        data = _read(path) if path.is_file() else None
        file = PlanFile.open(name)
        if file.imported:
            return cls.copy(file, f"import of {path.name}")
        if len(file.text) > MOST_BYTES:
            raise BrainlessError(f"{name} is longer than the limit of {MOST_BYTES:,} characters")
        if data is None or _is_shipped(path):
            return cls.copy(file, f"copy of {Path(name).stem}")
        newline, encoding = "\r\n" if b"\r\n" in data else "\n", "utf-8-sig" if data.startswith(BOM_UTF8) else "utf-8"
        return cls(file.text, file.text, path.name, str(path), digest(data), newline, encoding)

    @property
    def unsaved(self) -> bool:
        return self.text != self.kept

    def file(self) -> PlanFile:
        """Return the draft as a plan. An unedited import is returned as its original, so that a record keeps that."""
        original = PlanFile(self.original, self.origin)
        return original if original.imported and original.effective() == self.text else PlanFile(self.text, self.origin)

    def save(self, name: str | Path, replacing: str = "") -> None:
        """Write the draft, valid or not. Raises Conflict if that would replace content that the user has not seen.

        To replace it all the same, pass the Conflict's `found` as `replacing`.
        """
        path = _located(name)
        if _is_shipped(path):
            raise BrainlessError(f"{path.name} is a shipped plan; save yours under another name")
        if not path.parent.is_dir():
            raise BrainlessError(f"there is no folder {path.parent}")
        if path.exists():
            if not path.is_file() or not os.access(path, os.W_OK):
                raise BrainlessError(f"{path} is not a file that you may write")
            there = _read(path)
            if recognised(there.decode("utf-8-sig", "replace")) and not recognised(self.text):
                raise BrainlessError(f"{path.name} is a BrainlessLab plan; save yours under another name")
            found, own = digest(there), str(path) == self.path
            if found != replacing and not (own and found == self.on_disk):
                raise Conflict(f"{path} {'has changed on disk since you opened it' if own else 'exists'}", found)
        data = self.text.replace("\n", self.newline).encode(self.encoding)
        try:
            with disk.replacing(path) as file:
                file.write(data)
        except OSError as error:
            raise BrainlessError(f"{path} cannot be written: {error.strerror}") from None
        self.kept, self.origin, self.path, self.on_disk = self.text, path.name, str(path), digest(data)


def _located(name: str | Path) -> Path:
    """Resolve a path through any links, so that saving changes the file and leaves the link."""
    try:
        return Path(name).expanduser().resolve()
    except (RuntimeError, ValueError) as error:  # an unknown ~user, a loop of links, a null character
        raise BrainlessError(f"{name} is not a usable path: {error}") from None


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8 * MOST_BYTES)  # more than any plan, without loading a large file named by mistake


def _is_shipped(path: Path) -> bool:
    return path in (each.resolve() for each in shipped_plans().values())
