"""Parses a plan's text into nested tables, which we call its document, and finds keys in it in any letter case."""

import re
import tomllib
import unicodedata
from typing import Any

from brainless_engine.plan.faults import Fault, Key, PlanError
from brainless_engine.plan.limits import MOST_BYTES
from brainless_engine.plan.statements import skeleton

MOST_DEPTH = 8
Table = dict[str, Any]


def parse(text: str, source: str = "plan", most: int = MOST_BYTES) -> Table:
    """Parse TOML within the limits on size and depth, or raise a PlanError. The result need not be a valid plan."""
    line = None
    try:
        if len(text) > most:
            raise ValueError(f"is longer than the limit of {most:,} characters")
        return _loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
        line = int(found[1]) if found else text.rstrip().count("\n") + 1
        written = text.split("\n")[line - 1]
        message = f"not valid TOML: {str(error).split(' (at ')[0]}, in: {written.strip()[:60]}"
        stray = written[int(found[2]) - 1 : int(found[2])] if found else ""
        if not stray.isascii() and not stray.isprintable():
            message += f". It has an invisible character, {unicodedata.name(stray, ascii(stray))}; retype the line"
        elif "Invalid value" in message:
            message += '. Write text in straight quotes ("text"), switches as true or false, numbers as 0.5'
    except ValueError as error:
        message = str(error)
    raise PlanError([Fault((), message, line, source)])


def _loads(text: str) -> Table:
    """Parse TOML, and raise a ValueError if it is nested too deeply or has a number with too many digits."""
    too_deep = ValueError(f"is nested deeper than the limit of {MOST_DEPTH} levels")
    # tomllib takes quadratic time over a long dotted key, so that kind of depth is refused before parsing.
    bare = skeleton(text)
    if re.search(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{MOST_DEPTH + 1}}}", bare):
        raise too_deep
    # Python will neither read nor print a whole number of thousands of digits.
    if re.search(r"[=,\[]\s*+[+-]?[0-9][0-9a-fA-Fxo_]{1000}", bare):
        raise ValueError("has a number with too many digits; the limit is 1,000")
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    level: list[Any] = [document]
    for _ in range(MOST_DEPTH):
        level = [
            item
            for holder in level
            for item in (holder.values() if isinstance(holder, dict) else holder)
            if isinstance(item, dict | list)
        ]
    if level:
        raise too_deep
    return document


def find(document: Table, key: Key) -> tuple[Key, Any]:
    """Return a key as the document spells it, and its value, which is None if the key is not there."""
    spelt: list[str] = []
    value: Any = document
    for name in key:
        table = value if isinstance(value, dict) else {}
        alike = (each for each in table if fold(each) == fold(name))
        spelt.append(name if name in table else next(alike, name.strip()))
        value = table.get(spelt[-1])
    return tuple(spelt), value


def has(document: Table, key: Key) -> bool:
    return find(document, key)[1] is not None


def table_at(document: Table, key: Key) -> Table:
    """Return the table at `key`, or an empty one if the key is missing or holds something else."""
    value = find(document, key)[1]
    return value if isinstance(value, dict) else {}


def fold(name: str) -> str:
    """Return a name in the form in which names are compared: without letter case or surrounding spaces."""
    return name.strip().casefold()
