"""Makes the table of recoveries, and a figure of one of its rows."""

from collections.abc import Sequence
from functools import partial
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np

from brainless_engine.figures.description import Axis, Figure, Message, Plot, Series
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Analysis, Choice, Evidence, Finding
from brainless_engine.systems.base import Cell
from brainless_engine.systems.cell_names import cell_names, level_name
from brainless_engine.systems.closed_loop import interventions
from brainless_engine.systems.closed_loop.lineup import task_of
from brainless_engine.systems.closed_loop.measures import score_course
from brainless_engine.systems.closed_loop.recovery.pairs import Course, Pair, courses, pairs
from brainless_engine.systems.closed_loop.recovery.timing import Family, Recovery, recovery

_FIGURES = ("recovery", "drop", "drop_low", "drop_high", "time", "time_low", "time_high")  # in the order of the table
COLUMNS = ("intervention", "intact", *dict.fromkeys(_FIGURES + Recovery._fields), "blocks", "note")
_COUNTS = ("time", "time_low", "time_high", "blocks_behind", "blocks_ahead")
WORDS = (
    "A gap is the intact twin's score less this cell's. drop is the largest gap, which noise overstates, and final its "
    "mean in the last quarter of the time. A cell has recovered if final is clearly within {margin} and no gap "
    "in that quarter is beyond it. time is the ticks until the gap stays so. "
    "The bounds hold together at 95%. blocks_behind end further "
    "behind than that; blocks_ahead end as far ahead, which hints at how many of those are noise."
)


class Gaps(NamedTuple):
    """The intact score less a cell's, from the window in which its intervention begins."""

    ticks: list[int]
    values: Floats  # [block, window]


def _gaps(pair: Pair, both: tuple[Course, Course] | str) -> Gaps | str:
    """Subtract a pair's courses, or say why that cannot be done."""
    if isinstance(both, str):
        return both
    (ticks, own), (others, intact) = both
    first, last = np.searchsorted(ticks, _start(pair)), min(len(ticks), len(others))
    if first >= last:
        return "no window that every trial reaches ends after the intervention begins"
    values = intact[:, first:last] - own[:, first:last]
    if failed := np.isnan(values).any(axis=1).sum():
        return f"{failed} blocks have a failed trial"
    return Gaps(ticks[first:last], values)


def _start(pair: Pair) -> int:
    return min(period.start for period in pair.periods)


def _bounded(evidence: Evidence, cell: Cell, values: Floats, among: int) -> Floats:
    """Return the mean, and the two bounds of a verdict, of each column of gaps [block, column], as [3, column]."""
    own = score_course.column(task_of(cell))
    column = own._replace(low=own.low - own.high, high=own.high - own.low)
    bounds = [evidence.verdict(each, column, among)[1:] for each in values.T]
    return np.vstack([values.mean(axis=0), np.transpose(bounds)])


def _names(evidence: Evidence) -> dict[str, Pair]:
    names = cell_names(evidence.cells)
    return {names[pair.cell.id] or pair.cell.condition: pair for pair in pairs(evidence.cells)}


def _twin_name(pair: Pair) -> str:
    """Name the intact twin by the levels in which it differs."""
    levels = pair.intact.levels.items() if pair.intact else ()
    return ", ".join(level_name(factor, level) for factor, level in levels if level != pair.cell.levels[factor])


def _make(evidence: Evidence, cell: str) -> Finding:
    named = _names(evidence)
    paired = list(named.values())
    both = courses(evidence, paired)
    gaps = [_gaps(*each) for each in zip(paired, both, strict=True)]
    sizes = [len(each.ticks) + 1 for each in gaps if isinstance(each, Gaps)]
    family = Family(len(sizes), sum(sizes))
    rows, title, figure = [], "", None
    for name, pair, own, gap in zip(named, paired, both, gaps, strict=True):
        row: dict[str, Any] = {"intervention": ", ".join(map(str, pair.periods)), "intact": _twin_name(pair)}
        row["note"], bound = "", partial(_bounded, evidence, pair.cell)
        if isinstance(gap, str):
            row |= {"recovery": "not assessed", "note": gap}
        else:
            elapsed = np.array(gap.ticks) - _start(pair) + 1.0
            row |= recovery(elapsed, gap.values, bound, family, evidence.effect)._asdict()
        if name == cell:
            title = f"{name}: {_summary(row)}"
            figure = (
                [[Message(gap)]]
                if isinstance(gap, str)
                else _figure(pair, own, gap, bound(gap.values, family.estimates))
            )
        rows.append([pair.cell, *((row | {"blocks": len(evidence.blocks)}).get(column, nan) for column in COLUMNS)])
    frame = evidence.frame(rows, COLUMNS).astype(dict.fromkeys(_COUNTS, "Int64"))
    words = WORDS.format(margin=f"{evidence.effect:g}" if evidence.effect else "half the drop")
    return Finding(frame, words, title, figure or ())


def _summary(row: dict[str, Any]) -> str:
    if row["recovery"] != "recovered" or isnan(row["time_high"]):
        return "recovery unclear" if row["recovery"] == "unclear" else str(row["recovery"])
    earliest = f"after {row['time_low']:,.0f} to" if row["time_low"] else "within"
    return f"recovered {earliest} {row['time_high']:,.0f} ticks"


def _figure(pair: Pair, both: Any, gaps: Gaps, bounded: Floats) -> Figure:
    """Draw the two courses above their gap, with the interventions marked."""
    last = gaps.ticks[-1]
    time = Axis("tick", includes=[min(both[0].ticks[0], _start(pair)), last])
    periods = {str(period): [(period.start, min(period.end or last, last))] for period in pair.periods}
    labels = "with the intervention", "intact"
    scores = [
        Series(label, ticks, list(means.mean(axis=0))) for label, (ticks, means) in zip(labels, both, strict=True)
    ]
    means, lows, highs = bounded.tolist()
    gap = [Series("its bounds", gaps.ticks * 2, lows + highs, "dots"), Series("gap", gaps.ticks, means)]
    return [[Plot(time, Axis("score"), scores, periods)], [Plot(time, Axis("gap", [0.0]), gap, periods)]]


def _applies(cells: Sequence[Cell]) -> bool:
    return any(interventions.periods(cell.settings) for cell in cells)


ANALYSIS = Analysis(
    _make,
    "The drop in the score after an intervention, and the time to recover",
    _applies,
    has_figure=True,
    choices=[Choice("cell", "The cell to draw", lambda evidence: list(_names(evidence)))],
)
