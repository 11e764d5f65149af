"""The lens's moving pictures, which the page and the replay share. The original lens is always the faint one."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from brainless_console.render.canvas import Backdrops, Canvas, Ink
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.lens.cable import BRANCHES, LENGTH, SOMA, TICKS, WAITING, Simulation
from brainless_engine.systems.lens.oja import cosine
from brainless_engine.systems.lens.scene import Four

TRACES = {"soma": "Soma", "activity": "Activity A", "slope": "Slope S"}
SHADES = 8
_FILLS, _COARSE_FILLS = np.array(list(" ▁▂▃▄▅▆▇█")), np.array(list(" .,:-=+*#"))


def three_digits(value: float) -> str:
    """Write a number to three significant digits, however small it has become."""
    return "-" if math.isnan(value) else f"{value:#.3g}".rstrip(".") if value else "0"


class Pair:
    """The current lens and the original, drawn on scales that hold for the whole run."""

    def __init__(self, current: Simulation, original: Simulation) -> None:
        self.current, self.original = current, original
        self._backdrops = Backdrops()

    @cached_property
    def peaks(self) -> dict[str, float]:
        """The highest value of each quantity in either lens."""
        both = self.current, self.original
        return {name: max(float(getattr(each, name).max()) for each in both) for name in ("voltages", *TRACES)}

    def inside(self, canvas: Canvas, tick: int, beside: Sequence["Pair"] = (), shades: Canvas | None = None) -> None:
        """Draw the voltages of both lenses at one tick, on a scale shared with the pairs `beside` this one.

        The inks of `shades`, a canvas of the same size, get this lens's voltages as levels from 1 to `SHADES`.
        """
        top = max(pair.peaks["voltages"] for pair in (self, *beside))
        body = canvas.titled("Inside", f"tick {tick:>3}", self.current.lens.phase(tick))
        spare = max(0, min(body.height - BRANCHES, 3 if body.height == 11 else 4))  # the branches come first
        room = body.width, body.height - spare
        self._branches(body.part(0, 0, *room), shades.part(0, 1, *room) if shades else Canvas(*room), tick, top)
        notes = body.part(0, body.height - spare, body.width, spare)
        if spare < 2:
            notes.write(
                0, 0, f"A {three_digits(self.current.activity[tick]):10}S {three_digits(self.current.slope[tick])}"
            )
            return
        half, full = (_COARSE_FILLS if canvas.coarse else _FILLS)[4::4] if room[1] < 2 * BRANCHES else ("half", "full")
        scale = f"v: {half} {three_digits(top / 4)} {full} {three_digits(top)}" if top else "v: all 0"
        legend = f"{scale}  ► input" if len(scale) + 9 <= body.width else scale, "left this lens, right original"
        for row, line in enumerate(legend[: spare - 2]):
            notes.write(0, row, line, Ink.FAINT)
        for row, (symbol, name) in enumerate({"A": "activity", "S": "slope"}.items(), spare - 2):
            now, was = (getattr(each, name)[tick] for each in (self.current, self.original))
            lead = f"{TRACES[name]:10} " if body.width >= 60 else f"{symbol} "
            notes.write(0, row, lead, Ink.STRONG)
            notes.write(len(lead), row, three_digits(now), Ink.MAIN)
            notes.write(len(lead) + 10, row, f"original {three_digits(was)}", Ink.FAINT)
            if body.width >= 60 and was:
                notes.write(len(lead) + 30, row, f"ratio {three_digits(now / was)}")

    def _branches(self, canvas: Canvas, shades: Canvas, tick: int, top: float) -> None:
        """Draw a bar for each compartment of each lens, with the tips on the left.

        Heights go by the square root of voltage, so that what lingers stays in sight beside the peak.
        """
        pitch, rows = max(3, (canvas.width - 4) // (LENGTH + 1)), max(1, canvas.height // BRANCHES)
        thin, fills = max(1, pitch // 5), _COARSE_FILLS if canvas.coarse else _FILLS
        wide = pitch - 1 - thin - 2 * (pitch >= 7)  # given the room, shape tells the two lenses apart
        bars = (1, wide, Ink.MAIN), (1 + wide + (pitch >= 7), thin, Ink.FAINT)
        joint, middle = 1 + LENGTH * pitch, 2 * rows - 1
        shares = [np.sqrt(each.voltages[tick].clip(0) / (top or 1)) for each in (self.current, self.original)]
        fed = self.current.currents[tick] != 0

        def node(index: int, left: int, floor: int, height: int) -> None:
            canvas.write(left, floor, "►" if fed[index] else " ", Ink.OTHER)
            for share, (offset, width, ink) in zip(shares, bars, strict=True):
                eighths, column = round(share[index] * 8 * height), left + offset
                for level in range(-(-eighths // 8)):
                    canvas.write(column, floor - level, fills[min(8, eighths - 8 * level)] * width, ink)
                    if ink == Ink.MAIN:
                        shades.part(column, floor - level, width, 1).inks[:] = max(1, round(share[index] * SHADES))
                if not eighths:
                    canvas.write(column, floor, "·" * width, Ink.FAINT)

        floors = [(branch + 1) * rows - 1 for branch in range(BRANCHES)]
        for row in range(floors[0], floors[-1]):
            canvas.write(joint, row, "│", Ink.FAINT)
        for branch, (floor, corner) in enumerate(zip(floors, "┐┼┤┘", strict=True)):
            canvas.write(0, floor, str(branch), Ink.STRONG)
            canvas.write(joint, floor, corner, Ink.FAINT)
            for place in range(LENGTH):
                node(LENGTH * (branch + 1) - 1 - place, 1 + place * pitch, floor, rows)
        node(SOMA, joint + 1, middle, rows)
        canvas.write(joint + 1, middle + 1, "soma", Ink.FAINT)

    def trace(self, canvas: Canvas, name: str, tick: int, moving: bool, beside: Sequence["Pair"] = ()) -> int:
        """Draw one quantity of both lenses over all ticks, with a cursor. Return the column of tick 0."""
        now, was = (getattr(each, name)[tick] for each in (self.current, self.original))
        top = max(pair.peaks[name] for pair in (self, *beside))
        peak = f"peak {three_digits(getattr(self.current, name).max())}"
        body = canvas.titled(TRACES[name], three_digits(now), peak, f"original (dotted) {three_digits(was)}")
        margin = max(6, len(three_digits(top))) + 1
        body.write(0, body.height - 2, "0".rjust(margin - 1), Ink.FAINT)
        body.write(0, 0, three_digits(top).rjust(margin - 1), Ink.FAINT)
        chart = body.part(margin, 0, body.width, body.height)
        self._backdrops.paint(chart, name, lambda blank: self._chart(blank, name, top or 1), top)
        chart.part(0, 0, chart.width, chart.height - 1).cursor(tick / TICKS, moving)
        if chart.inks.size:
            chart.mark(tick / TICKS, 0, "▲", Ink.OTHER)
        return margin

    def _chart(self, canvas: Canvas, name: str, top: float) -> None:
        """Draw the two lenses' lines, over a time axis that marks the input and the pulses."""
        plot = canvas.part(0, 0, canvas.width, canvas.height - 1)
        axis = canvas.part(0, canvas.height - 1, canvas.width, 1)
        if not plot.inks.size:
            return
        times, lens = np.linspace(0, 1, TICKS + 1), self.current.lens
        dotted = (np.arange(plot.width) + 0.25) / plot.width
        plot.points(dotted, np.interp(dotted, times, getattr(self.original, name) / top), Ink.FAINT)
        along = np.linspace(0, 1, min(TICKS + 1, 4 * plot.width))
        plot.line(along, np.interp(along, times, getattr(self.current, name) / top), Ink.MAIN)

        axis.write(0, 0, "─" * axis.width, Ink.FAINT)
        axis.write(axis.width - 3, 0, str(TICKS), Ink.FAINT)
        start, end = (axis.column(tick / TICKS) for tick in (lens.input_ticks[0], lens.input_ticks[-1]))
        wide = axis.width >= 60
        heavy = "=" if canvas.coarse else "━"
        axis.write(start, 0, (f"{heavy} input " if wide else "").ljust(end - start + 1, heavy))
        for tick in (WAITING, 300, 400) if wide else ():
            axis.write(axis.column(tick / TICKS), 0, f"┴{tick}", Ink.FAINT)
        for symbol, ticks, on in (("C", lens.context_ticks, lens.context), ("R", lens.return_ticks, lens.return_pulse)):
            if on:
                axis.mark(ticks.start / TICKS, 0, symbol, Ink.STRONG)


def weights(canvas: Canvas, values: Four, x: Four, presentations: int) -> None:
    """Draw a bar for each branch's input weight, and the weights' length and alignment with the inputs `x`."""
    body = canvas.titled("Weights", f"{presentations:,} presentations")
    columns = 1 if body.height > BRANCHES else 2
    width, full = (body.width + 1) // columns - 1, max(1, *map(abs, values))
    for branch, value in enumerate(values):
        row = body.part(branch % columns * (width + 1), branch // columns, width, 1)
        row.write(0, 0, f"{branch}{value:z7.3f}")
        row.write(0, 0, str(branch), Ink.STRONG)
        room = max(0, width - 9)
        row.write(9, 0, "·" * room, Ink.FAINT)
        row.write(9, 0, "■" * round(room * max(0, value) / full), Ink.MAIN)
    alignment = cosine(values, x)
    summary = f"|w| {math.hypot(*values):.3f}  cos(w,x) " + ("" if math.isnan(alignment) else f"{alignment:.3f}")
    body.write(0, BRANCHES // columns, summary)


def inputs(x: Four | Floats) -> str:
    """Write the four inputs in one line."""
    return "x " + " ".join(f"{value:.3f}" for value in x)
