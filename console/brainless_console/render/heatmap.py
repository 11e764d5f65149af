"""Draws a heatmap on a terminal. A square shows its number, or one character if it is small, so it needs no colour."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.style import Style
from rich.text import Text

from brainless_console.render.layout import centred, flow, grid_shape, in_grid
from brainless_console.render.text import fitted, number, plain
from brainless_engine.figures.description import Heatmap, Square

PALE, BLUE, ORANGE = ColorTriplet(240, 240, 236), ColorTriplet(70, 150, 220), ColorTriplet(240, 140, 50)
LARGEST = (18, 5)  # columns and lines of a square
GAP = 2  # columns between heatmaps


class Shades(NamedTuple):
    """How the values of heatmaps that are read together become colours and labels."""

    low: float
    high: float
    no_difference: float | None

    def share(self, value: float) -> float:
        """Place a value from 0 to 1, or from -1 to 1 if it is a contrast."""
        zero = self.low if self.no_difference is None else self.no_difference
        return (value - zero) / (max(self.high - zero, zero - self.low) or 1)

    def style(self, value: float) -> Style:
        share = self.share(value)
        ground = blend_rgb(PALE, BLUE if share >= 0 else ORANGE, abs(share))
        return Style(color="#000000", bgcolor=Color.from_triplet(ground))

    def number(self, value: float, brief: bool = False) -> str:
        """Write a value with three digits, or with two if it is to be `brief`."""
        return number(value, self.no_difference == 0, max(-self.low, self.high) * (10 if brief else 1))

    def width(self, brief: bool = False) -> int:
        """Count the columns of a square that holds its number, a star if it is a contrast, and a space."""
        return max(len(self.number(end, brief)) for end in self[:2]) + 1 + (self.no_difference is not None)

    def label(self, square: Square, width: int) -> str:
        if width >= self.width(brief=True):
            star = "" if self.no_difference is None else "*" if square.side else " "
            return self.number(square.value, width < self.width()) + star
        return str(round(9 * self.share(square.value))) if self.no_difference is None else "·+-"[square.side]

    def keys(self, width: int) -> list[Text]:
        """Explain the colours, and the labels of squares of that width."""
        steps = [self.low + (self.high - self.low) * step / 5 for step in range(6)]
        ramp = Text.assemble(*((mark, self.style(value)) for mark, value in zip("  to  ", steps, strict=True)))
        keys = [Text.assemble((f"{self.number(self.low)} ", "dim"), ramp, (f" {self.number(self.high)}", "dim"))]
        roomy, zero = width >= self.width(brief=True), self.no_difference
        if zero is not None:
            keys.append(Text(f"* clearly not {zero:g}" if roomy else f"+ or -: clearly above or below {zero:g}", "dim"))
        return keys if roomy or zero is not None else [*keys, Text("as 0 to 9", "dim")]


def heatmaps(panels: Sequence[Heatmap], width: int, height: int, titled: bool = False) -> Text:
    """Draw heatmaps of the same factors on one scale, with a key below that says if any squares were left out."""
    first, every = panels[0], [square for panel in panels for square in panel.squares.values()]
    values = [value for value in (*(each.value for each in every), *first.scale.includes) if math.isfinite(value)]
    shades = Shades(min(values, default=0), max(values, default=0), first.no_difference)
    levels = fitted(first.rows, width // 4)
    margin = max(map(cell_len, levels)) + 1

    def square_size(across: int, down: int) -> tuple[float, float]:
        room = (width - margin + GAP) // across - GAP, (height - 2) // down - 1 - titled
        return room[0] / len(first.columns), room[1] / len(first.rows)

    def merit(across: int, down: int) -> float:
        """Above all, every square should fit. Then it should hold its number, and then be large."""
        wide, tall = square_size(across, down)
        return min(wide, tall, 1) * 1000 + min(wide / shades.width(), 1) * 100 + min(wide / 4, tall)

    across, down = grid_shape(len(panels), merit)
    exact = square_size(across, down)
    wide, tall = (max(1, min(most, int(size))) for most, size in zip(LARGEST, exact, strict=True))
    tall = min(tall, max(1, wide // 3))
    columns, rows = (
        max(1, min(len(own), round(size * len(own))))
        for own, size in zip((first.columns, first.rows), exact, strict=True)
    )
    heads, drawn = centred([panel.title for panel in panels], columns * wide), []
    for index, panel in enumerate(panels):
        edge = 0 if index % across else margin
        lines = [Text(" " * edge) + heads[index]] if titled else []
        for y in reversed(range(rows)):
            for middle in (line == (tall - 1) // 2 for line in range(tall)):
                level = Text(f"{levels[y]} " if middle and edge else "")
                level.align("right", edge)
                strips = (_strip(panel.squares.get((x, y)), shades, wide, middle) for x in range(columns))
                lines.append(Text().join([level, *strips]))
        drawn.append(Text("\n").join([*lines, Text(" " * edge + _ruler(first.columns[:columns], wide))]))
    keys = [plain(f"→ {first.x.label}", "bold"), *shades.keys(wide)]
    keys += [Text("! failed", "bold")] if any(square.failed for square in every) else []
    if (shown := columns * rows) < (total := len(first.columns) * len(first.rows)):
        keys.insert(1, Text(f"{shown} of {total} fit", "bold"))
    each = columns * wide + GAP
    body = [plain(f"↑ {first.y.label}", "bold"), *in_grid(drawn, [margin + each, *[each] * (across - 1)]).split()]
    legend = flow(keys, width)[: max(1, height - len(body))]
    return Text("\n", no_wrap=True, overflow="crop").join([*body[: height - len(legend)], *legend])


def _strip(square: Square | None, shades: Shades, width: int, labelled: bool) -> Text:
    """Draw one line of a square. Only its middle line is labelled."""
    if square is None or not math.isfinite(square.value):
        return Text(("!" if square and square.failed and labelled else "").center(width))
    return Text((shades.label(square, width) if labelled else "").center(width), shades.style(square.value))


def _ruler(levels: Sequence[str], width: int) -> str:
    """Write each level under its column of that width, if it fits whole: part of a number would read as another."""
    ruler = ""
    for index, level in enumerate(fitted(levels, max(10, width - 1))):
        start = index * width + max(0, width - cell_len(level)) // 2
        if cell_len(ruler) <= start <= len(levels) * width - cell_len(level):
            ruler += f"{' ' * (start - cell_len(ruler))}{level} "
    return ruler
