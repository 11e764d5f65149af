"""Arguments that several commands take."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option
from typer.core import TyperGroup

from brainless_console.commands import completing
from brainless_engine.errors import BrainlessError

if TYPE_CHECKING:
    from brainless_engine.api.runs import Run, Where
    from brainless_engine.runs.record import Record

PlanName = Annotated[
    str,
    Argument(
        metavar="PLAN",
        help="A plan file, ours or BrainlessLab's, or the name of a shipped plan.",
        autocompletion=completing.plans,
    ),
]
RunName = Annotated[
    str,
    Argument(
        metavar="RUN", help="A record's path, name, id or part of an id, or 'latest'.", autocompletion=completing.runs
    ),
]
Runs = Annotated[
    Path | None, Option("--runs", metavar="DIR", help="Where records are kept. Default: $BRAINLESS_RUNS, else ./runs.")
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Override the plan, as in blocks=64 or sweep.scale=[0.1,1]. Repeatable."),
]
Workers = Annotated[
    int | None, Option(min=1, max=1024, metavar="N", help="Worker threads. Default: all the cores allowed.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Use the workers of a Dask scheduler, such as tls://HOST:8786.")
]
Slurm = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=VALUE",
        help="Use SLURM jobs, as in 'interface=ib0 jobs=4'. Also cores, memory, walltime, partition, account.",
    ),
]
Detach = Annotated[bool, Option("--detach", help="Leave the run going, and return at once.")]
Json = Annotated[bool, Option("--json", help="Print JSON on standard output, and nothing else.")]


def _load(context: Context, given: list[str] | None) -> None:
    if given:
        from brainless_engine.plugins import loading

        origins = context.meta.setdefault("plugins", {})  # before the command's name and after it
        for each in given:
            for name in loading.load(path := loading.locate(each)):
                if (first := origins.setdefault(name, path.resolve())) != path.resolve():
                    raise BrainlessError(f"{first} and {path} both define '{name}'; give only one of them")


Plugins = Annotated[
    list[str] | None,
    Option(
        "--plugin",
        metavar="FILE",
        callback=_load,
        expose_value=False,
        help="Run this Python file, so that its tasks and models can be used. Repeatable.",
    ),
]


class Commands(TyperGroup):
    """Every command takes the console's `--plugin`, which does its work as it is parsed."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for command in self.commands.values():
            command.params += [each for each in self.params if each.name == "plugins"]


def folder(context: Context, runs: Path | None) -> Path:
    """`--runs` counts before the command's name as well as after it."""
    from brainless_engine.runs.home import runs_folder

    return runs_folder(runs or context.find_root().params["runs"])


def settings(option: str, example: str, given: Iterable[str]) -> dict[str, str]:
    """An option's KEY=VALUE pairs. As with `--set`, a later value of a key replaces an earlier one, with a note."""
    from brainless_console.commands.output import show_note

    found: dict[str, str] = {}
    for pair in given:
        key, _, value = (part.strip() for part in pair.partition("="))
        if not value:
            raise BrainlessError(f"{option} takes KEY=VALUE, such as {example}, and '{key}' has no value")
        if (earlier := found.get(key.lower(), value)) != value:
            show_note(f"{option} {key}={earlier} is replaced by the later {key}={value}")
        found[key.lower()] = value
    return found


def where(workers: int | None, scheduler: str | None, slurm: list[str] | None) -> "Where":
    # An unset shell variable must not quietly put a cluster's work on the login node.
    if scheduler is not None and not scheduler.strip():
        raise BrainlessError("--scheduler needs an address, such as tcp://HOST:8786")
    jobs = settings("--slurm", "jobs=4", " ".join(slurm).split()) if slurm else None
    return {"workers": workers, "scheduler": scheduler, "slurm": jobs}


def record(context: Context, run: str, runs: Path | None) -> "Record":
    from brainless_engine.runs.home import find

    return find(run, folder(context, runs))


def opened(context: Context, run: str, runs: Path | None) -> "Run":
    """A record, or an exported archive."""
    from brainless_engine.api import open_run

    return open_run(run, runs=folder(context, runs))


def reading(context: Context, run: str, runs: Path | None) -> "Run":
    """A run whose rows are about to be read. Any damage is told first."""
    from brainless_console.commands.output import show_warning

    found = opened(context, run, runs)
    if (status := found.status()).state == "damaged":
        show_warning(f"{found.record.id} is damaged: {status.note}")
    return found
