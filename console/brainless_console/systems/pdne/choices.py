"""Picking one cell of a run, and one of its networks."""

from collections.abc import Mapping, Sequence
from typing import Any

from brainless_console.render.exhibit import BLOCK, Choice
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.errors import BrainlessError
from brainless_engine.systems.base import Cell
from brainless_engine.systems.cell_names import cell_names


def named(cells: Sequence[Cell]) -> dict[str, Cell]:
    """By the levels that tell them apart, or by its arm if one stands alone."""
    names = cell_names(cells)
    return {names[cell.id] or cell.settings["arm"]: cell for cell in cells}


CELL = Choice("cell", "The cell to show", lambda evidence: list(named(evidence.cells)))
TRIAL = Choice("trial", "Within the block", lambda evidence: list(map(str, range(evidence.results.plan.trials))))
NETWORK = (BLOCK, CELL, TRIAL)


def chosen_row(evidence: Evidence, chosen: Mapping[str, str]) -> tuple[Cell, dict[str, Any], str]:
    """The cell and trial row that `NETWORK` picks, and their name."""
    cell = named(evidence.cells)[chosen["cell"]]
    place = evidence.blocks.index(int(chosen["block"])), int(chosen["trial"])
    row = {name: values[place] for name, values in evidence.rows(cell).items()}
    name = f"{chosen['cell']}, block {chosen['block']}" + f", trial {place[1]}" * (evidence.results.plan.trials > 1)
    if row["error"]:
        raise BrainlessError(f"{name} failed: {row['error']}")
    return cell, row, name
