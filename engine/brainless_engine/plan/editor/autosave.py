"""Keeps unsaved drafts in the user's state folder, where they outlive the console.

Each draft has a file of its own, and a lock that its console holds. The kernel drops the lock however the console
ends, so a draft that nobody holds is one to offer back.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple

from brainless_engine import locks
from brainless_engine.disk import replacing, state_folder
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.editor.drafts import Draft

FOLDER = "drafts"  # in the state folder


class Autosave:
    """The file and lock in which one draft is kept."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or state_folder() / FOLDER / f"{os.urandom(8).hex()}.json"
        self._lock: BinaryIO | None = None

    def keep(self, draft: Draft) -> None:
        """Store the draft if it has unsaved work, and otherwise forget it."""
        if draft.unsaved:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._hold()
            with replacing(self.path) as file:
                file.write(json.dumps(asdict(draft)).encode())
        elif self._lock:
            self.discard()

    def recover(self) -> Draft:
        """Lock and return a draft that was left behind. Raises if it is gone, damaged or open in another console."""
        self._hold()
        try:
            return Draft(**json.loads(self.path.read_bytes()))
        except (FileNotFoundError, TypeError, ValueError):
            self.release()
            raise BrainlessError(f"the draft {self.path} is gone or damaged") from None

    def discard(self) -> None:
        """Delete the stored draft and its lock file."""
        self._hold()
        self.path.unlink(missing_ok=True)
        self.path.with_suffix(".lock").unlink(missing_ok=True)
        self.release()

    def release(self) -> None:
        """Give up the lock and keep the file, so that any console can recover the draft."""
        if self._lock:
            self._lock.close()
            self._lock = None

    def _hold(self) -> None:
        """Take the draft's lock unless we have it already. Raises if another console has it."""
        self._lock = self._lock or locks.take(self.path.with_suffix(".lock"))
        if not self._lock:
            raise BrainlessError("that draft is open in another console")


class Left(NamedTuple):
    """A draft that no console has open."""

    path: Path
    when: datetime
    draft: Draft


def left_behind() -> list[Left]:
    """Return the saved drafts that no console has open, newest first."""
    found = []
    for path in (state_folder() / FOLDER).glob("*.json"):
        autosave = Autosave(path)
        with suppress(BrainlessError, OSError):
            found.append(Left(path, datetime.fromtimestamp(path.stat().st_mtime), autosave.recover()))
        autosave.release()
    return sorted(found, key=lambda left: left.when, reverse=True)
