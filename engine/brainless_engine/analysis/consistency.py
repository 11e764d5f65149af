"""Whether a record agrees with itself. These checks compute no trial, so they take in all of it."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from brainless_engine.analysis.means import BlockMeans
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import HEAD, AnalysisSettings, Claim, Plan, Precision, Refine
from brainless_engine.plan.statements import key_lines
from brainless_engine.plugins.loading import stored_as
from brainless_engine.runs.growth import claimed
from brainless_engine.runs.record import Record
from brainless_engine.systems.lanes import Floats

SHOWN = 5  # faults named in one check
_WRITTEN = (*(parameter.name for parameter in HEAD), "axes", "analysis", "refine", "precision", "claims")
_DEFAULTED = ("interval", "rule", "outcome")  # settings whose defaults differ between releases


def plans(record: Record) -> tuple[str, list[str]]:
    """Each revision is what its text says, and keeps the cells, seeds and claims of the one before."""
    revisions = record.plans()
    faults = [
        fault for number, plan in enumerate(revisions, 1) for fault in _departures(plan, record.plan_file(None, number))
    ]
    for each in record.stored_plan().plugins:
        if record.ledger().get(name := stored_as(each.sha256)) != each.sha256:
            faults.append(f"{name} is not the source of {each.key}")
    for number, (old, new) in enumerate(pairwise(revisions), 2):
        if (old.seeds, old.trials, claimed(old)) != (new.seeds, new.trials, claimed(new)):
            faults.append(f"revision {number} changes the seeds, the trials in a block or the claims")
        if not _identities(old) <= _identities(new):
            faults.append(f"revision {number} does not keep every cell as it was")
    return f"{len(revisions)} as resolved against as written", faults[:SHOWN]


def _identities(plan: Plan) -> set[object]:
    return {(cell.id, cell.model, cell.task, cell.condition, cell.exploratory) for cell in plan.cells}


def _departures(stored: Plan, file: PlanFile) -> Iterator[str]:
    try:
        written = file.plan()
    except PlanError as error:
        yield str(error.faults[0])
        return
    # Only the settings that the text names are compared, since a default may have changed since the launch.
    named = {key[-1].strip().lower() for key in key_lines(file.text)}

    def stated(value: object) -> object:
        if isinstance(value, AnalysisSettings | Refine | Precision | Claim):
            return {name: each for name, each in vars(value).items() if name in named or name not in _DEFAULTED}
        return {key: stated(each) for key, each in value.items()} if isinstance(value, dict) else value

    differing = [name for name in _WRITTEN if stated(getattr(stored, name)) != stated(getattr(written, name))]
    differing += ["contrasts"] * (list(stored.contrasts.items()) != list(written.contrasts.items()))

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
    def __init__(self, record: Record) -> None:
        self.record = record

    @cached_property
    def trials(self) -> pa.Table:
        """By block, cell and trial."""
        return self._sorted("trials", "trial")

    def _sorted(self, folder: str, *last: str) -> pa.Table:
        keys = ("block", "cell", *last)
        parts = self.record.tables(folder)[1] or [pa.table({name: pa.array([], pa.int32()) for name in keys})]
        return pa.concat_tables(parts, promote_options="default").sort_by([(name, "ascending") for name in keys])

    def place(self, cell: int, block: int) -> str:
        return f"({next(each for each in self.record.plan().cells if each.id == cell)}), block {block}"

    def counted(self) -> tuple[str, list[str]]:
        """Each trial is there once, and the stored means and counts are those of the trials."""
        plan, status, trials, means = self.record.plan(), self.record.status(), self.trials, self._sorted("means")
        cells, blocks = (means[name].to_numpy().astype(np.int64) for name in ("cell", "block"))
        expected = {
            "cell": cells.repeat(plan.trials),
            "block": blocks.repeat(plan.trials),
            "trial": np.tile(np.arange(plan.trials), len(means)),
        }
        checked = f"{len(trials):,} trials against their block means and the status ({status.state})"
        if not (
            all(np.array_equal(trials[name].to_numpy(), values) for name, values in expected.items())
            and (np.diff(blocks * len(plan.cells) + cells) > 0).all()
        ):
            return checked, ["trials are missing or repeated"]
        faults = []
        failed = (_column(trials, "status") == "failed").reshape(-1, plan.trials).sum(axis=1)
        if status.state == "completed":
            if plan.undecided or not len(trials) == plan.total == status.done:
                faults.append(f"it is marked completed with {len(trials):,} of {plan.expected_total:,} trials")
            elif status.failed != failed.sum():
                faults.append(f"its status counts {status.failed:,} failed trials, and it has {failed.sum():,}")
        again = {name: _column(trials, name).reshape(-1, plan.trials).mean(axis=1) for name in plan.outcomes}
        for name, values in (again | {"failed": failed}).items():
            for row in _unequal(_column(means, name), values):
                faults.append(f"{self.place(cells[row], blocks[row])}: its stored {name} is not that of its trials")
        return checked, faults

    def misadjusted(self) -> list[str]:
        """The trials whose null-adjusted score does not follow from their score and their calibration."""
        means, cells = BlockMeans(self.record), self.trials["cell"].to_numpy()
        nulls, spans = np.full((2, len(means.plan.cells)), np.nan)
        for cell, calibration in means.calibrations.items():
            nulls[cell], spans[cell] = calibration.null_mean, calibration.span
        again = (_column(self.trials, "raw") - nulls[cells]) / spans[cells]
        return [
            f"{self.place(cells[row], self.trials['block'][row].as_py())}: normalised is not its score, null-adjusted"
            for row in _unequal(_column(self.trials, "normalised"), again)
        ]


def _column(table: pa.Table, name: str) -> Floats:
    """NaN throughout if the table lacks it."""
    return np.asarray(table[name].to_numpy() if name in table.column_names else np.full(len(table), np.nan))


def _unequal(stored: Floats, again: Floats) -> list[int]:
    return list(map(int, np.flatnonzero(~np.isclose(stored, again, 1e-12, 1e-15, equal_nan=True))[:SHOWN]))
