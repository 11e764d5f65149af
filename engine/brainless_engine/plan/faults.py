"""What is wrong with a plan, and where."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from brainless_engine.errors import BrainlessError, hint

Key = tuple[str, ...]
MOST_OFFERED = 30
# A comment or a string. Each ends somewhere even if it is left open, so that one pass finds them all.
_TEXT = re.compile(
    r'''#[^\n]*|"""(?:\\.?|[^\\])*?(?:"{3,5}|\Z)|"(?:\\.|[^"\\\n])*+"?|''' r"'{3}.*?(?:'{3,5}|\Z)|'[^'\n]*+'?",
    re.DOTALL,
)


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


def label_hint(name: str, labels: Iterable[str]) -> str:
    """`hint` among a plan's own labels, of which there may be too many to list or to search."""
    first = list(islice(labels, MOST_OFFERED + 1))
    if len(first) <= MOST_OFFERED:
        return hint(name, first)
    return f"Allowed: {', '.join(first[:5])} and the plan's others"


def skeleton(text: str) -> str:
    """TOML with each comment blanked and each string turned into a bare word of its length."""
    return _TEXT.sub(lambda found: (" " if found[0][0] == "#" else "s") * len(found[0]), text)


def key_lines(text: str) -> dict[Key, int]:
    """The line on which each key of a valid document first appears. No TOML library reports this."""
    lines: dict[Key, int] = {}
    table: Key = ()
    for number, statement in _statements(text + "\n"):
        keys = list(_keys(tomllib.loads(statement)))
        if statement.lstrip().startswith("["):
            table = keys[-1]
        else:
            keys = [table + key for key in keys]
        for key in keys:
            lines.setdefault(key, number)
    return lines


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each heading or assignment with its first line. It ends at a line break outside all brackets and strings."""
    start, depth, number = 0, 0, 1
    for mark in re.finditer(r"[][{}]|\n(?:\s*\n)?", skeleton(text)):
        depth += (mark[0] in "[{") - (mark[0] in "]}")
        if depth == 0 and mark[0][0] == "\n":
            statement, start = text[start : mark.end()], mark.end()
            yield number, statement
            number += statement.count("\n")


def _keys(table: dict[str, Any]) -> Iterator[Key]:
    for name, value in table.items():
        yield (name,)
        if isinstance(value, dict):
            yield from ((name, *key) for key in _keys(value))
