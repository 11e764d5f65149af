"""Names levels and cells for the reader, using only the factors that tell the cells apart."""

from collections.abc import Iterable, Sequence

from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value, format_value

LABELLED = ("model", "task", "condition")  # factors whose levels are names, and need no factor name before them


def level_name(factor: str, level: Value) -> str:
    """Name one level of a factor, as in "pong" or "leak 0.5"."""
    return format_value(level) if factor in LABELLED else f"{factor} {format_value(level)}"


def levels(cells: Iterable[Cell], factor: str) -> list[Value]:
    """List the levels that these cells have of a factor, each once and in the cells' order."""
    return list(dict.fromkeys(cell.levels[factor] for cell in cells))


def cell_names(cells: Sequence[Cell], ignoring: str = "") -> dict[int, str]:
    """Name each cell, by id, after its levels of the factors that vary among these cells, except `ignoring`.

    The names are empty if no such factor varies.
    """
    factors = [factor for factor in cells[0].levels if factor != ignoring and len(levels(cells, factor)) > 1]
    return {cell.id: ", ".join(level_name(factor, cell.levels[factor]) for factor in factors) for cell in cells}


def cells_by_name(cells: Sequence[Cell], lone: str) -> dict[str, Cell]:
    """Map the names of `cell_names` to their cells. A cell with no other to be told from is named `lone`."""
    names = cell_names(cells)
    return {names[cell.id] or lone: cell for cell in cells}
