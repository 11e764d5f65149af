"""Plots of plain numbers: lines against one axis, and means with their intervals."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import plotext
from rich.text import Text

from brainless_console.render.drawing import GREY, PENS, figure, finish, flow, pen, value_ruler
from brainless_console.render.text import plain, safe

Span = tuple[float, float, float]  # a mean, then the two ends of its interval


class Line(NamedTuple):
    xs: Sequence[float | None]
    ys: Sequence[float | None]  # a point that is missing or not finite is left out


def lines(title: str, drawn: Sequence[Line], width: int, height: int) -> Text:
    """Each line ends in the marker that `legend` gives it."""
    known = [
        [(x, y) for x, y in zip(*line, strict=True) if x is not None and y is not None and math.isfinite(x + y)]
        for line in drawn
    ]
    points = [point for line in known for point in line] or [(0.0, 0.0)]
    with figure(width, height - 1) as canvas:
        for line, (mark, hue) in zip(known, PENS, strict=False):
            if line:
                xs, ys = map(list, zip(*line, strict=True))
                canvas.draw(canvas.signal(xs, ys, marker=pen("braille", hue)).lines())
                canvas.draw(canvas.signal(xs[-1:], ys[-1:], marker=pen(mark, hue)))
        value_ruler(canvas.ruler("x"), [x for x, _ in points], width // 12)
        value_ruler(canvas.ruler("y"), [y for _, y in points], (height - 3) // 2)
        return Text("\n", no_wrap=True).join([Text(safe(title)[:width].center(width), "bold"), finish(canvas)])


def legend(axis: str, labels: Sequence[str], width: int) -> list[Text]:
    keys = [plain(f"{mark} {label}", f"color({hue})") for label, (mark, hue) in zip(labels, PENS, strict=False)]
    return flow([plain(axis, "dim"), *keys], width)


def whiskers(spans: Mapping[str, Span], marks: Sequence[float], width: int, height: int) -> Text:
    """With a dotted line at each mark. Rows stand as far apart as the height allows."""
    shown = dict(list(spans.items())[: max(1, height - 3)])
    apart = max(1, (height - 4) // max(3, len(shown) - 1))
    (mark, hue), rows = PENS[0], [-apart * row for row in range(len(shown))]
    with figure(width, 4 - rows[-1]) as canvas:
        for place in marks:
            canvas.line(place, "vertical", pixel=plotext.pixel(GREY), style="dotted")
        for row, (mean, low, high) in zip(rows, shown.values(), strict=True):
            if math.isfinite(low + high):
                canvas.draw(canvas.segment((low, high), (row, row), marker=pen("━", hue)))
            if math.isfinite(mean):
                canvas.draw(canvas.signal([mean], [row], marker=pen(mark, hue)))
        canvas.ruler("y").lim(min(-1, rows[-1]), 0)
        canvas.ruler("y").ticks(rows, [safe(name)[: width // 2] for name in shown])
        ends = [*marks, *(end for span in shown.values() for end in span if math.isfinite(end))] or [0]
        margin = (max(ends) - min(ends)) / 20
        value_ruler(canvas.ruler("x"), [min(ends) - margin, max(ends) + margin], width // 14)
        return finish(canvas)
