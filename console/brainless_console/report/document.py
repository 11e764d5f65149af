"""Fills the template with a report's parts, and writes its files."""

import base64
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from brainless_console.render.text import safe
from brainless_console.report import parts
from brainless_console.report.methods import methods
from brainless_console.systems import credits
from brainless_engine.analysis.query import Query
from brainless_engine.analysis.summary import summarise
from brainless_engine.errors import BrainlessError
from brainless_engine.figures.paper import can_print, check_can_print
from brainless_engine.runs.outputs import destination, stem, writing
from brainless_engine.runs.record import Record
from brainless_engine.runs.record.anonymous import PublicRecord

MOST_FIGURES = 200


def _embedded(svg: bytes) -> str:
    """Turn an SVG into a data URL for an image. As an image it can run no script, and its ids clash with no others."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def write_report(
    record: Record,
    given: Path,
    form: str | None = None,
    overwrite: bool = False,
    asked: Mapping[str, str] | None = None,
) -> list[Path]:
    """Write the report, and a folder of its figures in the format `form` if one is given. Return the paths written."""
    if form:
        check_can_print()
    path = destination(given, ".html", overwrite)
    folder = path.with_name(f"{path.stem}-figures")
    if form and folder.exists() and not overwrite:
        raise BrainlessError(f"{folder} exists; choose another name for the report")
    record = PublicRecord(record)
    status, environments = record.status(), record.environments()
    answer = Query(settings={"bands": True}).answer(record)
    results = answer.results
    if not results.means.done.any():
        raise BrainlessError(f"{record.id} has no trials yet")
    sections, figures = list(parts.sections(answer, asked or {})), list(parts.figures(answer))
    pages = Environment(
        loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    html = pages.get_template("template.html").render(
        record=record,
        status=status,
        plan=results.plan,
        provisional=results.means.provisional,
        summary=summarise(answer),
        methods=methods(answer, environments),
        figures=figures[:MOST_FIGURES],
        left_out=max(0, len(figures) - MOST_FIGURES),
        drawable=can_print(),
        credits=credits(results.plan),
        sections=sections,
        environments=environments,
        ledger=results.means.ledger,
        embedded=_embedded,
    )
    with writing(path, overwrite) as file:
        file.write(safe(html).encode())
    if not form:
        return [path]
    files = [(f"{stem(each.title.partition(' = ')[0])}.{form}", each.render(form)) for each in figures[:MOST_FIGURES]]
    files += [(f"{each.name}.{form}", each.render(form)) for each in sections if each.figure]
    for number, (name, data) in enumerate(files, 1):
        with writing(folder / f"{number:02}-{name}", overwrite) as file:
            file.write(data)
    return [path, folder]
