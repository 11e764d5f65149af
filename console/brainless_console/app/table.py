"""A table with a row cursor. It draws only the rows in view, where Textual's DataTable measures every cell first."""

import re
from collections.abc import Mapping
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from brainless_console.render.grids import Grid, padded
from brainless_console.render.text import safe


def _hide_cut_numbers(text: str, left: int, right: int) -> str:
    """Replace by an ellipsis any number that the columns `left` to `right` cut, as it would read as another number."""

    def marked(word: re.Match[str]) -> str:
        start, width = cell_len(text[: word.start()]), cell_len(word[0])
        if not re.search(r"\d", word[0]):
            return word[0]
        if start < right < start + width:
            return "…".ljust(width)
        return "…".rjust(width) if start < left < start + width else word[0]

    return re.sub(r"\S+", marked, text)


class Table(ScrollView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "turn(-1)", show=False),
        Binding("pagedown", "turn(1)", show=False),
        Binding("home", "move(-1_000_000_000)", show=False),
        Binding("end", "move(1_000_000_000)", show=False),
    ]
    COMPONENT_CLASSES: ClassVar[set[str]] = {"table--header", "table--cursor"}
    DEFAULT_CSS = """
    Table {
        height: 1fr; overflow-x: auto; background: $surface;
        & > .table--header { background: $panel; text-style: bold; }
        & > .table--cursor { background: $block-cursor-background; color: $block-cursor-foreground; text-style: bold; }
    }
    """

    class Moved(Message):
        """The user has put the cursor on another row."""

    class Picked(Message):
        """The user has clicked the row that the cursor was on."""

    def __init__(self, styles: Mapping[str, str] | None = None) -> None:
        """Make an empty table. `styles` maps the first word of a cell to the style that the cell is drawn in."""
        super().__init__()
        self.grid = Grid([], [])
        self.cursor = 0
        self._widths: list[int] = []
        self._word_styles = styles or {}

    def show(self, grid: Grid, cursor: int | None = None) -> None:
        """Show these rows, with the cursor on the given row or else where it was."""
        if grid != self.grid:
            self.grid, self._widths = grid, grid.widths
            self.virtual_size = Size(sum(self._widths) + 2 * len(self._widths), len(grid.rows) + 1)
            self.refresh()
        self._put_cursor(self.cursor if cursor is None else cursor)

    def render_line(self, y: int) -> Strip:
        (left, top), width = self.scroll_offset, self.scrollable_content_region.width
        index, style = top + y - 1, self.rich_style
        here = y > 0 and index == self.cursor and bool(self.grid.rows)
        if y == 0 or here:
            style += self.get_component_rich_style("table--cursor" if here else "table--header")
        row = self.grid.header if y == 0 else self.grid.rows[index] if index < len(self.grid.rows) else []
        segments = [Segment("▶" if here else " ", style)]
        for text in padded(row, self._widths) if row else ():
            start = left - Segment.get_line_length(segments)
            own = "" if here or y == 0 else self._word_styles.get(text.split(" ")[0].rstrip(","), "")
            segments.append(
                Segment(f"{_hide_cut_numbers(safe(text), start, start + width)}  ", style + Style.parse(own))
            )
        return Strip(segments).crop_extend(left, left + width, style)

    def _put_cursor(self, row: int) -> None:
        """Move the cursor to this row, or the nearest that exists, and scroll it into view."""
        before, self.cursor = self.cursor, max(0, min(row, len(self.grid.rows) - 1))
        if self.cursor != before:
            self.refresh_line(before + 1)
            self.refresh_line(self.cursor + 1)
            # Two lines, because the header covers the first one in view.
            self.scroll_to_region(Region(self.scroll_offset.x, self.cursor, 1, 2), animate=False, force=True)

    def action_move(self, rows: int) -> None:
        self._put_cursor(self.cursor + rows)
        self.post_message(self.Moved())

    def action_turn(self, pages: int) -> None:
        """Move the cursor by whole pages."""
        self.action_move(pages * max(1, self.size.height - 2))

    def on_click(self, event: events.Click) -> None:
        row = self.scroll_offset.y + event.y - 1
        if event.y > 0 and row == self.cursor:
            self.post_message(self.Picked())
        elif event.y > 0 and row < len(self.grid.rows):
            self.action_move(row - self.cursor)
