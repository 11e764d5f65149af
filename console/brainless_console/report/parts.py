"""What a report shows: figures of the estimates, and a section for each exhibit and analysis."""

from collections.abc import Iterator, Sequence
from math import isnan
from typing import NamedTuple

import pandas as pd

from brainless_console.render import grids, tables
from brainless_console.render.captions import findings
from brainless_console.render.plots import plot
from brainless_console.render.svg import svg
from brainless_console.render.text import safe
from brainless_console.systems import exhibits
from brainless_engine.analysis.catalogue import offered
from brainless_engine.analysis.curves import Curve, curves, panels
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.survey import survey
from brainless_engine.analysis.titles import headings
from brainless_engine.analysis.trajectories import quantities
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import MAIN

MOST_ROWS = 2000
EXHIBIT = (120, 30)  # columns and lines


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


class Figure(NamedTuple):
    task: str
    title: str
    quantity: str
    curves: list[Curve]
    words: str
    basis: str
    table: Table
    further: bool  # of an outcome besides the main one
    contrasts: Table  # in such an outcome, which have no figures of their own

    def render(self, form: str) -> bytes:
        from brainless_engine.analysis.figures import figure

        return figure([(self.curves, safe(self.title), self.quantity)]).rendered(form)

    @property
    def sketch(self) -> str:
        return plot(self.curves, 90, 22).plain


class Section(NamedTuple):
    name: str
    title: str
    words: str
    table: Table = Table()
    leading: bool = False
    picture: bytes = b""  # as SVG


def figures(results: Results) -> Iterator[Figure]:
    """The main outcome and any recorded quantities, then the other outcomes, so that a limit drops those first."""
    plan = results.plan
    tasks = [*plan.factors["task"], None]
    estimates = [each for outcome in (MAIN, *quantities(plan)) for each in survey(results, [outcome])]
    for _, own in sorted(panels(estimates).items(), key=lambda item: tasks.index(item[0][0])):
        yield _figure(own)
    others = [name for name in plan.outcomes if name != "normalised"]  # which has the shape of raw
    others = [name for name in others if name != "raw" or plan.geometric]
    found = panels(survey(results, others)) if others else {}
    led = {(each.levels.get("task"), each.outcome) for each in estimates}
    for (task, name, outcome), own in found.items():
        if not name and (task, outcome) not in led and not all(isnan(each.value) for each in own):
            contrasts = [each for key in plan.contrasts for each in found.get((task, key, outcome), ())]
            yield _figure(own, contrasts, further=True)


def _figure(own: Sequence[Estimate], contrasts: Sequence[Estimate] = (), further: bool = False) -> Figure:
    lines = curves(own)
    return Figure(
        str(own[0].levels.get("task", "between tasks")),
        *headings(own[0]),
        lines,
        findings(lines, most=50, crossings=True).plain,
        tables.basis(own),
        Table.of_estimates(own),
        further,
        Table.of_estimates(contrasts, named=True),
    )


def sections(results: Results) -> Iterator[Section]:
    answer = Answer(results)
    for name, view in exhibits(results.plan).items() if results.means.leading.min() else ():
        try:
            exhibit = view.of(results)
        except BrainlessError as error:
            yield Section(name, view.help, str(error))
        else:
            picture = svg(exhibit.draw(*EXHIBIT), EXHIBIT[0]).encode()
            yield Section(name, exhibit.title, exhibit.words, Table.of(exhibit.frame()), exhibit.leading, picture)
    for name, table in offered(results.plan).items():
        try:
            frame, words = table.make(answer)
        except BrainlessError as error:  # the review needs the dynamics that made the record
            yield Section(name, table.help, str(error))
        else:
            yield Section(name, table.help, words, Table.of(frame.dropna(axis=1, how="all")), table.leading)
