"""Arguments that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

if TYPE_CHECKING:
    from brainless_engine.runs.record import Record

PlanName = Annotated[str, Argument(metavar="PLAN", help="A plan file, or the name of a shipped plan.")]
RunName = Annotated[str, Argument(metavar="RUN", help="A record's path, its id or a part of it, or 'latest'.")]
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
Json = Annotated[bool, Option("--json", help="Print JSON on standard output, and nothing else.")]


def folder(context: Context, runs: Path | None) -> Path:
    """`--runs` counts before the command's name as well as after it."""
    from brainless_engine.runs.home import runs_folder

    return runs_folder(runs or context.find_root().params["runs"])


def record(context: Context, run: str, runs: Path | None) -> "Record":
    from brainless_engine.runs.home import find

    return find(run, folder(context, runs))
