"""What `status` prints."""

from contextlib import suppress
from pathlib import Path

import typer
from rich.table import Table
from rich.text import Text

from brainless_console.commands.output import out, show, show_json, show_warning, summary
from brainless_console.render.summaries import calibration_notes, state, task_progress
from brainless_console.render.text import count, percent, plain
from brainless_engine.errors import RecordError
from brainless_engine.runs.home import records
from brainless_engine.runs.record import Record, layout


def show_one(record: Record, as_json: bool) -> None:
    status, damage, unlisted = record.status(thorough=True), [], []
    with suppress(RecordError):  # the status says what is wrong with the ledger
        damage = record.damage()
        unlisted = [] if status.active else layout.unlisted(record.path, record.ledger())
    sound = status.state != "damaged" and not damage
    if as_json:
        show_json(summary(record, status) | {"damaged": damage, "unlisted": unlisted})
    else:
        owner = f" (process {status.pid} on {status.host})" if status.pid else ""
        out.print(plain(record.path, "bold"), soft_wrap=True)
        show(
            plain(": ".join(filter(None, (status.name, status.question)))),
            Text.assemble(state(status), plain(owner), f": {status.done:,} of {count(status.total, 'trial')} done"),
            *(plain(note) for note in (status.note, status.job_note) if note),
            task_progress(status, calibration_notes(record) if sound else {}, out.width),
        )
    for name in damage:
        if name not in status.note:
            show_warning(f"{name} is missing or damaged")
    if unlisted and sound:
        show_warning(f"Not in the ledger, and not counted: {count(len(unlisted), 'file')}, such as {unlisted[-1]}")
    if aside := len(list(record.path.glob(f"{layout.DAMAGED}/*"))):
        show_warning(f"Set aside in {layout.DAMAGED}/, and not counted: {count(aside, 'file')}")
    if not sound:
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
