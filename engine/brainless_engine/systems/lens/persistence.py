"""The persistence table: each cell's retention and slope, as paired ratios to those of a reference cell."""

from collections.abc import Iterator, Sequence
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Evidence, Finding, Interval
from brainless_engine.systems.base import Cell, Column
from brainless_engine.systems.cell_names import cell_names
from brainless_engine.systems.lens import stored_scene
from brainless_engine.systems.lens.kinds import LENS, PATCHES
from brainless_engine.systems.lens.outcomes import RETENTION, SLOPE

_DEFAULTS = {each.name: each.default for each in (*LENS.parameters, *PATCHES.parameters)}
_COLUMNS = ("retention_ratio", "slope_ratio", "longer", "steeper", "blocks")
_ENDS = ("retention_low", "retention_high", "slope_low", "slope_high")
# A relative jump is the jump of the logarithm, as in a contrast that is a ratio.
_LOG_RATIOS = [Column(each.name, float, each.help, jump=each.relative_jump) for each in (RETENTION, SLOPE)]


class Comparison(NamedTuple):
    """One cell's retention and slope, relative to its reference cell."""

    cell: Cell
    reference: Cell
    logs: Floats  # the logarithms of the ratios, as [retention or slope, block]; NaN where one is undefined
    retention: Interval  # geometric mean ratios
    slope: Interval
    longer: int  # the verdict on retention: 1 if clearly higher, -1 if clearly lower, else 0
    steeper: int  # the same for slope

    @property
    def defined(self) -> bool:
        """Whether both mean ratios could be computed."""
        return not isnan(self.retention.mean + self.slope.mean)


def comparisons(evidence: Evidence) -> Iterator[Comparison]:
    """Compare each cell with a reference: the cell on the same scene whose settings are nearest the defaults.

    Only cells on the same scene share their patches, and so can be paired.
    """
    among = 2 * (len(evidence.cells) - 1)  # the answer reads both ratios of every cell
    for source in dict.fromkeys(map(stored_scene.source, evidence.cells)):
        cells = [cell for cell in evidence.cells if stored_scene.source(cell) == source]
        reference = min(cells, key=lambda cell: sum(cell.values[name] != usual for name, usual in _DEFAULTS.items()))
        base = _logs(evidence, reference)
        for cell in cells:
            if cell is not reference:
                logs = _logs(evidence, cell) - base
                logs[abs(logs) < 1e-12] = 0  # a linear cable's retention ignores the input's size, but for rounding
                pairs = list(zip(logs, _LOG_RATIOS, strict=True))
                retention, slope = (Interval(*np.exp(evidence.interval(*each)).tolist()) for each in pairs)
                longer, steeper = (evidence.verdict(*each, among=among).side for each in pairs)
                yield Comparison(cell, reference, logs, retention, slope, longer, steeper)


def _logs(evidence: Evidence, cell: Cell) -> Floats:
    """Return the logarithms of a cell's retention and slope, as [2, block]; NaN where one is not positive."""
    rows = evidence.rows(cell)
    values = np.array([rows["raw"][:, 0], rows["slope"][:, 0]], np.float64)
    return np.log(np.where(values > 0, values, nan))


def table(evidence: Evidence) -> Finding:
    """Make the persistence table, with a row for each cell that is compared with a reference."""
    found = list(comparisons(evidence))
    rows = [
        (
            each.cell,
            each.retention.mean,
            each.slope.mean,
            *(nan if np.isnan(logs).any() else int((logs > 0).sum()) for logs in each.logs),
            len(evidence.blocks),
            *each.retention[1:],
            *each.slope[1:],
        )
        for each in found
    ]
    frame = evidence.frame(rows, (*_COLUMNS, *_ENDS))
    against = references(found, evidence.cells)
    key = (
        f"Ratios are geometric means of retention (A[250] / A[150]) and of slope (S[200]), against {against};"
        " longer and steeper count the patches that rose."
    )
    return Finding(frame, " ".join([answer(found, evidence.cells), key, *cautions(found, evidence)]))


def applies(cells: Sequence[Cell]) -> bool:
    """Whether any two cells share a scene, and so can be compared."""
    return len(set(map(stored_scene.source, cells))) < len(cells)


def references(found: Sequence[Comparison], cells: Sequence[Cell]) -> str:
    """Name the reference cells of these comparisons."""
    names = cell_names(cells)
    return " or ".join(dict.fromkeys(names[each.reference.id] for each in found))


def answer(found: Sequence[Comparison], cells: Sequence[Cell]) -> str:
    """Say whether longer persistence goes with a steeper slope, going by the verdicts on both ratios."""
    if not (longer := [each for each in found if each.longer > 0]):
        return "No lens here clearly retains more than the reference."
    tally = f"{sum(each.steeper > 0 for each in longer)} of the {len(longer)} that clearly retain more"
    if not (flatter := [each for each in longer if each.steeper < 0]):
        return f"The slope is clearly steeper in {tally}, and clearly flatter in none."
    flattest = min(flatter, key=lambda each: each.slope.mean)
    return (
        f"Longer persistence does not mean a steeper slope: {cell_names(cells)[flattest.cell.id]} has"
        f" {flattest.retention.mean:.4g} times the retention and {flattest.slope.mean:.3g} times the slope."
        f" The slope is clearly steeper in {tally}."
    )


def cautions(found: Sequence[Comparison], evidence: Evidence) -> Iterator[str]:
    """Yield a sentence for each limit that a reader of the table should know."""
    yield f"Intervals describe the variety of patches in {stored_scene.scenes_in_words(evidence.cells[0])}."
    if evidence.blocks and (undefined := sum(not each.defined for each in found)):
        yield f"Ratios are withheld in {undefined} of {len(found)} rows, where a patch failed or left no activity."
    if any(cell.settings["context"] or cell.settings["return_pulse"] for cell in evidence.cells):
        yield "A context or return pulse is on, and adds its own response to these read-outs."
    first = evidence.cells[0]
    if len(evidence.blocks) < (count := len(stored_scene.of(first, evidence.prepared(first))[1])):
        yield f"Only {len(evidence.blocks)} of the scene's {count} patches are in."
