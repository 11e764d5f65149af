"""Keeps a page's estimates up to date with the selected run, without holding up the keys."""

import time
from asyncio import to_thread
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual.binding import Binding

from brainless_console.app.run_page import Part, RunPage
from brainless_console.app.widgets import Line, next_option
from brainless_console.render.summaries import calibration_notes
from brainless_console.render.text import plain
from brainless_engine import Run
from brainless_engine.analysis.query import Answer, Query
from brainless_engine.analysis.trajectories import quantities
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.plan.schema import MAIN

CELLS_A_SECOND = 2500  # screen cells repainted while a run goes, which keeps the output under 20 KB/s


def _compute(run: Run, query: Query) -> tuple[Answer, dict[str, str]]:
    """Answer the query, and describe each task's null. All slow work is done here, so that drawing is instant."""
    answer = run.answer(query)
    answer.estimates  # noqa: B018 - computed on first use
    return answer, calibration_notes(answer.results.record, query.outcome)


class LiveResults(Part):
    """The answer to a page's query, and the keys that choose its task, contrast and outcome.

    The page must have a `.empty` line and a `#content` container. `draw` is given each answer that is to be shown, and
    `reset` is called when another run is selected.
    """

    BINDINGS: ClassVar[list[Binding]] = [
        Binding("t", "task(1)", "Task", tooltip="Show the next task"),
        Binding("T", "task(-1)", "Task", tooltip="Show the previous task", show=False),
        Binding("c", "contrast(1)", "Contrast", tooltip="Show the next contrast, or the conditions themselves"),
        Binding("C", "contrast(-1)", "Contrast", tooltip="Show the previous contrast", show=False),
        Binding("a", "outcome(1)", "Outcome", tooltip="Show the next outcome, or a recorded quantity"),
        Binding("A", "outcome(-1)", "Outcome", tooltip="Show the previous outcome", show=False),
    ]

    def __init__(self, page: RunPage, draw: Callable[[Answer], None], reset: Callable[[], None] = lambda: None) -> None:
        super().__init__(page)
        self._draw, self._reset = draw, reset
        self.query = Query()
        self.answer: Answer | None = None
        self.nulls: dict[str, str] = {}  # by task, what random actions earn, in words
        self.task_label = ""
        self.contrast = ""  # empty for the conditions
        self._run: Run | None = None
        self._last_read: tuple[object, ...] = ()  # the run, the query and the progress at the last reading
        self._reading = False
        self._due = 0.0  # when a run that is going may next be read

    def on_mount(self) -> None:
        self.page.set_interval(0.5, self.update)
        self.page.watch(self.app, "status", self.update)

    def catch_up(self) -> None:
        """Show the run as it is now, when the user comes back to the page."""
        self.update()
        self.redraw()

    def ask(self, **changes: Any) -> None:
        """Change the query, and have it answered at once."""
        self.query, self._due = replace(self.query, **changes), 0
        self.update()

    def update(self) -> None:
        """Read the record again if the run or the query has changed, at a limited rate while the run goes."""
        if not self.page.is_current:
            return
        run, status = self.app.selected, self.app.status
        if run is not self._run:
            self._run, self._due = run, 0
            self.query, self.answer, self.page.problem, self.task_label = Query(), None, "", ""
            self._reset()
            self.redraw()
        now = (run, self.query, status and (status.done, status.total, status.state, status.note))
        live = status and status.active and status.done and self.answer and self.answer.results.means.leading.any()
        if run and now != self._last_read and not self._reading and (not live or time.monotonic() >= self._due):
            self._last_read, self._reading = now, True
            self.page.start(partial(self._read, run, self.query))

    async def _read(self, run: Run, query: Query) -> None:
        """Answer the query in another thread, and show the answer unless the run or the query has changed meanwhile."""
        began = time.monotonic()
        answer, problem = None, ""
        nulls: dict[str, str] = {}
        try:
            answer, nulls = await to_thread(_compute, run, query)
        except (BrainlessError, OSError) as error:
            problem = explain(error)
        self._reading = False
        if (run, query) == (self._run, self.query):
            # A larger screen is repainted less often, and reading takes at most a fifth of the time.
            self._due = time.monotonic() + max(self.page.size.area / CELLS_A_SECOND, 4 * (time.monotonic() - began))
            if problem and query.overlay:
                self.app.complain(BrainlessError(problem))
                self.ask(overlay=None)
                return
            if answer and not self.task_label:
                self.task_label = str(answer.plan.factors["task"][0])
                self.contrast = next(iter(answer.expressions), "")
            self.answer, self.nulls, self.page.problem = answer, nulls, problem
            self.redraw()
        self.update()

    def redraw(self) -> None:
        """Draw the latest answer, or else a message that says why there is none."""
        message = Text()
        if not self.app.selected:
            message = Text("No run is selected.\n\nPress 1 to choose one, or 2 to make a plan and launch it.")
        elif not self.answer:
            message = plain(self.page.problem or "Reading the record...")
        self.page.query_one(".empty", Line).show(message)
        self.page.query_one("#content").display = not message
        self.page.refresh_keys()
        if self.answer:
            self._draw(self.answer)

    def enabled(self) -> dict[str, bool]:
        """Enable each key only if it has something else to show."""
        if not self.answer:
            return dict.fromkeys(("task", "contrast", "outcome"), False)
        tasks = self.answer.plan.factors["task"]
        return {"task": len(tasks) > 1, "contrast": bool(self.answer.expressions), "outcome": True}

    def note(self) -> str:
        """Explain, for the page's help, what a block and the null are in this run."""
        if not self.answer:
            return ""
        plan = self.answer.plan
        null = " The null is what random actions earn; null-adjusted scores put it at 0 and the best score at 1."
        return f"Here a block is one {plan.block_words}.{null if plan.calibrations else ''}"

    def action_task(self, step: int) -> None:
        assert self.answer
        self.task_label = next_option(list(self.answer.plan.factors["task"]), self.task_label, step)
        self.redraw()

    def action_contrast(self, step: int) -> None:
        assert self.answer
        # The conditions come straight after the primary contrast, as the two are looked at most.
        names = list(self.answer.expressions)
        self.contrast = next_option([*names[:1], "", *names[1:]], self.contrast, step)
        self.redraw()

    def action_outcome(self, step: int) -> None:
        assert self.answer
        plan = self.answer.plan
        others = [name for name in plan.outcomes if name != "raw" or plan.geometric]  # else the main one is `raw`
        self.ask(outcome=next_option([MAIN, *others, *quantities(plan)], self.query.outcome, step))
