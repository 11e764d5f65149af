"""One field of a form: what it shows, and what typing in it does to the plan's text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from brainless_engine.plan.design import Design
from brainless_engine.plan.document import find, parse, table_at
from brainless_engine.plan.faults import Key
from brainless_engine.plan.settings import SPACE
from brainless_engine.plan.statements import written
from brainless_engine.plan.toml_edits import put, remove
from brainless_engine.plan.typed_values import read_list, read_word
from brainless_engine.systems.parameters import Value, format_value


@dataclass(frozen=True)
class Field:
    """One editable key of a plan, with its value and help."""

    key: Key
    name: str
    value: Any  # None where the plan leaves it out
    help: str
    allowed: str = ""
    default: str = ""
    choices: tuple[str, ...] = ()
    shape: Literal["text", "texts", "value", "list", "lists"] = "value"
    required: bool = False  # emptying it leaves its key in the plan

    @property
    def shown(self) -> str:
        """The value as one would type it."""
        if self.value is None:
            return ""
        if isinstance(self.value, list) and self.shape in ("list", "lists"):
            return ", ".join(map(format_value, self.value))
        quoted = isinstance(self.value, dict) or (isinstance(self.value, list) and self.shape == "texts")
        return written(self.value) if quoted else format_value(self.value)

    def enter(self, text: str, typed: str) -> str:
        """Return the plan's text with this field set to what was typed.

        A mistake is kept, for validation to explain.
        """
        typed = typed.strip()
        if not typed and not self.required:
            return remove(text, self.key)
        return put(text, self.key, _READERS[self.shape](typed))


class Spacing(Field):
    """The field that turns an axis into a list, a linear range or a log range, over the same span."""

    def enter(self, text: str, typed: str) -> str:
        document, axis = parse(text), self.key[:-1]
        values, searched = list(axis_values(document, axis)), len(axis) > 2
        if typed == self.value and (typed != "list" or isinstance(find(document, axis)[1], list)):
            return text
        if typed == "list":
            return put(text, axis, values)
        if table_at(document, axis):
            return put(text, self.key, typed)
        numbers = [each for each in values if isinstance(each, int | float) and (typed != "log" or each > 0)] or [1]
        span = {"from": min(numbers), "to": max(numbers), "points": max(2, len(numbers)), "spacing": typed}
        return put(text, axis, {key: value for key, value in span.items() if not (searched and key == "points")})


def axis_values(document: dict[str, Any], axis: Key) -> tuple[Value, ...]:
    """Return the valid values of an axis, with a range expanded. A searched range gives its two ends."""
    if len(axis) > 2:
        space = Design.of_kinds(document, search={SPACE: {axis[2]: find(document, axis)[1]}}).space
        return next((entry.value.extremes for entry in space.values()), ())
    axes = Design.of_kinds(document, sweep={axis[1]: find(document, axis)[1]}).axes
    return next((entry.value for entry in axes.values()), ())


def _list(typed: str) -> list[Any]:
    """Read values that are separated by commas or spaces, with or without brackets around them all."""
    return [read_word(word) for word in re.findall(r"[^\s,]+", typed.removeprefix("[").removesuffix("]"))]


def _lists(typed: str) -> list[Any]:
    """Read several lists in brackets.

    Whatever stands outside them is kept, so that it is refused and not overlooked.
    """
    parts = re.findall(r"\[[^\[\]]*\]|[^\s,\[\]]+", typed)
    return [_list(part) if part.startswith("[") else read_word(part) for part in parts]


def _texts(typed: str) -> Any:
    """Read one text, or several in brackets."""
    return read_list(typed, str) if typed.startswith("[") else typed


_READERS: dict[str, Callable[[str], Any]] = {
    "text": str,
    "texts": _texts,
    "value": read_word,
    "list": _list,
    "lists": _lists,
}
