"""The choices by which PDNE's views pick one cell of a run, one of its networks, channels and a stimulus."""

from collections.abc import Sequence
from typing import Any

from brainless_console.systems import BLOCK, TRIAL
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.errors import BrainlessError
from brainless_engine.systems.analyses import Choice
from brainless_engine.systems.base import Cell
from brainless_engine.systems.cell_names import cells_by_name
from brainless_engine.systems.pdne.channels import channels
from brainless_engine.systems.pdne.controls import targets_in
from brainless_engine.systems.pdne.kinds import SETS


def named(cells: Sequence[Cell]) -> dict[str, Cell]:
    """Map a name to each cell. It is made of the levels that tell the cells apart, or is the arm of a lone cell."""
    return cells_by_name(cells, cells[0].settings["arm"])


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


def _channel_options(evidence: Evidence) -> list[str]:
    return list(dict.fromkeys(name for cell in evidence.cells for name in channels(cell.settings)))


CHANNEL = Choice("channel", "The first of the two channels that are drawn", _channel_options)


def drawn_channels(cell: Cell, first: str) -> range:
    """Return the places of the channels that get a panel. A terminal has room for two, and a table has them all."""
    names = channels(cell.settings)
    return range(names.index(first) if first in names else 0, len(names))[:2]


def undrawn(cell: Cell) -> str:
    """Say that some channels have no panel, if there are more than two."""
    count = len(channels(cell.settings))
    return f" At most two of the {count} channels are drawn: choose channel for the others." if count > 2 else ""


def _stimulus_options(evidence: Evidence) -> list[str]:
    """Name the first cell's stimuli. The zero-shot ones come first, so that the default is one that was held out."""
    targets = targets_in(evidence, evidence.cells[0])
    return list(dict.fromkeys(each for name in SETS[::-1] for each in targets.names(name)))


STIMULUS = Choice("stimulus", "A recording, or pulses as in 3.1@20,85 + 2@140-180", _stimulus_options, free=True)
