"""The last look before a launch: what the plan amounts to, and where it should run."""

import asyncio
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Input, Static

from brainless_console.app.dialogs import Dialog
from brainless_console.show.summaries import plan_summary
from brainless_console.show.text import plain
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import Plan
from brainless_engine.runs import control
from brainless_engine.runs.options import Options
from brainless_engine.runs.record import Record
from brainless_engine.systems.parameters import Parameter

WORKERS = Parameter("workers", 1, "", 1, 1024)


class Launch(Dialog[Record]):
    AUTO_FOCUS = "#workers"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close", "Close"),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
    ]
    DEFAULT_CSS = """
    Launch {
        & > #dialog { width: 100; max-height: 95%; }
        & #dialog > VerticalScroll { max-height: 60vh; margin-bottom: 1; }
        & Horizontal { height: auto; }
        & Horizontal > Static { width: 11; text-style: bold; }
        & Horizontal > Input { width: 1fr; margin: 0; }
    }
    """

    def __init__(self, file: PlanFile, plan: Plan, folder: Path) -> None:
        super().__init__(f"Launch {plan.name}")
        self.file, self.plan, self.folder = file, plan, folder
        self._launching = False

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static("Estimating...", id="summary"))
        box = Input(str(Options().threads), compact=True, id="workers")
        box.cursor_blink = False
        yield Horizontal(Static("workers"), box)
        yield Static(id="fault")
        yield Static("Press [b]Enter[/] to launch. The run goes on if you leave the console.")

    def _options(self) -> Options:
        typed = self.query_one("#workers", Input).value.strip()
        try:
            return Options(workers=int(str(WORKERS.read(int(typed) if typed.isdecimal() else typed))))
        except ValueError as error:
            raise BrainlessError(f"workers {error}") from None

    def _say(self, fault: str) -> None:
        self.query_one("#fault", Static).update(plain(fault and f"! {fault}"))

    @work(exclusive=True)
    async def on_input_changed(self) -> None:
        try:
            options = self._options()
        except BrainlessError as error:
            self._say(str(error))
        else:
            self._say("")
            self.query_one("#summary", Static).update(await asyncio.to_thread(plan_summary, self.plan, options.threads))

    @work(group="launch")
    async def on_input_submitted(self) -> None:
        if self._launching:  # a second Enter must not start a second run
            return
        self._launching = True
        try:
            self.dismiss(await asyncio.to_thread(control.launch, self.file, self.folder, self._options()))
        except (BrainlessError, OSError) as error:
            self._launching = False
            self._say(explain(error))

    def action_close(self) -> None:
        if not self._launching:
            self.dismiss()

    def action_page(self, by: int) -> None:
        summary = self.query_one(VerticalScroll)
        summary.scroll_relative(y=by * summary.size.height, animate=False)
