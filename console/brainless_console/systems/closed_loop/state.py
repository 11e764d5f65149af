"""The picture of a world that has none of its own, such as a plug-in's."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from brainless_console.render.canvas import Backdrops, Canvas, Ink
from brainless_console.render.text import number
from brainless_engine.kernels.lanes import Floats

VALUE_WIDTH = 9


class StatePicture:
    """Each field of a world's state, with its present value and a line of its values over the whole trial."""

    def __init__(self, world: Mapping[str, Floats]) -> None:
        self.world = {name: values for name, values in world.items() if values.ndim == 1}
        for name, values in world.items():  # each number of an array is shown as a field, after the plain ones
            places = np.ndindex(values.shape[1:]) if values.ndim > 1 else ()
            self.world |= {f"{name}{list(place)}": values[:, *place] for place in places}
        self._backdrops = Backdrops()

    def draw(self, canvas: Canvas, tick: int, moving: bool) -> None:
        shown = list(self.world)[: max(0, canvas.height - 1)]
        cut = f"{len(shown)} of {len(self.world)} fields" if len(shown) < len(self.world) else ""
        body = canvas.titled("World", cut, "each on its own scale")
        names = min(max(map(len, self.world)), canvas.width // 3)
        margin, rows = names + VALUE_WIDTH + 2, body.height // max(1, len(shown))
        for place, name in enumerate(shown):
            values, strip = self.world[name], body.part(0, place * rows, body.width, rows - (rows > 3))
            chart = strip.part(margin, 0, strip.width, strip.height)
            self._backdrops.paint(
                strip, name, partial(_field_over_time, margin, values, (Ink.MAIN, Ink.OTHER)[place % 2])
            )
            strip.write(0, 0, f"{name[:names]:{names}} {number(values[tick]):>{VALUE_WIDTH}}")
            chart.cursor(tick / (len(values) - 1), moving)


def _field_over_time(margin: int, values: Floats, ink: Ink, drawn: Canvas) -> None:
    """Draw a field's values right of the margin, and their range within it if that fits."""
    finite = np.isfinite(values)
    if finite.any():
        low, high = values[finite].min(), values[finite].max()
        span = high / 2 - low / 2  # halved, so nothing overflows
        heights = np.where(finite, (values / 2 - low / 2) / span if span else 0.5, np.nan)
        drawn.part(margin, 0, drawn.width, drawn.height).line(np.linspace(0, 1, len(values)), heights, ink)
        if len(extent := f"{number(low)} to {number(high)}") < margin:
            drawn.write(0, 1, extent, Ink.FAINT)
