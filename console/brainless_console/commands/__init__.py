"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import gc
import os
import sys
from contextlib import nullcontext
from pathlib import Path

import typer

from brainless_console.commands import (
    arguments,
    check,
    compare,
    confirm,
    console,
    export,
    figure,
    import_plan,
    manage,
    note,
    results,
    run,
    status,
    trace,
    verify,
)
from brainless_engine.errors import BrainlessError, explain
from brainless_engine.runs.supervisor_process import started_early

app = typer.Typer(cls=arguments.Commands, rich_markup_mode=None, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(console.console)
for command in (  # in the order of `--help`
    *(check.check, run.run, manage.wait, manage.pause, manage.resume, manage.extend, manage.measure, manage.delete),
    *(status.status, results.results, figure.figure, confirm.confirm, verify.verify),
    *(note.note, compare.compare, export.report, export.export, trace.trace),
):
    app.command()(command)
app.command("import")(import_plan.import_plan)


def _reopen_closed_streams() -> None:
    """Point a closed standard stream at nothing. Otherwise the next file to be opened would take its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115 - open for the life of the process


def main() -> None:
    """Run the command line. A user's mistake or a file error prints one message and exits with 2."""
    _reopen_closed_streams()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a viewer must leave the cores to the run
    gc.set_threshold(20_000)  # the usual 700 slows the imports, which make many objects and no garbage
    try:
        # A run's supervisor starts even before the options are parsed, and loads the engine while this process does.
        label = sys.argv[2] if len(sys.argv) > 2 else ""  # usually the plan's path; it only names the process in `ps`
        with started_early(label) if sys.argv[1:2] == ["run"] else nullcontext():
            app()
    except (BrainlessError, OSError) as error:
        from brainless_console.render.text import safe

        print(safe(explain(error)), file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # or Python would search all the libraries' objects for garbage as it exits
