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

from brainless_console.commands.output import drawn, err, run_json, show_json, show_path, show_warning
from brainless_console.hangup import leave_with_terminal
from brainless_console.render.summaries import progress_note, state
from brainless_console.render.text import bar, count, duration, percent, plain
from brainless_engine import Run, logout_warning, runs_folder
from brainless_engine.errors import RecordError
from brainless_engine.lazy_pandas import keep_pyarrow_from_pandas
from brainless_engine.runs.record.status import STARTING, Status

QUIET_SECONDS = 30  # between lines of progress in a log file


def follow_or_detach(run: Run, detach: bool, as_json: bool) -> None:
    """Follow a run that has just been started or, with `detach`, print its path and how to follow it later."""
    status = run.status()
    if status.active and (warning := logout_warning()):
        show_warning(warning)
    if not detach:
        follow(run, as_json, signal.SIGINT, signal.SIGTERM)
    err.print(plain(f"To follow it: brainless-console wait {_shell_name(run)}"), soft_wrap=True)
    if as_json:
        show_json(run_json(run, status))
    else:
        show_path(run.path)


def follow(run: Run, as_json: bool, *pausing: signal.Signals) -> NoReturn:
    """Show a run's progress until it stops, and then its results. Exit with 0 only if it has completed.

    The signals in `pausing` pause the run, and the exit status is then 128 plus the signal's number. Any other signal
    leaves the run going.
    """
    caught = []

    def pause(number: int, frame: Any) -> None:
        caught.append(number)
        signal.signal(number, signal.SIG_DFL)  # a second one leaves at once
        with suppress(RecordError, OSError):  # it has just stopped, or it is another user's
            run.pause(wait=False)

    for number in pausing:
        signal.signal(number, pause)
    leave_with_terminal(sys.stderr.fileno())
    err.print(plain(f"{run.path}"), soft_wrap=True)
    if err.is_terminal and run.status().active:
        err.print("Ctrl-C pauses the run. Closing the terminal leaves it going.", style="dim")
    if not as_json:  # import these now, while the supervisor starts and leaves a core idle
        from brainless_console.commands.overview import show_overview
        from brainless_engine.analysis.query import Query

        keep_pyarrow_from_pandas()
    shown, logged = None, time.monotonic()
    with Live(console=err, auto_refresh=False, transient=True) as live:
        for status in run.follow():
            if not status.active:
                break
            if not err.is_terminal:
                newly_waiting = status.state == "queued" and status.note not in (STARTING, shown and shown.note)
                if newly_waiting or time.monotonic() - logged > QUIET_SECONDS:
                    logged = time.monotonic()
                    err.print(_progress_line(status), soft_wrap=True)
            elif status != shown:
                live.update(
                    drawn(Text.assemble(bar(status.done, status.total, 16), " ", _progress_line(status))), refresh=True
                )
            shown = status
    show_stopped(run, status, as_json)
    if status.state == "completed" and not as_json:
        show_overview(run.answer(Query()))
    raise typer.Exit(0 if status.state == "completed" else 128 + caught[0] if caught else 1)


def show_stopped(run: Run, status: Status, as_json: bool) -> None:
    """Print the state in which a run stopped, and how to resume it if it is unfinished."""
    err.print(Text.assemble(state(status), f": {status.done:,} of {count(status.total, 'trial')} done"))
    if status.note:
        err.print(plain(status.note), soft_wrap=True)
    if status.state not in ("completed", "damaged"):  # the note of a damaged run says what to do
        err.print(plain(f"To go on: brainless-console resume {_shell_name(run)}"), soft_wrap=True)
    if as_json:
        show_json(run_json(run, status))


def _shell_name(run: Run) -> str:
    """Name a run for a command that is typed without `--runs`: by its id if that finds it, or else by its path."""
    return shlex.quote(run.id if run.path.parent == runs_folder().resolve() else str(run.path))


def _progress_line(status: Status) -> Text:
    """Describe a run's progress in one line: trials done, state, time left and any note."""
    left = f", {duration(status.seconds_left)} left" if status.seconds_left is not None else ""
    done = f"{percent(status.done, status.total)} {status.done:,}/{status.total:,} "
    note = progress_note(status) or status.note or status.job_note
    return Text.assemble(done, state(status), left, plain(f": {note}" if note else ""))
