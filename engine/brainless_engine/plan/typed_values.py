"""Reads values as people type them after `--set` or `--at`, or in a form. This accepts more than TOML does."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from brainless_engine.plan.document import parse
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.statements import written
from brainless_engine.systems.parameters import Value

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'[^']*+'"""
_TOKEN = re.compile(rf"""{_QUOTED}|(?P<bare>[^\s"'\[\]{{}},=][^\[\]{{}},=]*+)(?P<assigns>=)?""")
_STRAIGHT = str.maketrans("“”\u2018’", "\"\"''")


def read_word(typed: str) -> Value:
    """Read a boolean or a number in any usual spelling, such as True, .5 or −1e3. Anything else is text."""
    if typed.lower() in ("true", "false"):
        return typed.lower() == "true"
    for number in (int, float):
        with suppress(ValueError):
            return number(re.sub("[−–]", "-", typed))
    return typed.strip("\"'")


def read_text(typed: str) -> str:
    """Return text as it was typed, or without its quotes if it is one quoted string."""
    value = _toml(typed)
    return value if isinstance(value, str) else typed


def read_value(typed: str, word: Callable[[str], Value] = read_word) -> Any:
    """Read a TOML value in which text needs no quotes, since a shell removes them. `word` reads each unquoted part."""

    def quoted(token: re.Match[str]) -> str:
        if not token["bare"] or token["assigns"]:
            return token[0]
        words = [word(each) for each in token["bare"].split()]
        # NumPy prints an array with only spaces between its numbers.
        items = [word(token["bare"].strip())] if any(isinstance(each, str) for each in words) else words
        return ", ".join(map(written, items))

    if (value := _toml(typed)) is not None and (word is read_word or isinstance(value, str)):
        return value
    if typed.startswith("(") and typed.endswith(")"):
        typed = f"[{typed[1:-1]}]"
    value = _toml(_TOKEN.sub(quoted, typed.translate(_STRAIGHT)))
    return typed if value is None else value


def read_list(typed: str, word: Callable[[str], Value] = read_word) -> Any:
    """Read a list as `read_value` does, except that its brackets may be left out, even around a single value."""
    for text in (typed, f"[{typed}]"):
        if isinstance(value := read_value(text, word), list | dict):
            return value
    return [word(typed)]


def _toml(typed: str) -> Any:
    """Parse one TOML value, or return None if the text is not one."""
    with suppress(PlanError, ValueError):
        (value,) = parse(f"value = {typed}").values()
        return value
    return None
