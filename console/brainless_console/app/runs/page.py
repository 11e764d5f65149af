"""The Runs page: the list of runs, with its filter, its order and the details of the selected run."""

import time
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from brainless_console.app.dialogs import Confirm
from brainless_console.app.manage_keys import ManageKeys
from brainless_console.app.publish_keys import PublishKeys
from brainless_console.app.run_page import RunPage, merge_bindings
from brainless_console.app.runs.listing import HEADER, ORDERS, Entry, Listing
from brainless_console.app.runs.notebook_keys import NotebookKeys
from brainless_console.app.table import Table
from brainless_console.app.widgets import Line, text_box
from brainless_console.render.grids import Grid
from brainless_console.render.notebook import notebook_lines
from brainless_console.render.summaries import STATE_STYLES
from brainless_console.render.text import count, plain
from brainless_engine import PlanFile


class RunsPage(RunPage):
    HELP = (
        "Every record in the runs folder. The other pages show the run that is selected here.\n\n"
        "A run is queued, running, paused, completed, failed, or interrupted if its supervisor was killed. "
        "Any that has stopped short can be resumed."
    )
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = merge_bindings(
        ManageKeys.BINDINGS,
        PublishKeys.BINDINGS,
        [
            Binding("enter", "open", "Open", tooltip="Open the run's results, or its monitor if it is unfinished"),
            Binding("n", "app.go('plans')", "New", tooltip="Make a new plan"),
            Binding("w", "example", "Try the study", tooltip="Open the weight-scale study, ready to launch"),
            Binding(
                "slash", "filter", "Filter", tooltip="Filter by name, state, date, note, tag, or anything in the plan"
            ),
            Binding("escape", "unfilter", "Clear", tooltip="Clear the filter", show=False),
            Binding("s", "sort", "Sort", tooltip="Change the order", show=False),
            Binding("c", "copy", "Copy", tooltip="Copy the run's plan as a new plan"),
            Binding("d", "delete", "Delete", tooltip="Delete the record, after confirming"),
            Binding("e", "extend", "Extend", tooltip="Extend the run with more blocks or cells", show=False),
            Binding("l", "log", "Log", tooltip="Read the run's log, and any error", show=False),
        ],
        NotebookKeys.BINDINGS,
    )
    DEFAULT_CSS = """
    RunsPage {
        & #count { padding: 0 1; color: $text-muted; text-wrap: nowrap; text-overflow: ellipsis; }
        & Input { display: none; padding: 0 1; }
        & Table { overflow-x: hidden; }
        & #detail { height: 5; padding: 0 1; border-top: solid $primary; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.add_part(ManageKeys(self))
        self.add_part(PublishKeys(self))
        self.entries: list[Entry] | None = None
        self.notebook = self.add_part(NotebookKeys(self, lambda: self.entries or [], self.on_screen_resume))
        self.shown: list[Entry] = []
        self.order = 0
        self._due = 0.0

    def body(self) -> ComposeResult:
        yield Line(id="count")
        yield text_box(placeholder="Filter; enter keeps it, escape clears it")
        yield Table(STATE_STYLES | {"unreadable": "bold red"})
        yield Line(id="detail")
        yield Line(classes="empty")

    def on_mount(self) -> None:
        self.listing = Listing(self.app.folder)
        self.set_interval(1, self._read_if_due)

    def on_screen_resume(self) -> None:
        self._read(always=True)  # the cursor moves to a run that another page has selected

    def _read_if_due(self) -> None:
        if self.is_active and time.monotonic() > self._due:
            self._read()

    @work(thread=True, exclusive=True, group="listing")
    def _read(self, always: bool = False) -> None:
        """Read the list in another thread, and show it if it has changed or if `always` is set."""
        self._due, began = float("inf"), time.thread_time()
        try:
            entries = self.listing.read(self.app.selected)
        except OSError as error:
            entries = []
            self.app.call_from_thread(self.app.complain, error)
        else:
            self._due = time.monotonic() + min(10, 100 * (time.thread_time() - began))  # so it uses 1% of a core
        if always or entries != self.entries:
            self.entries = entries
            self.app.call_from_thread(self._show)

    def _show(self) -> None:
        """Filter and sort the entries, and show them with the cursor on the selected run."""
        entries, words, (order, key) = self.entries or [], self.query_one(Input).value, [*ORDERS.items()][self.order]
        newest = sorted((entry for entry in entries if entry.matches(words)), key=ORDERS["newest first"])
        self.shown = sorted(newest, key=key)
        table, paths = self.query_one(Table), [entry.run.path for entry in self.shown]
        selected = self.app.selected.path if self.app.selected else None
        table.show(
            Grid(HEADER, [self._row(entry) for entry in self.shown]),
            paths.index(selected) if selected in paths else None,
        )
        table.display = bool(entries)
        some = f"{len(self.shown):,} of " if words else ""
        self.query_one("#count", Line).show(plain(f"{some}{count(len(entries), 'run')}, {order}, in {self.app.folder}"))
        welcome = "No runs yet.\n\nPress w to try the weight-scale study,\nn to make a plan of your own, or ? for help."
        self.query_one(".empty", Line).show(Text("" if entries else welcome))
        self.refresh_keys()
        if entries and self.focused is None:
            table.focus()
        # A run opened from elsewhere stays selected until the user moves the cursor.
        if self.is_active and (selected is None or selected.parent == self.app.folder.resolve()):
            self.on_table_moved()

    def _row(self, entry: Entry) -> list[str]:
        name, *rest = entry.row
        return [f"● {name}", *rest] if entry.run.path in self.notebook.marked else entry.row

    @property
    def entry(self) -> Entry | None:
        """The entry under the cursor."""
        return self.shown[self.query_one(Table).cursor] if self.shown else None

    def on_table_moved(self) -> None:
        """Select the run under the cursor, and show its details."""
        entry, detail = self.entry, Text()
        self.app.select(entry.run if entry else None)
        if entry:
            status = entry.status
            lines = [plain(entry.run.id, "bold"), plain(entry.problem or (status and status.note) or "", "yellow")]
            lines += [plain(status.question if status else ""), *notebook_lines(entry.searchable.notebook)[-1:]]
            detail = Text("\n").join(filter(None, lines))
        self.query_one("#detail", Line).show(detail)

    def enabled(self) -> dict[str, bool]:
        selected = self.app.selected is not None
        own = {"filter": selected or bool(self.entries), "example": not self.entries}
        return super().enabled() | dict.fromkeys(("open", "sort", "copy", "delete"), selected) | own

    def on_table_picked(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        if self.app.selected:
            self.app.open_run(self.app.selected, "monitor" if self.needs_resuming() else "results")

    async def action_example(self) -> None:
        """Open the weight-scale study in the plan editor."""
        await self.app.edit_plan(PlanFile.open("weight-scale"))

    def action_filter(self) -> None:
        words = self.query_one(Input)
        words.display = True
        words.focus()

    def action_unfilter(self) -> None:
        self.query_one(Input).value = ""
        self.on_input_submitted()

    def on_input_changed(self) -> None:
        self._show()

    def on_input_submitted(self) -> None:
        words = self.query_one(Input)
        words.display = bool(words.value)
        self.query_one(Table).focus()

    def action_sort(self) -> None:
        self.order = (self.order + 1) % len(ORDERS)
        self.query_one(Table).sort(None)
        self._show()

    async def action_copy(self) -> None:
        """Open a copy of the selected run's plan in the plan editor."""
        assert self.app.selected
        await self.app.edit_plan(self.app.selected.plan())

    def action_delete(self) -> None:
        run, status = self.app.selected, self.app.status
        assert run

        def delete(agreed: bool | None) -> None:
            if agreed:
                with self.app.showing_errors():
                    run.delete()
                    self.app.select(None)
                self._read()

        trials = f" and its {count(status.done, 'trial')}" if status else ""
        self.app.push_screen(Confirm("Delete", f"Delete {run.id}{trials}? This cannot be undone."), delete)
