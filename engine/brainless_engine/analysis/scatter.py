"""Blocks as the points of a plot: the distribution of an estimate, or one outcome against another in a cell."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.titles import outcome_name
from brainless_engine.figures.description import Axis, Message, Plot, Series
from brainless_engine.kernels.lanes import Floats
from brainless_engine.lazy_pandas import pd
from brainless_engine.plan.schema import GEOMETRIC, MAIN
from brainless_engine.systems.analyses import Choice
from brainless_engine.systems.base import Cell
from brainless_engine.systems.cell_names import cells_by_name

MOST_BINS = 40
COUNT = Axis("blocks in each bin", includes=[0])


class Scatter(NamedTuple):
    """A point for each block that has a value. `estimate` says which cells' trials lie behind the points."""

    estimate: Estimate
    blocks: NDArray[np.intp]
    x: Floats
    y: Floats
    axes: tuple[Axis, Axis]

    def panel(self, marked: int | None = None) -> Plot | Message:
        """Describe the plot, with a cross on the point of the `marked` block."""
        if not len(self.blocks):
            return Message("No block has a value.")
        task = self.estimate.levels.get("task")
        series = [Series("blocks", self.x.tolist(), self.y.tolist(), "markers" if len(self.x) <= 300 else "dots")]
        if (here := self.blocks == marked).any():
            series.append(Series(f"block {marked}", self.x[here].tolist(), self.y[here].tolist(), "crosses"))
        score = outcome_name(self.estimate.results.plan, str(task), "raw") if task else "raw"
        x, y = (axis._replace(label=score) if axis.label == "raw" else axis for axis in self.axes)
        return Plot(x, y, series)

    def frame(self) -> pd.DataFrame:
        """Tabulate the points from left to right."""
        order = np.argsort(self.x, kind="stable")
        columns = {"block": self.blocks, self.axes[0].label: self.x}
        return pd.DataFrame(columns | ({} if self.axes[1] is COUNT else {self.axes[1].label: self.y})).take(order)


def in_cell(results: Results, cell: Cell, outcome: str) -> Estimate:
    """Name one outcome of a cell as an estimate, without working it out."""
    main = GEOMETRIC if cell.id in results.plan.geometric else "raw"
    return Estimate(results, cell.levels, main if outcome == MAIN else outcome, {cell.id: 1.0}, 1)


def block_values(estimate: Estimate, blocks: NDArray[np.intp]) -> Floats:
    """Return an estimate's value in each of these blocks, on the scale that it is reported on."""
    terms = estimate.results.means.outcomes[estimate.outcome][list(estimate.weights)][:, blocks]
    return np.array(estimate.unlogged(estimate.results.combine(estimate, terms)))


def distribution(estimate: Estimate) -> Scatter:
    """Stack an estimate's blocks into a histogram, in which each is still a point of its own."""
    blocks = estimate.results.shared_blocks(list(estimate.weights))
    values = block_values(estimate, blocks)
    blocks, values = blocks[np.isfinite(values)], values[np.isfinite(values)]
    heights = np.zeros(len(values))
    if len(values):
        count = min(MOST_BINS, math.ceil(2 * math.sqrt(len(values))))
        bins = np.minimum((values - values.min()) / (np.ptp(values) or 1) * count, count - 1).astype(int)
        heights += pd.Series(bins).groupby(bins).cumcount().to_numpy() + 1
    axes = Axis(estimate.name or estimate.outcome), COUNT
    return Scatter(estimate, blocks, values, heights, axes)


def against(across: Estimate, up: Estimate) -> Scatter:
    """Plot one outcome of a cell against another."""
    blocks = across.results.shared_blocks(list(across.weights))
    x, y = block_values(across, blocks), block_values(up, blocks)
    known = np.isfinite(x) & np.isfinite(y)
    return Scatter(up, blocks[known], x[known], y[known], (Axis(across.outcome), Axis(up.outcome)))


def named_cells(evidence: Evidence) -> dict[str, Cell]:
    """Name each cell after the levels that tell it from the others."""
    return cells_by_name(evidence.cells, evidence.cells[0].task)


CELL = Choice("cell", "The cell whose blocks are shown", lambda evidence: list(named_cells(evidence)))
