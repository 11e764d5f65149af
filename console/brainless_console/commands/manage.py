"""The commands that manage an existing run: `wait`, `pause`, `resume`, `extend`, `measure` and `delete`."""

import signal
import sys
from typing import Annotated

from typer import Abort, Argument, Context, Exit, Option, confirm, echo

from brainless_console.commands import arguments
from brainless_console.commands.arguments import Detach, Json, RunName, Scheduler, Slurm, Workers
from brainless_engine.errors import BrainlessError


def wait(context: Context, run: RunName, as_json: Json = False) -> None:
    """Follow a run until it stops. Ctrl-C pauses it."""
    from brainless_console.commands.follow import follow

    # Not SIGTERM: a `timeout` around this command is meant for the waiting, and not for the run.
    follow(arguments.open_run(context, run), as_json, signal.SIGINT)


def pause(context: Context, run: RunName, as_json: Json = False) -> None:
    """Stop a run, keeping all that it has finished."""
    from brainless_console.commands.follow import show_stopped

    paused = arguments.open_run(context, run).pause()
    show_stopped(paused, paused.status(), as_json)


def resume(
    context: Context,
    run: RunName,
    workers: Workers = None,
    scheduler: Scheduler = None,
    slurm: Slurm = None,
    detach: Detach = False,
    as_json: Json = False,
) -> None:
    """Go on with a stopped run, and repair any damage."""
    from brainless_console.commands.follow import follow_or_detach
    from brainless_console.commands.output import show_warning

    resumed = arguments.open_run(context, run).resume(tell=show_warning, **arguments.where(workers, scheduler, slurm))
    follow_or_detach(resumed, detach, as_json)


def extend(
    context: Context,
    run: RunName,
    blocks: Annotated[int | None, Option(min=1, metavar="N", help="The number of blocks to grow to.")] = None,
    plan: Annotated[str | None, Option(metavar="FILE", help="A plan with all of the run's cells, and more.")] = None,
    points: Annotated[int | None, Option(min=1, metavar="N", help="The budget that a search grows to.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    slurm: Slurm = None,
    detach: Detach = False,
    as_json: Json = False,
) -> None:
    """Add blocks or cells to a run, computing only what is new."""
    from brainless_console.commands.follow import follow_or_detach
    from brainless_console.commands.output import show_warning

    file = None if plan is None else arguments.open_plan(plan)
    grown = arguments.open_run(context, run).extend(
        blocks, file, points=points, tell=show_warning, **arguments.where(workers, scheduler, slurm)
    )
    follow_or_detach(grown, detach, as_json)


def measure(
    context: Context,
    run: RunName,
    names: Annotated[
        list[str] | None,
        Argument(metavar="NAME...", help="Measures such as mean_rate, or 'all'. With none, they are listed."),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    slurm: Slurm = None,
    detach: Detach = False,
    as_json: Json = False,
) -> None:
    """Add measures of the network to a finished run."""
    from brainless_console.commands.follow import follow_or_detach

    listed = " ".join(names or ()).replace(",", " ").split()
    measured = arguments.open_run(context, run).measure(*listed, **arguments.where(workers, scheduler, slurm))
    follow_or_detach(measured, detach, as_json)


def delete(
    context: Context,
    run: RunName,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Remove a stopped run's record for good."""
    from brainless_console.render.text import safe

    found = arguments.open_run(context, run)
    found.delete(dry_run=True)
    path = safe(str(found.path))
    try:
        agreed = yes or confirm(f"Delete {path} and all its trials?", err=True)
    except Abort:
        if sys.stdin.isatty():
            raise
        raise BrainlessError("\nnothing was deleted; with nobody to answer, add --yes") from None
    if agreed:
        found.delete()
    echo(f"Deleted {path}" if agreed else "Nothing was deleted.", err=True)
    raise Exit(0 if agreed else 1)
