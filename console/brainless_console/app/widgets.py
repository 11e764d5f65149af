"""Small widgets that repaint only when what they show has changed, since every repaint crosses the SSH connection."""

from collections.abc import Callable
from typing import Any

from rich.segment import Segment
from rich.text import Text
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
    """A widget that shows a drawing, and draws it again to fit whenever its size changes."""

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
