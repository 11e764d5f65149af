"""The program's own options, and the console that opens when no command is given."""

import os
import sys
from typing import Annotated

from typer import Context, Exit, Option

from brainless_console.commands import arguments
from brainless_engine.errors import BrainlessError


def console(
    context: Context,
    runs: arguments.Runs = None,
    ascii_only: Annotated[bool, Option("--ascii", help="Draw with ASCII only, for poor fonts.")] = False,
    version: Annotated[bool, Option("--version", help="Print the version, and leave.")] = False,
    plugins: arguments.Plugins = None,
) -> None:
    """Paired experiments on small self-organising neural systems. With no command, opens the console."""
    if version:
        from importlib import metadata

        print("brainless-console", metadata.version("brainless-console"))
        raise Exit
    if ascii_only:
        os.environ["BRAINLESS_ASCII"] = "1"
    if context.invoked_subcommand is None:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise BrainlessError("the console needs a terminal (over SSH, use ssh -t); --help lists the commands")
        from brainless_console.app.app import ConsoleApp

        ConsoleApp(arguments.folder(context)).run()
