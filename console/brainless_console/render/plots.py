"""Draws plots and rows of intervals with plotext. Each series has its own marker, so colour is never needed."""

import math
from collections.abc import Sequence
from typing import Any

from rich.text import Text

from brainless_console.render.layout import centred, flow
from brainless_console.render.plotext_tools import GREY, PENS, blank_figure, draw_marks, pen, set_ruler, to_text
from brainless_console.render.text import fitted, plain
from brainless_engine.figures.description import Axis, Intervals, Plot

_SYMBOLS = {"line": "braille", "crosses": "×", "dots": "·"}
_HEADS = ">^<v"
FURTHEST = 3  # lines from one row of intervals to the next


def intervals(panel: Intervals, width: int, height: int) -> Text:
    """Draw a panel's rows, and under them those of its context, if all of both fit."""
    if not (context := panel.context) or (rest := height - _lines_for(panel) - 2) < _lines_for(context):
        return _rows(panel, width, height)
    parts = [_rows(panel, width, _lines_for(panel)), Text(), *centred([context.title], width)]
    return Text("\n", no_wrap=True, overflow="crop").join([*parts, _rows(context, width, rest)])


def _lines_for(panel: Intervals) -> int:
    """Count the lines that a panel takes with its rows close together."""
    return len(panel.rows) + 2 + bool(panel.x.marked)


def _rows(panel: Intervals, width: int, height: int) -> Text:
    """Draw the rows as far apart as the height allows. If some do not fit, say so, and keep those that are named."""
    total, room = len(panel.rows), height - 2 - bool(panel.x.marked)
    kept = set(sorted(panel.rows, key=lambda name: name not in panel.named)[: total if total <= room else height - 3])
    shown = {name: span for name, span in panel.rows.items() if name in kept}
    apart = max(1, min(FURTHEST, (room - 1) // max(1, len(shown) - 1)))
    (mark, hue), rows = PENS[0], [-apart * row for row in range(len(shown))]
    with blank_figure(width, 3 - min(rows, default=0)) as canvas:
        draw_marks(canvas, panel.x.marks, "vertical")
        for row, (mean, low, high) in zip(rows, shown.values(), strict=True):
            if panel.bars and math.isfinite(mean):
                canvas.draw(canvas.segment((0, mean), (row, row), marker=pen("░", hue)))
            if math.isfinite(low + high):
                canvas.draw(canvas.segment((low, high), (row, row), marker=pen("━", hue)))
            if math.isfinite(mean):
                canvas.draw(canvas.signal([mean], [row], marker=pen(mark, hue)))
        canvas.ruler("y").lim(min([-1, *rows]), 0)
        canvas.ruler("y").ticks(rows, [name.strip() or "?" for name in fitted(shown, width // 2)])
        ends = [end for span in (panel.x.marks, panel.x.includes, *shown.values()) for end in span]
        set_ruler(canvas.ruler("x"), ends, width // 14, margin=0.05)
        drawn = to_text(canvas)
    keys = [Text(f"{len(shown)} of {total} rows; the table has them all", "bold")] if len(shown) < total else []
    keys += [plain(f"┊ {panel.x.marked}", "dim")] if panel.x.marked else []
    return Text("\n", no_wrap=True, overflow="crop").join([drawn, *(flow(keys, width)[:1] if keys else ())])


def plot(panel: Plot, labels: Sequence[str], width: int, height: int) -> Text:
    """Draw series in the pens that `legend` gives to `labels`. A line ends in its pen's marker."""

    def scaled(axis: Axis, values: Sequence[float]) -> list[float]:
        return [(math.log10(value) if value > 0 else math.nan) if axis.log else float(value) for value in values]

    xs, ys = (scaled(axis, [*axis.marks, *axis.includes]) for axis in (panel.x, panel.y))  # all that the axes must hold
    with blank_figure(width, height) as canvas:

        def add(x: Sequence[float], y: Sequence[float], marker: Any, joined: bool = False) -> None:
            pairs = zip(scaled(panel.x, x), scaled(panel.y, y), strict=True)
            if known := [pair for pair in pairs if math.isfinite(sum(pair))]:
                across, up = map(list, zip(*known, strict=True))
                signal = canvas.signal(across, up, marker=marker)
                canvas.draw(signal.lines() if joined else signal)
                xs.extend(across)
                ys.extend(up)

        draw_marks(canvas, scaled(panel.x, panel.x.marks), "vertical")
        draw_marks(canvas, scaled(panel.y, panel.y.marks), "horizontal")
        for (x0, y0), (x1, y1) in panel.arrows or ():
            add([x0, x1], [y0, y1], pen("braille", GREY), joined=True)
        for (x0, y0), (x1, y1) in panel.arrows or ():  # a head stands short of the end, which a marker may hide
            head = _HEADS[round(math.atan2(y1 - y0, x1 - x0) / math.tau * len(_HEADS)) % len(_HEADS)]
            add([x0 + 0.8 * (x1 - x0)], [y0 + 0.8 * (y1 - y0)], pen(head, GREY))
        for label, x, y, style in panel.series:
            mark, hue = _pen_of(labels.index(label), style)
            step = max(1, len(x) // max(1, width - 8)) if style == "crosses" else 1  # one cross to a column
            add(x[::step], y[::step], pen(_SYMBOLS.get(style, mark), hue), joined=style == "line")
            ys.extend(filter(math.isfinite, scaled(panel.y, y)))  # with those that were thinned out
            if style == "line":
                add(x[-1:], y[-1:], pen(mark, hue))
        for letter, (left, top) in panel.letters.items():
            add([left], [top], pen(letter, PENS[0][1]))
        if periods := [period for own in panel.periods.values() for period in own]:
            ys.append(floor := min(ys, default=0) - (max(ys, default=0) - min(ys, default=0)) / max(2, height - 4))
            for period in periods:
                canvas.draw(canvas.segment(scaled(panel.x, period), (floor, floor), marker=pen("━", GREY)))
        set_ruler(canvas.ruler("x"), xs, width // 12, panel.x.log)
        set_ruler(canvas.ruler("y"), ys, (height - 2) // 2, panel.y.log)
        if panel.arrows is not None:
            canvas.axes(False)
            canvas.ruler("x").ticks([], [])
            canvas.ruler("y").ticks([], [])
        return to_text(canvas)


def _pen_of(index: int, style: str) -> tuple[str, int]:
    """Return the marker and colour of the series whose label has this index in the legend."""
    mark, hue = PENS[index % len(PENS)]
    return mark if style in ("line", "markers") else _SYMBOLS[style], GREY if style == "dots" else hue


def legend(plots: Sequence[Plot], labels: Sequence[str], width: int) -> list[Text]:
    """Write the lines under a figure that name its plots' x axis, series and periods."""
    styles = {series.label: series.style for panel in plots for series in panel.series}
    keys = {(label, *_pen_of(index, styles[label])): None for index, label in enumerate(labels) if label}
    keys |= {(label, "━", GREY): None for panel in plots for label in panel.periods}
    # A plot with no other name has its x axis for a title.
    named = dict.fromkeys(panel.x.label for panel in plots if panel.title or panel.y.label)
    axes = [plain(f"→ {label}", "bold") for label in named if label]
    return flow([*axes, *(plain(f"{mark} {label}", f"color({hue})") for label, mark, hue in keys)], width)
