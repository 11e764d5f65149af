"""A pane that colours the lens's bars by their voltage. Their height says the same, for a screen with no colour."""

from collections.abc import Callable
from itertools import groupby

import numpy as np
from rich.segment import Segment
from rich.style import Style
from textual.color import Gradient
from textual.strip import Strip

from brainless_console.app.replay.pane import Pane
from brainless_console.render.canvas import Canvas
from brainless_console.systems.lens.panels import SHADES

# Cold to hot. Each shows on a light or a dark screen, and none is near the original's grey.
_HEAT = Gradient.from_colors("#3f7fff", "#a855f0", "#f0457a", "#ff8700")
_STYLES = [Style(), *(Style(color=_HEAT.get_rich_color(level / (SHADES - 1))) for level in range(SHADES))]


class Shaded(Pane):
    def __init__(self, paint: Callable[[Canvas, Canvas], None], id: str) -> None:
        """`paint` is given the canvas, and a second one for the shades."""

        def both(canvas: Canvas) -> None:
            self.shades = Canvas(canvas.width, canvas.height)
            paint(canvas, self.shades)

        super().__init__(both, id)
        self.shades = Canvas(0, 0)

    def redraw(self) -> None:
        """Also refresh where only the shade has changed, as it does at the foot of a tall bar."""
        before = self.shades.inks
        super().redraw()
        if before.shape == self.shades.inks.shape:
            self.refresh_where(before != self.shades.inks)

    def render_line(self, y: int) -> Strip:
        strip = super().render_line(y)
        if self.app.no_color or not self.shades.inks[y : y + 1].any():
            return strip
        runs = [(level, len(list(run))) for level, run in groupby(self.shades.inks[y].tolist())]
        parts = strip.divide(np.cumsum([length for _, length in runs]).tolist())
        return Strip(
            Segment(text, (style or Style()) + _STYLES[level])
            for (level, _), part in zip(runs, parts, strict=True)
            for text, style, _ in part
        )
