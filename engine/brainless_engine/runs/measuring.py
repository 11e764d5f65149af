"""Adds measures to a finished run, by computing its trials again.

The new rows gather in a record of their own, in a hidden folder of the run's. Each must equal its old row in every
column that this has. Once all are there, one commit puts them in place of the old rows, with the next revision of the
plan. So a reader finds either no value of a new measure or all of them, and an interruption harms nothing.
"""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from brainless_engine.errors import RecordError
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import Plan
from brainless_engine.runs.extend import with_measures
from brainless_engine.runs.record import Record, batches, layout
from brainless_engine.runs.record.snapshot import Snapshot, with_schema
from brainless_engine.runs.record.status import now
from brainless_engine.runs.record.writer import Writer
from brainless_engine.runs.work import Batch
from brainless_engine.systems.parameters import format_value

ALL = "all"  # stands for every measure that the run's cells can have


def next_revision(old: Plan, written: PlanFile, names: Sequence[str]) -> tuple[str, Plan]:
    """Return the text and the plan of a run that has gained these measures."""
    names = [name.strip().lower() for name in names]
    if ALL in names:
        names = [*old.measures, *old.measurable, *(name for name in names if name != ALL)]
    if not names:
        raise RecordError(f"name a measure to add: {', '.join(old.measurable) or 'but this run can have no more'}")
    if set(names) <= set(old.measures):
        raise RecordError(f"the run has {', '.join(names)} already")
    given = with_measures(replace(written, recorded=True), list(dict.fromkeys([*old.measures, *names])))
    try:
        kinds = given.plan().cells[0].measures
    except PlanError as error:  # its lines would be those of a text that the user never wrote
        raise RecordError("\n".join(fault.message for fault in error.faults)) from None
    return given.text, old.measuring(kinds)


def begin(record: Record, text: str, plan: Plan) -> None:
    """Make the record in which the new rows gather, unless one for this very plan was interrupted."""
    if (staged := pending(record)) and staged.plan() == plan:
        return
    abandon(record)
    (record.path / layout.MEASURING).mkdir()
    writer = Writer(record.path / layout.MEASURING, {})
    with writer.commit():
        writer.add(layout.HEADER, layout.Header(created=now()).model_dump_json(indent=1).encode())
        writer.add_plan(text, plan)


def pending(record: Record) -> Record | None:
    """Return the record in which new rows are gathering, unless there is none, or it is damaged or out of date."""
    staged = Record(record.path / layout.MEASURING)
    try:
        plan, old = staged.plan(), record.plan()
        fits = plan.measuring(old.cells[0].measures) == old and set(plan.measures) > set(old.measures)
        return staged if fits and not staged.damage() else None
    except RecordError:
        return None


def abandon(record: Record) -> None:
    """Remove any rows that have gathered."""
    shutil.rmtree(record.path / layout.MEASURING, ignore_errors=True)


def added(record: Record, staged: Record) -> list[str]:
    """Name the measures that the gathering rows have and the run lacks."""
    return [name for name in staged.plan().measures if name not in record.plan().measures]


def check(old: Snapshot, finished: Sequence[Batch]) -> None:
    """Raise unless each of the new trial rows equals its old one, in every column that the old rows have."""
    plan, new = old.plan, pa.concat_tables(batch.trials for batch in finished)

    def ranks(rows: pa.Table) -> NDArray[np.int64]:
        cell, block, trial = (rows[name].to_numpy().astype(np.int64) for name in ("cell", "block", "trial"))
        return (cell * plan.blocks + block) * plan.trials + trial  # type: ignore[no-any-return]

    order = np.argsort(wanted := ranks(new))
    wanted, matched = wanted[order], 0
    for piece in old.read(old.types, *(np.unique(new[name].to_numpy()) for name in ("cell", "block"))):
        was = piece.filter(np.isin(ranks(piece), wanted))
        again = with_schema(new.take(order[np.searchsorted(wanted, ranks(was))]), was.schema)
        matched += len(was)
        for name in sorted(was.column_names, key=lambda name: name != "raw"):
            if not was[name].equals(again[name]):
                raise RecordError(_describe(plan, name, was, again))
    if matched != len(new):
        raise RecordError("the record lacks some of its trials")


def _describe(plan: Plan, name: str, was: pa.Table, again: pa.Table) -> str:
    """Describe the first trial whose column of this name has come out differently."""
    row, value = next(
        pair for pair in zip(was.to_pylist(), again[name].to_pylist(), strict=True) if pair[0][name] != pair[1]
    )
    cell = next(each for each in plan.cells if each.id == row["cell"])
    return (
        f"({cell}), block {row['block']}, trial {row['trial']}: {name} is recorded as {format_value(row[name])[:60]}, "
        f"and is now {format_value(value)[:60]}, so a measure taken here would be of another trial. "
        "`verify` says how this installation differs from the record's"
    )


def finish(writer: Writer, staged: Record, names: Sequence[str], pulse: Callable[[], None]) -> None:
    """Put the gathered rows in place of the run's. `pulse` is called often, and may raise to give up."""
    ledger, revision = staged.ledger(), layout.revision(writer.ledger) + 1
    old = [name for folder in batches.FOLDERS for name in layout.parts(writer.ledger, folder)]
    with writer.commit(drop=old):
        batches.copy_in(writer, staged, ledger, pulse)
        writer.add(layout.addition_file(revision), json.dumps({"added": names}).encode())
        writer.add_plan(staged.read(layout.plan_file(1, ".toml"), ledger).decode(), staged.plan())
