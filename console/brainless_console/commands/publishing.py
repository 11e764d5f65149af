"""Commands that make a finished run fit to publish: confirm, verify, report and export."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Context, Option, Typer

from brainless_console.commands import arguments
from brainless_console.commands.arguments import Detach, Json, RunName, Runs, Scheduler, Slurm, Workers

app = Typer()
Form = StrEnum("Form", "svg pdf")
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Default: named after the run.")]


@app.command()
def confirm(
    context: Context,
    run: RunName,
    blocks: Annotated[int | None, Option(min=2, metavar="N", help="Default: the run's, and at least 128.")] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Split by what each trial drew; 'none' pools. Default: the plan's.")
    ] = None,
    print_plan: Annotated[bool, Option("--print-plan", help="Print the plan with its claims; run nothing.")] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    slurm: Slurm = None,
    detach: Detach = False,
    runs: Runs = None,
    as_json: Json = False,
) -> None:
    """Test a run's peaks and crossings on fresh seeds."""
    from brainless_console.commands.follow import started
    from brainless_console.commands.output import err
    from brainless_console.render.captions import claim_text
    from brainless_console.render.text import plain
    from brainless_engine import api

    file = arguments.reading(context, run, runs).confirmation(blocks, by)
    if print_plan:
        print(file.text, end="")
        return
    for name, claim in file.plan().claims.items():
        err.print(plain(f"{name}: {claim_text(claim)}"))
    fresh = api.launch(file, runs=arguments.folder(context, runs), **arguments.where(workers, scheduler, slurm))
    started(fresh.record, detach, as_json)


@app.command()
def verify(
    context: Context,
    run: RunName,
    sample: Annotated[int, Option(min=1, metavar="N", help="Random blocks of every cell to compute again.")] = 2,
    everything: Annotated[bool, Option("--all", help="Compute every trial again.")] = False,
    workers: Workers = None,
    runs: Runs = None,
    as_json: Json = False,
) -> None:
    """Check a record's files, decisions and trials."""
    from rich.live import Live

    from brainless_console.commands.output import drawn, err, show, show_json
    from brainless_console.render.summaries import check_lines
    from brainless_console.render.text import bar

    found = arguments.opened(context, run, runs)
    with Live("verifying" * err.is_terminal, console=err, transient=True) as live:
        checks = found.verify(
            None if everything else sample,
            workers,
            lambda share: live.update(drawn(bar(int(100 * share), 100, 30))) if err.is_terminal else None,
        )
    verified = not any(check.faults for check in checks)
    if as_json:
        show_json({"id": found.record.id, "verified": verified, "checks": [check._asdict() for check in checks]})
    else:
        show(check_lines(checks))
    raise typer.Exit(0 if verified else 1)


@app.command()
def report(
    context: Context,
    run: RunName,
    output: Output = None,
    figures: Annotated[
        Form | None, Option(case_sensitive=False, help="Also save each figure, in a folder beside the report.")
    ] = None,
    overwrite: Annotated[bool, Option("--force", help="Replace files that are there.")] = False,
    runs: Runs = None,
) -> None:
    """Write a run as one self-contained HTML file."""
    from brainless_console import api
    from brainless_console.commands.output import show_path

    for path in api.report(arguments.reading(context, run, runs), output, figures, overwrite):
        show_path(path)


@app.command()
def export(context: Context, run: RunName, output: Output = None, runs: Runs = None) -> None:
    """Pack a record into one zip file that others can verify."""
    from brainless_console.commands.output import show_path

    found = arguments.opened(context, run, runs)
    show_path(found.export(output or found.record.id))
