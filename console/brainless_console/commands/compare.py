"""The `compare` command."""

from typing import Annotated

from typer import Argument, Context, Option

import brainless_engine as brainless
from brainless_console.commands import arguments, completion, estimate_options
from brainless_console.commands.arguments import Json
from brainless_console.commands.estimate_options import (
    CompleteBlocks,
    Contrasts,
    Csv,
    IntervalKind,
    Latex,
    Markdown,
    Outcome,
    Places,
)


def compare(
    context: Context,
    names: Annotated[
        list[str],
        Argument(metavar="RUN RUN...", help="Differences are taken from the first.", autocompletion=completion.runs),
    ],
    table: Annotated[
        str | None, Option(metavar="NAME", help="Only one table: plans, cells, contrasts or differences.")
    ] = None,
    contrast: Contrasts = None,
    outcome: Outcome = None,
    places: Places = None,
    interval: IntervalKind = None,
    complete_blocks: CompleteBlocks = False,
    latex: Latex = False,
    markdown: Markdown = False,
    csv: Csv = False,
    as_json: Json = False,
) -> None:
    """Show how runs' plans differ, whether they share seeds, and their results side by side."""
    from brainless_console.commands.output import err, out, show
    from brainless_console.commands.tables import show_frame
    from brainless_console.render.comparison import comparison_lines
    from brainless_console.render.grids import BRIEF
    from brainless_console.render.text import plain

    form = estimate_options.form(csv=csv, json=as_json, latex=latex, markdown=markdown)
    how = estimate_options.how(places, interval, False, None, None, complete_blocks)
    opened = [arguments.open_to_read(context, name) for name in names]
    comparison = brainless.compare(*opened, outcome=outcome, contrast=contrast, **how)
    if not table and form == "text":
        show(*comparison_lines(comparison, out.width))
        return
    frame = comparison.table(table or "cells")
    if form in ("csv", "json"):
        err.print(plain(frame.attrs["words"]), soft_wrap=True)
    show_frame(frame, frame.attrs["words"], form, BRIEF)
