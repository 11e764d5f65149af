"""The jobs that workers run. A job carries all that it needs and returns its result, so workers need no shared disk."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from brainless_engine import cache
from brainless_engine.errors import BrainlessError
from brainless_engine.systems.base import Cell, Column, Rows
from brainless_engine.systems.preparations import Job, Preparation
from brainless_engine.systems.registry import system_of
from brainless_engine.systems.seeds import Seeds

_TYPES = {float: pa.float64(), int: pa.int64(), str: pa.string(), list: pa.list_(pa.float64()), bytes: pa.binary()}
WORTH_CACHING = 0.5  # seconds. A search can need thousands of quicker preparations, each of them once
Runner = Callable[[Iterator[Callable[[], Any]]], Iterable[Any]]  # runs jobs, and gives their results in any order


class WorkError(BrainlessError):
    """A worker raised an exception."""


@dataclass(frozen=True)
class Unit:
    """A unit of work: some blocks of cells that can run together (see `estimate.bundles`)."""

    cells: Sequence[Cell]
    blocks: range
    trials: int
    seeds: Seeds
    columns: Sequence[Column]  # of the whole plan
    prepared: Mapping[str, bytes]


class Batch(NamedTuple):
    """The result of a unit: a row for each trial, and a row of means for each block of each cell."""

    trials: pa.Table
    means: pa.Table


def prepare(
    cell: Cell, preparation: Preparation, inputs: Mapping[str, bytes], threads: int, cached: bool = True
) -> tuple[str, bytes]:
    """Make a preparation, or read it from this machine's cache, and return its file name and content."""
    system = system_of(cell)
    owner = cache.owner(type(system).__module__, cell.task_kind)
    path = cache.place(owner, preparation.cached_as(inputs)) if cached and not preparation.local else None
    if (data := cache.read(path)) is not None:
        return preparation.file, data
    checkpoint = path and path.with_suffix(".checkpoint")
    try:
        data = system.prepare(preparation, Job(inputs, threads, checkpoint))
    except BrainlessError:
        raise
    except Exception as error:
        place = f"in the {preparation.kind} of cell ({cell}), which is {preparation.signature}"
        raise WorkError(f"{type(error).__name__}: {error}\n{place}") from error
    cache.write(path, data)
    cache.remove(checkpoint)
    return preparation.file, data


def prepared_for(
    needs: Iterable[tuple[Cell, Sequence[Preparation]]], known: Mapping[str, bytes], run_jobs: Runner
) -> dict[str, bytes]:
    """Return the `known` preparations, with those that these cells need too. Nothing is put in a record."""
    prepared = dict(known)
    if lacking := {each.file: (cell, each) for cell, own in needs for each in own if each.file not in prepared}:
        prepared = prepared_for(((cell, each.needs) for cell, each in lacking.values()), prepared, run_jobs)
        jobs = []
        for name, (cell, each) in lacking.items():
            if name not in prepared:
                inputs = {need.file: prepared[need.file] for need in each.needs}
                job = partial(prepare, cell, each, inputs, 1, cached=each.seconds >= WORTH_CACHING)
                if each.local or not each.seconds:
                    prepared.update([job()])
                else:
                    jobs.append(job)
        prepared.update(run_jobs(iter(jobs)))
    return prepared


def compute(unit: Unit) -> Batch:
    """Run a unit's trials, and return their rows with their block means."""
    try:
        rows = _run(unit)
    except Exception as error:
        raise WorkError(_describe_failure(unit, error)) from error
    return tabulate(unit, rows)


def tabulate(unit: Unit, rows: Rows) -> Batch:
    """Put the rows that a system gave for a unit into tables, with their keys and their block means."""
    ids = np.array([cell.id for cell in unit.cells], np.int32)
    keys = {"cell": np.tile(ids, len(unit.blocks)), "block": np.array(unit.blocks, np.int32).repeat(len(ids))}
    count = len(ids) * len(unit.blocks)
    errors = np.array(rows["error"], object).reshape(count, unit.trials)
    failed = errors != ""

    trials: dict[str, Any] = {name: values.repeat(unit.trials) for name, values in keys.items()}
    trials["trial"] = np.tile(np.arange(unit.trials, dtype=np.int32), count)
    trials["status"] = _column(np.array(["completed", "failed"], object)[failed.ravel().astype(np.int8)], str)
    means: dict[str, Any] = keys | {"failed": failed.sum(axis=1, dtype=np.int32)}
    for column in unit.columns:
        name, kind, values = column.name, column.type, rows.get(column.name)
        if column.outcome:
            # One failed trial leaves its block without a mean, so that it can never be averaged away.
            values = np.where(failed.ravel(), np.nan, np.nan if values is None else values)
            means[name] = _column(values.reshape(count, unit.trials).mean(axis=1), float)
        trials[name] = pa.nulls(failed.size, _TYPES[kind]) if values is None else _column(values, kind)
    trials["error"] = _column(errors.ravel(), str)
    means["error"] = _column(errors[np.arange(count), failed.argmax(axis=1)], str)
    return Batch(pa.table(trials), pa.table(means))


def _column(values: Any, kind: type) -> pa.Array:
    return pa.array(values, _TYPES[kind], from_pandas=True)  # a NaN is stored as a null


def _run(unit: Unit) -> Rows:
    return system_of(unit.cells[0]).run(unit.cells, unit.blocks, unit.trials, unit.seeds, unit.prepared)


def _describe_failure(unit: Unit, error: Exception) -> str:
    """Describe an error with its cell, block and seeds. Each cell is run alone to find the one at fault."""
    cell, block, others = unit.cells[0], unit.blocks[0], " or those run with it"
    for suspect, number in ((cell, block) for block in unit.blocks for cell in unit.cells):
        try:
            _run(replace(unit, cells=[suspect], blocks=range(number, number + 1)))
        except Exception:
            cell, block, others = suspect, number, ""
            break
    streams = system_of(cell).streams(cell, block, 0)
    seeds = "".join(f"; {name} seed {unit.seeds.seed(name, keys):064x}" for name, keys in streams.items())
    kind = "" if isinstance(error, BrainlessError) else f"{type(error).__name__}: "
    return (
        f"{kind}{error}\nin cell ({cell}), block {block}{others}\n"
        f"root seed {unit.seeds.root}, partition {unit.seeds.partition}. For trial 0{seeds.replace(';', ':', 1)}"
    )
