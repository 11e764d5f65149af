"""Estimates and their intervals, drawn with plotext. Each curve has its own marker, so colour is never needed."""

import math
import textwrap
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import plotext
from rich.text import Text

from brainless_console.render.drawing import GREY, PENS, beside, figure, finish, flow, pen, value_ruler
from brainless_console.render.grids import table
from brainless_console.render.lines import whiskers
from brainless_console.render.tables import estimate_grid
from brainless_console.render.text import plain, safe
from brainless_engine.analysis.curves import Curve, planned
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.scales import positions
from brainless_engine.analysis.titles import tick


def _ends(estimates: Sequence[Estimate]) -> list[float]:
    """All that an axis must hold, with the line of no difference if these are contrasts."""
    ends = [end for e in estimates for end in (e.value, e.low, e.high, *e.band) if math.isfinite(end)]
    return [*ends, float(estimates[0].ratio)] if ends and estimates[0].contrast else ends


def _bounded(estimate: Estimate) -> bool:
    return math.isfinite(estimate.low) and math.isfinite(estimate.high)


def plot(curves: Sequence[Curve], width: int, height: int) -> Text:
    """Curves along their axis, or one row each if they have none. It takes `height` lines at most."""
    estimates = [estimate for curve in curves for estimate in curve.estimates]
    if not _ends(estimates):
        return plain(
            textwrap.fill(f"Nothing to draw: {estimates[0].note if estimates else 'no such cells'}.", width), "dim"
        )
    return _along(curves, width, height) if curves[0].axis else _rows(curves, width, height)


def plot_with_table(curves: Sequence[Curve], width: int, height: int) -> Text:
    """The plot, and its numbers beside it if they fit."""
    estimates = [estimate for curve in curves for estimate in curve.estimates]
    rows = list(table(estimate_grid(estimates)).split()) if 0 < len(estimates) < height else []
    rest = width - 2 - max((row.cell_len for row in rows), default=width)
    if rest < 42 or not _ends(estimates):
        return plot(curves, width, height)
    return beside([plot(curves, rest, height), Text("\n").join(rows)], rest + 2)


def _along(curves: Sequence[Curve], width: int, height: int) -> Text:
    axis, shown = curves[0].axis, curves[: len(PENS)]
    assert axis
    estimates = [estimate for curve in shown for estimate in curve.estimates]
    places, log = positions([estimate.levels[axis] for estimate in estimates])
    hollow = [mark for mark, _ in PENS[4 : 4 + len(shown)]] if len(shown) <= 4 else ["*"] * len(shown)
    keys = [Text(f"{axis}{' (log)' * log}", "dim")]
    keys += [Text(f"{len(shown)} of {len(curves)} curves", "bold")] * (len(curves) > len(shown))
    for curve, (mark, hue) in zip(shown, PENS, strict=False):
        keys += [plain(f"{mark} {curve.label}", f"color({hue})")] * bool(curve.label)
    keys += [Text(f"{''.join(dict.fromkeys(hollow))} exploratory")] * any(
        estimate.exploratory for estimate in estimates
    )
    keys += [Text("··· simultaneous band")] * any(math.isfinite(estimate.band[0]) for estimate in estimates)
    legend = flow(keys, width)[: max(1, height - 6)]
    column = 1 / max(10, width - 10)  # curves stand a column apart, so that their intervals do not hide each other
    # Where there are too many points for that, each curve marks only some of its own, in turn.
    stride = 1 if len(places) <= 16 else math.ceil(2 * len(places) * len(shown) * column)
    with figure(width, height - len(legend)) as canvas:
        if estimates[0].contrast:
            canvas.line(float(estimates[0].ratio), pixel=plotext.pixel(GREY), style="dotted")
        lines: list[Any] = []
        bars, marks = [], []
        for index, (curve, (mark, hue)) in enumerate(zip(shown, PENS, strict=False)):
            shift = (index - (len(shown) - 1) // 2) * column * (stride == 1)
            points = [(places[estimate.levels[axis]] + shift, estimate) for estimate in curve.estimates]
            xs = [x for x, _ in points]
            for ends in zip(*(estimate.band for estimate in curve.estimates), strict=True):
                lines[:0] = _joined(canvas, xs, ends, pen("·", hue))
            lines += _joined(canvas, xs, [estimate.value for estimate in curve.estimates], pen("braille", hue))
            points = points[index * stride // len(shown) :: stride]
            bars += [canvas.segment((x, x), (e.low, e.high), marker=pen("│", hue)) for x, e in points if _bounded(e)]
            for symbol, exploratory in ((hollow[index], True), (mark, False)):
                if own := [(x, e.value) for x, e in points if math.isfinite(e.value) and e.exploratory == exploratory]:
                    marks.append(canvas.signal(*map(list, zip(*own, strict=True)), marker=pen(symbol, hue)))
        for signal in (*lines, *bars, *marks):
            canvas.draw(signal)
        margin = (len(shown) // 2 + 2) * column
        canvas.ruler("x").lim(-margin, 1 + margin)
        labelled = planned(shown) or list(places)
        labelled = labelled[:: -(1 + 6 * len(labelled) // width)] if len(places) > 16 else labelled
        canvas.ruler("x").ticks([places[level] for level in labelled], [safe(tick(level)) for level in labelled])
        value_ruler(canvas.ruler("y"), _ends(estimates) or [0], (height - 3) // 2)
        return Text("\n", no_wrap=True).join([finish(canvas), *legend])


def _joined(canvas: Any, xs: Sequence[float], ys: Sequence[float], marker: Any) -> list[Any]:
    """Lines through the points. A withheld one leaves a gap."""
    runs = groupby(zip(xs, ys, strict=True), key=lambda point: math.isfinite(point[1]))
    return [canvas.signal(*map(list, zip(*run, strict=True)), marker=marker).lines() for known, run in runs if known]


def _rows(curves: Sequence[Curve], width: int, height: int) -> Text:
    room = max(1, height - 3)
    shown = curves if len(curves) <= room else curves[: max(1, room - 1)]
    spans = {label or "all": (first.value, first.low, first.high) for label, _, (first, *_) in shown}
    example = curves[0].estimates[0]
    drawn = whiskers(spans, [float(example.ratio)] * bool(example.contrast), width, len(shown) + 3)
    if len(shown) < len(curves):
        drawn.append(f"\n{len(shown)} of {len(curves)} rows; the table has them all", "bold")
    return drawn
