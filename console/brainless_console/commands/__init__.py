"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import gc
import os
import sys
from pathlib import Path

import typer

from brainless_console.commands import arguments, importing, launching, publishing, steering, tracing, viewing
from brainless_engine.errors import BrainlessError, explain

app = typer.Typer(cls=arguments.Commands, rich_markup_mode=None, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(viewing.console)
for group in (launching, steering, viewing, publishing, tracing, importing):
    app.add_typer(group.app)


def _reopen_closed_streams() -> None:
    """Point a closed standard stream at nothing. Otherwise the next file to be opened would take its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115 - open for the life of the process


def main() -> None:
    _reopen_closed_streams()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a viewer must leave the cores to the run
    gc.set_threshold(20_000)  # the usual 700 slows the imports, which make many objects and no garbage
    try:
        app()
    except (BrainlessError, OSError) as error:
        from brainless_console.render.text import safe

        print(safe(explain(error)), file=sys.stderr)
        sys.exit(2)
