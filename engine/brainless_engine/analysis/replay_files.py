"""Names and writes the file that a replay is saved in."""

from pathlib import Path

import numpy as np

from brainless_engine.errors import BrainlessError, hint
from brainless_engine.runs.outputs import destination, writing
from brainless_engine.runs.record import Record
from brainless_engine.systems.base import Arrays, Cell
from brainless_engine.systems.registry import system_of


def write_replay(cell: Cell, arrays: Arrays, path: Path, overwrite: bool) -> None:
    """Write a replay's arrays in the system's format that the path's ending names, or else as .npz."""
    with writing(path, overwrite) as file:
        if own := system_of(cell).formats.get(_ending(path)):
            file.write(own.write(arrays))
        else:
            np.savez_compressed(file, allow_pickle=False, **arrays)


def formats(cell: Cell) -> dict[str, str]:
    """Return the file endings that a cell's replays can be saved with, and what each kind of file holds."""
    return {"npz": "the trial's arrays"} | {name: each.help for name, each in system_of(cell).formats.items()}


def saved_at(given: Path, cell: Cell, form: str | None = None) -> Path:
    """Return the path to save a replay at, with the ending of the format `form`.

    Without `form`, the path's own ending is kept if it names a format, and otherwise the format is npz.
    """
    known = formats(cell)
    form = form.strip(" .").lower() if form else _ending(given) if _ending(given) in known else "npz"
    if form not in known:
        raise BrainlessError(f"trials of {cell.model_kind} have no format '{form[:64]}'. {hint(form, known)}")
    if _ending(given) in known.keys() - {form}:
        raise BrainlessError(f"{given} has the ending of another format than {form}")
    return destination(given, f".{form}", overwrite=True)


def _ending(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def file_name(record: Record, cell: Cell, block: int, trial: int) -> str:
    """Make the default file name, with no ending. It has the cell's number, since its labels are the user's text."""
    return f"{record.id}-cell{cell.id}-block{block}-trial{trial}"
