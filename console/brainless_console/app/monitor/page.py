"""The Monitor page: each task's progress, the work under way, and curves from the blocks that have finished."""

from asyncio import to_thread
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, Vertical
from textual.content import Content
from textual.widgets import Static

from brainless_console.app.live_results import LiveResults
from brainless_console.app.manage_keys import ManageKeys
from brainless_console.app.publish_keys import PublishKeys
from brainless_console.app.run_page import RunPage, merge_bindings
from brainless_console.app.widgets import Chart, Line
from brainless_console.render import tables
from brainless_console.render.captions import contrast_name, findings
from brainless_console.render.estimates import plot_with_table
from brainless_console.render.progress import progress_plots
from brainless_console.render.summaries import headline, task_progress
from brainless_console.render.text import plain, safe
from brainless_engine.analysis.curves import Curve, curves
from brainless_engine.analysis.query import Answer

PANEL = (65, 16)  # the fewest columns and lines for one task's curves
MOST_PANELS = 6
TALL = 40  # lines in which both the work under way, such as a training, and the results' curves fit


class Panel(Vertical):
    """One task's curves, above its findings in words."""

    DEFAULT_CSS = """
    Panel {
        border: round $primary; border-title-color: $text; border-title-style: bold; border-subtitle-color: $text-muted;
        & Line { height: 3; }
    }
    """

    def compose(self) -> ComposeResult:
        yield Chart()
        yield Line()


class MonitorPage(RunPage):
    HELP = (
        "Each task's progress, trials a second, time left and failed trials.\n\n"
        "The curves use the blocks finished so far, so they are provisional until the run ends. "
        "Bars are 95% intervals, and narrow as blocks arrive. Leaving the console does not stop the run."
    )
    BINDINGS: ClassVar[list[BindingType]] = merge_bindings(
        ManageKeys.BINDINGS,
        PublishKeys.BINDINGS,
        LiveResults.BINDINGS,
        [
            Binding("enter", "app.go('results')", "Results", tooltip="Open the run's results"),
            Binding("a", "outcome(1)", "Outcome", tooltip="Show the next outcome, or a recorded quantity", show=False),
            Binding(
                "w", "swap", "Work", tooltip="Switch between the work under way, such as a training, and the curves"
            ),
        ],
    )
    DEFAULT_CSS = """
    MonitorPage {
        & #headline { padding: 0 1; max-height: 4; }
        & #progress { padding: 0 1; }
    }
    """

    _shown: object = None  # what the tasks' progress bars were last drawn from
    _work_first = True  # whether to show the work under way, where there is no room for the curves too

    def __init__(self) -> None:
        super().__init__()
        self.add_part(ManageKeys(self))
        self.add_part(PublishKeys(self))
        self.live = self.add_part(LiveResults(self, self.draw))

    def body(self) -> ComposeResult:
        yield Line(id="headline")
        with Vertical(id="content"):
            yield Static(id="progress")
            yield Chart(id="courses")
            yield Grid(*(Panel() for _ in range(MOST_PANELS)))
        yield Line(classes="empty")

    def on_mount(self) -> None:
        self.watch(self.app, "status", self._show_progress)

    def on_screen_resume(self) -> None:
        self.live.catch_up()

    def note(self) -> str:
        return self.live.note()

    def on_resize(self) -> None:
        self.live.redraw()

    def _show_progress(self) -> None:
        """Show the run's headline, each task's progress bar, and the curves of any work under way."""
        status = self.app.status
        jobs = plain(f"; {status.job_note}" if status and status.job_note else "")
        self.query_one("#headline", Line).show(headline(status) + jobs if status else Text())
        courses = status.courses if status else []
        chart, both = self.query_one("#courses", Chart), self.size.height >= TALL and bool(status and status.done)
        chart.display = bool(courses) and self._work_first
        self.query_one(Grid).display = both or not chart.display
        if chart.display:
            chart.show(partial(progress_plots, courses))
        if status and self.live.answer:
            shown = (status.tasks, self.live.nulls, self.size.width - 2, max(4, self.size.height // 5))
            if shown != self._shown:
                self._shown = shown
                self.query_one("#progress", Static).update(task_progress(status, *shown[1:]))

    def enabled(self) -> dict[str, bool]:
        return super().enabled() | {"swap": bool(self.app.status and self.app.status.courses)}

    def action_swap(self) -> None:
        """Switch between the work under way and the results' curves."""
        self._work_first = not self._work_first
        self.live.redraw()

    def draw(self, answer: Answer) -> None:
        """Lay out as many panels as fit, starting with the chosen task's, and begin to fill them."""
        self._show_progress()
        tasks = [str(task) for task in answer.plan.factors["task"]]
        room = self.size.height - 3 - min(len(tasks), max(4, self.size.height // 5))
        columns = max(1, min(self.size.width // PANEL[0], len(tasks), 2))
        rows = max(1, min(room // PANEL[1], -(-len(tasks) // columns), MOST_PANELS // columns))
        grid = self.query_one(Grid)
        grid.styles.grid_size_columns, grid.styles.grid_size_rows = columns, rows
        first = tasks.index(self.live.task_label)
        shown = (tasks[first:] + tasks[:first])[: columns * rows]
        for index, panel in enumerate(self.query(Panel)):
            panel.display = index < len(shown)
        self._fill(answer, shown, self.live.contrast if self.live.contrast in answer.expressions else "")

    @work(exclusive=True, group="fill")
    async def _fill(self, answer: Answer, tasks: Sequence[str], contrast: str) -> None:
        """Fill the panels one by one, each from what another thread has worked out, so that no key has to wait."""
        for panel, task in zip(list(self.query(Panel)), tasks, strict=False):
            title, basis, lines, words = await to_thread(_describe, answer, task, contrast)
            for chart in panel.query(Chart):
                await chart.put(partial(plot_with_table, lines))
            if not panel.query(Line):  # the console is closing
                return
            panel.border_title, panel.border_subtitle = Content(safe(title)), Content(basis)
            width = self.size.width // self.query_one(Grid).styles.grid_size_columns - 2
            panel.query_one(Line).show_within(words, width, 3, "for the rest, press 4 and then w")


def _describe(answer: Answer, task: str, contrast: str) -> tuple[str, str, list[Curve], Text]:
    """Give the title, basis, curves and findings of one task's contrast, or of its conditions."""
    estimates = answer.pick(task, [contrast])
    lines = curves(estimates)
    subject = contrast_name(contrast, answer.expressions) if contrast else "conditions"
    outcome = (estimates[0].outcome if estimates else answer.outcome or "raw").replace("normalised", "null-adjusted")
    provisional = ", provisional" if answer.results.means.provisional else ""
    basis = tables.basis(estimates) if estimates else ""
    return f"{task}: {subject}, {outcome}{provisional}", basis, lines, findings(lines)
