"""The choices by which PDNE's views pick one cell of a run, and one of its networks."""

from collections.abc import Sequence
from typing import Any

from brainless_console.systems import BLOCK, TRIAL
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.errors import BrainlessError
from brainless_engine.systems.analyses import Choice
from brainless_engine.systems.base import Cell
from brainless_engine.systems.cell_names import cell_names


def named(cells: Sequence[Cell]) -> dict[str, Cell]:
    """Map a name to each cell. It is made of the levels that tell the cells apart, or is the arm of a lone cell."""
    names = cell_names(cells)
    return {names[cell.id] or cell.settings["arm"]: cell for cell in cells}


CELL = Choice("cell", "The cell to show", lambda evidence: list(named(evidence.cells)))
NETWORK = (BLOCK, CELL, TRIAL)


def chosen_row(evidence: Evidence, block: str, cell: str, trial: str) -> tuple[Cell, dict[str, Any], str]:
    """Return the cell and the trial row that the choices of `NETWORK` pick, and a name for that trial."""
    picked, place = named(evidence.cells)[cell], (evidence.blocks.index(int(block)), int(trial))
    row = {name: values[place] for name, values in evidence.rows(picked).items()}
    name = f"{cell}, block {block}" + (f", trial {trial}" if evidence.results.plan.trials > 1 else "")
    if row["error"]:
        raise BrainlessError(f"{name} failed: {row['error']}")
    return picked, row, name
