"""Lays pictures out on a terminal: side by side, in a grid, under titles and over a legend."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from rich.text import Text

from brainless_console.render.text import fitted


def beside(parts: Sequence[Text], widths: Sequence[int]) -> Text:
    """Set pictures side by side. Each but the last is cut or padded to its width."""
    rows = [list(row) for row in zip_longest(*(part.split() for part in parts), fillvalue=Text())]
    for row in rows:
        for index, width in enumerate(widths[: len(row) - 1]):
            row[index] = row[index].copy()
            row[index].truncate(width, overflow="crop", pad=True)
    return Text("\n", no_wrap=True).join(Text.assemble(*row) for row in rows)


def flow(keys: Sequence[Text], width: int) -> list[Text]:
    """Lay out a legend's keys in lines of at most that width, breaking only between keys."""
    lines = list(keys[:1])
    for key in keys[1:]:
        if lines[-1].cell_len + 2 + key.cell_len <= width:
            lines[-1] = Text.assemble(lines[-1], "  ", key)
        else:
            lines.append(key)
    return lines


def in_grid(parts: Sequence[Text], widths: Sequence[int]) -> Text:
    """Set pictures in rows, with a column for each of the widths."""
    rows = (beside(parts[first : first + len(widths)], widths) for first in range(0, len(parts), len(widths)))
    return Text("\n", no_wrap=True).join(rows)


def grid_shape(count: int, merit: Callable[[int, int], float]) -> tuple[int, int]:
    """Choose the columns and rows for that many pictures, to which `merit` gives most. Fewer rows win a tie."""
    shapes = [(-(-count // rows), rows) for rows in range(1, count + 1)]
    return max(shapes, key=lambda shape: merit(*shape))


def centred(titles: Sequence[str], width: int, styles: Sequence[str] = ()) -> list[Text]:
    """Centre each title in that width, in bold unless it has a style. Long ones are shortened but stay distinct."""
    heads = [Text(title, style) for title, style in zip_longest(fitted(titles, width), styles, fillvalue="bold")]
    for head in heads:
        head.align("center", width)
    return heads
