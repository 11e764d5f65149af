"""Results as data frames, with the columns that `results --csv` promises."""

from __future__ import annotations

from collections.abc import Sequence
from math import nan
from typing import Any, TextIO

from brainless_engine.analysis.columns import CELL_COLUMNS, CONTRAST_COLUMNS, with_levels
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.trials import TrialTable
from brainless_engine.lazy_pandas import pd
from brainless_engine.plan.schema import Plan
from brainless_engine.runs.record import Record
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value, format_value


def with_estimates(
    plan: Plan, estimates: Sequence[Estimate], rows: Sequence[Sequence[Any]], names: str
) -> pd.DataFrame:
    """Make a frame of these rows, each led by its estimate's levels, contrast and outcome.

    `names` has the names of the rows' own columns, separated by spaces.
    """
    named = [(estimate.name, estimate.outcome, *row) for estimate, row in zip(estimates, rows, strict=True)]
    return with_levels(plan, [each.levels for each in estimates], named, ["contrast", "outcome", *names.split()])


def shared_levels(cells: Sequence[Cell]) -> dict[str, Value]:
    """Return the levels that all these cells have in common."""
    return {factor: level for factor, level in cells[0].levels.items() if all(c.levels[factor] == level for c in cells)}


def _estimates(plan: Plan, estimates: Sequence[Estimate], columns: Sequence[str]) -> pd.DataFrame:
    """Tabulate estimates in these columns. Bands are added if the settings ask for them."""
    rows = [
        (e.name, e.outcome, e.value, e.low, e.high, e.blocks, e.failed, e.interval, e.note, e.caution, e.exploratory)
        for e in estimates
    ]
    frame = with_levels(plan, [e.levels for e in estimates], [row[-len(columns) :] for row in rows], columns)
    if plan.measures:
        frame["undefined"] = [estimate.undefined for estimate in estimates]
    if any(estimate.results.settings.bands for estimate in estimates):
        frame["band_low"], frame["band_high"] = zip(*(estimate.band for estimate in estimates), strict=True)
    return frame


def cells(plan: Plan, estimates: Sequence[Estimate]) -> pd.DataFrame:
    """Make the cells table from estimates of cells' means."""
    return _estimates(plan, estimates, CELL_COLUMNS)


def contrasts(plan: Plan, estimates: Sequence[Estimate]) -> pd.DataFrame:
    """Make the contrasts table from estimates of contrasts, with the verdict on each."""
    return _estimates(plan, estimates, CONTRAST_COLUMNS).assign(verdict=[each.verdict.word for each in estimates])


def calibration(results: Results) -> pd.DataFrame:
    """Tabulate the null score of each task's calibrations."""
    rows, figure_names = {}, ("null_mean", "standard_error", "upper_bound", "trajectories")
    for cell in results.plan.cells:
        if each := results.means.calibrations.get(cell.id):
            options = ", ".join(f"{name} {format_value(value)}" for name, value in each.signature["options"].items())
            figures = (each.null_mean, each.standard_error, each.upper_bound, len(each.scores))
            geometric = each.geometric_mean if cell.id in results.plan.geometric else nan
            rows[cell.task, each.id] = (cell.task, each.id, each.method, *figures, options, geometric)
    columns = ["task", "calibration", "method", *figure_names, "options", "null_geometric"]
    return pd.DataFrame(list(rows.values()), columns=columns)


def trials(record: Record, cell: int | None = None) -> pd.DataFrame:
    """Tabulate the committed trials of all cells or of one, in the plan's order."""
    return TrialTable(record).frame(None if cell is None else [cell])


def records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """Convert a frame to rows of plain Python values, with None where a value is missing."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def write_csv(frame: pd.DataFrame, file: TextIO, header: bool = True) -> None:
    """Write a frame at full precision. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def text(value: Any) -> str:
        if isinstance(value, str):
            return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
        return format_value(value)

    def plain(column: pd.Series[Any]) -> pd.Series[Any]:
        if column.dtype.kind in "iuf":
            return column
        return column.map({value: text(value) for value in column.dropna().unique().tolist()})

    pd.DataFrame({name: plain(frame[name]) for name in frame}).to_csv(
        file, header=header, index=False, lineterminator="\n"
    )
