"""What `status` prints."""

from pathlib import Path

import typer
from rich.table import Table
from rich.text import Text

from brainless_console.commands.output import err, out, show, show_json, summary
from brainless_console.show.summaries import calibration_notes, state, task_progress
from brainless_console.show.text import count, percent, plain
from brainless_engine.errors import RecordError
from brainless_engine.runs.home import records
from brainless_engine.runs.record import Record


def show_one(record: Record, as_json: bool) -> None:
    status, damage = record.status(), record.damage()
    if as_json:
        show_json(summary(record, status) | {"damaged": damage})
    else:
        owner = f" (process {status.pid} on {status.host})" if status.pid else ""
        out.print(plain(record.path, "bold"), soft_wrap=True)
        show(
            plain(": ".join(filter(None, (status.name, status.question)))),
            Text.assemble(state(status), plain(owner), f": {status.done:,} of {count(status.total, 'trial')} done"),
            *([plain(status.note)] if status.note else []),
            task_progress(status, {} if damage else calibration_notes(record), out.width),
        )
    for name in damage:
        err.print(plain(f"{name} is missing or damaged; resume the run to repair it"), soft_wrap=True)
    if damage:
        raise typer.Exit(1)


def show_all(folder: Path, as_json: bool) -> None:
    table = Table("run", "state", "done", "trials", box=None, pad_edge=False)
    table.columns[0].overflow = "fold"
    listed = []
    for record in records(folder):
        try:
            status = record.status()
        except RecordError as error:
            listed.append({"run": str(record.path), "id": record.id, "state": "unreadable", "note": str(error)})
            table.add_row(plain(record.id), Text("unreadable", "bold red"))
        else:
            listed.append(summary(record, status))
            table.add_row(plain(record.id), state(status), percent(status.done, status.total), f"{status.total:,}")
    if as_json:
        show_json(listed)
    else:
        show(table if listed else plain(f"No runs in {folder} yet. Try: brainless-console run smoke"))
