"""Draws a heatmap on a terminal. A square shows its number, or one character if it is small, so it needs no colour."""

import math

from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.style import Style
from rich.text import Text

from brainless_console.render.text import number, plain
from brainless_engine.figures.description import Heatmap, Square

PALE, BLUE, ORANGE = ColorTriplet(240, 240, 236), ColorTriplet(70, 150, 220), ColorTriplet(240, 140, 50)


def heatmap(panel: Heatmap, width: int, height: int) -> Text:
    """Draw as many columns and rows as fit, with a key below that says if any were left out."""
    margin = max(map(len, (*panel.rows, panel.y.label))) + 1
    columns, rows = panel.columns[: max(1, width - margin)], panel.rows[: max(1, height - 3)]
    wide, tall = max(1, min(14, (width - margin) // len(columns))), max(1, min(3, (height - 3) // len(rows)))

    values = [each.value for each in panel.squares.values() if math.isfinite(each.value)]
    contrast, low, high = panel.no_difference is not None, min(values), max(values)
    zero = low if panel.no_difference is None else panel.no_difference
    reach = max(high - zero, zero - low) or 1
    signed, largest = panel.no_difference == 0, max(-low, high)
    roomy = wide >= len(number(-largest if low < 0 else largest, signed)) + 2

    def strip(square: Square | None, labelled: bool) -> Text:
        """Draw one line of a square. Only its middle line is labelled."""
        if square is None or not math.isfinite(square.value):
            return Text(("!" if square and square.failed and labelled else "").center(wide))
        share = (square.value - zero) / reach
        colour = Color.from_triplet(blend_rgb(PALE, BLUE if share >= 0 else ORANGE, abs(share)))
        if roomy:
            label = number(square.value, signed, largest) + ("*" if square.side else "")
        else:
            label = "·+-"[square.side] if contrast else str(round(9 * share))
        return Text((label if labelled else "").center(wide), Style(color="#000000", bgcolor=colour))

    lines = []
    for y, level in reversed(list(enumerate(rows))):
        for middle in (line == (tall - 1) // 2 for line in range(tall)):
            strips = (strip(panel.squares.get((x, y)), middle) for x in range(len(columns)))
            lines.append(Text().join([plain((level if middle else "").rjust(margin - 1) + " "), *strips]))
    ruler = ""
    for index, level in enumerate(columns):
        start = margin + index * wide + max(0, wide - len(level)) // 2
        if len(ruler) <= start <= width - len(level):  # part of a label would read as another
            ruler = f"{ruler.ljust(start)}{level} "
    if contrast:
        key = f"* clearly not {zero:g}" if roomy else f"+ or -: clearly above or below {zero:g}"
    else:
        key = f"from {number(low)} to {number(high)}{'' if roomy else ', as 0 to 9'}"
    if any(square.failed for square in panel.squares.values()):
        key += "; ! failed"
    if (shown := len(columns) * len(rows)) < (total := len(panel.columns) * len(panel.rows)):
        key += f"; {shown} of {total} fit"
    parts = [plain(panel.y.label, "dim"), *lines, plain(ruler), plain(f"{' ' * margin}{panel.x.label}   {key}", "dim")]
    return Text("\n", no_wrap=True, overflow="crop").join(parts)
