"""The Results page, which shows the selected run's estimates and views, one tab at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical

from brainless_console.app.app import Trial
from brainless_console.app.dialogs import Ask, Choose, Reading
from brainless_console.app.live_results import LiveResults
from brainless_console.app.manage_keys import ManageKeys
from brainless_console.app.publish_keys import PublishKeys
from brainless_console.app.results.analysis_keys import AnalysisKeys
from brainless_console.app.results.content import Content, ViewContent
from brainless_console.app.results.drill import Blocks
from brainless_console.app.results.tab_strip import tab_strip
from brainless_console.app.results.tabs import Tabs
from brainless_console.app.run_page import RunPage, merge_bindings
from brainless_console.app.table import Table
from brainless_console.app.widgets import Chart, Line, next_option
from brainless_console.views import offered, with_figures
from brainless_engine import Run
from brainless_engine.analysis.curves import axes, varying
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.scales import ordered
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.cell_names import level_name
from brainless_engine.systems.parameters import Value

WIDE = 130  # from this width, a plot has its table beside it


class ResultsPage(RunPage):
    HELP = (
        "Means over blocks, with 95% intervals. A contrast's verdict says whether conditions differ. It allows for "
        "reading many estimates, and for looking early; i shows the band that it rests on. "
        "An estimate with a failed trial is withheld, unless you ask for complete blocks only."
    )
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = merge_bindings(
        [replace(binding, show=False) for binding in ManageKeys.BINDINGS],
        PublishKeys.BINDINGS,
        LiveResults.BINDINGS,
        AnalysisKeys.BINDINGS,
        Tabs.BINDINGS,
        [
            Binding("v", "view(1)", "View", tooltip="Show the next view: a plot, a table, or one of the system's own"),
            Binding("V", "view(-1)", "View", tooltip="Show the previous view", show=False),
            Binding(
                "enter", "drill", "Drill", tooltip="Go down to the table, a row's blocks, their trials and a replay"
            ),
            Binding("s", "save", "Save", tooltip="Save this figure or table, for a paper or as data"),
            Binding("m", "more", "More", tooltip="More analyses: crossings, power, variance, the review", show=False),
            Binding("x", "axis", "Axis", tooltip="Put the next axis along the bottom", show=False),
            Binding("f", "fix", "Fix", tooltip="Show only one level of a factor", show=False),
            Binding("w", "words", "Words", tooltip="Read in full what the result favours", show=False),
        ],
    )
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
        self.add_part(ManageKeys(self))
        self.publish = self.add_part(PublishKeys(self))
        self.live = self.add_part(LiveResults(self, self.draw, self.reset))
        self.analysis = self.add_part(AnalysisKeys(self.live, lambda factor: self.fixed.pop(factor, None)))
        self.tabs = self.add_part(Tabs(self.live))
        self.axis: str | None = None
        self.fixed: dict[str, Value] = {}
        self.content: Content | None = None
        self.extra: str | None = None  # the view without a figure that has the last tab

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
        """Forget what was chosen, since another run is selected."""
        self.tabs.reset()
        self.axis, self.fixed, self.content, self.extra = None, {}, None, None

    def on_screen_resume(self) -> None:
        self.live.catch_up()

    def note(self) -> str:
        return self.live.note()

    def on_resize(self) -> None:
        self.live.redraw()

    def _open(self, plan: Plan) -> None:
        """Open the tab that answers the plan's question, and choose the view without a figure for the last tab."""
        views = offered(plan)
        self.tabs.kind = next((name for name, view in views.items() if view.leading), self.tabs.kind)
        tables = [name for name in ("claims", *plan.analyses, "calibration") if name in views]
        tables = [name for name in tables if not views[name].has_figure]
        self.extra = self.tabs.kind if self.tabs.kind in tables else next(iter(tables), "")

    def draw(self, answer: Answer) -> None:
        """Fill the page with the open tab's content."""
        if self.extra is None:
            self._open(answer.plan)
        kind, further = self.tabs.kind, [*with_figures(answer.plan), *filter(None, [self.extra])]
        place = (answer, kind, self.live.task_label, self.live.contrast, self.axis, self.fixed, further)
        self.content = content = ViewContent(self.tabs.made(answer), *place) if kind in further else Content(*place)
        chart, table = self.query_one(Chart), self.query_one(Table)
        chart.display = content.pictured
        table.display = not content.pictured or (self.size.width >= WIDE and not content.is_view)
        if content.pictured:
            chart.show(content.drawing)
        if table.display:
            table.show(content.grid)
            table.styles.width = min(table.virtual_size.width + 2, self.size.width // 2) if content.pictured else "1fr"
            table.focus()
        self.query_one("#views", Line).show(tab_strip(content.kinds, content.kind, self.size.width - 2))
        self.query_one("#title", Line).show(content.title)
        room = self.size.width - 2, max(1, self.size.height // 5)
        self.query_one("#words", Line).show_within(content.words, *room, "w shows the rest")

    def enabled(self) -> dict[str, bool]:
        own = ("view", "drill", "save", "axis", "fix", "words", "more")
        return super().enabled() | dict.fromkeys(own, bool(self.live.answer))

    def action_view(self, step: int) -> None:
        """Open the next tab, or the previous one."""
        assert self.content
        self.tabs.kind = next_option(self.content.kinds, self.content.kind, step)
        self.query_one(Table).to_top()
        self.live.redraw()

    def action_axis(self) -> None:
        """Put the next swept factor along the bottom of the plot."""
        assert self.content
        if len(options := axes(self.content.estimates)) < 2:
            self.app.tell("There is no other axis to plot along.")
        else:
            self.axis = next_option(options, self.content.axis)
            self.live.redraw()

    def action_fix(self) -> None:
        """Ask for one level of a factor, and show only that."""
        assert self.content
        estimates = self.content.answer.pick(self.live.task_label, [self.content.contrast])
        choices: list[tuple[str | Text, dict[str, Value]]] = [("Show every level", {})]
        for factor in (name for name in varying(estimates) if name != "tick"):
            for level in ordered(estimate.levels[factor] for estimate in estimates):
                choices.append((f"Only {level_name(factor, level)}", self.fixed | {factor: level}))

        def fix(fixed: dict[str, Value] | None) -> None:
            if fixed is not None:
                self.fixed = fixed
                self.live.redraw()

        self.app.push_screen(Choose("Show only", choices), fix)

    def action_more(self) -> None:
        """Ask for one of the views that have no figure, and open it in the last tab."""
        assert self.live.answer
        plan = self.live.answer.plan

        def set_effect(text: str) -> bool:
            try:
                effect = abs(float(text or 0))
            except ValueError:
                raise BrainlessError("give a number, such as 0.05") from None
            self.analysis.analyse(effect=plan.analysis_with(effect=effect).effect)
            return True

        def show(name: str | None) -> None:
            if name:
                self.tabs.kind = self.extra = name
                self.query_one(Table).to_top()
                self.live.redraw()
            if name == "power":
                self.app.push_screen(
                    Ask("Power", {"The effect to find; leave it empty for each observed one": ""}, set_effect)
                )

        choices = [(f"{name:12} {view.help}", name) for name, view in offered(plan).items() if not view.has_figure]
        self.app.push_screen(Choose("More analyses", choices), show)

    def action_words(self) -> None:
        assert self.content
        self.app.push_screen(Reading("In words", self.content.title, Text(), self.content.words))

    def action_save(self) -> None:
        from brainless_console.app.results import saving

        content = self.content
        assert content
        if isinstance(content, ViewContent) and not content.shown:
            raise BrainlessError("there is nothing to save here yet")

        def write(job: Callable[[], Path] | None) -> None:
            if job:
                self.publish.in_background("Saving", job, self.publish.tell_saved)

        self.app.push_screen(Ask("Save", saving.fields(content), partial(saving.prepared, content)), write)

    async def on_table_picked(self) -> None:
        await self.run_action("drill")

    def action_drill(self) -> None:
        """Go one step down: from a figure to the table of estimates, or from a row of that to its blocks."""
        content, table = self.content, self.query_one(Table)
        assert content
        shown = content.shown if isinstance(content, ViewContent) else None
        if shown and (points := offered(shown.answer.plan)[content.kind].points):
            scatter = points(shown.answer, **shown.chosen)
            self._open_blocks(Blocks(scatter.estimate, scatter))
        elif not table.display:
            self.tabs.kind = "contrasts" if content.contrast else "cells"
            self.live.redraw()
            assert self.content
            table.show(
                table.grid, next((n for n, e in enumerate(self.content.estimates) if e.name == self.live.contrast), 0)
            )
        elif content.estimates:
            self._open_blocks(Blocks(content.estimates[table.cursor]))

    def _open_blocks(self, dialog: Blocks) -> None:
        """Open a dialog of blocks, and replay any trial that is picked in it."""

        def replay(trial: Trial | None) -> None:
            if trial:
                self.app.select(Run(dialog.estimate.results.record))
                self.app.call_later(self.app.replay, trial)

        self.app.push_screen(dialog, replay)
