"""Commands that start from a plan."""

import sys
from typing import Annotated

from typer import Context, Option, Typer

from brainless_console.commands import arguments
from brainless_console.commands.arguments import Detach, Json, Overrides, PlanName, Runs, Scheduler, Slurm, Workers

app = Typer()


@app.command()
def check(
    plan: PlanName, overrides: Overrides = None, workers: Workers = None, runs: Runs = None, as_json: Json = False
) -> None:
    """Validate a plan, and estimate its time and memory."""
    from brainless_console.commands.output import show, show_json, show_notes
    from brainless_console.render.summaries import plan_summary
    from brainless_console.render.text import plain
    from brainless_engine import api
    from brainless_engine.plan.files import PlanFile
    from brainless_engine.runs.options import Options

    file = show_notes(PlanFile.open(plan, overrides or ()))
    size = api.check(file, workers)
    if as_json:
        show_json(size._asdict())
    else:
        resolved, threads = file.plan(), Options(workers=workers).threads
        show(
            plain(f"{resolved.name} is valid. {resolved.question}".strip()), plan_summary(resolved, threads, size.data)
        )


@app.command()
def run(
    context: Context,
    plan: PlanName,
    overrides: Overrides = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    slurm: Slurm = None,
    detach: Detach = False,
    console: Annotated[bool, Option("--console", help="Watch in the console, if there is a terminal.")] = False,
    runs: Runs = None,
    as_json: Json = False,
) -> None:
    """Launch a plan, and follow it to its results."""
    from brainless_console.commands.output import show_notes
    from brainless_engine import api
    from brainless_engine.plan.files import PlanFile
    from brainless_engine.runs import logout

    home = arguments.folder(context, runs)
    file = show_notes(PlanFile.open(plan, overrides or ()))
    record = api.launch(file, runs=home, **arguments.where(workers, scheduler, slurm)).record
    if console and not (as_json or detach) and sys.stdin.isatty() and sys.stdout.isatty():
        from brainless_console.app.app import ConsoleApp

        watcher = ConsoleApp(home, record)
        if warning := logout.warning():
            watcher.call_later(watcher.notify, warning, severity="warning", timeout=30)
        watcher.run()
    else:
        from brainless_console.commands.follow import started

        started(record, detach, as_json)
