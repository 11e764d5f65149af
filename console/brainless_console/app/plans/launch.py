"""The dialog that launches a plan, after showing its size and asking where it should run."""

import asyncio
from pathlib import Path
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Input, Static

from brainless_console.app.placement import AskPlace, Placement, Places
from brainless_console.render.summaries import plan_summary
from brainless_console.render.text import plain
from brainless_engine import PlanFile, Run, launch, logout_warning
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import Plan


class Launch(AskPlace[Run]):
    AUTO_FOCUS = "Places"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "Launch", priority=True),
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
        super().__init__(f"Launch {plan.name}", {}, lambda where: launch(file, runs=folder, **where))
        self.plan = plan
        self._workers = 0  # for which the time and memory were last estimated

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static("Estimating...", id="summary"), can_focus=False)
        yield Placement()
        yield Static(id="warning")
        yield Static(id="fault")

    def on_mount(self) -> None:
        self._place_changed()
        self._warn_of_logout()

    @work
    async def _warn_of_logout(self) -> None:
        if warning := await asyncio.to_thread(logout_warning):
            label = self.query_one("#warning", Static)
            label.update(plain(f"! {warning}"))
            label.display = True

    @on(Input.Changed)
    @on(Places.Changed)
    def _place_changed(self) -> None:
        """Check the place as it is typed, and estimate again if its number of workers has changed."""
        try:
            options = self.query_one(Placement).options()
        except BrainlessError as error:
            self.say(f"! {error}")
        else:
            self.say("")
            # A scheduler's size is not known before it is reached.
            slurm = options.slurm
            workers = slurm.jobs * slurm.cores if slurm else 1 if options.scheduler else options.threads
            if workers != self._workers:
                self._workers = workers
                self._estimate(workers)

    @work(exclusive=True, group="estimate")
    async def _estimate(self, workers: int) -> None:
        """Show the plan's summary, with its time and memory on this many workers."""
        self.query_one("#summary", Static).update(await asyncio.to_thread(plan_summary, self.plan, workers))
        self.query_one(VerticalScroll).anchor()  # the time and memory come last, and matter most

    def action_page(self, by: int) -> None:
        """Scroll the plan's summary by whole pages."""
        summary = self.query_one(VerticalScroll)
        summary.scroll_relative(y=by * summary.size.height, animate=False)
