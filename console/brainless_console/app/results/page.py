"""The Results page, which shows the selected run's estimates and views, one tab at a time."""

from asyncio import to_thread
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.geometry import Size

from brainless_console.app.app import TrialId
from brainless_console.app.dialogs import Ask, Choose, Reading
from brainless_console.app.live_results import LiveResults
from brainless_console.app.manage_keys import ManageKeys
from brainless_console.app.publish_keys import PublishKeys
from brainless_console.app.results.analysis_keys import AnalysisKeys
from brainless_console.app.results.content import Content, ViewContent
from brainless_console.app.results.drill import Blocks
from brainless_console.app.results.glance import WIDE, Layout, alone, at_a_glance
from brainless_console.app.results.tab_strip import tab_strip
from brainless_console.app.results.tabs import Tabs
from brainless_console.app.run_page import RunPage, merge_bindings
from brainless_console.app.table import Table
from brainless_console.app.widgets import Chart, Line, next_option
from brainless_console.render.grids import Grid
from brainless_console.render.opening import opening
from brainless_console.views import offered, opening_view, with_figures
from brainless_engine import Run
from brainless_engine.analysis.curves import axes, curves, varying
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.scales import ordered
from brainless_engine.analysis.summary import summarise
from brainless_engine.errors import BrainlessError
from brainless_engine.systems.cell_names import level_name
from brainless_engine.systems.parameters import Value

