"""The arguments and options that several commands take, and the functions that interpret them."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option
from typer.core import TyperGroup

import brainless_engine as brainless
from brainless_console.commands import completion
from brainless_engine.errors import BrainlessError

if TYPE_CHECKING:
    from brainless_engine.api.runs import Run, Where

PlanName = Annotated[
    str,
    Argument(
        metavar="PLAN",
        help="A plan file, ours or BrainlessLab's, or the name of a shipped plan.",
        autocompletion=completion.plans,
    ),
]
RunName = Annotated[
    str,
    Argument(
        metavar="RUN", help="A record's path, name, id or part of an id, or 'latest'.", autocompletion=completion.runs
    ),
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
Force = Annotated[bool, Option("--force", help="Replace files that are there.")]
Json = Annotated[bool, Option("--json", help="Print JSON on standard output, and nothing else.")]


def _remember_folder(context: Context, given: Path | None) -> None:
    """Keep the value of `--runs` for `folder`. One after the command's name replaces one before it."""
    if given:
        context.meta["runs"] = given


def _load_plugins(context: Context, given: list[str] | None) -> None:
    """Load each file that `--plugin` names, and refuse two files that define the same name."""
    if given:
        from brainless_engine.plugins import loading

        origins = context.meta.setdefault("plugins", {})  # before the command's name and after it
        for each in given:
            for name in loading.load(path := loading.locate(each)):
                if (first := origins.setdefault(name, path.resolve())) != path.resolve():
                    raise BrainlessError(f"{first} and {path} both define '{name}'; give only one of them")


Runs = Annotated[
    Path | None,
    Option(
        "--runs",
        metavar="DIR",
        callback=_remember_folder,
        expose_value=False,
        help="Where records are kept. Default: $BRAINLESS_RUNS, else ./runs.",
    ),
]
Plugins = Annotated[
    list[str] | None,
    Option(
        "--plugin",
        metavar="FILE",
        callback=_load_plugins,
        expose_value=False,
        help="Run this Python file, so that its tasks and models can be used. Repeatable.",
    ),
]


class Commands(TyperGroup):
    """The group of commands. Each also takes the program's `--runs` and `--plugin`, which act as they are parsed."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for command in self.commands.values():
            command.params += [each for each in self.params if each.name in ("runs", "plugins")]


def folder(context: Context) -> Path:
    """Return the folder that holds the runs: that of `--runs`, or else the default."""
    return brainless.runs_folder(context.meta.get("runs"))


def settings(option: str, example: str, given: Iterable[str]) -> dict[str, str]:
    """Parse an option's KEY=VALUE pairs. As with `--set`, a key's later value replaces an earlier one, with a note."""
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
    """Turn `--workers`, `--scheduler` and `--slurm` into the API's keyword arguments of the same names."""
    # An unset shell variable must not quietly put a cluster's work on the login node.
    if scheduler is not None and not scheduler.strip():
        raise BrainlessError("--scheduler needs an address, such as tcp://HOST:8786")
    jobs = settings("--slurm", "jobs=4", " ".join(slurm).split()) if slurm else None
    return {"workers": workers, "scheduler": scheduler, "slurm": jobs}


def open_plan(name: str, overrides: list[str] | None = None) -> "brainless.PlanFile":
    """Read a plan with its `--set` overrides, and print a note wherever it departs from what the user gave."""
    from brainless_console.commands.output import show_note

    file = brainless.PlanFile.open(name, overrides or ())
    for note in file.notes:
        show_note(note)
    return file


def open_run(context: Context, name: str) -> "Run":
    """Open the record or exported archive that the argument RUN names."""
    return brainless.open_run(name, runs=folder(context))


def open_to_read(context: Context, name: str) -> "Run":
    """Open a run whose trials are about to be read, and print a warning if it is damaged."""
    from brainless_console.commands.output import show_warning

    run = open_run(context, name)
    if (status := run.status()).state == "damaged":
        show_warning(f"{run.id} is damaged: {status.note}")
    return run
