"""A picture of any task's world, such as a plug-in's: each field of its state, now and over the whole trial."""

from collections.abc import Mapping

import numpy as np

from brainless_console.render.canvas import Canvas, Ink
from brainless_console.render.text import number
from brainless_engine.kernels.lanes import Floats

VALUE_WIDTH = 9


class State:
    def __init__(self, world: Mapping[str, Floats]) -> None:
        self.world = world
        self._drawn: dict[str, Canvas] = {}  # the courses stand still, so each is drawn once for its size

    def draw(self, canvas: Canvas, tick: int, moving: bool) -> None:
        shown = list(self.world)[: max(0, canvas.height - 1)]
        facts = [f"{len(shown)} of {len(self.world)} fields"] * (len(shown) < len(self.world))
        body = canvas.titled("World", *facts, "each on its own scale")
        names = min(max(map(len, self.world)), canvas.width // 3)
        margin, rows = names + VALUE_WIDTH + 2, body.height // max(1, len(shown))
        for place, name in enumerate(shown):
            values, strip = self.world[name], body.part(0, place * rows, body.width, rows - (rows > 3))
            chart = strip.part(margin, 0, strip.width, strip.height)
            drawn = self._drawn.get(name)
            if not drawn or (drawn.inks.shape, drawn.coarse) != (strip.inks.shape, strip.coarse):
                drawn = self._drawn[name] = _course(strip, margin, values, (Ink.MAIN, Ink.OTHER)[place % 2])
            strip.characters[:], strip.inks[:] = drawn.characters, drawn.inks
            strip.write(0, 0, f"{name[:names]:{names}} {number(values[tick]):>{VALUE_WIDTH}}")
            chart.cursor(tick / (len(values) - 1), moving)


def _course(strip: Canvas, margin: int, values: Floats, ink: Ink) -> Canvas:
    drawn, finite = Canvas(strip.width, strip.height, strip.coarse), np.isfinite(values)
    if finite.any():
        low, high = values[finite].min(), values[finite].max()
        span = high / 2 - low / 2  # halved, so nothing overflows
        heights = np.where(finite, (values / 2 - low / 2) / span if span else 0.5, np.nan)
        drawn.part(margin, 0, drawn.width, drawn.height).line(np.linspace(0, 1, len(values)), heights, ink)
        if len(extent := f"{number(low)} to {number(high)}") < margin:
            drawn.write(0, 1, extent, Ink.FAINT)
    return drawn
