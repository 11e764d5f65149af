"""Tab completion of plans and runs in the shell. Where nothing is offered, bash goes on to file names."""

import re
from contextlib import suppress
from pathlib import Path

from typer import Context

import brainless_engine as brainless


def plans(incomplete: str) -> list[str]:
    """Complete a plan's name, from the shipped plans and the TOML files in the working folder."""
    here = sorted(path.name for path in Path().glob("*.toml") if path.name != "pyproject.toml")
    return _offered([*brainless.shipped_plans(), *here], incomplete)


def runs(context: Context, incomplete: str) -> list[str]:
    """Complete a run's id."""
    with suppress(OSError):
        return _offered(["latest", *(run.id for run in brainless.list_runs(context.meta.get("runs")))], incomplete)
    return []


def _offered(names: list[str], incomplete: str) -> list[str]:
    """Keep the names that start as typed and are one plain word, as the shell inserts a name without quoting it."""
    return [name for name in names if name.startswith(incomplete) and re.fullmatch(r"\w[\w.+-]*", name)]
