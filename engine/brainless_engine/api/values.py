"""Converts the values that a Python user passes, such as NumPy's, to the types that a plan file has."""

import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.rounding import axis_levels, denoised
from brainless_engine.systems.parameters import format_value


def builtin(value: Any, key: str) -> Any:
    """Convert a value to the types that a plan file has, and remove its rounding noise. Errors name the `key`."""
    return _tidied(_converted(value, key))


def _converted(value: Any, key: str) -> Any:
    """Convert a value, and everything in it, to Python's own numbers, text, lists and dicts."""
    match value:
        case np.floating() if value.itemsize < 8:  # a float32's 0.3 is 0.30000001192 as a Python float
            return float(f"{value:.{np.finfo(value.dtype).precision}g}")
        case float() | np.floating():
            return float(value)
        case np.ndarray() if not value.ndim:
            return _converted(value[()], key)
        case np.bool_() | np.integer() | np.str_():
            return value.item()
        case bool() | int() | str():
            return value
        case Fraction() | Decimal():
            return float(value)
        case Path():
            return os.fspath(value)
        case Mapping():
            return {str(name): _converted(item, str(name)) for name, item in value.items()}
        case Iterable() if not isinstance(value, set | frozenset | bytes):  # a set has no order to give the cells
            # Iterating over a pandas Series would widen its float32 numbers.
            return [_converted(item, key) for item in (np.asarray(value) if hasattr(value, "dtype") else value)]
    raise BrainlessError(f"{key}: give a number, text, True or False, a list or a dict, not {type(value).__name__}")


def _tidied(value: Any) -> Any:
    """Remove the rounding noise from every float. Evenly spaced lists get the levels that a plan's range gives."""
    match value:
        case float():
            return denoised(value)
        case dict():
            return {name: _tidied(item) for name, item in value.items()}
        case list() if value and all(isinstance(item, float) for item in value):
            return axis_levels(value)
        case list():
            return [_tidied(item) for item in value]
    return value


def whole_number(name: str, given: Any, low: int) -> int:
    """Return the argument called `name` as an int. It may be any kind of number, if it is whole and at least `low`."""
    number = builtin(given, name)
    if type(number) not in (int, float) or not (number >= low and number % 1 == 0):
        raise BrainlessError(f"{name} must be a whole number of at least {low}, not {format_value(number)[:40]}")
    return int(number)
