"""Saves what the Results page shows. The file's ending picks the form, and no file is ever overwritten."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

from brainless_console.app.results.content import Content, ViewContent
from brainless_engine.errors import BrainlessError
from brainless_engine.figures.paper import FORMATS, can_print, check_can_print, millimetres
from brainless_engine.runs.outputs import destination, writing

SIZE = (110, 30)  # columns and lines of a terminal's picture
TABLES = {"tex": "latex", "md": "markdown"}


def fields(content: Content) -> dict[str, str]:
    """Give the prompts of the Save dialog, with their first answers."""
    numbers = ".tex or .md for a rounded table, .csv for every digit, .txt for the screen"
    if not content.pictured:
        return {f"File: {numbers}": content.file_name}
    width = "Width of a figure: single, double or millimetres (optional)"
    return {f"File: .pdf, .svg or .png for a figure, {numbers}": content.file_name, width: ""}


def prepared(content: Content, name: str, width: str = "") -> Callable[[], Path]:
    """Check the dialog's answers, and return the slow job that writes the file, for another thread to do."""
    form, make = Path(name).suffix[1:].lower(), partial(_text, content)
    if form not in (*FORMATS, *TABLES, "csv", "txt"):
        raise BrainlessError("end the name with .pdf, .svg, .png, .tex, .md, .csv or .txt")
    # A table, or a figure without matplotlib, can still be saved as an SVG of the terminal's picture.
    if form in FORMATS and (form != "svg" or (content.pictured and can_print())):
        if not content.pictured:
            raise BrainlessError("this is a table; end the name with .tex, .md or .csv")
        check_can_print()
        make = partial(_figure, content, millimetres(width))
    path = destination(Path(name), f".{form}")

    def write() -> Path:
        with writing(path) as file:
            file.write(make(form))
        return path.resolve()

    return write


def _figure(content: Content, width: float | None, form: str) -> bytes:
    from brainless_console.paper.figures import Picture, composed

    if isinstance(content, ViewContent) and content.shown:
        picture = Picture.of_view(content.shown)
    else:
        picture = Picture.of_estimates(content.estimates, content.kind, content.axis, content.focus)
    return composed(content.answer, [picture], width).rendered(form)


def _text(content: Content, form: str) -> bytes:
    """Write the numbers as a table, or the terminal's picture as text or SVG."""
    from brainless_console.paper import captions, tables
    from brainless_console.render.svg import svg
    from brainless_engine.analysis.tables import write_csv

    if form == "csv":
        write_csv(content.frame(), text := io.StringIO())
        return text.getvalue().encode()
    if form in TABLES:
        shown = content.shown if isinstance(content, ViewContent) else None
        words = captions.of_view(shown) if shown else captions.of_table(content.estimates)
        return tables.written(content.frame(), TABLES[form], captions.warned(content.answer, words)).encode()
    picture = content.picture(*SIZE)
    return (svg(picture, SIZE[0]) if form == "svg" else picture.plain + "\n").encode()
