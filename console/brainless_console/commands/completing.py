"""What the shell offers at a Tab. Where nothing is offered, bash goes on to file names."""

import re
from contextlib import suppress
from pathlib import Path

from typer import Context


def plans(incomplete: str) -> list[str]:
    from brainless_engine.plan.files import shipped_plans

    here = sorted(path.name for path in Path().glob("*.toml") if path.name != "pyproject.toml")
    return _offered([*shipped_plans(), *here], incomplete)


def runs(context: Context, incomplete: str) -> list[str]:
    from brainless_engine.runs.home import records, runs_folder

    with suppress(OSError):
        folder = runs_folder(context.params.get("runs") or context.find_root().params.get("runs"))
        return _offered(["latest", *(record.id for record in records(folder))], incomplete)
    return []


def _offered(names: list[str], incomplete: str) -> list[str]:
    """The shell puts a name on the command line as it is, so one that it would read as more than a word is left out."""
    return [name for name in names if name.startswith(incomplete) and re.fullmatch(r"\w[\w.+-]*", name)]
