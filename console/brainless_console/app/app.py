"""The app, which holds the pages and the one selected run that they all show."""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.reactive import var
from textual.screen import Screen

from brainless_console.app.ascii import AsciiFilter
from brainless_console.app.page import PAGES, Page
from brainless_console.app.preferences import Preferences
from brainless_console.app.typeahead import TypeaheadApp
from brainless_console.hangup import leave_with_terminal
from brainless_console.render.text import safe
from brainless_engine import PlanFile, Run
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.plan.editor.autosave import left_behind
from brainless_engine.runs.record.status import Status

POLL_SECONDS = 0.5
SWITCH_SECONDS = 0.0005  # the longest that a busy thread holds up the screen's, each time that one needs Python's lock
YOUNG_OBJECTS = 50_000  # new objects between collections; at Python's 700, one repaint sets off dozens of them


class TrialId(NamedTuple):
    """Identifies one trial of a run."""

    cell: int  # its id
    block: int
    trial: int


def _make_page(name: str) -> Screen[None]:
    """Import and make the page of that name. Doing so only when it is first opened keeps the first paint quick."""
    home = "app" if Path(__file__).with_name(name).is_dir() else "systems"  # a system's own page is with its views
    page: type[Page] = getattr(import_module(f"brainless_console.{home}.{name}.page"), f"{name.title()}Page")
    gc.freeze()  # or every full collection would walk those modules, and hold up a key for a tenth of a second
    return page()


class ConsoleApp(TypeaheadApp):
    """The console, on the runs in `folder`. Given a `first` run, it opens on that run's Monitor page."""

    TITLE = "brainless-console"
    MODES: ClassVar[dict[str, str | Callable[[], Screen[None]]]] = {name: partial(_make_page, name) for name in PAGES}
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(n), f"go('{name}')", f"Go to {name.title()}", show=False) for n, name in enumerate(PAGES, 1)),
        Binding("ctrl+t", "toggle_dark", "Switch between the light and dark themes", show=False),
    ]

    selected: var[Run | None] = var(None)
    status: var[Status | None] = var(None)  # of the selected run; None while it cannot be read

    def __init__(self, folder: Path, first: Run | None = None) -> None:
        super().__init__()
        self.folder = folder
        self.animation_level = "none"  # every frame of an animation would cross the SSH connection
        self.preferences = Preferences.load()
        self.ascii = self.preferences.ascii or bool(os.environ.get("BRAINLESS_ASCII"))
        if self.preferences.theme in self.available_themes:
            self.theme = self.preferences.theme
        self._first = first

    def run(self, **options: Any) -> None:
        """Run the app, and exit with an error status if it crashed. Textual alone prints the crash and returns."""
        super().run(**options)
        if self.return_code:
            raise SystemExit(self.return_code)

    def on_mount(self) -> None:
        if not self.is_headless:
            leave_with_terminal(0)
            sys.setswitchinterval(SWITCH_SECONDS)
            gc.set_threshold(YOUNG_OBJECTS)
        self.theme_changed_signal.subscribe(self, lambda theme: self.preferences.save(theme=theme.name))
        self.set_interval(POLL_SECONDS, self.poll)
        if self._first:
            self.open_run(self._first, "monitor")
        else:
            self.switch_mode("runs")
        if left_behind():
            self.tell("An unsaved plan is waiting: press 2.")

    def poll(self) -> None:
        """Read the selected run's status again, and deselect the run if it is gone."""
        try:
            self.status = self.selected.status() if self.selected else None
        except BrainlessError:
            self.status = None
            if self.selected and not self.selected.exists():
                self.tell(f"{self.selected.id} has been deleted or moved.")
                self.selected = None

    def select(self, run: Run | None) -> None:
        """Make this the run that every page shows."""
        if (run and run.path) != (self.selected and self.selected.path):
            self.selected = run
        self.poll()

    def open_run(self, run: Run, page: str) -> None:
        """Select a run, and switch to the page of that name."""
        self.select(run)
        self.switch_mode(page)

    async def edit_plan(self, file: PlanFile) -> None:
        """Open the editor on an unsaved copy of a plan."""
        await self.switch_mode("plans")
        self.screen.post_message(Page.Opened(file))

    async def replay(self, trial: TrialId) -> None:
        """Open the replay of a trial of the selected run."""
        await self.switch_mode("replay")
        self.screen.post_message(Page.Opened(trial))

    def tell(self, message: str, seconds: float | None = None) -> None:
        """Show a short notice."""
        self.notify(safe(message), markup=False, timeout=seconds)

    def complain(self, error: BrainlessError | OSError) -> None:
        """Show an error's message as a notice."""
        self.notify(safe(explain(error)), severity="error", markup=False, timeout=10)

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """End the block at a user's mistake or a file error, and show its message in place of a crash."""
        try:
            yield
        except (BrainlessError, OSError) as error:
            self.complain(error)

    async def run_action(self, action: Any, default_namespace: Any = None, namespaces: Any = None) -> bool:
        """Run a key's action. If it meets a damaged record or a full disk, say so and keep the console open."""
        with self.showing_errors():
            return await super().run_action(action, default_namespace, namespaces)
        return True

    def action_go(self, page: str) -> None:
        """Switch to another page, unless a dialog is open."""
        if isinstance(self.screen, Page):
            self.switch_mode(page)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *([AsciiFilter()] if self.ascii else [])]

    def toggle_ascii(self) -> None:
        self.ascii = not self.ascii
        self.preferences.save(ascii=self.ascii)
        self.refresh_css(animate=False)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        """List the palette's commands: every key of the current page, the theme and ASCII drawing."""
        if isinstance(screen, Page):
            for key, owner, binding in screen.keys():  # noqa: SIM118 - not a dict
                action = partial(self.run_action, binding.action, owner)
                yield SystemCommand(binding.tooltip or binding.description, f"Key: {key}", action)
        yield SystemCommand("Theme", "Choose a colour theme", self.action_change_theme)
        yield SystemCommand("ASCII drawing", "Switch it on for a font that lacks lines or braille", self.toggle_ascii)
