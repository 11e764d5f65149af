"""Tables as rows of text under a header, and their layout in aligned columns."""

import re
from collections.abc import Sequence
from itertools import compress
from operator import not_
from typing import TYPE_CHECKING, Any, NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from brainless_console.render.text import plain
from brainless_engine.systems.parameters import format_value

if TYPE_CHECKING:
    import pandas as pd

FULL, BRIEF = 6, 4  # significant digits: for rows of data, and for an analysis that has to fit a terminal
# The number with which a cell starts, after any bracket or bar
_NUMBER = re.compile(r"[^\w+-]*([-+]?(?:inf|\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?))(?:$|[,%\s\]])")


class Grid(NamedTuple):
    """A table whose cells are already text."""

    header: list[str]
    rows: list[list[str]]

    @property
    def widths(self) -> list[int]:
        return [max(map(cell_len, set(column))) for column in zip(self.header, *self.rows, strict=True)]


def padded(row: Sequence[str], widths: Sequence[int]) -> list[str]:
    """Pad or cut each cell of a row to the width of its column."""
    return list(map(set_cell_size, row, widths))


def sorted_rows(grid: Grid, column: int, falling: bool = False) -> list[int]:
    """List the places of a grid's rows, sorted by one column. Numbers sort by value, and empty cells always go last."""

    def key(text: str) -> tuple[bool, float, list[str]]:
        if found := _NUMBER.match(text):
            return False, float(found[1].replace(",", "")), []
        return True, 0, [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text.casefold())]

    cells = [row[column] for row in grid.rows]
    keys = {text: key(text) for text in set(cells) - {"", "-"}}
    filled = [place for place, text in enumerate(cells) if text in keys]
    filled.sort(key=lambda place: keys[cells[place]], reverse=falling)
    return filled + [place for place, text in enumerate(cells) if text not in keys]


def frame_grid(frame: "pd.DataFrame", digits: int = FULL) -> Grid:
    """Turn a pandas frame into text, with that many significant digits and a dash for a missing value."""

    def cell(value: Any) -> str:
        if isinstance(value, float):  # fewer digits never cost a number its whole part
            return f"{value:.{max(digits, min(FULL, len(f'{abs(value):.0f}')))}g}"
        return "-" if value is None else format_value(value)

    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return Grid(list(frame.columns), [[cell(value) for value in row] for row in rows])


def trimmed(grid: Grid) -> tuple[str, Grid]:
    """Take out the columns that are the same in every row. Return those in words, and the rest of the grid."""
    if len(grid.rows) < 2:
        return "", grid
    same = [len(set(column)) == 1 for column in zip(*grid.rows, strict=True)]
    same = same if not all(same) else [False] * len(same)
    common = [
        f"{name} {value}"
        for name, value in compress(zip(grid.header, grid.rows[0], strict=True), same)
        if value not in ("", "-")
    ]
    header, *rows = (list(compress(row, map(not_, same))) for row in (grid.header, *grid.rows))
    return ", ".join(common), Grid(header, rows)


def table(grid: Grid) -> Text:
    """Lay out a grid in aligned columns. They are never folded or cut, since part of a number is a wrong number."""
    widths = grid.widths
    header, *rows = ("  ".join(padded(row, widths)).rstrip() for row in (grid.header, *grid.rows))
    return Text("\n", no_wrap=True, overflow="ignore").join([plain(header, "bold"), *map(plain, rows)])
