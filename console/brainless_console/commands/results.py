"""The `results` command. `overview.py` and `tables.py` print what it shows."""

from enum import StrEnum
from typing import Annotated

from typer import Context, Option

from brainless_console.commands import arguments
from brainless_console.commands.arguments import Json, RunName
from brainless_engine.analysis import views
from brainless_engine.errors import BrainlessError

TABLES = ", ".join(["cells", "contrasts", "trials", *views.NAMES])
Interval = StrEnum("Interval", "guarded expanded percentile")


def results(
    context: Context,
    run: RunName = "latest",
    table: Annotated[
        str | None,
        Option(metavar="NAME", help=f"A table instead of curves: {TABLES}, or the system's own."),
    ] = None,
    view: Annotated[str | None, Option(metavar="NAME", help="One of the system's own pictures instead.")] = None,
    choices: Annotated[
        list[str] | None, Option("--choose", metavar="KEY=VALUE", help="What a view shows, as in block=3. Repeatable.")
    ] = None,
    contrast: Annotated[
        list[str] | None, Option(metavar="EXPR", help="A contrast of the plan by name, or a new one. Repeatable.")
    ] = None,
    outcome: Annotated[
        str | None, Option(metavar="NAME", help="raw, normalised, geometric, or a recorded one such as firing_rate.")
    ] = None,
    interval: Annotated[Interval | None, Option(case_sensitive=False, help="Override the plan's interval.")] = None,
    places: Annotated[
        list[str] | None,
        Option("--at", metavar="FACTOR=LEVEL", help="Keep this level, as in task=pong. Repeat it to keep several."),
    ] = None,
    bands: Annotated[bool, Option("--bands", help="Add the simultaneous 95% band that verdicts rest on.")] = False,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Split by what each trial drew, such as delay; 'none' pools them.")
    ] = None,
    effect: Annotated[
        float | None, Option(metavar="SIZE", help="For --table power: the effect to find. Default: the observed one.")
    ] = None,
    complete_blocks: Annotated[
        bool, Option("--complete-blocks", help="Leave out blocks with a failed trial, instead of withholding the mean.")
    ] = False,
    csv: Annotated[bool, Option("--csv", help="Print only the table, as CSV at full precision.")] = False,
    as_json: Json = False,
) -> None:
    """Show a run's curves or tables."""
    from brainless_console.commands.overview import show_overview, show_view
    from brainless_console.commands.tables import show_table
    from brainless_engine.plan.picking import typed_places

    if csv and as_json:
        raise BrainlessError("choose --csv or --json, not both")
    if view and (table or contrast or outcome or places):
        raise BrainlessError("--view goes with --choose, and not with --table, --contrast, --outcome or --at")
    if choices and not view:
        raise BrainlessError("--choose goes with --view")
    form = "csv" if csv else "json" if as_json else "text"
    answer = arguments.open_to_read(context, run).select(
        table or (None if form == "text" else "contrasts" if contrast else "cells"),
        outcome,
        contrast or (),
        at=typed_places(places or ()),
        complete_blocks=complete_blocks,
        interval=interval and interval.value,
        bands=bands or None,
        by=by,
        effect=effect,
    )
    if view:
        show_view(answer, view, arguments.settings("--choose", "block=3", choices or ()), form)
    elif answer.query.table:
        show_table(answer, form)
    else:
        show_overview(answer)
