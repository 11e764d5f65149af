"""Draws curves of estimates with plotext, in one panel or in several small ones that share their axes."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from rich.cells import cell_len
from rich.text import Text

from brainless_console.render.layout import centred, flow, grid_shape, in_grid
from brainless_console.render.plotext_tools import GREY, PENS, blank_figure, draw_marks, pen, scale_for, to_text
from brainless_console.render.text import plain, safe
from brainless_engine.figures.description import Curves, Point, curve_labels

CROWDED = 16  # levels along an axis, beyond which not all are marked
ROOMY = 30  # columns from which a small panel shows the other curves behind its own
MOST_TRACED = 24  # dimmed curves; more would fill the panel, so only their points are drawn
SHAPE = 3.5  # the columns for each line of a panel that looks well


def curves(panels: Sequence[Curves], width: int, height: int, titled: bool = False) -> Text:
    """Draw panels with the same axes in the grid that suits the room, with one legend below."""
    labels = curve_labels(panels)
    legend = flow(_keys(panels, labels, titled), width)[: max(1, height - 5)]
    room = height - len(legend)
    columns, rows = grid_shape(len(panels), lambda across, down: min(width / across / SHAPE, room / down - 3))
    tall = room // rows - titled
    values = [end for panel in panels for end in _values(panel)]
    limits, ticks = scale_for(values, (tall - 2) // 2)
    margin = max(map(len, ticks.values()), default=0)
    wide = (width - margin) // columns
    inner = wide - 1 if columns > 1 else wide
    drawn = []
    for index, panel in enumerate(panels):
        own = panel._replace(dimmed={}) if titled and (inner < ROOMY or len(panel.curves) > 1) else panel
        labelled = {} if index % columns else ticks
        drawn.append(_panel(own, labels, limits, labelled, inner, tall))
    if titled:
        styles = [f"bold color({_pen(labels, each.title)[1]})" if each.title in labels else "bold" for each in panels]
        heads = centred([panel.title for panel in panels], inner, styles)
        for index, head in enumerate(heads):
            drawn[index] = Text.assemble("" if index % columns else " " * margin, head, "\n", drawn[index])
    lines = in_grid(drawn, [margin + wide, *[wide] * (columns - 1)]).split()
    return Text("\n", no_wrap=True, overflow="crop").join([*lines[:room], *legend])


def _pen(labels: Sequence[str], label: str) -> tuple[str, int]:
    return PENS[labels.index(label) % len(PENS)]


def _hollow(labels: Sequence[str], label: str) -> str:
    """Return the marker of a curve's exploratory points."""
    return PENS[4 + labels.index(label)][0] if len(labels) <= 4 else "*"


def _values(panel: Curves) -> list[float]:
    """List all that a panel's vertical axis must hold."""
    ends = [end for own in panel.curves.values() for p in own for end in (p.value, p.low, p.high, *p.band)]
    return [*ends, *(p.value for own in panel.dimmed.values() for p in own), *panel.y.marks, *panel.y.includes]


def _keys(panels: Sequence[Curves], labels: Sequence[str], titled: bool) -> list[Text]:
    """List the keys of the legend: the horizontal axis, each curve that no title names, and the other marks."""
    first, titles = panels[0], {panel.title for panel in panels if titled}
    every = [(label, point) for panel in panels for label, own in panel.curves.items() for point in own]
    keys = [plain(f"→ {first.x.label}{' (log)' if first.x.log else ''}", "bold")]
    for label in (label for label in labels if label and label not in titles):
        mark, hue = _pen(labels, label)
        keys.append(plain(f"{mark} {label}", f"color({hue})"))
    if first.dimmed and not titled:
        keys.append(Text(f"⠐⠐ {len(first.dimmed):,} more", "dim"))
    if any(math.isfinite(point.low) for _, point in every):
        keys.append(Text("│ 95% interval", "dim"))
    if first.y.marked:
        keys.append(plain(f"┈ {first.y.marked}", "dim"))
    if any(panel.x.marks for panel in panels):
        keys.append(plain(f"┊ {first.x.marked}", "dim"))
    if hollow := dict.fromkeys(_hollow(labels, label) for label, point in every if point.exploratory):
        keys.append(Text(f"{''.join(hollow)} exploratory", "dim"))
    if any(math.isfinite(point.band[0]) for _, point in every):
        keys.append(Text("··· simultaneous band", "dim"))
    return keys


