"""The command that converts a BrainlessLab plan."""

import sys
from typing import Annotated

from typer import Argument, Typer

from brainless_console.commands.arguments import Runs

app = Typer()


@app.command("import")
def import_plan(file: Annotated[str, Argument(metavar="FILE", help="A BrainlessLab plan.")], runs: Runs = None) -> None:
    """Print a BrainlessLab plan as one of ours, with the same trials."""
    from brainless_console.commands.output import show_notes
    from brainless_engine.errors import BrainlessError
    from brainless_engine.plan.files import PlanFile

    given = PlanFile.open(file)
    if not given.imported:
        raise BrainlessError(f'{file} is not a BrainlessLab plan, which has format = "brainlesslab-plan"')
    given.plan()
    sys.stdout.buffer.write(show_notes(given).effective().encode())  # a plan is UTF-8, whatever the terminal takes
