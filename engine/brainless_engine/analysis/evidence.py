"""Gives a system's own views the trials of a run, with the plan's methods for intervals and verdicts."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from brainless_engine.analysis import bootstrap
from brainless_engine.analysis.cell_rows import CellColumns, CellRows
from brainless_engine.analysis.results import NO_VERDICT, Results
from brainless_engine.analysis.spread import Spread
from brainless_engine.analysis.verdicts import Reading, judge
from brainless_engine.systems.analyses import Interval, Verdict
from brainless_engine.systems.base import Cell, Column, Rows

if TYPE_CHECKING:
    import pandas as pd


class Evidence:
    """Implements the `Evidence` protocol of `systems/analyses.py` for the results of a record."""

    def __init__(self, results: Results) -> None:
        self.results, means = results, results.means
        self.cells: Sequence[Cell] = results.plan.cells
        self.seeds, self.effect, self.provisional = results.plan.seeds, results.settings.effect, means.provisional
        self.blocks: Sequence[int] = results.shared_blocks(list(results.by_id)).tolist()

    @cached_property
    def _columns(self) -> CellColumns:
        return CellColumns(self.results.record, self.blocks)

    def rows(self, cell: Cell) -> Rows:
        names = ["block", "trial", *(column.name for column in self.results.plan.system.columns(cell)), "error"]
        return CellRows(self._columns, cell.id, names)

    def prepared(self, cell: Cell, block: int = 0) -> Mapping[str, bytes]:
        return self.results.record.prepared(cell, block)

    def interval(self, values: ArrayLike, column: Column) -> Interval:
        series = np.asarray(values, np.float64)
        if not series.size or np.isnan(series).any():
            return Interval(nan, nan, nan)
        settings = self.results.settings_for(len(series))
        spread = Spread.declared(column, self.results.plan.trials, series)
        return Interval(*bootstrap.intervals(series[None], [spread], settings)[0].tolist())

    def verdict(self, values: ArrayLike, column: Column, among: int = 1) -> Verdict:
        series = np.asarray(values, np.float64)
        if not series.size or np.isnan(series).any():
            return NO_VERDICT
        spread = Spread.declared(column, self.results.plan.trials, series)
        return judge(series[None], [spread], Reading(among, self.results.sequential))[0]

    def frame(self, rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> "pd.DataFrame":
        from brainless_engine.analysis.columns import with_levels

        return with_levels(self.results.plan, [row[0].levels for row in rows], [row[1:] for row in rows], columns)
