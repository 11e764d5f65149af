"""Names the columns of the tables of results, and gives each row the columns of its factors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from brainless_engine.lazy_pandas import pd
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.search.schema import SETTINGS
from brainless_engine.systems.parameters import Value

_ESTIMATES = ("low", "high", "blocks", "failed", "interval", "note", "caution", "exploratory")
CELL_COLUMNS = ("outcome", "mean", *_ESTIMATES)
CONTRAST_COLUMNS = ("contrast", "outcome", "estimate", *_ESTIMATES)
# Users' scripts rely on these columns, so a system that lacks some leaves them empty.
TRIAL_COLUMNS = ("block", "trial", "status", "raw", "normalised", "ticks", "scored_ticks", "calibration")


def factor_columns(plan: Plan) -> dict[str, str]:
    """Name each factor's column. An axis whose name any table already uses is called `set_NAME` in all tables."""
    taken = {*CELL_COLUMNS, *CONTRAST_COLUMNS, *TRIAL_COLUMNS, *plan.columns, "error", "verdict"}
    described = next(iter(plan.descriptions.values()), {})  # what tells labelled conditions apart
    searched = plan.search.space if plan.search else ()
    return {factor: f"set_{factor}" if factor in taken else factor for factor in (*plan.factors, *searched, *described)}


def _with_searched(plan: Plan, rows: Sequence[Mapping[str, Value]]) -> list[Mapping[str, Value]]:
    """Add to rows of a search's own settings or champions each searched value that all of the row's cells share."""
    assert plan.search
    space = plan.search.space

    @cache
    def searched(levels: frozenset[tuple[str, Value]]) -> dict[str, Value]:
        cells = [cell for cell in plan.cells if levels <= cell.levels.items()]
        found = {name: {cell.values[name] for cell in cells if name in cell.values} for name in space}
        return {name: values.pop() for name, values in found.items() if len(values) == 1}

    return [
        {**searched(frozenset(item for item in levels.items() if item[0] in plan.factors)), **levels}
        if SETTINGS in levels
        else levels
        for levels in rows
    ]


def level_frame(plan: Plan, rows: Sequence[Mapping[str, Value]]) -> pd.DataFrame:
    """Make a frame with a column for each factor, from the levels of each row."""
    columns = factor_columns(plan)
    rows = _with_searched(plan, rows) if plan.search else rows
    rows = [{**plan.descriptions.get(levels.get("condition", ""), {}), **levels} for levels in rows]
    columns |= {factor: factor for levels in rows for factor in levels if factor not in columns}  # a split or overlay
    values = [[levels.get(factor) for factor in columns] for levels in rows]
    frame = pd.DataFrame(values, columns=list(columns.values()), dtype=object)
    # A column with gaps stays as it is, or its whole numbers would turn into floats.
    gaps = {name for name, column in zip(columns.values(), zip(*values, strict=True), strict=False) if None in column}
    return frame.infer_objects().assign(**{name: frame[name] for name in gaps}) if values else frame


def after_levels(levels: pd.DataFrame, places: NDArray[Any], rows: pa.Table) -> pd.DataFrame:
    """Convert trial rows to a frame, each led by the row of `levels` at its place."""
    trials = rows.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get, use_threads=False)
    return pd.concat([levels.take(places).reset_index(drop=True), trials], axis=1)


def without_empty_levels(frame: pd.DataFrame, own: Sequence[str]) -> pd.DataFrame:
    """Drop the columns of the factors that no row has a level of. `own` names the table's other columns."""
    return frame.drop(columns=[name for name in frame if name not in own and frame[name].isna().all()])


def with_levels(
    plan: Plan, levels: Sequence[Mapping[str, Value]], rows: Sequence[Sequence[Any]], columns: Sequence[str]
) -> pd.DataFrame:
    """Make a frame of these rows, with each row's levels in the columns before it."""
    return level_frame(plan, levels).join(pd.DataFrame(list(rows), columns=list(columns)))
