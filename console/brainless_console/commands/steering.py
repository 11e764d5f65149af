"""Commands that act on a run that exists."""

import signal
import sys
from typing import Annotated

import typer
from typer import Context, Option, Typer

from brainless_console.commands import arguments
from brainless_console.commands.arguments import Detach, Json, RunName, Runs, Scheduler, Slurm, Workers
from brainless_engine.errors import BrainlessError

app = Typer()


@app.command()
def wait(context: Context, run: RunName, runs: Runs = None, as_json: Json = False) -> None:
    """Follow a run until it stops. Ctrl-C pauses it."""
    from brainless_console.commands.follow import follow

    # Not SIGTERM: a `timeout` around this command is meant for the waiting, and not for the run.
    follow(arguments.record(context, run, runs), as_json, signal.SIGINT)


@app.command()
def pause(context: Context, run: RunName, runs: Runs = None, as_json: Json = False) -> None:
    """Stop a run, keeping all that it has finished."""
    from brainless_console.commands.follow import report

    paused = arguments.opened(context, run, runs).pause()
    report(paused.record, paused.status(), as_json)


@app.command()
def resume(
    context: Context,
    run: RunName,
    workers: Workers = None,
    scheduler: Scheduler = None,
    slurm: Slurm = None,
    detach: Detach = False,
    runs: Runs = None,
    as_json: Json = False,
) -> None:
    """Go on with a stopped run, and repair any damage."""
    from brainless_console.commands.follow import started
    from brainless_console.commands.output import show_warning

    resumed = arguments.opened(context, run, runs).resume(
        tell=show_warning, **arguments.where(workers, scheduler, slurm)
    )
    started(resumed.record, detach, as_json)


@app.command()
def extend(
    context: Context,
    run: RunName,
    blocks: Annotated[int | None, Option(min=1, metavar="N", help="The number of blocks to grow to.")] = None,
    plan: Annotated[str | None, Option(metavar="FILE", help="A plan with all of the run's cells, and more.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    slurm: Slurm = None,
    detach: Detach = False,
    runs: Runs = None,
    as_json: Json = False,
) -> None:
    """Add blocks or cells to a run, computing only what is new."""
    from brainless_console.commands.follow import started
    from brainless_console.commands.output import show_notes, show_warning
    from brainless_engine.plan.files import PlanFile

    file = None if plan is None else show_notes(PlanFile.open(plan))
    grown = arguments.opened(context, run, runs).extend(
        blocks, file, tell=show_warning, **arguments.where(workers, scheduler, slurm)
    )
    started(grown.record, detach, as_json)


@app.command()
def delete(
    context: Context,
    run: RunName,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    runs: Runs = None,
) -> None:
    """Remove a stopped run's record for good."""
    from brainless_console.render.text import safe
    from brainless_engine.api import Run
    from brainless_engine.runs import control

    record = arguments.record(context, run, runs)
    control.check_deletable(record)
    path = safe(str(record.path))
    try:
        agreed = yes or typer.confirm(f"Delete {path} and all its trials?", err=True)
    except typer.Abort:
        if sys.stdin.isatty():
            raise
        raise BrainlessError("\nnothing was deleted; with nobody to answer, add --yes") from None
    if agreed:
        Run(record).delete()
    typer.echo(f"Deleted {path}" if agreed else "Nothing was deleted.", err=True)
    raise typer.Exit(0 if agreed else 1)
