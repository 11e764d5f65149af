"""Follows a run with a progress bar until it stops."""

import shlex
import signal
import sys
import time
from contextlib import suppress
from typing import Any, NoReturn

import typer
from rich.live import Live
from rich.text import Text

from brainless_console.commands.output import drawn, err, show_json, show_path, summary
from brainless_console.hangup import leave_with_terminal
from brainless_console.render.summaries import course_note, state
from brainless_console.render.text import bar, count, duration, percent, plain
from brainless_engine.errors import RecordError
from brainless_engine.runs import control, logout
from brainless_engine.runs.home import runs_folder
from brainless_engine.runs.record import Record
from brainless_engine.runs.record.status import STARTING, Status

POLL_SECONDS = 0.05
QUIET_SECONDS = 30  # between lines of progress in a log file


def started(record: Record, detach: bool, as_json: bool) -> None:
    """What follows the start of a supervisor."""
    status = record.status()
    if status.active and (warning := logout.warning()):
        err.print(plain(warning, "yellow"), soft_wrap=True)
    if not detach:
        follow(record, as_json, signal.SIGINT, signal.SIGTERM)
    err.print(plain(f"To follow it: brainless-console wait {_named(record)}"), soft_wrap=True)
    if as_json:
        show_json(summary(record, status))
    else:
        show_path(record.path)


def follow(record: Record, as_json: bool, *pausing: signal.Signals) -> NoReturn:
    """Exit with 0 if the run completes, else 1. The signals in `pausing` pause it; any other leaves it running."""
    caught = []

    def pause(number: int, frame: Any) -> None:
        caught.append(number)
        signal.signal(number, signal.SIG_DFL)  # a second one leaves at once
        with suppress(RecordError, OSError):  # it has just stopped, or it is another user's
            control.pause(record)

    for number in pausing:
        signal.signal(number, pause)
    leave_with_terminal(sys.stderr.fileno())
    err.print(plain(f"{record.path}"), soft_wrap=True)
    if err.is_terminal and record.status().active:
        err.print("Ctrl-C pauses the run. Closing the terminal leaves it going.", style="dim")
    if not as_json:  # now, while the supervisor starts and leaves a core idle
        from brainless_console.commands.overview import show_overview
        from brainless_engine.analysis.query import Query
    shown, logged = None, time.monotonic()
    with Live(console=err, auto_refresh=False, transient=True) as live:
        while (status := record.status()).active:
            if not err.is_terminal:
                waits = status.state == "queued" and status.note not in (STARTING, shown and shown.note)
                if waits or time.monotonic() - logged > QUIET_SECONDS:
                    logged = time.monotonic()
                    err.print(_progress(status), soft_wrap=True)
            elif status != shown:
                live.update(
                    drawn(Text.assemble(bar(status.done, status.total, 16), " ", _progress(status))), refresh=True
                )
            shown = status
            time.sleep(POLL_SECONDS)
    report(record, status, as_json)
    if status.state == "completed" and not as_json:
        show_overview(Query().answer(record))
    raise typer.Exit(0 if status.state == "completed" else 128 + caught[0] if caught else 1)


def report(record: Record, status: Status, as_json: bool) -> None:
    """How a run stopped."""
    err.print(Text.assemble(state(status), f": {status.done:,} of {count(status.total, 'trial')} done"))
    if status.note:
        err.print(plain(status.note), soft_wrap=True)
    if status.state not in ("completed", "damaged"):  # the note of a damaged run says what to do
        err.print(plain(f"To go on: brainless-console resume {_named(record)}"), soft_wrap=True)
    if as_json:
        show_json(summary(record, status))


def _named(record: Record) -> str:
    """For a command that works as it is typed, without `--runs`."""
    return shlex.quote(record.id if record.path.parent == runs_folder().resolve() else str(record.path))


def _progress(status: Status) -> Text:
    left = f", {duration(status.seconds_left)} left" if status.seconds_left is not None else ""
    done = f"{percent(status.done, status.total)} {status.done:,}/{status.total:,} "
    note = course_note(status) or status.note or status.job_note
    return Text.assemble(done, state(status), left, plain(f": {note}" if note else ""))
