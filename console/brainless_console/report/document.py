"""Gathers a report's parts, and fills the template with them."""

import base64
import re
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from brainless_console.report.methods import methods
from brainless_console.show import grids, tables
from brainless_console.show.captions import findings
from brainless_console.show.plots import plot
from brainless_console.show.text import safe
from brainless_console.systems import exhibits
from brainless_engine.analysis.curves import Curve, curves, headings, panels
from brainless_engine.analysis.extras import Request, extras
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.survey import survey
from brainless_engine.analysis.trajectories import quantities
from brainless_engine.errors import BrainlessError
from brainless_engine.runs.outputs import destination, writing
from brainless_engine.runs.record import Record

MOST_FIGURES = 200
MOST_ROWS = 2000


class Figure(NamedTuple):
    task: str
    title: str
    quantity: str
    curves: list[Curve]
    words: str
    basis: str
    grid: grids.Grid

    def render(self, form: str) -> bytes:
        from brainless_engine.analysis.figures import figure

        return figure([(self.curves, safe(self.title), self.quantity)]).rendered(form)

    @property
    def image(self) -> str:
        """As an image, an SVG can neither run a script nor clash with another's ids."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.render('svg')).decode()}"

    @property
    def sketch(self) -> str:
        return plot(self.curves, 90, 22).plain


class Section(NamedTuple):
    name: str
    title: str
    words: str
    grid: grids.Grid
    leading: bool = False
    sketch: str = ""


def _figures(results: Results) -> Iterator[Figure]:
    plan = results.plan
    tasks = [*plan.factors["task"], None]
    estimates = [each for outcome in ("raw", *quantities(plan)) for each in survey(results, [outcome])]
    for (task, _, _), own in sorted(panels(estimates).items(), key=lambda item: tasks.index(item[0][0])):
        lines = curves(own)
        yield Figure(
            str(task or "between tasks"),
            *headings(own[0]),
            lines,
            findings(lines, most=50, crossings=True).plain,
            tables.basis(own),
            tables.estimate_grid(own),
        )


def _sections(results: Results) -> Iterator[Section]:
    request = Request(results)
    for name, view in exhibits(results.plan).items() if results.means.leading.min() else ():
        try:
            exhibit = view.of(results)
        except BrainlessError as error:
            yield Section(name, view.help, str(error), grids.Grid([], []))
        else:
            grid = grids.frame_grid(exhibit.frame().head(MOST_ROWS + 1))
            yield Section(name, exhibit.title, exhibit.words, grid, sketch=exhibit.draw(120, 30).plain)
    for name, extra in extras(results.plan).items():
        try:
            frame, words = extra.make(request)
        except BrainlessError as error:  # the review needs the dynamics that made the record
            yield Section(name, extra.help, str(error), grids.Grid([], []))
        else:
            yield Section(name, extra.help, words, grids.frame_grid(frame.dropna(axis=1, how="all")), extra.leading)


def write_report(record: Record, given: Path, form: str | None = None, overwrite: bool = False) -> list[Path]:
    """The report, and with `form` a folder of its figures. Gives what was written."""
    drawable = bool(find_spec("matplotlib"))
    if form and not drawable:
        raise BrainlessError("figure files need matplotlib: install the reports extra, as in pip install '.[reports]'")
    path = destination(given, ".html", overwrite)
    folder = path.with_name(f"{path.stem}-figures")
    if form and folder.exists() and not overwrite:
        raise BrainlessError(f"{folder} exists; choose another name for the report")
    status, environments = record.status(), record.environments()
    results = Results(record, replace(record.plan().analysis, bands=True))
    if not results.means.done.any():
        raise BrainlessError(f"{record.id} has no trials yet")
    figures = list(_figures(results))
    pages = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    html = pages.get_template("template.html").render(
        record=record,
        status=status,
        plan=results.plan,
        provisional=results.means.provisional,
        methods=methods(results, environments),
        figures=figures[:MOST_FIGURES],
        left_out=max(0, len(figures) - MOST_FIGURES),
        drawable=drawable,
        sections=list(_sections(results)),
        environments=environments,
        ledger=results.means.ledger,
        most_rows=MOST_ROWS,
    )
    with writing(path, overwrite) as file:
        file.write(safe(html).encode())
    if not form:
        return [path]
    for number, figure in enumerate(figures[:MOST_FIGURES], 1):
        stem = re.sub(r"\W+", "-", figure.title.partition(" = ")[0]).strip("-")[:60]
        with writing(folder / f"{number:02}-{stem}.{form}", overwrite) as file:
            file.write(figure.render(form))
    return [path, folder]
