"""Widgets that repaint only when what they show has changed, since every repaint crosses the connection."""

from collections.abc import Callable

from rich.text import Text
from textual.widget import Widget
from textual.widgets import Static

Drawing = Callable[[int, int], Text]  # (width, height)


class Line(Static):
    """Some text, which takes no room while it is empty."""

    def show(self, text: Text) -> None:
        self.display = bool(text)
        if text != self.content:
            self.update(text)


class Chart(Widget):
    """A drawing made to the size of the widget."""

    DEFAULT_CSS = "Chart { height: 1fr; text-wrap: nowrap; text-overflow: clip; }"

    def __init__(self) -> None:
        super().__init__()
        self.drawing: Drawing = lambda width, height: Text()
        self.text = Text()

    def show(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.on_resize()

    def on_resize(self) -> None:
        if self.size and (text := self.drawing(*self.size)) != self.text:
            self.text = text
            self.refresh()

    def render(self) -> Text:
        return self.text
