"""The editor's TOML pane, which colours the plan's syntax and underlines the lines that have faults."""

import re
from collections.abc import Collection

from rich.text import Text
from textual.widgets import TextArea

from brainless_console.render.text import plain

# Each group is named after the style in which its match is drawn.
_SYNTAX = re.compile(
    r"""(?P<green>"(?:[^"\\]|\\.)*"|'[^']*')|(?P<dim>\#.*)|(?P<bold>^\s*\[[^\],#]*\])"""
    r"|(?P<cyan>(?<![\w.-])(?:-?\d[\w.+-]*|true|false)\b)"
)
# TextArea would turn these into line breaks. Escaped, they mean the same in a quoted string.
_BREAKS = re.compile("[\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")


class TomlView(TextArea):
    def __init__(self) -> None:
        super().__init__(show_line_numbers=True)
        self.border_title = "TOML"
        self.cursor_blink = False
        self._seen = ""
        self._faulty: Collection[int] = ()

    def show(self, text: str) -> None:
        """Replace the text, keeping the cursor and the scroll position."""
        self._seen = _BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
        if self._seen != self.text:
            cursor, scroll = self.cursor_location, self.scroll_y
            with self.prevent(TextArea.Changed):
                self.load_text(self._seen)
            self.move_cursor(cursor)
            self.scroll_to(y=scroll, animate=False)

    @property
    def edited(self) -> bool:
        """Whether the user has changed the text since it was last shown or taken."""
        return self.text != self._seen

    def take(self) -> bool:
        """Mark the user's edits as applied, and return whether there were any."""
        edited, self._seen = self.edited, self.text
        return edited

    def go(self, line: int) -> None:
        """Move the cursor to a line, counted from 1."""
        if line - 1 != self.cursor_location[0]:
            self.move_cursor((line - 1, 0), center=True)

    def mark(self, lines: Collection[int]) -> None:
        """Underline these lines, counted from 1, as faulty."""
        if lines != self._faulty:
            self._faulty = lines
            self.notify_style_update()  # which drops the lines that it has drawn
            self.refresh()

    def get_line(self, line_index: int) -> Text:
        text = plain(self.document.get_line(line_index))
        text.end, text.no_wrap = "", True
        if line_index + 1 in self._faulty:
            text.stylize("bold underline red")
        else:
            for token in _SYNTAX.finditer(text.plain, 0, 2000):
                text.stylize(token.lastgroup or "", *token.span())
        return text
