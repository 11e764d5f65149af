"""Checks that a record agrees with itself. These checks compute no trial, so they cover the whole record."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.plan.alignment import aligned
from brainless_engine.plan.document import has, parse
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.former_defaults import with_former_defaults
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.search.cells import with_champions
from brainless_engine.plan.settings import HEAD
from brainless_engine.plan.statements import key_lines
from brainless_engine.plugins.loading import stored_as
from brainless_engine.runs.extend import claims_with_contrasts
from brainless_engine.runs.local_files import fitted
from brainless_engine.runs.record import Record
from brainless_engine.runs.record.snapshot import Snapshot, in_multiples
from brainless_engine.runs.search.history import History

SHOWN = 5  # the most faults that one check names
_MISCOUNTED = "trials are missing or repeated, or are not in the order of their block means"
_WRITTEN = (
    *(parameter.name for parameter in HEAD),
    "axes",
    "analysis",
    "refine",
    "precision",
    "claims",
    "labels",
    "search",
)


def plans(record: Record) -> tuple[str, list[str]]:
    """Check that each revision matches its text, and keeps the cells, seeds and claims of the one before."""
    faults: list[str] = []
    old, number = None, 0
    for number, new in enumerate(record.plans(), 1):
        file = with_former_defaults(record.plan_file(None, number), new, record.header.legacy, interval=True)
        faults += _departures(record, new, file)
        if old and _fixed(old) != _fixed(new):
            faults.append(f"revision {number} changes the seeds, the trials in a block or the claims")
        if old and not _identities(old) <= _identities(new):
            faults.append(f"revision {number} does not keep every cell as it was")
        old = new
    for each in record.stored_plan().plugins:
        if record.ledger().get(name := stored_as(each.sha256)) != each.sha256:
            faults.append(f"{name} is not the source of {each.key}")
    return f"{number} as resolved against as written", faults[:SHOWN]


def _fixed(plan: Plan) -> tuple[object, ...]:
    """Return the parts of a plan that no revision may change."""
    return plan.seeds, plan.trials, claims_with_contrasts(plan)


def _identities(plan: Plan) -> set[object]:
    """Return what identifies each cell, which a later revision must keep."""
    return {(cell.id, cell.model, cell.task, cell.condition, cell.exploratory) for cell in plan.cells}


def _departures(record: Record, stored: Plan, file: PlanFile) -> Iterator[str]:
    """Yield a fault if a stored plan differs from what its text gives when it is read again."""
    try:
        written = fitted(replace(file, recorded=True).plan(), lambda name: record.read(name, record.ledger()))
    except BrainlessError as error:
        yield str(error.faults[0] if isinstance(error, PlanError) else error)
        return
    written = aligned(written, stored)
    if stored.search and written.search:
        written = with_champions(written, stored.search.champions, stored.search.decided)
    if record.header.legacy and stored.refine and written.refine and not has(parse(file.text), ("refine", "axis")):
        # Release 0.2.0 chose the default axis by another rule, and could choose one that a plan may no longer name.
        written = replace(written, refine=replace(written.refine, axis=stored.refine.axis))
    differing = [name for name in _WRITTEN if getattr(stored, name) != getattr(written, name)]
    if list(stored.contrasts.items()) != list(written.contrasts.items()):
        differing.append("contrasts")
    # Cells are compared in the parameters that the text names. One without effect may keep an older default.
    named = {key[-1].strip().lower() for key in key_lines(file.text)}

    def cells(plan: Plan, refined: bool) -> set[object]:
        return {
            (*c.levels.values(), c.model_kind, c.task_kind, frozenset(i for i in c.values.items() if i[0] in named))
            for c in plan.cells
            if refined or not c.exploratory
        }

    if not cells(stored, refined=False) <= cells(written, refined=True) <= cells(stored, refined=True):
        differing.append("cells")
    if differing:
        yield f"{file.source} and the resolved plan differ in their {', '.join(differing)}"


class Rows:
    """Checks of a record's rows, which are read a piece at a time."""

    def __init__(self, record: Record) -> None:
        self.record = record

    @cached_property
    def trials(self) -> Snapshot:
        return Snapshot(self.record, "trials")

    @cached_property
    def means(self) -> Snapshot:
        return Snapshot(self.record, "means")

    @cached_property
    def done(self) -> NDArray[np.bool_]:
        """Which blocks the record has, as [cell id, block]."""
        done = np.zeros((len(self.means.plan.cells), self.means.plan.blocks), bool)
        for piece in self.means.read():
            done[piece["cell"].to_numpy(), piece["block"].to_numpy()] = True
        return done

    def place(self, cell: int, block: int) -> str:
        """Name a block of a cell, for a fault's message."""
        return f"({next(each for each in self.means.plan.cells if each.id == cell)}), block {block}"

    def counted(self) -> tuple[str, list[str]]:
        """Check that each trial is there once, and that the stored means and counts are those of the trials."""
        plan, status, total = self.means.plan, self.record.status(), len(self.trials)
        checked = f"{total:,} trials against their block means and the status ({status.state})"
        if total != len(self.means) * plan.trials or np.count_nonzero(self.done) != len(self.means):
            return checked, [_MISCOUNTED]
        faults, failures = list[str](), 0
        for trials, means in self._in_step():
            cells, blocks = means["cell"].to_numpy(), means["block"].to_numpy()
            expected = {"cell": cells[:, None], "block": blocks[:, None], "trial": np.arange(plan.trials)}
            found = {name: trials[name].to_numpy().reshape(-1, plan.trials) for name in (*expected, *plan.outcomes)}
            if any((found[name] != values).any() for name, values in expected.items()):
                return checked, [_MISCOUNTED]
            failed = (trials["status"].to_numpy() == "failed").reshape(-1, plan.trials).sum(axis=1)
            failures += int(failed.sum())
            again = {name: found[name].mean(axis=1) for name in plan.outcomes}
            for name, values in (again | {"failed": failed}).items():
                for row in _unequal(means[name].to_numpy(), values)[: SHOWN - len(faults)]:
                    faults.append(f"{self.place(cells[row], blocks[row])}: its stored {name} is not that of its trials")
        if plan.search:
            tried, unscored = History.read(self.record, plan).counts()
            total, failures = total + tried.total(), failures + unscored.total()
        if status.state == "completed":
            if plan.undecided or not total == plan.expected_total == status.done:
                faults.insert(0, f"it is marked completed with {total:,} of {plan.expected_total:,} trials")
            elif status.failed != failures:
                faults.insert(0, f"its status counts {status.failed:,} failed trials, and it has {failures:,}")
        return checked, faults

    def _in_step(self) -> Iterator[tuple[pa.Table, pa.Table]]:
        """Yield the trials of whole blocks with the means of those blocks. Both are stored in the same order."""
        plan = self.means.plan
        pieces, means = self.means.read(plan.outcomes), self.means.schema(plan.outcomes).empty_table()
        for trials in in_multiples(self.trials.read(["status", *plan.outcomes]), plan.trials):
            blocks = len(trials) // plan.trials
            while len(means) < blocks:
                means = pa.concat_tables([means, next(pieces)])
            yield trials, means.slice(0, blocks)
            means = means.slice(blocks)

    def misadjusted(self) -> list[str]:
        """List faults for trials whose null-adjusted score does not follow from their score and calibration."""
        plan, made, faults = self.trials.plan, self.record.calibrations(self.trials.ledger), list[str]()
        nulls, spans = np.full((2, len(plan.cells)), np.nan)
        for cell, each in plan.calibrations.items():
            if each.id in made:
                nulls[cell], spans[cell] = made[each.id].null_mean, made[each.id].span
        for piece in self.trials.read(["raw", "normalised"]):
            cells, blocks = piece["cell"].to_numpy(), piece["block"].to_numpy()
            again = (piece["raw"].to_numpy() - nulls[cells]) / spans[cells]
            for row in _unequal(piece["normalised"].to_numpy(), again)[: SHOWN - len(faults)]:
                faults.append(f"{self.place(cells[row], blocks[row])}: normalised is not its score, null-adjusted")
        return faults


def _unequal(stored: Floats, again: Floats) -> list[int]:
    """Return the indices of the first few values that differ by more than rounding."""
    return list(map(int, np.flatnonzero(~np.isclose(stored, again, 1e-12, 1e-15, equal_nan=True))[:SHOWN]))