def _panel(
    panel: Curves,
    labels: Sequence[str],
    limits: tuple[float, float],
    ticks: Mapping[float, str],
    width: int,
    height: int,
) -> Text:
    """Draw one panel. The labels of the vertical `ticks` stand to the left of its `width`."""
    count = len(panel.curves)
    column = 1 / max(4, width - 4 - count)  # curves stand a column apart, so that their intervals hide nothing
    # Where there are too many points for that, each curve marks only some of its own, in turn.
    levels = len({point.x for own in panel.curves.values() for point in own})
    stride = 1 if levels <= CROWDED else math.ceil(2 * levels * count * column)
    with blank_figure(width + max(map(len, ticks.values()), default=0), height) as canvas:
        draw_marks(canvas, panel.y.marks, "horizontal")
        draw_marks(canvas, panel.x.marks, "vertical")
        dots, bars, lines, marks = _dotted(canvas, panel.dimmed, width), [], list[Any](), list[Any]()
        for index, (label, own) in enumerate(panel.curves.items()):
            mark, hue = _pen(labels, label)
            shift = (index - (count - 1) // 2) * column if stride == 1 else 0
            xs = [point.x + shift for point in own]
            for ends in zip(*(point.band for point in own), strict=True):
                lines[:0] = _joined(canvas, xs, ends, pen("·", hue))
            lines += _joined(canvas, xs, [point.value for point in own], pen("braille", hue))
            marked = own[index * stride // count :: stride]
            for x, _, low, high, *_ in marked:
                if math.isfinite(low) and math.isfinite(high):
                    bar = pen("│", hue if count > 1 else GREY)
                    bars.append(canvas.segment((x + shift, x + shift), (low, high), marker=bar))
            for exploratory, symbol in ((False, mark), (True, _hollow(labels, label))):
                if alike := [each for each in marked if each.exploratory == exploratory and math.isfinite(each.value)]:
                    places = [each.x + shift for each in alike], [each.value for each in alike]
                    marks.insert(0 if exploratory else len(marks), canvas.signal(*places, marker=pen(symbol, hue)))
        for signal in (*dots, *bars, *lines, *marks):
            canvas.draw(signal)
        margin = (count // 2 + 1) * column
        labelled = _spaced(panel.ticks, 1 / column)
        canvas.ruler("x").lim(-margin, 1 + margin)
        canvas.ruler("x").ticks(labelled, [safe(panel.ticks[place]) for place in labelled])
        canvas.ruler("y").lim(*limits)
        canvas.ruler("y").ticks(list(ticks), list(ticks.values()))
        return to_text(canvas)


def _spaced(ticks: Mapping[float, str], columns: float) -> list[float]:
    """Choose the ticks whose labels stand clear of each other, starting with those at the two ends."""
    places, kept = sorted(ticks), list[float]()
    gap = 1.5 if len(places) <= CROWDED else 5
    for place in dict.fromkeys([*places[-1:], *places]):
        if all(abs(place - other) * columns >= cell_len(ticks[place] + ticks[other]) / 2 + gap for other in kept):
            kept.append(place)
    return sorted(kept)


def _dotted(canvas: Any, dimmed: Mapping[str, Sequence[Point]], width: int) -> list[Any]:
    """Make the dimmed curves as sparse dots, which stay in the background even without colour."""
    between = width * 2 // 3 if len(dimmed) <= MOST_TRACED else 0
    along, dots = np.linspace(0, 1, between), set()
    for own in dimmed.values():
        x, y = np.array(sorted(point[:2] for point in own)).T
        heights = np.interp(along, x, y, math.nan, math.nan)
        dots |= {dot for dot in zip([*along, *x], [*heights, *y], strict=True) if math.isfinite(dot[1])}
    return [canvas.signal(*np.transpose(sorted(dots)).tolist(), marker=pen("braille", GREY))] if dots else []


def _joined(canvas: Any, xs: Sequence[float], ys: Sequence[float], marker: Any) -> list[Any]:
    """Make lines through the points, with a gap at each one that is not finite."""
    runs = groupby(zip(xs, ys, strict=True), key=lambda point: math.isfinite(point[1]))
    return [canvas.signal(*map(list, zip(*run, strict=True)), marker=marker).lines() for known, run in runs if known]
