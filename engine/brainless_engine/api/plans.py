"""Makes, loads and checks plans from Python."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from brainless_engine.api.values import builtin
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.estimate import estimate
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.statements import written
from brainless_engine.runs.local_files import fitted, read_local_files
from brainless_engine.runs.options import Options

PlanLike = PlanFile | str | Path  # a plan, a path, or the name of a shipped plan


class Size(NamedTuple):
    """How much work a plan is, as `check` finds it. The counts include what refinement will add."""

    name: str
    cells: int
    blocks: int
    trials_total: int
    seconds: float
    memory_bytes: int
    data: list[str]  # which data it uses, in words


def load_plan(plan: PlanLike, settings: Mapping[str, Any] | None = None, /, **more: Any) -> PlanFile:
    """Load and validate a plan, with settings changed as by `--set`: `blocks=64`, or `{"sweep.scale": [0.1, 1]}`."""
    file = with_settings(as_plan_file(plan), {**(settings or {}), **more})
    file.plan()
    return file


def with_settings(file: PlanFile, settings: Mapping[str, Any]) -> PlanFile:
    """Return a plan with these settings changed, without validating it."""
    changes = [f"{key} = {written(builtin(value, key))}" for key, value in settings.items()]
    if changes and file.overrides and not file.imported:  # the earlier settings are now part of the plan
        file = replace(file, text=file.effective(), overrides=())
    return replace(file, overrides=[*file.overrides, *changes])


def make_plan(**tables: Any) -> PlanFile:
    """Make a valid plan from a plan file's keys and tables: `name="x", models={"sorn": {}}, tasks={"pong": {}}`."""
    given = {name: value for name, value in tables.items() if value is not None}
    return load_plan(PlanFile(tomli_w.dumps(builtin(given, "the plan"))))


def resolve_plan(plan: PlanLike) -> Plan:
    """Validate a plan, and return it as a launch would store it, with whatever follows from its files."""
    return fitted(as_plan_file(plan).plan())


def check(plan: PlanLike, workers: int | None = None) -> Size:
    """Validate a plan, count its cells and trials, and estimate its time and memory on that many workers."""
    resolved = resolve_plan(as_plan_file(plan))
    given, counts = read_local_files(resolved), (resolved.blocks, resolved.trials)
    used = dict.fromkeys(resolved.system.data_used(cell, resolved.seeds, *counts, given) for cell in resolved.cells)
    seconds, memory = estimate(resolved, Options(workers=workers).threads)
    cells = sum(resolved.expected_cells.values())
    data = list(filter(None, used))
    return Size(resolved.name, cells, resolved.blocks, resolved.expected_total, round(seconds, 1), memory, data)


def as_plan_file(plan: PlanLike) -> PlanFile:
    """Read a plan from its path or shipped name, unless it is a PlanFile already.

    Each note on an imported BrainlessLab plan becomes a warning, at the user's line that made the public call.
    """
    if not isinstance(plan, PlanLike):
        raise BrainlessError(f"a plan is a path, a name or what make_plan gives, not a {type(plan).__name__}")
    if isinstance(plan, PlanFile):
        return plan
    file = PlanFile.open(plan)
    for note in file.imported.notes if file.imported else ():
        warnings.warn(f"{file.source}: {note}", stacklevel=3)
    return file
