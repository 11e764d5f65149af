"""Names the columns of the tables of results, and gives each row the columns of its factors."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from brainless_engine.plan.schema import Plan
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
    return {factor: f"set_{factor}" if factor in taken else factor for factor in (*plan.factors, *described)}


def _levels(plan: Plan, rows: Sequence[Mapping[str, Value]]) -> pd.DataFrame:
    """Make a frame with a column for each factor, from the levels of each row."""
    columns = factor_columns(plan)
    rows = [{**plan.descriptions.get(levels.get("condition", ""), {}), **levels} for levels in rows]
    columns |= {factor: factor for levels in rows for factor in levels if factor not in columns}  # a split or overlay
    values = [[levels.get(factor) for factor in columns] for levels in rows]
    frame = pd.DataFrame(values, columns=list(columns.values()), dtype=object)
    # A column with gaps stays as it is, or its whole numbers would turn into floats.
    return frame.apply(lambda column: column if column.isna().any() else column.infer_objects()) if values else frame


def with_levels(
    plan: Plan, levels: Sequence[Mapping[str, Value]], rows: Sequence[Sequence[Any]], columns: Sequence[str]
) -> pd.DataFrame:
    """Make a frame of these rows, with each row's levels in the columns before it."""
    return _levels(plan, levels).join(pd.DataFrame(list(rows), columns=list(columns)))
