"""The Results page."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from brainless_console.app.app import Trial
from brainless_console.app.dialogs import Ask, Choose, Reading
from brainless_console.app.results.drill import Blocks
from brainless_console.app.results.exhibiting import ExhibitingPage
from brainless_console.app.results.tabs import tab_strip
from brainless_console.app.results.view import FurtherView, View
from brainless_console.app.steering import SteeringPage
from brainless_console.app.table import Table
from brainless_console.app.watching import following
from brainless_console.app.widgets import Chart, Line
from brainless_console.systems import exhibits
from brainless_engine.analysis.curves import axes, level_name, ordered, varying
from brainless_engine.analysis.query import Answer
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.parameters import Value

WIDE = 130  # from this width, a plot has its table beside it


class ResultsPage(ExhibitingPage):
    HELP = (
        "Means over blocks, with 95% intervals. A contrast's verdict says whether conditions differ. It allows for "
        "reading many estimates, and for looking early; i shows the band that it rests on. "
        "An estimate with a failed trial is withheld, unless you ask for complete blocks only."
    )
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("v", "view(1)", "View", tooltip="Show the next view: a plot, a table, or one of the system's own"),
        Binding("V", "view(-1)", "View", tooltip="Show the previous view", show=False),
        Binding("enter", "drill", "Drill", tooltip="Go down to the table, a row's blocks, their trials and a replay"),
        Binding("s", "save", "Save", tooltip="Save this table or plot to a file"),
        Binding("m", "more", "More", tooltip="More analyses: crossings, power, variance, the review", show=False),
        Binding("x", "axis", "Axis", tooltip="Put the next axis along the bottom", show=False),
        Binding("f", "fix", "Fix", tooltip="Show only one level of a factor", show=False),
        Binding("w", "words", "Words", tooltip="Read in full what the result favours", show=False),
        *(replace(binding, show=False) for binding in SteeringPage.BINDINGS if isinstance(binding, Binding)),
    ]
    DEFAULT_CSS = """
    ResultsPage {
        & #views, & #title { padding: 0 1; }
        & #views { text-wrap: nowrap; text-overflow: ellipsis; }
        & #title { max-height: 3; }
        & #words { padding: 0 1; }
        & #middle { height: 1fr; }
        & Chart { width: 1fr; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.axis: str | None = None
        self.fixed: dict[str, Value] = {}
        self.view: View | None = None
        self.extra: str | None = None  # the further analysis that has the last tab

    def body(self) -> ComposeResult:
        with Vertical(id="content"):
            yield Line(id="views")
            yield Line(id="title")
            with Horizontal(id="middle"):
                yield Chart()
                yield Table()
            yield Line(id="words")
        yield Line(classes="empty")

    def reset(self) -> None:
        super().reset()
        self.axis, self.fixed, self.view, self.extra = None, {}, None, None

    def on_resize(self) -> None:
        self.redraw()

    def _open(self, plan: Plan) -> None:
        """On whatever answers the plan's question."""
        tables = [*["claims"] * bool(plan.claims), *plan.analyses, *["calibration"] * bool(plan.calibrations)]
        leading = [name for name, each in plan.analyses.items() if each.leading]
        leading += [name for name, each in exhibits(plan).items() if each.leading]
        self.kind = "claims" if plan.claims else next(iter(leading), self.kind)
        self.extra = self.kind if self.kind in tables else next(iter(tables), "")

    def draw(self, answer: Answer) -> None:
        if self.extra is None:
            self._open(answer.plan)
        further = [*exhibits(answer.plan), *filter(None, [self.extra])]
        place = (answer, self.kind, self.task_label, self.contrast, self.axis, self.fixed, further)
        self.view = view = FurtherView(self.made(answer), *place) if self.kind in further else View(*place)
        chart, table = self.query_one(Chart), self.query_one(Table)
        chart.display = view.pictured
        table.display = not view.pictured or (self.size.width >= WIDE and not view.further)
        if view.pictured:
            chart.show(view.drawing)
        if table.display:
            table.show(view.grid)
            table.styles.width = min(table.virtual_size.width + 2, self.size.width // 2) if view.pictured else "1fr"
            table.focus()
        self.query_one("#views", Line).show(tab_strip(view.kinds, view.kind, self.size.width - 2))
        self.query_one("#title", Line).show(view.title)
        room = self.size.width - 2, max(1, self.size.height // 5)
        self.query_one("#words", Line).show_within(view.words, *room, "w shows the rest")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        ours = action in ("view", "drill", "save", "axis", "fix", "words", "more")
        return bool(self.answer) if ours else super().check_action(action, parameters)

    def action_view(self, step: int) -> None:
        assert self.view
        self.kind = following(self.view.kinds, self.view.kind, step)
        self.query_one(Table).cursor = 0
        self.redraw()

    def action_axis(self) -> None:
        assert self.view
        if len(options := axes(self.view.estimates)) < 2:
            self.app.tell("There is no other axis to plot along.")
        else:
            self.axis = following(options, self.view.axis)
            self.redraw()

    def action_fix(self) -> None:
        assert self.view
        estimates = self.view.answer.pick(self.task_label, [self.view.contrast])
        choices: list[tuple[str | Text, dict[str, Value]]] = [("Show every level", {})]
        for factor in (name for name in varying(estimates) if name != "tick"):
            for level in ordered(estimate.levels[factor] for estimate in estimates):
                choices.append((f"Only {level_name(factor, level)}", self.fixed | {factor: level}))

        def fix(fixed: dict[str, Value] | None) -> None:
            if fixed is not None:
                self.fixed = fixed
                self.redraw()

        self.app.push_screen(Choose("Show only", choices), fix)

    def action_more(self) -> None:
        from brainless_engine.analysis.catalogue import offered

        assert self.answer
        plan = self.answer.plan

        def set_effect(text: str) -> bool:
            try:
                effect = abs(float(text or 0))
            except ValueError:
                raise BrainlessError("give a number, such as 0.05") from None
            self.analyse(effect=plan.analysed(effect=effect).effect)
            return True

        def show(name: str | None) -> None:
            if name:
                self.kind = self.extra = name
                self.query_one(Table).cursor = 0
                self.redraw()
            if name == "power":
                self.app.push_screen(
                    Ask("Power", {"The effect to find; leave it empty for each observed one": ""}, set_effect)
                )

        choices = [(f"{name:12} {view.help}", name) for name, view in offered(plan).items()]
        self.app.push_screen(Choose("More analyses", choices), show)

    def action_words(self) -> None:
        assert self.view
        self.app.push_screen(Reading("In words", self.view.title, Text(), self.view.words))

    def action_save(self) -> None:
        from brainless_console.app.results.saving import save

        view = self.view
        assert view
        if isinstance(view, FurtherView) and not view.ready:
            raise BrainlessError("there is nothing to save here yet")
        prompt = "File: .csv for the numbers at full precision, .svg or .txt for what is shown"
        dialog = Ask("Save", {prompt: view.file_name}, partial(save, frame=view.frame, picture=view.picture))
        self.app.push_screen(dialog, lambda path: self.app.tell(f"Saved {path}") if path else None)

    async def on_table_picked(self) -> None:
        await self.run_action("drill")

    def action_drill(self) -> None:
        view, table = self.view, self.query_one(Table)
        assert view
        if not table.display:
            self.kind = "contrasts" if view.contrast else "cells"
            self.redraw()
            assert self.view
            table.show(table.grid, next((n for n, e in enumerate(self.view.estimates) if e.name == self.contrast), 0))
        elif view.estimates:
            estimate = view.estimates[table.cursor]

            def replay(trial: Trial | None) -> None:
                if trial:
                    self.app.select(estimate.results.record)
                    self.app.call_later(self.app.replay, trial)

            self.app.push_screen(Blocks(estimate), replay)
