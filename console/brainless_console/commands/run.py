"""The `run` command."""

import sys
from typing import Annotated

from typer import Context, Option

import brainless_engine as brainless
from brainless_console.commands import arguments
from brainless_console.commands.arguments import Detach, Json, Overrides, PlanName, Scheduler, Slurm, Workers


def run(
    context: Context,
    plan: PlanName,
    overrides: Overrides = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    slurm: Slurm = None,
    detach: Detach = False,
    console: Annotated[bool, Option("--console", help="Watch in the console, if there is a terminal.")] = False,
    as_json: Json = False,
) -> None:
    """Launch a plan, and follow it to its results."""
    folder, file = arguments.folder(context), arguments.open_plan(plan, overrides)
    launched = brainless.launch(file, runs=folder, **arguments.where(workers, scheduler, slurm))
    if console and not (as_json or detach) and sys.stdin.isatty() and sys.stdout.isatty():
        from brainless_console.app.app import ConsoleApp

        app = ConsoleApp(folder, launched)
        if warning := brainless.logout_warning():
            app.call_later(app.notify, warning, severity="warning", timeout=30)
        app.run()
    else:
        from brainless_console.commands.follow import follow_or_detach

        follow_or_detach(launched, detach, as_json)
