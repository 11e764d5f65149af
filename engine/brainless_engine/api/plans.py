"""Plans from Python values."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tomli_w

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.estimate import estimate
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.rounding import axis_levels, denoised
from brainless_engine.plan.statements import written
from brainless_engine.runs.local_files import read_local_files
from brainless_engine.runs.options import Options

PlanLike = PlanFile | str | Path  # a plan, a path, or the name of a shipped plan


class Size(NamedTuple):
    name: str
    cells: int
    blocks: int
    trials_total: int
    seconds: float
    memory_bytes: int
    data: list[str]  # which data it uses, in words


def load_plan(plan: PlanLike, settings: Mapping[str, Any] | None = None, /, **more: Any) -> PlanFile:
    """A valid plan, with any settings changed as `--set` does: `blocks=64`, or `{"sweep.scale": [0.1, 1]}`."""
    changes = [f"{key} = {written(builtin(value, key))}" for key, value in {**(settings or {}), **more}.items()]
    file = opened(plan)
    if changes and file.overrides and not file.imported:  # the earlier settings are now part of the plan
        file = replace(file, text=file.effective(), overrides=())
    file = replace(file, overrides=[*file.overrides, *changes])
    file.plan()
    return file


def make_plan(**tables: Any) -> PlanFile:
    """A valid plan from the keys and tables of a plan file: `name="x", models={"sorn": {}}, tasks={"pong": {}}`."""
    given = {name: value for name, value in tables.items() if value is not None}
    return load_plan(PlanFile(tomli_w.dumps(builtin(given, "the plan"))))


def check(plan: PlanLike, workers: int | None = None) -> Size:
    """How large a plan is, and about how long it takes on that many workers."""
    resolved = opened(plan).plan()
    given, counts = read_local_files(resolved), (resolved.blocks, resolved.trials)
    used = dict.fromkeys(resolved.system.data_used(cell, resolved.seeds, *counts, given) for cell in resolved.cells)
    seconds, memory = estimate(resolved, Options(workers=workers).threads)
    cells = sum(resolved.expected_cells.values())
    data = list(filter(None, used))
    return Size(resolved.name, cells, resolved.blocks, resolved.expected_total, round(seconds, 1), memory, data)


def opened(plan: PlanLike) -> PlanFile:
    """An import's notes are given once, as its file is read, at the line that made the public call."""
    if not isinstance(plan, PlanLike):
        raise BrainlessError(f"a plan is a path, a name or what make_plan gives, not a {type(plan).__name__}")
    if isinstance(plan, PlanFile):
        return plan
    file = PlanFile.open(plan)
    for note in file.imported.notes if file.imported else ():
        warnings.warn(f"{file.source}: {note}", stacklevel=3)
    return file


def builtin(value: Any, key: str) -> Any:
    """Convert a value to the types that a plan file has, without the noise that computing leaves in a number."""
    return _tidied(_converted(value, key))


def _converted(value: Any, key: str) -> Any:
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
