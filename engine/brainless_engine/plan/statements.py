"""Splits TOML text into statements, so that a fault can be given its line, and an edit can leave the rest alone."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import tomli_w

from brainless_engine.plan.faults import Key

# A comment or a string. Each ends somewhere even if it is left open, so that one pass finds them all.
_TEXT = re.compile(
    r'''#[^\r\n]*|"""(?:\\.?|[^\\])*?(?:"{3,5}|\Z)|"(?:\\.|[^"\\\n])*+"?|''' r"'{3}.*?(?:'{3,5}|\Z)|'[^'\n]*+'?",
    re.DOTALL,
)
_TOKEN = re.compile(rf"{_TEXT.pattern}|[\[\]{{}}\n]", re.DOTALL)
_PART = re.compile(r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\w-]+""")
_LEAD = re.compile(rf"([ \t]*\[*[ \t]*)((?:{_PART.pattern})(?:[ \t]*\.[ \t]*(?:{_PART.pattern}))*)([ \t]*=?[ \t]*)")


def skeleton(text: str) -> str:
    """Return TOML text with each comment blanked, and each string replaced by a bare word of the same length."""
    return _TEXT.sub(lambda found: (" " if found[0][0] == "#" else "s") * len(found[0]), text)


def written(value: Any) -> str:
    """Format a value as TOML, on one line."""
    if isinstance(value, dict):
        pairs = ", ".join(f"{dotted((name,))} = {written(item)}" for name, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(written, value))}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


def dotted(key: Key) -> str:
    """Format a key as TOML, with quotes around the parts that need them."""
    return ".".join(name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else written(name) for name in key)


def within(key: Key, outer: Key) -> bool:
    """Whether a key is `outer`, or lies inside that table."""
    return key[: len(outer)] == outer


def prefixes(key: Key) -> Iterator[Key]:
    """Yield the key, and then the key of each table that holds it, from the innermost."""
    return (key[:length] for length in range(len(key), 0, -1))


@dataclass(frozen=True)
class Statement:
    """One statement of TOML: a table's header, an assignment, or a line with neither."""

    text: str  # with its comment and line ending
    table: Key  # the table that it opens or belongs to
    key: Key  # in full; empty for a comment or a blank line

    @property
    def assigns(self) -> bool:
        return len(self.key) > len(self.table)

    @property
    def value(self) -> Any:
        return tomllib.loads(f"v = {self.text[self._lead.end() :]}")["v"]

    @property
    def _lead(self) -> re.Match[str]:
        """The match for the start of the statement: any brackets, the key, and any equals sign."""
        lead = _LEAD.match(self.text)
        assert lead
        return lead

    def with_value(self, value: Any) -> Self:
        """Return the assignment with a new value.

        A comment at its end stays there. Comments inside a list of several lines move above it.
        """
        start = self._lead.end()
        end = len(self.text.rstrip())
        comments = [token for token in _TOKEN.finditer(self.text, start) if token[0].startswith("#")]
        if comments and comments[-1].end() >= end:
            end = len(self.text[: comments.pop().start()].rstrip())
        above = "".join(comment[0] + newline(self.text) for comment in comments)
        return replace(self, text=above + self.text[:start] + written(value) + self.text[end:])

    def with_name(self, depth: int, name: str) -> Self:
        """Return the statement with the part of its key at `depth` renamed, if that part is written in it."""
        place = depth - len(self.table) if self.assigns else depth
        if place < 0:
            return self
        part = list(_PART.finditer(self.text, *self._lead.span(2)))[place]
        return replace(self, text=self.text[: part.start()] + dotted((name,)) + self.text[part.end() :])


def newline(text: str) -> str:
    """Return the line ending that the text uses."""
    return "\r\n" if "\r\n" in text else "\n"


def statements(text: str) -> list[Statement]:
    """Split valid TOML into statements. The last one gains a line ending if it has none."""
    if text and not text.endswith("\n"):
        text += newline(text)
    found: list[Statement] = []
    table: Key = ()
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "\n" and not depth:
            source, start = text[start : token.end()], token.end()
            key: Key = ()
            if lead := _LEAD.match(source):
                key = tuple(_name(part) for part in _PART.findall(lead[2]))
                table, key = (key, key) if "[" in lead[1] else (table, table + key)
            found.append(Statement(source, table, key))
    return found


def line_of(text: str, key: Key) -> int:
    """Return the line on which a table or key begins in valid TOML, or 1 if it is not there."""
    return key_lines(text).get(key, 1)


@lru_cache(maxsize=1)
def key_lines(text: str) -> Mapping[Key, int]:
    """Return the line on which each key of valid TOML first appears. No TOML library reports this.

    Each item of a [[list of tables]] has its position as a part of its key.
    """
    lines: dict[Key, int] = {}
    items: Counter[Key] = Counter()  # how many items each list of tables has so far
    number = 1
    for statement in statements(text):
        key: Key = ()
        for depth, name in enumerate(statement.key, 1):
            lines.setdefault(key := (*key, name), number)
            items[key] += depth == len(statement.key) and statement.text.lstrip().startswith("[[")
            if items[key]:
                lines.setdefault(key := (*key, str(items[key] - 1)), number)
        if statement.assigns and "{" in statement.text:
            lines |= dict.fromkeys(_inner_keys(key, statement.value), number)
        number += statement.text.count("\n")
    return lines


def _inner_keys(key: Key, value: Any) -> Iterator[Key]:
    """Yield the full key of everything inside an inline table, at any depth."""
    for name, item in value.items() if isinstance(value, dict) else ():
        yield (*key, name)
        yield from _inner_keys((*key, name), item)


def _name(part: str) -> str:
    """Return one part of a dotted key without its quotes and escapes."""
    return next(iter(tomllib.loads(f"{part} = 0"))) if part[0] in "\"'" else part
