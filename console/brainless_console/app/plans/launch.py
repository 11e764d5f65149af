"""The last look before a launch: what the plan amounts to, and where it should run."""

import asyncio
from pathlib import Path
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Input, Static

from brainless_console.app.dialogs import Dialog
from brainless_console.app.placement import Placement, Places
from brainless_console.render.summaries import plan_summary
from brainless_console.render.text import plain
from brainless_engine import api
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import Plan
from brainless_engine.runs import logout
from brainless_engine.runs.record import Record


class Launch(Dialog[Record]):
    AUTO_FOCUS = "Places"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "launch", "Launch"),
        Binding("escape", "close", "Close"),
        Binding("down", "app.focus_next", "Field", key_display="↑↓"),
        Binding("up", "app.focus_previous", show=False),
        Binding("pageup", "page(-1)", "Scroll", key_display="pgup"),
        Binding("pagedown", "page(1)", show=False),
    ]
    DEFAULT_CSS = """
    Launch {
        & > #dialog { width: 110; height: 30; max-height: 96%; }
        & #dialog > VerticalScroll { height: 1fr; margin-bottom: 1; }
        & #warning { color: $text-warning; display: none; }
    }
    """

    def __init__(self, file: PlanFile, plan: Plan, folder: Path) -> None:
        super().__init__(f"Launch {plan.name}")
        self.file, self.plan, self.folder = file, plan, folder
        self._launching = False
        self._estimated = 0  # for this many workers

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static("Estimating...", id="summary"), can_focus=False)
        yield Placement()
        yield Static(id="warning")
        yield Static(id="fault")

    def on_mount(self) -> None:
        self._changed()
        self._warn()

    @work
    async def _warn(self) -> None:
        if warning := await asyncio.to_thread(logout.warning):
            label = self.query_one("#warning", Static)
            label.update(plain(f"! {warning}"))
            label.display = True

    def _say(self, fault: str) -> None:
        self.query_one("#fault", Static).update(plain(fault and f"! {fault}"))

    @on(Input.Changed)
    @on(Places.Changed)
    def _changed(self) -> None:
        try:
            options = self.query_one(Placement).options()
        except BrainlessError as error:
            self._say(str(error))
        else:
            self._say("")
            # A scheduler's size is not known before it is reached.
            slurm = options.slurm
            workers = slurm.jobs * slurm.cores if slurm else 1 if options.scheduler else options.threads
            if workers != self._estimated:
                self._estimated = workers
                self._estimate(workers)

    @work(exclusive=True, group="estimate")
    async def _estimate(self, workers: int) -> None:
        self.query_one("#summary", Static).update(await asyncio.to_thread(plan_summary, self.plan, workers))
        self.query_one(VerticalScroll).anchor()  # the time and memory come last, and matter most

    @on(Input.Submitted)
    def action_launch(self) -> None:
        if not self._launching:  # a second Enter must not start a second run
            self._launching = True
            self._launch()

    @work
    async def _launch(self) -> None:
        try:
            options = self.query_one(Placement).options()
            run = await asyncio.to_thread(api.launch, self.file, runs=self.folder, **options.model_dump())
            self.dismiss(run.record)
        except (BrainlessError, OSError) as error:
            self._launching = False
            self._say(explain(error))

    def action_close(self) -> None:
        if not self._launching:
            self.dismiss()

    def action_page(self, by: int) -> None:
        summary = self.query_one(VerticalScroll)
        summary.scroll_relative(y=by * summary.size.height, animate=False)
