"""Small widgets that repaint only when what they show has changed, since every repaint crosses the SSH connection."""

from asyncio import to_thread
from collections.abc import Callable
from typing import Any

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import work
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input, Static

from brainless_console.render.text import SMALLEST_PICTURE

Drawing = Callable[[int, int], Text]  # (width, height)


def text_box(value: str = "", placeholder: str = "", id: str | None = None) -> Input:
    """Make a one-line input whose cursor does not blink, so that an idle console sends nothing."""
    box = Input(value, placeholder, compact=True, id=id)
    box.cursor_blink = False
    return box


def next_option(options: list[Any], current: Any, step: int = 1) -> Any:
    """Return the option `step` places after the current one, wrapping round. If that is no option, return the first."""
    return options[(options.index(current) + step) % len(options)] if current in options else options[0]


class Line(Static):
    """A piece of text that takes no room while it is empty."""

    def show(self, text: Text) -> None:
        self.display = bool(text)
        if text != self.content:
            self.update(text)

    def show_within(self, text: Text, width: int, height: int, hint: str) -> None:
        """Show text in this much room. If it is cut short, end it with the hint, so that no caution is lost unseen."""
        lines = text.wrap(self.app.console, max(1, width))
        self.show(Text("\n").join([*lines[: height - 1], Text(f"… {hint}", "dim")]) if len(lines) > height else text)


class Chart(Widget):
    """A widget that shows a drawing, which it makes off the screen's thread, and again whenever its size changes."""

    DEFAULT_CSS = "Chart { height: 1fr; }"

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.drawing: Drawing = lambda width, height: Text()
        self.text = Text()
        self._lines: list[Strip] = []
        self._drawn: tuple[Drawing, Size] | None = None
        self._busy = False
        self._frame = Style(), 0  # the style and the width of the lines that are being painted

    def show(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.on_resize()

    async def put(self, drawing: Drawing, size: Size | None = None) -> None:
        """Show a drawing, and return once it is made, so that a caller can change its title at the same moment.

        A caller that is about to change the chart's size can give the new one, which saves drawing it twice.
        """
        size = size or self.size or (self._drawn[1] if self._drawn else self.app.size)
        text, lines = await to_thread(self._make, drawing, size, self.app.console)
        self._drawn = drawing, size
        self._paint(text, lines)
        self.show(drawing)

    def _paint(self, text: Text, lines: list[Strip]) -> None:
        if text != self.text:
            self.text, self._lines = text, lines
            self.refresh()

    def on_resize(self) -> None:
        if not self._busy:
            self._busy = True
            self.call_after_refresh(self._draw)  # by when the widgets around it have taken their room

    @work
    async def _draw(self) -> None:
        """Draw until the picture is up to date. Drawings that are replaced meanwhile are never made."""
        while self.size and self._drawn != (wanted := (self.drawing, self.size)):
            text, lines = await to_thread(self._make, *wanted, self.app.console)
            if wanted[0] == self.drawing:
                self._drawn = wanted
                self._paint(text, lines)
        self._busy = False

    @staticmethod
    def _make(drawing: Drawing, size: Size, console: Console) -> tuple[Text, list[Strip]]:
        text = drawing(*map(max, size, SMALLEST_PICTURE))
        return text, [Strip(line).simplify() for line in Segment.split_lines(text.render(console))]

    def render_lines(self, crop: Region) -> list[Strip]:
        self._frame = self.rich_style, self.size.width  # too slow to look up again for each line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        style, width = self._frame
        line = self._lines[y] if y < len(self._lines) else Strip([])
        return line.apply_style(style).crop_extend(0, width, style)
