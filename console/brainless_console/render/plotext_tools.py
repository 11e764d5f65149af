"""What every terminal plot is drawn with: plotext's figure, the pens and the rulers."""

import math
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import plotext
from rich.text import Text

# A pen is a marker and a colour. These are mid tones of the 256-colour palette, legible on light and dark.
PENS = tuple(zip("●▲■◆○△□◇", (32, 166, 35, 170, 136, 37, 167, 99), strict=True))
GREY = 244
_ESCAPES = re.compile(r"(?:\x1b\[(?:38;5;(\d+)|[\d;]*)m)+")  # consecutive escape codes, and the colour that they set
_FIGURE = threading.Lock()  # plotext has one figure


@contextmanager
def blank_figure(width: int, height: int) -> Iterator[Any]:
    """Lend plotext's figure to this thread, cleared. Give it only finite numbers: a NaN aborts the interpreter."""
    with _FIGURE:
        plotext.terminal.limit(False, False)
        plotext.figure.clear()
        plotext.figure.theme("colorless")
        plotext.figure.plot_size(max(width, 6), max(height, 3))
        plotext.figure.axes(pixel=plotext.pixel(GREY))
        plotext.figure.axes(False, side=1)  # the top and the right, whose room the data can use
        yield plotext.figure


@cache
def pen(symbol: str, colour: int) -> Any:
    """Make the plotext marker that draws this symbol in this colour of the 256-colour palette."""
    return plotext.marker(symbol, plotext.pixel(colour))


def draw_marks(canvas: Any, places: Sequence[float], direction: str) -> None:
    """Draw a dotted line across the figure at each place."""
    for place in places:
        canvas.line(place, direction, pixel=plotext.pixel(GREY), style="dotted")


def to_text(figure: Any) -> Text:
    """Render plotext's figure as Rich text, keeping only the foreground colours.

    Backgrounds are dropped because plotext puts a white one behind some lines. The escape codes are parsed here because
    Rich's `from_ansi` is slow.
    """
    first, *rest = _ESCAPES.split(figure.build().string().rstrip("\n"))
    runs = [(text, f"color({hue})" if hue else "") for hue, text in zip(rest[::2], rest[1::2], strict=True) if text]
    return Text.assemble(first, *runs, no_wrap=True, overflow="crop")


def set_ruler(ruler: Any, values: Sequence[float], most: int, log: bool = False, margin: float = 0) -> None:
    """Give one axis of the figure, which plotext calls a ruler, the limits and ticks that `scale_for` chooses."""
    limits, ticks = scale_for(values, most, log, margin)
    ruler.lim(*limits)
    ruler.ticks(list(ticks), list(ticks.values()))


def scale_for(
    values: Sequence[float], most: int, log: bool = False, margin: float = 0
) -> tuple[tuple[float, float], dict[float, str]]:
    """Choose the limits of an axis, and the labels of its ticks by position.

    The limits hold all the finite `values`, and are widened on each side by the share `margin` of their range. The
    ticks are at round numbers, and there are at most about `most` of them, or five if that is more. With `log`, the
    values are base-10 logarithms, and the ticks are labelled with the numbers themselves.
    """
    finite = [value for value in values if math.isfinite(value)] or [0]
    low, high = min(finite), max(finite)
    low, high = low - margin * (high - low), high + margin * (high - low)
    if high - low <= 1e-9 * max(abs(low), abs(high), 1e-200):
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    return (low, high), _log_ticks(low, high, most) if log else _ticks(low, high, most)


def _ticks(low: float, high: float, most: int) -> dict[float, str]:
    """Choose evenly spaced round numbers between two limits, and return their labels by position."""
    rough = (high - low) / max(5, most)  # five or more, so that at least two ticks fall inside
    step = next(s for m in (1, 2, 5, 10) if (s := m * 10.0 ** math.floor(math.log10(rough))) >= rough)
    ticks = [step * k for k in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    digits = max(5, 2 + math.ceil(math.log10(max(abs(low), abs(high)) / step)))
    return {value: f"{value:z.{digits}g}" for value in ticks}


def _log_ticks(low: float, high: float, most: int) -> dict[float, str]:
    """Choose round numbers for a log axis, and return their labels by position.

    The limits and the positions are base-10 logarithms. The labels are the numbers themselves.
    """
    if high - low < 0.8:  # too short for two of 1, 2, 5, 10 and so on
        return {math.log10(value): label for value, label in _ticks(10**low, 10**high, most).items()}
    multiples, powers = (1, 2, 5) if high - low < 2 else (1,), range(math.floor(low), math.ceil(high) + 1)
    ticks = [
        (math.log10(multiple) + power, f"{float(f'{multiple}e{power}'):g}")
        for power in powers
        for multiple in multiples
    ]
    inside = [tick for tick in ticks if low <= tick[0] <= high]
    return dict(inside[:: math.ceil(len(inside) / max(5, most))])
