"""The `status` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

import brainless_engine as brainless
from brainless_console.commands import arguments, completion
from brainless_console.commands.arguments import Json
from brainless_engine.errors import BrainlessError, RecordError

if TYPE_CHECKING:
    from brainless_engine import Run


def status(
    context: Context,
    run: Annotated[
        str | None,
        Argument(metavar="[RUN]", help="A run; without one, all are listed.", autocompletion=completion.runs),
    ] = None,
    find: Annotated[
        str | None, Option(metavar="TEXT", help="List the runs whose plan, notes or tags have all these words.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show one run's state and progress, or list them all."""
    if run is None:
        _show_all(arguments.folder(context), find, as_json)
    elif find is not None:
        raise BrainlessError("--find searches all the runs, so name none; put several words in quotes")
    else:
        _show_one(arguments.open_run(context, run), as_json)


def _show_one(run: "Run", as_json: bool) -> None:
    """Print a run's progress and any damage to its files. Exit with 1 if it is damaged."""
    from rich.text import Text

    from brainless_console.commands.output import out, run_json, show, show_json, show_warning
    from brainless_console.render.notebook import notebook_lines
    from brainless_console.render.summaries import calibration_notes, state, task_progress
    from brainless_console.render.text import count, plain

    status, (damaged, unlisted, set_aside) = run.status(thorough=True), run.damage()
    sound = status.state != "damaged" and not damaged
    if as_json:
        show_json(run_json(run, status) | {"damaged": damaged, "unlisted": unlisted})
    else:
        owner = f" (process {status.pid} on {status.host})" if status.pid else ""
        out.print(plain(run.path, "bold"), soft_wrap=True)
        show(
            plain(": ".join(filter(None, (status.name, status.question)))),
            Text.assemble(state(status), plain(owner), f": {status.done:,} of {count(status.total, 'trial')} done"),
            *(plain(note) for note in (status.note, status.job_note) if note),
            task_progress(status, calibration_notes(run.record) if sound else {}, out.width),
            *notebook_lines(run.notebook()),
        )
    for name in damaged:
        if name not in status.note:
            show_warning(f"{name} is missing or damaged")
    if unlisted and sound:
        show_warning(f"Not in the ledger, and not counted: {count(len(unlisted), 'file')}, such as {unlisted[-1]}")
    if set_aside:
        show_warning(f"Set aside in {Path(set_aside[0]).parent}/, and not counted: {count(len(set_aside), 'file')}")
    if not sound:
        raise Exit(1)


def _show_all(folder: Path, find: str | None, as_json: bool) -> None:
    """List the runs in a folder, newest first, including those that cannot be read."""
    from brainless_console.commands.output import run_json, show, show_json
    from brainless_console.render import grids
    from brainless_console.render.notebook import tag_line
    from brainless_console.render.summaries import STATE_STYLES, state
    from brainless_console.render.text import percent, plain

    listed, rows = [], []
    for run in brainless.list_runs(folder, find=find):
        try:
            status = run.status()
        except RecordError as error:
            listed.append({"run": str(run.path), "id": run.id, "state": "unreadable", "note": str(error)})
            rows.append([run.id, "unreadable", "", "", tag_line(run.notebook())])
            continue
        if as_json:
            listed.append(run_json(run, status))
        else:
            progress = percent(status.done, status.total), f"{status.total:,}"
            rows.append([run.id, state(status).plain, *progress, tag_line(run.notebook())])
    if as_json:
        show_json(listed)
    elif rows:
        table = grids.table(
            grids.Grid(["run", "state", "done", "trials", "tags" if any(r[-1] for r in rows) else ""], rows)
        )
        for word, style in (STATE_STYLES | {"unreadable": "bold red"}).items():
            table.highlight_regex(rf"(?<=  ){word}\b", style)
        show(table)
    elif find:
        show(plain(f"No run in {folder} matches '{find}'."))
    else:
        show(plain(f"No runs in {folder} yet. Try: brainless-console run smoke"))
