"""The `report` and `export` commands, which write a run to a file for others."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from brainless_console.commands import arguments
from brainless_console.commands.arguments import Force, RunName
from brainless_console.commands.estimate_options import Choices, chosen

FigureFormat = StrEnum("FigureFormat", "svg pdf png")
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Default: named after the run.")]


def report(
    context: Context,
    run: RunName,
    output: Output = None,
    figures: Annotated[
        FigureFormat | None, Option(case_sensitive=False, help="Also save each figure, in a folder beside the report.")
    ] = None,
    choices: Choices = None,
    overwrite: Force = False,
) -> None:
    """Write a run as one self-contained HTML file."""
    from brainless_console import api
    from brainless_console.commands.output import show_path

    for path in api.report(arguments.open_to_read(context, run), output, figures, overwrite, chosen(choices)):
        show_path(path)


def export(context: Context, run: RunName, output: Output = None) -> None:
    """Pack a record into one zip file that others can verify."""
    from brainless_console.commands.output import show_path

    found = arguments.open_run(context, run)
    show_path(found.export(output or found.id))
