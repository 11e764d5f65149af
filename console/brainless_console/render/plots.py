"""Draws curves, plots and rows of intervals with plotext. Each series has its own marker, so colour is never needed."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import plotext
from rich.text import Text

from brainless_console.render.plotext_tools import GREY, PENS, blank_figure, flow, pen, set_ruler, to_text
from brainless_console.render.text import plain, safe
from brainless_engine.figures.description import Axis, Curves, Intervals, Plot

CROWDED = 16  # levels along an axis, beyond which not all are marked and labelled
_SYMBOLS = {"line": "braille", "crosses": "×", "dots": "·"}


def curves(panel: Curves, width: int, height: int) -> Text:
    """Draw as many curves as there are pens, with their legend below."""
    shown = list(zip(panel.curves.items(), PENS, strict=False))
    every = [point for (_, points), _ in shown for point in points]
    hollow = [mark for mark, _ in PENS[4 : 4 + len(shown)]] if len(shown) <= 4 else ["*"] * len(shown)
    keys = [plain(f"{panel.x.label} (log)" if panel.x.log else panel.x.label, "dim")]
    if len(panel.curves) > len(shown):
        keys.append(Text(f"{len(shown)} of {len(panel.curves)} curves", "bold"))
    keys += [plain(f"{mark} {label}", f"color({hue})") for (label, _), (mark, hue) in shown if label]
    if any(point.exploratory for point in every):
        keys.append(Text(f"{''.join(dict.fromkeys(hollow))} exploratory"))
    if any(math.isfinite(point.band[0]) for point in every):
        keys.append(Text("··· simultaneous band"))
    key_lines = flow(keys, width)[: max(1, height - 6)]
    column = 1 / max(10, width - 10)  # curves stand a column apart, so that their intervals do not hide each other
    # Where there are too many points for that, each curve marks only some of its own, in turn.
    levels = len({point.x for point in every})
    stride = 1 if levels <= CROWDED else math.ceil(2 * levels * len(shown) * column)
    with blank_figure(width, height - len(key_lines)) as canvas:
        _marks(canvas, panel.y.marks, "horizontal")
        marks: list[Any] = []
        lines, bars = list[Any](), []
        for index, ((_, own), (mark, hue)) in enumerate(shown):
            shift = (index - (len(shown) - 1) // 2) * column if stride == 1 else 0
            points = [point._replace(x=point.x + shift) for point in own]
            xs = [point.x for point in points]
            for ends in zip(*(point.band for point in points), strict=True):
                lines[:0] = _joined(canvas, xs, ends, pen("·", hue))
            lines += _joined(canvas, xs, [point.value for point in points], pen("braille", hue))
            for x, value, low, high, _, exploratory in points[index * stride // len(shown) :: stride]:
                if math.isfinite(low) and math.isfinite(high):
                    bars.append(canvas.segment((x, x), (low, high), marker=pen("│", hue)))
                if math.isfinite(value):
                    marker = pen(hollow[index] if exploratory else mark, hue)
                    marks.insert(0 if exploratory else len(marks), canvas.signal([x], [value], marker=marker))
        for signal in (*lines, *bars, *marks):
            canvas.draw(signal)
        margin = (len(shown) // 2 + 2) * column
        labelled = list(panel.ticks)[:: -(1 + 6 * len(panel.ticks) // width) if levels > CROWDED else 1]
        canvas.ruler("x").lim(-margin, 1 + margin)
        canvas.ruler("x").ticks(labelled, [safe(panel.ticks[place]) for place in labelled])
        values = [end for point in every for end in (point.value, point.low, point.high, *point.band)]
        set_ruler(canvas.ruler("y"), [*values, *panel.y.marks, *panel.y.includes], (height - 3) // 2)
        return Text("\n", no_wrap=True).join([to_text(canvas), *key_lines])


def _marks(canvas: Any, places: Sequence[float], direction: str) -> None:
    """Draw a dotted grey line across the plot at each of these values."""
    for place in places:
        canvas.line(place, direction, pixel=plotext.pixel(GREY), style="dotted")


def _joined(canvas: Any, xs: Sequence[float], ys: Sequence[float], marker: Any) -> list[Any]:
    """Make lines through the points, with a gap at each one that is not finite."""
    runs = groupby(zip(xs, ys, strict=True), key=lambda point: math.isfinite(point[1]))
    return [canvas.signal(*map(list, zip(*run, strict=True)), marker=marker).lines() for known, run in runs if known]


def intervals(panel: Intervals, width: int, height: int) -> Text:
    """Draw the rows as far apart as the height allows, and say so if some do not fit."""
    total = len(panel.rows)
    shown = dict(list(panel.rows.items())[: total if total <= height - 3 else max(1, height - 4)])
    apart = max(1, (height - 4) // max(3, len(shown) - 1))
    (mark, hue), rows = PENS[0], [-apart * row for row in range(len(shown))]
    with blank_figure(width, 4 - rows[-1]) as canvas:
        _marks(canvas, panel.x.marks, "vertical")
        for row, (mean, low, high) in zip(rows, shown.values(), strict=True):
            if panel.bars and math.isfinite(mean):
                canvas.draw(canvas.segment((0, mean), (row, row), marker=pen("░", hue)))
            if math.isfinite(low + high):
                canvas.draw(canvas.segment((low, high), (row, row), marker=pen("━", hue)))
            if math.isfinite(mean):
                canvas.draw(canvas.signal([mean], [row], marker=pen(mark, hue)))
        canvas.ruler("y").lim(min(-1, rows[-1]), 0)
        canvas.ruler("y").ticks(rows, [safe(name)[: width // 2] for name in shown])
        ends = [end for span in (panel.x.marks, panel.x.includes, *shown.values()) for end in span]
        set_ruler(canvas.ruler("x"), ends, width // 14, margin=0.05)
        drawn = to_text(canvas)
    if len(shown) < total:
        drawn.append(f"\n{len(shown)} of {total} rows; the table has them all", "bold")
    return drawn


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

        _marks(canvas, scaled(panel.x, panel.x.marks), "vertical")
        _marks(canvas, scaled(panel.y, panel.y.marks), "horizontal")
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
    axes = [plain(label, "dim") for label in dict.fromkeys(panel.x.label for panel in plots)]
    return flow([*axes, *(plain(f"{mark} {label}", f"color({hue})") for label, mark, hue in keys)], width)
