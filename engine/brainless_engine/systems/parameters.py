"""Declarations of parameters. Validation, forms and the reference docs are all made from them."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from brainless_engine.errors import hint

Value = bool | int | float | str | tuple[int, ...] | tuple[float, ...] | tuple[str, ...]
Settings = Mapping[str, Any]
MOST_ITEMS = 256  # in a list, which every cell carries
MOST_PATHS = 64


def format_value(value: object) -> str:
    """Format a value as a person would write it: 1 for 1.0, true for True, and every digit that matters."""
    match value:
        case bool():
            return str(value).lower()
        case float():
            return repr(float(value) + 0.0).removesuffix(".0")
        case tuple() | list():
            return f"[{', '.join(map(format_value, value))}]"
    return str(value)


@dataclass(frozen=True)
class Parameter:
    """The declaration of one setting. Its type is that of its default.

    A tuple of ints means a list of distinct whole numbers. A tuple of floats means a list of any numbers. So does an
    empty tuple, which stands for "not set"; only such a parameter may be given an empty list or a lone number.
    """

    name: str
    default: Value
    help: str
    low: float = 0
    high: float = 0
    choices: tuple[str, ...] = ()
    needs: Settings = field(default_factory=dict)  # the other settings without which it has no effect
    wants: Callable[[Settings], str] = lambda settings: ""  # says what else it needs for an effect, if anything
    formerly: Value | None = None  # what an earlier release used where a plan did not set it, if not this default

    def lacks(self, settings: Settings) -> str:
        """Say what the parameter needs in order to have an effect with these settings, or return "" if it has one."""
        unmet = [f"{name} = {format_value(value)}" for name, value in self.needs.items() if settings[name] != value]
        return " and ".join(unmet) or self.wants(settings)

    @property
    def allowed(self) -> str:
        """The allowed values, in words."""
        span = f"from {format_value(self.low)} to {format_value(self.high)}"
        match self.default:
            case bool():
                return "true or false"
            case int():
                return f"a whole number {span}"
            case float():
                return f"a number {span}"
            case (int(), *_):
                return f"a list of at most {MOST_ITEMS} distinct whole numbers {span}"
            case tuple():
                return f"a list of at most {MOST_ITEMS} numbers {span}"
        return " or ".join(self.choices) if self.choices else f"text of {self.low} to {self.high} characters"

    def read(self, given: Any) -> Value:
        """Convert a value to the declared type, or raise a ValueError that says what is allowed."""
        match self.default, given:
            case bool(), bool(flag):
                return flag
            case (bool(), _) | (_, bool()):
                pass
            case int(), (int(number) | float(number)) if self._whole(number):
                return round(number)
            case float(), (int(number) | float(number)) if self.low <= number <= self.high:
                return float(number) + 0.0  # -0.0 would be a second spelling of 0
            case (int(), *_), (list(items) | tuple(items)) if (
                0 < len(items) <= MOST_ITEMS
                and all(map(self._whole, items))
                and len(set(map(round, items))) == len(items)
            ):
                return tuple(map(round, items))
            case ((() | (float(), *_)), [*items]) if bool(self.default) <= len(items) <= MOST_ITEMS and all(
                map(self._within, items)
            ):
                return tuple(item + 0.0 for item in items)
            case (), _ if self._within(given):
                return (given + 0.0,)
            case str(), str(text) if self.choices:
                if (choice := text.strip().lower()) in self.choices:
                    return choice
                raise ValueError(f"{_quote(text)} is not a choice. {hint(choice, self.choices)}")
            case str(), str(text) if self.low <= len(text.strip()) <= self.high:
                return text.strip()
        raise ValueError(f"must be {self.allowed}, not {_quote(given)}")

    def _within(self, number: Any) -> bool:
        """Whether this is an int or a float, and not a bool, within the parameter's range."""
        return type(number) in (int, float) and self.low <= number <= self.high

    def _whole(self, number: Any) -> bool:
        """Whether a number is whole and in range. Rounding error, as in 32.00000000000001, is forgiven."""
        if isinstance(number, float) and math.isfinite(number) and math.isclose(number, round(number), rel_tol=1e-14):
            number = round(number)
        return isinstance(number, int) and self._within(number)


@dataclass(frozen=True)
class Names(Parameter):
    """A setting that is a list of names. Whoever reads it checks what they name."""

    @property
    def allowed(self) -> str:
        return "a list of names"

    def read(self, given: Any) -> Any:
        """Return the names in lower case, once each. A lone name stands for a list of one."""
        names = [given] if isinstance(given, str) else given
        if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
            raise ValueError(f"must be {self.allowed}, not {_quote(given)}")
        if len(names) > MOST_ITEMS:
            raise ValueError(f"has {len(names):,} names; the limit is {MOST_ITEMS}")
        return tuple(dict.fromkeys(name.strip().lower() for name in names))


@dataclass(frozen=True)
class Paths(Parameter):
    """A setting that is one path, or a list of them."""

    @property
    def allowed(self) -> str:
        return f"a path, or a list of at most {MOST_PATHS}"

    def read(self, given: Any) -> Value:
        if not isinstance(given, list | tuple) or len(given) > MOST_PATHS:
            return super().read(given)
        paths = tuple(str(Parameter.read(self, each)) for each in given)
        if not all(paths) or len(set(paths)) < len(paths):
            raise ValueError("must name each file once, and have no empty path")
        return paths if len(paths) > 1 else "".join(paths)


def _quote(given: object) -> str:
    """Show a refused value briefly, for an error message."""
    if isinstance(given, dict):
        return "a table"
    text = json.dumps(given, ensure_ascii=False) if isinstance(given, str) else format_value(given)
    return text if len(text) <= 40 else f"{text[:37]}..."
