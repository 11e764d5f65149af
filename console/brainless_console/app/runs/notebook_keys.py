"""The Runs page's keys that take notes on runs, and compare them."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widgets import Static

from brainless_console.app.dialogs import Ask, Choose, Reading
from brainless_console.app.run_page import Part, RunPage
from brainless_console.app.runs.listing import Entry
from brainless_console.render.notebook import notebook_lines
from brainless_engine import Run, compare
from brainless_engine.errors import BrainlessError
from brainless_engine.runs.record.notebook import tag_names


class Notes(Ask[bool]):
    """A run's notes, above the boxes that change them."""

    AUTO_FOCUS = "Input"
    DEFAULT_CSS = "Notes > #dialog > VerticalScroll { max-height: 30vh; margin-bottom: 1; }"

    def __init__(self, run: Run) -> None:
        self.run, self.notebook = run, run.notebook()
        fields = {"A new note": "", "Tags": " ".join(self.notebook.tags)}
        fields |= {"The number of a note to remove (optional)": ""} if self.notebook.notes else {}
        super().__init__(f"Notes on {run.id}", fields, self._change)

    def body(self) -> ComposeResult:
        if self.notebook.notes:
            yield VerticalScroll(*map(Static, notebook_lines(self.notebook._replace(tags=[]))))
        yield from super().body()

    def on_mount(self) -> None:
        for notes in self.query(VerticalScroll):
            notes.scroll_end(animate=False)

    def _change(self, text: str, tags: str, number: str = "") -> bool:
        """Add any note in `text`, replace the run's tags, and remove the note with that `number` if one is given."""
        if number and not number.isdecimal():
            raise BrainlessError("give the number of a note, such as 1")
        wanted = tag_names([tags])
        dropped = [tag for tag in self.notebook.tags if tag not in wanted]
        self.run.note(text, wanted, untag=dropped, remove=int(number) if number else None)
        return True


class WideReading(Reading):
    """A dialog that takes the screen's width, and scrolls sideways for tables that need more."""

    DEFAULT_CSS = """
    WideReading > #dialog { width: 100%; }
    WideReading VerticalScroll { overflow-x: auto; }
    WideReading VerticalScroll > Static { width: auto; }
    """


class NotebookKeys(Part):
    """The keys that annotate the selected run, mark runs and compare them."""

    BINDINGS: ClassVar[list[Binding]] = [
        Binding("a", "note", "Note", tooltip="Read the run's notes, add one, or change its tags"),
        Binding("space", "mark", show=False, tooltip="Mark the run for comparing, or unmark it"),
        Binding("o", "compare", "Compare", tooltip="Compare the marked runs and this one, or choose another"),
    ]

    def __init__(self, page: RunPage, entries: Callable[[], list[Entry]], refresh: Callable[[], None]) -> None:
        """`entries` gives the page's runs, and `refresh` reads and shows them again."""
        super().__init__(page)
        self._entries, self._refresh = entries, refresh
        self.marked: list[Path] = []  # in the order of marking, which is that of the comparison

    def enabled(self) -> dict[str, bool]:
        selected = bool(self.app.selected)
        return {"note": selected} | dict.fromkeys(("mark", "compare"), selected and len(self._entries()) > 1)

    def action_note(self) -> None:
        self.app.push_screen(Notes(self.run), lambda changed: self._refresh())

    def action_mark(self) -> None:
        path = self.run.path
        self.marked = [each for each in self.marked if each != path] if path in self.marked else [*self.marked, path]
        self._refresh()

    def action_compare(self) -> None:
        """Compare the marked runs and the selected one. If that is only one run, ask for another."""
        listed = {entry.run.path: entry.run for entry in self._entries()} | {self.run.path: self.run}
        runs = [listed[path] for path in dict.fromkeys([*self.marked, self.run.path]) if path in listed]
        if len(runs) > 1:
            self._compare(runs)
            return
        choices: list[tuple[str | Text, Run]] = [
            (entry.label, entry.run) for entry in self._entries() if entry.status and entry.run.path != self.run.path
        ]
        self.app.push_screen(Choose("Compare with", choices), lambda run: self._compare([*runs, run]) if run else None)

    def _compare(self, runs: list[Run]) -> None:
        """Compare the runs in the background, and show the result in a dialog."""
        width, console = self.app.size.width - 6, self.app.console

        def text() -> Text:
            from brainless_console.render.comparison import comparison_lines

            lines = comparison_lines(compare(*runs), width)
            # Sentences are wrapped here, since the dialog is as wide as its widest table.
            return Text("\n").join(
                part for line in lines for part in ([line] if line.no_wrap else line.wrap(console, width))
            )

        self.in_background("Comparing", text, lambda made: self.app.push_screen(WideReading("Compare", made)))
