"""What is wrong with a plan, and where."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from brainless_engine.errors import BrainlessError

Key = tuple[str, ...]


class Fault(NamedTuple):
    key: Key  # as the file spells it; empty for the file as a whole
    message: str
    line: int | None = None
    source: str = ""  # the file, or the option that set the key

    def __str__(self) -> str:
        place = f"{self.source}:{self.line}" if self.line else self.source
        return ": ".join(filter(None, (place, ".".join(self.key)[:120], self.message)))


class PlanError(BrainlessError):
    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__("\n".join(map(str, faults)))
        self.faults = list(faults)


def key_lines(text: str) -> dict[Key, int]:
    """The line on which each key of a valid document first appears. No TOML library reports this."""
    lines: dict[Key, int] = {}
    table: Key = ()
    statement, first = "", 1
    for number, line in enumerate(text.split("\n"), 1):
        statement += line + "\n"
        if number > first and not re.search(r"""\]|\}|'''|\"\"\"""", line):
            continue  # a value that spans lines can end only at a closing mark
        try:
            keys = list(_keys(tomllib.loads(statement)))
        except tomllib.TOMLDecodeError:
            continue
        if statement.lstrip().startswith("["):
            table = keys[-1]
        else:
            keys = [table + key for key in keys]
        for key in keys:
            lines.setdefault(key, first)
        statement, first = "", number + 1
    return lines


def _keys(table: dict[str, Any]) -> Iterator[Key]:
    for name, value in table.items():
        yield (name,)
        if isinstance(value, dict):
            yield from ((name, *key) for key in _keys(value))