READING = 76  # the width of a dialog
BARS = 3  # lines for the pages, the tabs and the keys
TITLE_LINES = 3  # at most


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
            Binding("space", "zoom", "Zoom", tooltip="Give one task the whole page, or go back", show=False),
            Binding("full_stop", "curve(1)", tooltip="Bring the next curve forward, and dim the others", show=False),
            Binding("comma", "curve(-1)", tooltip="Bring the previous curve forward", show=False),
            Binding("f", "fix", "Fix", tooltip="Show only one level of a factor", show=False),
            Binding("w", "words", "Words", tooltip="Read in full what the result favours", show=False),
        ],
    )
    DEFAULT_CSS = """
    ResultsPage {
        & #summary { background: $boost; }
        & #summary, & #views, & #title { padding: 0 1; }
        & #views { text-wrap: nowrap; text-overflow: ellipsis; }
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
        self.opening = ""  # the view that the page opened on, or nothing for the picture that suits the estimates
        self.curve = ""  # the label of the curve in focus
        self.zoomed = False  # whether the user has put the summary and the other tasks away
        self._drilled = False  # whether the next table is to open on the chosen contrast

    def body(self) -> ComposeResult:
        with Vertical(id="content"):
            yield Line(id="summary")
            yield Line(id="views")
            yield (title := Line(id="title"))
            title.styles.max_height = TITLE_LINES
            with Horizontal(id="middle"):
                yield Chart()
                yield Table()
            yield Line(id="words")
        yield Line(classes="empty")

    def reset(self) -> None:
        """Forget what was chosen, since another run is selected."""
        self.tabs.reset()
        self.axis, self.fixed, self.content, self.extra = None, {}, None, None
        self.curve = ""

    def on_screen_resume(self) -> None:
        if self.content:  # it is still on the page, and drawing it again would slow the closing of every dialog
            self.live.update()
        else:
            self.live.catch_up()

    def note(self) -> str:
        return self.live.note()

    def on_resize(self) -> None:
        self.live.redraw()

    def _open(self, answer: Answer) -> None:
        """Open the tab that answers the plan's question, and choose the view without a figure for the last tab."""
        plan = answer.plan
        self.tabs.kind = self.opening = opening_view(answer)
        views = offered(plan)
        wanted = ["ranking"] if plan.search else ["claims", *plan.analyses, "calibration"]
        tables = [name for name in wanted if name in views]
        tables = [name for name in tables if not views[name].has_figure]
        self.extra = (
            self.opening if self.opening in views and not views[self.opening].has_figure else next(iter(tables), "")
        )

    def draw(self, answer: Answer) -> None:
        """Make the open tab's content off the screen's thread, and then fill the page with it."""
        if self.extra is None:
            self._open(answer)
        kind, further = self.tabs.kind, [*with_figures(answer.plan), *filter(None, [self.extra])]
        place = (answer, kind, self.live.task_label, self.live.contrast, self.axis, self.fixed, further)
        make = partial(ViewContent, self.tabs.made(answer), *place) if kind in further else partial(Content, *place)
        self.app.keys_wait_for(self._fill(make))

    def _prepare(self, make: Callable[[], Content]) -> tuple[Content, Layout, Grid | None]:
        """Do all the slow work for a tab. Its table is made only if it will be shown."""
        content, (width, height) = make(), self.app.size
        content.focus = self.curve
        opened = self.tabs.kind == self.opening and not (self.zoomed or self.curve or self.axis)
        layout = at_a_glance(content, width, height) if opened else alone(content)
        beside = width >= WIDE and not (content.is_view or layout.tiles)
        return content, layout, content.grid if beside or not content.pictured else None

    @work(exclusive=True, group="fill")
    async def _fill(self, make: Callable[[], Content]) -> None:
        content, layout, grid = await to_thread(self._prepare, make)
        beside = 0 if grid is None else min(sum(grid.widths) + 2 * len(grid.widths) + 2, self.size.width // 2)
        for chart in self.query(Chart) if content.pictured else ():
            await chart.put(layout.tiles or content.drawing, Size(self.size.width - beside, self._lines_left(layout)))
        if not (self.live.answer and self.query(Chart)):  # another run is selected, or the console is closing
            return
        self.content = content
        chart, table = self.query_one(Chart), self.query_one(Table)
        chart.display, table.display = content.pictured, grid is not None
        if grid is not None:
            names = [each.name for each in content.estimates] if self._drilled else []
            table.show(grid, names.index(content.contrast) if content.contrast in names else None)
            table.styles.width = beside if content.pictured else "1fr"
            self.set_focus(table)
        self._drilled = False
        self.query_one("#summary", Line).show(layout.summary)
        self.query_one("#views", Line).show(tab_strip(content.kinds, content.kind, self.size.width - 2))
        self.query_one("#title", Line).show(layout.title)
        self.query_one("#words", Line).show_within(layout.words, *self._room_for_words, "w shows the rest")
        self.refresh_keys()

    @property
    def _room_for_words(self) -> Size:
        return Size(self.size.width - 2, max(1, self.size.height // 5))

    def _lines_left(self, layout: Layout) -> int:
        """Count the lines that the page's bars and this text will leave for the picture."""
        width, most_words = self._room_for_words
        summary, title, words = (
            len(text.wrap(self.app.console, max(1, width))) if text else 0
            for text in (layout.summary, layout.title, layout.words)
        )
        return max(1, self.size.height - BARS - summary - min(title, TITLE_LINES) - min(words, most_words))

    def enabled(self) -> dict[str, bool]:
        own = ("view", "drill", "save", "axis", "fix", "words", "more", "zoom", "curve")
        return super().enabled() | dict.fromkeys(own, bool(self.live.answer and self.content))

    def action_view(self, step: int) -> None:
        """Open the next tab, or the previous one."""
        assert self.content
        kind = next_option(self.content.kinds, self.content.kind, step)
        self.tabs.kind = "" if not self.opening and kind == self.content.best else kind
        self.query_one(Table).to_top()
        self.live.redraw()

    def action_zoom(self) -> None:
        """Give the whole page to one task, or go back to the page as it opened."""
        self.zoomed = not (self.zoomed or self.curve or self.axis)
        self.curve, self.axis = "", None
        self.live.redraw()

    def action_curve(self, step: int) -> None:
        """Bring the plot's next curve forward. After the last, all are shown alike again."""
        assert self.content
        lines = curves(self.content.estimates, self.content.axis) if self.content.kind == "plot" else []
        if len(lines) < 2 or not lines[0].axis:
            raise BrainlessError("this works on a plot with several curves")
        labels = ["", *(curve.label for curve in lines)]
        self.curve = next_option(labels, self.curve if self.curve in labels else "", step)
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
        self.app.keys_wait_for(self._read(self.content))

    @work
    async def _read(self, content: Content) -> None:
        """Show the whole summary, and all that the tab has to say."""

        def texts() -> list[Text]:
            summary = opening(summarise(content.answer, content.contrast), [], min(self.size.width, READING) - 5)
            return [summary, Text(), content.title, Text(), content.words]

        self.app.push_screen(Reading("In words", *await to_thread(texts)))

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
            self._drilled = True
            self.live.redraw()
        elif content.estimates:
            self._open_blocks(Blocks(content.estimates[table.cursor]))

    def _open_blocks(self, dialog: Blocks) -> None:
        """Open a dialog of blocks, and replay any trial that is picked in it."""

        def replay(trial: TrialId | None) -> None:
            if trial:
                self.app.select(Run(dialog.estimate.results.record))
                self.app.call_later(self.app.replay, trial)

        self.app.push_screen(dialog, replay)
