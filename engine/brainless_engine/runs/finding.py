"""Searches runs by their names, plans, notes and tags. It reads only small files, so that it stays quick."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from brainless_engine import disk
from brainless_engine.runs.record import layout, notebook

_STRING_OR_COMMENT = re.compile(r'''("""[\s\S]*?"""|"(?:\\.|[^"\\\n])*"|'[^'\n]*')|#.*''')
_TERM = re.compile(r'"([^"]*)"|(\S+)')


class Searchable(NamedTuple):
    """All that a run can be found by. Its texts are in folded case."""

    plan: str  # the text of the plan in force, without its comments
    words: str  # its id, notes and tags
    notebook: notebook.Notebook

    @classmethod
    def read(cls, record: Path) -> Self:
        """Read a record, even a damaged one, for as much as it has."""
        plan, book = "", notebook.read(record)
        with suppress(OSError):
            revision = 1
            while (record / layout.plan_file(revision + 1, ".toml")).exists():
                revision += 1
            plan = disk.read_bytes(record / layout.plan_file(revision, ".toml")).decode(errors="replace")
        words = "\n".join([record.name, *book.tags, *(" ".join(note.text.split()) for note in book.notes)])
        return cls(_STRING_OR_COMMENT.sub(r"\1", plan).casefold(), words.casefold(), book)

    def matches(self, text: str, further: str = "") -> bool:
        """Whether every word or "quoted phrase" occurs here or in `further`, and every KEY=VALUE holds."""
        everything = f"{self.words}\n{self.plan}\n{further.casefold()}"
        terms = _TERM.findall(re.sub(r"\s*=\s*", "=", text.casefold()))
        return all(
            self._has(*word.split("=", 1)) if "=" in word else phrase + word in everything for phrase, word in terms
        )

    def _has(self, key: str, value: str) -> bool:
        """Whether it has that tag, model or task, or its plan gives the key that value, alone or in a list."""
        if key == "tag":
            return value in self.notebook.tags
        if key in ("model", "task"):
            return bool(re.search(rf"\b{key}s\.{re.escape(value)}\b", self.plan)) or self._has("kind", value)
        given = re.findall(rf"(?<![\w-]){re.escape(key)}\s*=\s*(\[[^\]]*\]|[^,}}\n]*)", self.plan)
        items = {_plain(item) for values in given for item in values.strip("[]").split(",")}
        return _plain(value) in items if value else bool(given)


def _plain(text: str) -> str | float:
    """Read a value without its quotes, and a number as a number, so that .5 finds 0.50."""
    try:
        return float(text)
    except ValueError:
        return text.strip().strip("\"'")
