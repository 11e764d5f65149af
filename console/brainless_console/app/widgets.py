"""Widgets that repaint only when what they show has changed, since every repaint crosses the connection."""

from collections.abc import Callable

from rich.segment import Segment
from rich.text import Text
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static

from brainless_console.render.text import SMALLEST_PICTURE

Drawing = Callable[[int, int], Text]  # (width, height)


class Line(Static):
    """Some text, which takes no room while it is empty."""

    def show(self, text: Text) -> None:
        self.display = bool(text)
        if text != self.content:
            self.update(text)

    def show_within(self, text: Text, width: int, height: int, hint: str) -> None:
        """Words that do not fit end in a hint, so that a caution is never dropped unseen."""
        lines = text.wrap(self.app.console, max(1, width))
        self.show(Text("\n").join([*lines[: height - 1], Text(f"… {hint}", "dim")]) if len(lines) > height else text)


class Chart(Widget):
    """A drawing made to the size of the widget."""

    DEFAULT_CSS = "Chart { height: 1fr; }"

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.drawing: Drawing = lambda width, height: Text()
        self.text = Text()
        self._lines: list[list[Segment]] = []

    def show(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.on_resize()

    def on_resize(self) -> None:
        if self.size and (text := self.drawing(*map(max, self.size, SMALLEST_PICTURE))) != self.text:
            self.text, self._lines = text, list(Segment.split_lines(text.render(self.app.console)))
            self.refresh()

    def render_line(self, y: int) -> Strip:
        style = self.rich_style
        return (
            Strip(self._lines[y] if y < len(self._lines) else [])
            .apply_style(style)
            .crop_extend(0, self.size.width, style)
        )
