"""The widget that shows the scene with the patch outlined, two pixels to a character."""

from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.lens.scene import COLUMNS, ROWS, SIDE, Patch

if TYPE_CHECKING:
    from brainless_console.app.app import ConsoleApp

GREYS = 32  # levels; more would cost escape sequences and show nothing
OUTLINE = GREYS
RAMP = " .:;+x%#@"


def pixels(scene: Floats, patch: Patch, scale: int) -> NDArray[np.int64]:
    """Return the magnified scene as grey levels [row, column], with the patch's outline.

    The outline lies just outside the patch, so it hides nothing that is measured.
    """
    levels = np.rint(scene * (GREYS - 1)).astype(np.int64).repeat(scale, 0).repeat(scale, 1)
    row, column = np.ogrid[: ROWS * scale, : COLUMNS * scale]
    centre = (SIDE * scale - 1) / 2
    distance = np.maximum(abs(row - patch.row * scale - centre), abs(column - patch.column * scale - centre))
    levels[distance == centre + 1] = OUTLINE
    return levels


@cache
def _cell(upper: int, lower: int, lettered: bool) -> tuple[str, Style]:
    """Return the character and style for two stacked pixels. With `lettered`, they need no colour."""
    if lettered:
        if OUTLINE in (upper, lower):
            return "|" if upper == lower else "=", Style(bold=True, reverse=True)
        return RAMP[(upper + lower) * len(RAMP) // (2 * GREYS)], Style()
    front, back = (
        "#ff8700" if each == OUTLINE else "#" + f"{255 * each // (GREYS - 1):02x}" * 3 for each in (upper, lower)
    )
    return "▀", Style(color=front, bgcolor=back)


class Scene(Widget):
    app: "ConsoleApp"
    ALLOW_SELECT = False

    class Pointed(Message):
        """The user clicked or dragged to put the patch here."""

        def __init__(self, patch: Patch) -> None:
            super().__init__()
            self.patch = patch

    def __init__(self) -> None:
        super().__init__()
        self.levels = np.zeros((0, 0), np.int64)

    def show(self, scene: Floats, patch: Patch, scale: int) -> None:
        """Take a new scene or patch, and refresh only the characters that changed."""
        before, self.levels = self.levels, pixels(scene, patch, scale)
        if before.shape != self.levels.shape:
            self.styles.height = len(self.levels) // 2
            self.refresh()
            return
        changed = before != self.levels
        for y, row in enumerate(changed[::2] | changed[1::2]):
            if columns := np.flatnonzero(row).tolist():
                self.refresh(Region(columns[0], y, columns[-1] - columns[0] + 1, 1))

    def notify_style_update(self) -> None:
        """Repaint everything, since the scene is drawn differently in ASCII."""
        super().notify_style_update()
        self.refresh()

    def render_line(self, y: int) -> Strip:
        lettered, usual, segments = self.app.ascii or self.app.no_color, self.rich_style, []
        for (upper, lower), run in groupby(zip(*self.levels[2 * y : 2 * y + 2].tolist(), strict=True)):
            character, style = _cell(upper, lower, lettered)
            segments.append(Segment(character * len(list(run)), usual + style))
        return Strip(segments).crop_extend(0, self.size.width, usual)

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        if event.button == 1:
            scale = len(self.levels) // ROWS
            corner = np.array([event.x, 2 * event.y]) // scale - SIDE // 2
            self.post_message(self.Pointed(Patch(*corner.clip(0, [COLUMNS - SIDE, ROWS - SIDE]).tolist())))

    on_mouse_move = on_mouse_down
