"""The `verify` command."""

from typing import Annotated

from typer import Context, Exit, Option

from brainless_console.commands import arguments
from brainless_console.commands.arguments import Json, RunName, Workers


def verify(
    context: Context,
    run: RunName,
    sample: Annotated[int, Option(min=1, metavar="N", help="Random blocks of every cell to compute again.")] = 2,
    everything: Annotated[bool, Option("--all", help="Compute every trial again.")] = False,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Check a record's files, decisions and trials."""
    from rich.live import Live

    from brainless_console.commands.output import drawn, err, show, show_json
    from brainless_console.render.summaries import check_lines
    from brainless_console.render.text import bar

    found = arguments.open_run(context, run)
    with Live("verifying" if err.is_terminal else "", console=err, transient=True) as live:
        checks = found.verify(
            None if everything else sample,
            workers,
            lambda share: live.update(drawn(bar(int(100 * share), 100, 30))) if err.is_terminal else None,
        )
    verified = not any(check.faults for check in checks)
    if as_json:
        show_json({"id": found.id, "verified": verified, "checks": [check._asdict() for check in checks]})
    else:
        show(check_lines(checks))
    raise Exit(0 if verified else 1)
