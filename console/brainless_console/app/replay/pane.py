"""A widget for a moving picture. A row is sent to the terminal only as far as its last change."""

from collections.abc import Callable
from itertools import groupby
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray
from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from brainless_console.render.canvas import Canvas, Ink

if TYPE_CHECKING:
    from brainless_console.app.app import ConsoleApp

# Draws one frame. If the picture spans the whole trial, it returns the column at which time starts.
Painter = Callable[[Canvas], int | None]


class Pane(Widget):
    """A widget that shows what its painter draws on a canvas of its size."""

    app: "ConsoleApp"
    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"ink--{ink.name.lower()}" for ink in Ink}
    DEFAULT_CSS = """
    Pane {
        & > .ink--faint { color: $foreground 50%; }
        & > .ink--main { color: $text-primary; }
        & > .ink--other { color: $text-accent; }
        & > .ink--strong { text-style: bold; }
        & > .ink--cursor { color: $text-accent; text-style: reverse; }
    }
    """

    class Scrubbed(Message):
        """The user clicked or dragged at this share of the trial's length."""

        def __init__(self, share: float) -> None:
            super().__init__()
            self.share = share

    def __init__(self, paint: Painter, id: str | None = None) -> None:
        super().__init__(id=id)
        self.paint = paint
        self.canvas = Canvas(0, 0)
        self._time_from: int | None = None

    def _draw(self) -> None:
        self.canvas = Canvas(*self.size, self.app.ascii)
        self._time_from = self.paint(self.canvas)

    @property
    def _stale(self) -> bool:
        """Whether the canvas was made for another size, or before a switch to or from ASCII."""
        return (self.canvas.width, self.canvas.height, self.canvas.coarse) != (*self.size, self.app.ascii)

    def redraw(self) -> None:
        """Paint the picture again, and refresh only the parts that changed."""
        if self._stale:
            self.canvas = Canvas(0, 0)  # a hidden pane may come back at the size of its old picture
            self.refresh()
            return
        before = self.canvas
        self._draw()
        self.refresh_where((before.characters != self.canvas.characters) | (before.inks != self.canvas.inks))

    def refresh_where(self, changed: NDArray[np.bool_]) -> None:
        """Refresh each row up to its last changed character. `changed` is indexed as [row, column]."""
        for row in np.flatnonzero(changed.any(axis=1)).tolist():
            self.refresh(Region(0, row, int(np.flatnonzero(changed[row])[-1]) + 1, 1))

    def notify_style_update(self) -> None:
        """Repaint everything, since a switch to ASCII changes the picture and not just its characters."""
        super().notify_style_update()
        self.refresh()

    def render_line(self, y: int) -> Strip:
        if self._stale:
            self._draw()
        if y >= self.canvas.height:
            return Strip.blank(self.size.width, self.rich_style)
        characters, inks = self.canvas.characters[y], self.canvas.inks[y]
        # Each change of ink costs an escape sequence, so a space takes the ink of the character before it.
        inked = np.flatnonzero((characters != " ") & (inks != Ink.CURSOR))
        if inked.size:
            before = inked[np.maximum(0, np.searchsorted(inked, np.arange(len(inks))) - 1)]
            inks = np.where(characters == " ", inks[before], inks)
        text, start, segments = "".join(characters.tolist()), 0, []
        for ink, run in groupby(inks.tolist()):
            end = start + len(list(run))
            segments.append(Segment(text[start:end], self.get_component_rich_style(f"ink--{Ink(ink).name.lower()}")))
            start = end
        return Strip(segments, len(text))

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        if event.button == 1 and self._time_from is not None:
            column = event.x - self.gutter.left - self._time_from
            self.post_message(self.Scrubbed(column / max(1, self.size.width - self._time_from - 1)))

    on_mouse_move = on_mouse_down
