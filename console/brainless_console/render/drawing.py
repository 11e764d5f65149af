"""What every plot is drawn with: plotext's figure, the pens, rulers, and ways to lay pictures out."""

import math
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import zip_longest
from typing import Any

import plotext
from rich.text import Text

# Mid tones of the 256-colour palette, legible on light and dark backgrounds
PENS = tuple(zip("●▲■◆○△□◇", (32, 166, 35, 170, 136, 37, 167, 99), strict=True))
GREY = 244
_ESCAPES = re.compile(r"(?:\x1b\[(?:38;5;(\d+)|[\d;]*)m)+")  # a run of them, and the colour that it sets
_FIGURE = threading.Lock()  # plotext has one figure


@contextmanager
def figure(width: int, height: int) -> Iterator[Any]:
    """The figure, blank and for this thread alone. Give it only finite numbers: a NaN aborts the interpreter."""
    with _FIGURE:
        plotext.terminal.limit(False, False)
        plotext.figure.clear()
        plotext.figure.theme("colorless")
        plotext.figure.plot_size(max(width, 20), max(height, 5))
        yield plotext.figure


@cache
def pen(symbol: str, colour: int) -> Any:
    return plotext.marker(symbol, plotext.pixel(colour))


def finish(canvas: Any) -> Text:
    """Only the pens' colours are kept: plotext puts a white ground behind some lines, and `from_ansi` is slow."""
    first, *rest = _ESCAPES.split(canvas.build().string().rstrip("\n"))
    runs = [(text, f"color({hue})" if hue else "") for hue, text in zip(rest[::2], rest[1::2], strict=True) if text]
    return Text.assemble(first, *runs, no_wrap=True, overflow="crop")


def value_ruler(ruler: Any, values: Sequence[float], most: int) -> None:
    """Limits that hold the values, with at most about `most` ticks at round numbers."""
    low, high = min(values), max(values)
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-200):
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    rough = (high - low) / max(5, most)  # five or more, so that at least two ticks fall inside
    step = next(s for m in (1, 2, 5, 10) if (s := m * 10.0 ** math.floor(math.log10(rough))) >= rough)
    ticks = [step * k for k in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    digits = max(3, 2 + math.ceil(math.log10(max(abs(low), abs(high)) / step)))
    ruler.lim(low, high)
    ruler.ticks(ticks, [f"{value:z.{digits}g}" for value in ticks])


def beside(parts: Sequence[Text], width: int) -> Text:
    """Pictures side by side, all but the last in that many columns."""
    rows = [list(row) for row in zip_longest(*(part.split() for part in parts), fillvalue=Text())]
    for row in rows:
        for line in row[:-1]:
            line.truncate(width, overflow="crop")
    return Text("\n", no_wrap=True).join(
        Text.assemble(*(line + " " * (width - line.cell_len) for line in row[:-1]), row[-1]) for row in rows
    )


def flow(keys: Sequence[Text], width: int) -> list[Text]:
    """Lines of keys, broken only between them."""
    lines = [keys[0]]
    for key in keys[1:]:
        if lines[-1].cell_len + 2 + key.cell_len <= width:
            lines[-1] = Text.assemble(lines[-1], "  ", key)
        else:
            lines.append(key)
    return lines
