"""What a report shows: a figure for each panel of estimates, and a section for each view."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from typing import NamedTuple

import pandas as pd

from brainless_console import views
from brainless_console.render import grids, tables, terminal
from brainless_console.render.captions import findings
from brainless_console.render.estimates import plot
from brainless_console.render.svg import svg
from brainless_engine.analysis.curves import Curve, curves, panels
from brainless_engine.analysis.print_plots import print_panel, warning
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.titles import headings
from brainless_engine.analysis.trajectories import quantities
from brainless_engine.errors import BrainlessError
from brainless_engine.figures.description import Figure
from brainless_engine.figures.paper import COLUMNS, fitting_width, printed
from brainless_engine.plan.schema import MAIN

MOST_ROWS = 2000
TERMINAL_SIZE = (120, 30)  # columns and lines for a view's figure, where matplotlib is not installed


class Table(NamedTuple):
    """The first rows of a table, and how many it has in all."""

    head: grids.Grid = grids.Grid([], [])
    length: int = 0

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Table":
        return cls(grids.frame_grid(frame.head(MOST_ROWS)), len(frame))

    @classmethod
    def of_estimates(cls, estimates: Sequence[Estimate], named: bool = False) -> "Table":
        header, rows = tables.estimate_grid(estimates, named)
        return cls(grids.Grid(header, rows[:MOST_ROWS]), len(rows))


class Estimates(NamedTuple):
    """One panel of estimates, with its caption and tables."""

    task: str
    title: str
    quantity: str
    curves: list[Curve]
    words: str
    basis: str
    table: Table
    further: bool  # whether it shows an outcome other than the main one
    contrasts: Table  # the contrasts in such an outcome, which have no figures of their own
    figure: Figure
    warning: str

    @property
    def wide(self) -> bool:
        """Whether the figure needs the page's whole width."""
        return fitting_width(self.figure) > COLUMNS["single"]

    def render(self, form: str) -> bytes:
        """Draw the panel for print, as the bytes of a file in that format."""
        return printed(self.figure, title=self.warning).rendered(form)

    @property
    def sketch(self) -> str:
        """The panel as a terminal shows it."""
        return plot(self.curves, 90, 22).plain


class Section(NamedTuple):
    """One view, or the reason in `words` why it cannot be made."""

    name: str
    title: str
    words: str
    table: Table = Table()
    leading: bool = False
    figure: Figure = ()
    warning: str = ""

    def render(self, form: str) -> bytes:
        """Draw the figure for print, as the bytes of a file in that format."""
        return printed(self.figure, title=self.warning).rendered(form)

    @property
    def sketch(self) -> bytes:
        """The figure as a terminal shows it, in SVG."""
        return svg(terminal.draw(self.figure, *TERMINAL_SIZE), TERMINAL_SIZE[0]).encode()


def figures(answer: Answer) -> Iterator[Estimates]:
    """Give the main outcome and any recorded quantities, then the other outcomes, so that a limit drops those first."""
    plan = answer.plan
    tasks = [*plan.factors["task"], None]
    courses = (each for outcome in quantities(plan) for each in answer.asking(outcome=outcome).estimate([outcome], {}))
    estimates = [*answer.asking(outcome=MAIN).estimates, *courses]
    for _, own in sorted(panels(estimates).items(), key=lambda item: tasks.index(item[0][0])):
        yield _figure(own)
    others = [name for name in plan.outcomes if name != "normalised"]  # which has the shape of raw
    others = [name for name in others if name != "raw" or plan.geometric]
    found = panels(answer.estimate(others, None)) if others else {}
    led = {(each.levels.get("task"), each.outcome) for each in estimates}
    for (task, name, outcome), own in found.items():
        if not name and (task, outcome) not in led and not all(isnan(each.value) for each in own):
            contrasts = [each for key in plan.contrasts for each in found.get((task, key, outcome), ())]
            yield _figure(own, contrasts, further=True)


def _figure(own: Sequence[Estimate], contrasts: Sequence[Estimate] = (), further: bool = False) -> Estimates:
    """Caption and tabulate the estimates of one panel."""
    lines = curves(own)
    return Estimates(
        str(own[0].levels.get("task", "between tasks")),
        *headings(own[0]),
        lines,
        findings(lines, most=50, crossings=True).plain,
        tables.basis(own),
        Table.of_estimates(own),
        further,
        Table.of_estimates(contrasts, named=True),
        [[print_panel(own)]],
        warning(own[0].results),
    )


def sections(answer: Answer, asked: Mapping[str, str]) -> Iterator[Section]:
    """Give the views that have a figure, once a block has finished in every cell, and then the others."""
    offered = views.offered(answer.plan)
    choices = views.shared_out(asked, offered)
    for name, view in sorted(offered.items(), key=lambda item: not item[1].has_figure):
        if view.has_figure and not answer.results.means.leading.min():
            continue
        try:
            shown = views.show(answer, name, choices[name])
        except BrainlessError as error:  # the review, for one, needs the dynamics that made the record
            if choices[name]:
                raise BrainlessError(f"{name}: {error}") from None
            yield Section(name, view.help, str(error))
        else:
            table = Table.of(shown.frame().dropna(axis=1, how="all"))
            title = shown.title or view.help
            yield Section(name, title, shown.words, table, view.leading, shown.figure, warning(answer.results))
