"""Means with their intervals, one to a row."""

import math
from collections.abc import Mapping, Sequence

import plotext
from rich.text import Text

from brainless_console.show.plots import GREY, PENS, figure, finish, pen, value_ruler
from brainless_console.show.text import number, safe

Span = tuple[float, float, float]  # the mean, then the two ends


def worded(span: Span, signed: bool = True) -> str:
    mean, low, high = (number(each, signed, like=0.1) for each in span)
    return mean if low == "-" else f"{mean} [{low}, {high}]"


def whiskers(spans: Mapping[str, Span], marks: Sequence[float], width: int, height: int) -> Text:
    """With a dotted line at each mark. Rows stand as far apart as the height allows."""
    shown = dict(list(spans.items())[: max(1, height - 3)])
    apart = max(1, (height - 4) // max(3, len(shown) - 1))
    (mark, hue), rows = PENS[0], [-apart * row for row in range(len(shown))]
    with figure(width, 4 - rows[-1]) as canvas:
        for place in marks:
            canvas.line(place, "vertical", pixel=plotext.pixel(GREY), style="dotted")
        for row, (mean, low, high) in zip(rows, shown.values(), strict=True):
            if math.isfinite(low):
                canvas.draw(canvas.segment((low, high), (row, row), marker=pen("━", hue)))
            if math.isfinite(mean):
                canvas.draw(canvas.signal([mean], [row], marker=pen(mark, hue)))
        canvas.ruler("y").lim(min(-1, rows[-1]), 0)
        canvas.ruler("y").ticks(rows, [safe(name)[: width // 2] for name in shown])
        ends = [*marks, *(end for span in shown.values() for end in span if math.isfinite(end))]
        margin = (max(ends) - min(ends)) / 20
        value_ruler(canvas.ruler("x"), [min(ends) - margin, max(ends) + margin], width // 14)
        return finish(canvas)
