"""The `figure` command."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from brainless_console.commands import arguments, estimate_options
from brainless_console.commands.arguments import Force, RunName
from brainless_console.commands.estimate_options import (
    Bands,
    By,
    Choices,
    CompleteBlocks,
    Contrasts,
    Effect,
    IntervalKind,
    Outcome,
    Places,
)


def figure(
    context: Context,
    run: RunName = "latest",
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Ends in .pdf, .svg or .png. Default: the run's id, as a PDF."),
    ] = None,
    views: Annotated[
        list[str] | None,
        Option("--view", metavar="NAME", help="plot, heatmap, ranking, or a view of the run. Repeat it to stack them."),
    ] = None,
    choices: Choices = None,
    table: Annotated[str | None, Option(metavar="NAME", help="Draw only the cells, or all the contrasts.")] = None,
    contrast: Contrasts = None,
    outcome: Outcome = None,
    places: Places = None,
    along: Annotated[str | None, Option(metavar="AXIS", help="The axis to put along the bottom.")] = None,
    width: Annotated[
        str | None, Option(metavar="single|double|MM", help="One column (85 mm), two (175 mm), or millimetres.")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="A title above the figure; '' for none.")] = None,
    interval: IntervalKind = None,
    bands: Bands = False,
    by: By = None,
    effect: Effect = None,
    complete_blocks: CompleteBlocks = False,
    overwrite: Force = False,
) -> None:
    """Draw a run's results or views for a paper, and print a caption for them."""
    from brainless_console.commands.output import err, show_path
    from brainless_console.paper import figures
    from brainless_console.render.text import plain

    found = arguments.open_to_read(context, run)
    path = figures.figure_path(output or Path(found.id), overwrite)
    how = estimate_options.how(places, interval, bands, by, effect, complete_blocks)
    answer = found.select(table, outcome, contrast or (), **how)
    drawn = figures.figure(answer, views or (), estimate_options.chosen(choices), along, width, title)
    show_path(figures.save_figure(drawn, path, overwrite))
    err.print(plain(drawn.caption), soft_wrap=True)
