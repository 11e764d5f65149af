"""The `confirm` command."""

from typing import Annotated

from typer import Context, Option

import brainless_engine as brainless
from brainless_console.commands import arguments
from brainless_console.commands.arguments import Detach, Json, RunName, Scheduler, Slurm, Workers


def confirm(
    context: Context,
    run: RunName,
    blocks: Annotated[int | None, Option(min=2, metavar="N", help="Default: the run's, and at least 128.")] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Split by what each trial drew; 'none' pools. Default: the plan's.")
    ] = None,
    outcome: Annotated[
        list[str] | None, Option(metavar="NAME", help="Repeatable. Default: the score, and each of the run's measures.")
    ] = None,
    contrast: Annotated[
        list[str] | None, Option(metavar="NAME", help="One of the plan's. Repeatable. Default: the primary one.")
    ] = None,
    best: Annotated[
        int | None, Option(min=1, metavar="N", help="Score each task's N best cells, beside the plan's own settings.")
    ] = None,
    print_plan: Annotated[bool, Option("--print-plan", help="Print the plan with its claims; run nothing.")] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    slurm: Slurm = None,
    detach: Detach = False,
    as_json: Json = False,
) -> None:
    """Test a run's peaks and crossings, its best cells or its champion on fresh seeds."""
    from brainless_console.commands.follow import follow_or_detach
    from brainless_console.commands.output import err
    from brainless_console.render.captions import claim_text
    from brainless_console.render.text import plain

    file = arguments.open_to_read(context, run).confirmation(blocks, by, outcome, contrast, best=best)
    if print_plan:
        print(file.text, end="")
        return
    for name, claim in file.plan().claims.items():
        err.print(plain(f"{name}: {claim_text(claim)}"))
    fresh = brainless.launch(file, runs=arguments.folder(context), **arguments.where(workers, scheduler, slurm))
    follow_or_detach(fresh, detach, as_json)
