"""Estimates over two axes. Each shows its number, or a glyph where there is no room, so colour is never needed."""

import math
from collections.abc import Sequence

from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.style import Style
from rich.text import Text

from brainless_console.render.text import number, plain
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.scales import ordered
from brainless_engine.analysis.titles import tick

PALE, BLUE, ORANGE = ColorTriplet(240, 240, 236), ColorTriplet(70, 150, 220), ColorTriplet(240, 140, 50)


def heatmap(estimates: Sequence[Estimate], across: str, down: str, width: int, height: int) -> Text:
    """For estimates that differ on those two factors alone."""
    values = [estimate.value for estimate in estimates if math.isfinite(estimate.value)]
    if not values:
        return plain(f"Nothing to draw: {estimates[0].note}.", "dim")
    at = {(estimate.levels[across], estimate.levels[down]): estimate for estimate in estimates}
    all_columns, all_rows = ordered(x for x, _ in at), ordered(y for _, y in at)
    margin = max(len(tick(level)) for level in (*all_rows, down)) + 1
    columns, rows = all_columns[: max(1, width - margin)], all_rows[: max(1, height - 3)]
    wide, tall = max(1, min(14, (width - margin) // len(columns))), max(1, min(3, (height - 3) // len(rows)))

    contrast, low, high = estimates[0].contrast, min(values), max(values)
    zero = float(estimates[0].ratio) if contrast else low
    reach = max(high - zero, zero - low) or 1
    signed, largest = bool(contrast) and not estimates[0].ratio, max(-low, high)
    roomy = wide >= len(number(-largest if low < 0 else largest, signed)) + 2

    def square(estimate: Estimate | None, labelled: bool) -> Text:
        if estimate is None or not math.isfinite(estimate.value):
            return Text(("!" if estimate and estimate.failed and labelled else "").center(wide))
        share = (estimate.value - zero) / reach
        colour = Color.from_triplet(blend_rgb(PALE, BLUE if share >= 0 else ORANGE, abs(share)))
        if roomy:
            label = number(estimate.value, signed, largest) + "*" * bool(estimate.side)
        else:
            label = "·+-"[estimate.side] if contrast else str(round(9 * share))
        return Text((label * labelled).center(wide), Style(color="#000000", bgcolor=colour))

    lines = [
        Text().join(
            [plain((tick(y) * middle).rjust(margin - 1) + " "), *(square(at.get((x, y)), middle) for x in columns)]
        )
        for y in reversed(rows)
        for middle in (line == (tall - 1) // 2 for line in range(tall))
    ]
    ruler = ""
    for index, level in enumerate(columns):
        start = margin + index * wide + max(0, wide - len(tick(level))) // 2
        if len(ruler) <= start <= width - len(tick(level)):  # part of a label would read as another
            ruler = f"{ruler.ljust(start)}{tick(level)} "
    if contrast:
        key = f"* clearly not {zero:g}" if roomy else f"+ or -: clearly above or below {zero:g}"
    else:
        key = f"from {number(low)} to {number(high)}{'' if roomy else ', as 0 to 9'}"
    cut = f"; {len(columns) * len(rows)} of {len(all_columns) * len(all_rows)} fit" * (
        (columns, rows) != (all_columns, all_rows)
    )
    failed = "; ! failed" * any(estimate.failed for estimate in estimates)
    parts = [plain(down, "dim"), *lines, plain(ruler), plain(f"{' ' * margin}{across}   {key}{failed}{cut}", "dim")]
    return Text("\n", no_wrap=True, overflow="crop").join(parts)
