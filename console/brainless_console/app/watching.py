"""Keeps a page's estimates up to date with the selected run, without holding up the keys."""

import time
from asyncio import to_thread
from dataclasses import replace
from typing import Any, ClassVar

from rich.text import Text
from textual import work
from textual.binding import Binding, BindingType

from brainless_console.app.publishing import PublishingPage
from brainless_console.app.widgets import Line
from brainless_console.show.summaries import calibration_notes
from brainless_console.show.text import plain
from brainless_engine.analysis.query import Answer, Query
from brainless_engine.analysis.trajectories import quantities
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.plan.schema import MAIN
from brainless_engine.runs.record import Record

CELLS_A_SECOND = 2500  # of screen repainted while a run goes, which keeps the output under 20 KB/s


def _compute(record: Record, query: Query) -> tuple[Answer, dict[str, str]]:
    """Answer the query and note each task's null. All slow work is done here, so that drawing is then instant."""
    answer = query.answer(record)
    answer.estimates  # noqa: B018 - computed on first use
    return answer, calibration_notes(record, query.outcome)


def following(options: list[Any], current: Any, step: int = 1) -> Any:
    return options[(options.index(current) + step) % len(options)] if current in options else options[0]


class WatchingPage(PublishingPage):
    """A subclass gives `draw`, and has a `.empty` line and a `#content` container."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "task(1)", "Task", tooltip="Show the next task"),
        Binding("T", "task(-1)", "Task", tooltip="Show the previous task", show=False),
        Binding("c", "contrast(1)", "Contrast", tooltip="Show the next contrast, or the conditions themselves"),
        Binding("C", "contrast(-1)", "Contrast", tooltip="Show the previous contrast", show=False),
        Binding("a", "outcome(1)", "Outcome", tooltip="Show the next outcome, or a recorded quantity"),
        Binding("A", "outcome(-1)", "Outcome", tooltip="Show the previous outcome", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.wanted = Query()
        self.answer: Answer | None = None
        self.nulls: dict[str, str] = {}  # by task, what random actions earn, in words
        self.problem = ""
        self.task_label = ""
        self.contrast = ""  # empty for the conditions
        self._record: Record | None = None
        self._taken: tuple[object, ...] = ()
        self._taking = False
        self._due = 0.0

    def draw(self, answer: Answer) -> None:
        raise NotImplementedError

    def reset(self) -> None:
        """Another run is selected."""
        self.wanted, self.answer, self.problem, self.task_label = Query(), None, "", ""

    def on_mount(self) -> None:
        self.set_interval(0.5, self.keep_up)
        self.watch(self.app, "status", self.keep_up)

    def on_screen_resume(self) -> None:
        self.keep_up()
        self.redraw()

    def ask(self, **changes: Any) -> None:
        self.wanted, self._due = replace(self.wanted, **changes), 0
        self.keep_up()

    def keep_up(self) -> None:
        if not self.is_current:
            return
        record, status = self.app.record, self.app.status
        if record is not self._record:
            self._record, self._due = record, 0
            self.reset()
            self.redraw()
        now = (record, self.wanted, status and (status.done, status.total, status.state, status.note))
        live = status and status.active and status.done and self.answer and self.answer.results.means.leading.any()
        if record and now != self._taken and not self._taking and (not live or time.monotonic() >= self._due):
            self._taken, self._taking = now, True
            self._take(record, self.wanted)

    @work
    async def _take(self, record: Record, query: Query) -> None:
        began = time.monotonic()
        answer, problem = None, ""
        nulls: dict[str, str] = {}
        try:
            answer, nulls = await to_thread(_compute, record, query)
        except (BrainlessError, OSError) as error:
            problem = explain(error)
        self._taking = False
        if (record, query) == (self._record, self.wanted):
            self._due = time.monotonic() + max(self.size.area / CELLS_A_SECOND, 4 * (time.monotonic() - began))
            if problem and query.overlay:
                self.app.complain(BrainlessError(problem))
                self.ask(overlay=None)
                return
            if answer and not self.task_label:
                self.task_label = str(answer.plan.factors["task"][0])
                self.contrast = next(iter(answer.expressions), "")
            self.answer, self.nulls, self.problem = answer, nulls, problem
            self.redraw()
        self.keep_up()

    def redraw(self) -> None:
        message = Text()
        if not self.app.record:
            message = Text("No run is selected.\n\nPress 1 to choose one, or 2 to make a plan and launch it.")
        elif not self.answer:
            message = plain(self.problem or "Reading the record...")
        self.query_one(".empty", Line).show(message)
        self.query_one("#content").display = not message
        self._restate()
        if self.answer:
            self.draw(self.answer)

    def standing(self) -> object:
        return super().standing(), bool(self.answer), bool(self.problem), self._steppable()

    def unfinished(self) -> bool:
        return super().unfinished() or bool(self.problem)

    def _steppable(self) -> dict[str, bool]:
        """Whether each of these keys has anything else to show."""
        if not self.answer:
            return dict.fromkeys(("task", "contrast", "outcome"), False)
        tasks = self.answer.plan.factors["task"]
        return {"task": len(tasks) > 1, "contrast": bool(self.answer.expressions), "outcome": True}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self._steppable().get(action, super().check_action(action, parameters))

    def note(self) -> str:
        if not self.answer:
            return ""
        plan = self.answer.plan
        null = " The null is what random actions earn; null-adjusted scores put it at 0 and the best score at 1."
        return f"Here a block is one {plan.unit}.{null * bool(plan.calibrations)}"

    def action_task(self, step: int) -> None:
        assert self.answer
        self.task_label = following(list(self.answer.plan.factors["task"]), self.task_label, step)
        self.redraw()

    def action_contrast(self, step: int) -> None:
        assert self.answer
        # The conditions come straight after the primary contrast, as the two are looked at most.
        names = list(self.answer.expressions)
        self.contrast = following([*names[:1], "", *names[1:]], self.contrast, step)
        self.redraw()

    def action_outcome(self, step: int) -> None:
        assert self.answer
        plan = self.answer.plan
        others = [name for name in plan.outcomes if name != "raw" or plan.geometric]  # else the main one is `raw`
        self.ask(outcome=following([MAIN, *others, *quantities(plan)], self.wanted.outcome, step))
