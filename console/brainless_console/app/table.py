"""A table that sorts, with a row cursor. It draws only the rows in view, where DataTable measures every cell first."""

import re
from collections.abc import Mapping
from itertools import accumulate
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

from brainless_console.app.dialogs import Choose
from brainless_console.render.grids import Grid, padded, sorted_rows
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
        Binding("S", "sort", "Sort", show=False, tooltip="Sort the table by a column, or click its heading"),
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
        self.sorting: tuple[str, bool] | None = None  # a column's name, and whether its highest value comes first
        self._order: list[int] = []  # the grid's rows, from the top
        self._line = 0  # the cursor's place among those
        self._header: list[str] = []
        self._widths: list[int] = []
        self._word_styles = styles or {}

    @property
    def cursor(self) -> int:
        """The row under the cursor, counted in the grid's own order however the table is sorted."""
        return self._order[self._line] if self._order else 0

    def show(self, grid: Grid, cursor: int | None = None) -> None:
        """Show these rows, with the cursor on the given row or else where it was."""
        if grid != self.grid:
            self.grid = grid
            self._arrange()
        self._put_cursor(self._order.index(cursor) if cursor is not None and cursor in self._order else self._line)

    def sort(self, column: str | None) -> None:
        """Sort by a column, the other way round if it is sorted by that already. None restores the grid's order."""
        self.sorting = None if column is None else (column, self.sorting == (column, False))
        self._arrange()
        self.to_top()

    def to_top(self) -> None:
        self.action_move(-self._line)

    def _arrange(self) -> None:
        """Put the rows in order, and measure the columns."""
        self._order, self._widths = list(range(len(self.grid.rows))), self.grid.widths
        self._header = list(self.grid.header)
        if self.sorting and self.sorting[0] in self._header:
            index, falling = self._header.index(self.sorting[0]), self.sorting[1]
            self._order = sorted_rows(self.grid, index, falling)
            self._header[index] += "▼" if falling else "▲"
            self._widths[index] = max(self._widths[index], cell_len(self._header[index]))
        self.virtual_size = Size(sum(self._widths) + 2 * len(self._widths), len(self._order) + 1)
        self.refresh()

    def action_sort(self) -> None:
        """Ask for the column to sort by."""

        def sort(chosen: tuple[str | None] | None) -> None:
            if chosen:
                self.sort(*chosen)

        names = self.grid.header
        choices = [*((name, (name,)) for name in names), ("(as it was at first)", (None,))]
        first = names.index(self.sorting[0]) if self.sorting and self.sorting[0] in names else 0
        self.app.push_screen(Choose[tuple[str | None]]("Sort by; choose it again to reverse", choices, first), sort)

    def render_line(self, y: int) -> Strip:
        (left, top), width = self.scroll_offset, self.scrollable_content_region.width
        index, style = top + y - 1, self.rich_style
        here = y > 0 and index == self._line and bool(self.grid.rows)
        if y == 0 or here:
            style += self.get_component_rich_style("table--cursor" if here else "table--header")
        row = self._header if y == 0 else self.grid.rows[self._order[index]] if index < len(self._order) else []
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
        before, self._line = self._line, max(0, min(row, len(self.grid.rows) - 1))
        if self._line != before:
            self.refresh_line(before + 1)
            self.refresh_line(self._line + 1)
            # Two lines, because the header covers the first one in view.
            self.scroll_to_region(Region(self.scroll_offset.x, self._line, 1, 2), animate=False, force=True)

    def action_move(self, rows: int) -> None:
        self._put_cursor(self._line + rows)
        self.post_message(self.Moved())

    def action_turn(self, pages: int) -> None:
        """Move the cursor by whole pages."""
        self.action_move(pages * max(1, self.size.height - 2))

    def on_click(self, event: events.Click) -> None:
        row = self.scroll_offset.y + event.y - 1
        if event.y == 0:
            ends = zip(self.grid.header, accumulate(width + 2 for width in self._widths), strict=True)
            self.sort(next((name for name, end in ends if self.scroll_offset.x + event.x < end), None))
        elif row == self._line:
            self.post_message(self.Picked())
        elif row < len(self.grid.rows):
            self.action_move(row - self._line)
