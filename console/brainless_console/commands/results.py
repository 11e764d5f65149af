"""The `results` command. `overview.py` and `tables.py` print what it shows."""

from typing import Annotated

from typer import Context, Option

from brainless_console.commands import arguments, estimate_options
from brainless_console.commands.arguments import Json, RunName
from brainless_console.commands.estimate_options import (
    Bands,
    By,
    Choices,
    CompleteBlocks,
    Contrasts,
    Csv,
    Effect,
    IntervalKind,
    Latex,
    Markdown,
    Outcome,
    Places,
)
from brainless_engine.analysis import views
from brainless_engine.errors import BrainlessError

TABLES = ", ".join(["cells", "contrasts", "trials", *views.NAMES])


def results(
    context: Context,
    run: RunName = "latest",
    table: Annotated[
        str | None,
        Option(metavar="NAME", help=f"A table instead of curves: {TABLES}, or the system's own."),
    ] = None,
    view: Annotated[str | None, Option(metavar="NAME", help="One of the system's own pictures instead.")] = None,
    choices: Choices = None,
    contrast: Contrasts = None,
    outcome: Outcome = None,
    interval: IntervalKind = None,
    places: Places = None,
    bands: Bands = False,
    by: By = None,
    effect: Effect = None,
    complete_blocks: CompleteBlocks = False,
    latex: Latex = False,
    markdown: Markdown = False,
    csv: Csv = False,
    as_json: Json = False,
) -> None:
    """Show a run's curves or tables."""
    from brainless_console.commands.overview import show_overview, show_view
    from brainless_console.commands.tables import show_table

    form = estimate_options.form(csv=csv, json=as_json, latex=latex, markdown=markdown)
    if view and (table or contrast or outcome or places):
        raise BrainlessError("--view goes with --choose, and not with --table, --contrast, --outcome or --at")
    if choices and not view:
        raise BrainlessError("--choose goes with --view")
    answer = arguments.open_to_read(context, run).select(
        table or (None if form == "text" else "contrasts" if contrast else "cells"),
        outcome,
        contrast or (),
        **estimate_options.how(places, interval, bands, by, effect, complete_blocks),
    )
    if view:
        show_view(answer, view, estimate_options.chosen(choices), form)
    elif answer.query.table:
        show_table(answer, form)
    else:
        show_overview(answer)
