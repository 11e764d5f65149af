"""The `import` command, which converts a BrainlessLab plan."""

import sys
from typing import Annotated

from typer import Argument

import brainless_engine as brainless
from brainless_console.commands import arguments
from brainless_engine.errors import BrainlessError


def import_plan(file: Annotated[str, Argument(metavar="FILE", help="A BrainlessLab plan.")]) -> None:
    """Print a BrainlessLab plan as one of ours, with the same trials."""
    given = arguments.open_plan(file)
    if not given.imported:
        raise BrainlessError(f'{file} is not a BrainlessLab plan, which has format = "brainlesslab-plan"')
    text = brainless.load_plan(given).effective()
    sys.stdout.buffer.write(text.encode())  # a plan is UTF-8, whatever the terminal takes
