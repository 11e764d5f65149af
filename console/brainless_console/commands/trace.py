"""The `trace` command, which saves one trial's replay."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Exit, Option

from brainless_console.commands import arguments
from brainless_console.commands.arguments import Json, RunName
from brainless_engine.errors import BrainlessError

if TYPE_CHECKING:
    from brainless_engine import Run
    from brainless_engine.systems.base import Cell

Label = Annotated[str | None, Option(metavar="NAME", help="Needed if the plan has several.")]


def trace(
    context: Context,
    run: RunName = "latest",
    model: Label = None,
    task: Label = None,
    condition: Label = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="FACTOR=LEVEL", help="Keep this level, as in scale=0.3. Repeatable."),
    ] = None,
    block: Annotated[int, Option(metavar="N", help="Counted from 0.")] = 0,
    trial: Annotated[int, Option(metavar="N", help="Within the block, counted from 0.")] = 0,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Default: a name from the run and the trial.")
    ] = None,
    form: Annotated[
        str | None,
        Option(
            "--format",
            metavar="NAME",
            help="npz, or one that the system adds, such as graphml. Default: the output's ending, or else npz.",
        ),
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Replay one trial, and save it to a file. Exits with 1 if its score differs from the recorded one."""
    from math import isnan

    from brainless_console.commands.output import err, out, show_json
    from brainless_console.render.text import plain
    from brainless_engine.analysis.replay_files import file_name, saved_at

    opened = arguments.open_to_read(context, run)
    cell = _one_cell(opened, {"model": model, "task": task, "condition": condition}, at or [])
    path = saved_at(output or Path(file_name(opened.record, cell, block, trial)), cell, form)
    if path.exists() and not force:
        raise BrainlessError(f"{path} exists; name another file with --output, or replace it with --force")
    with err.status("Replaying", spinner="line") as status:
        found = opened.replay(block, trial, cell, lambda share: status.update(f"Replaying {share:.0%}"))
        found.save(path, force)
    if as_json:
        scores = {"raw": found.score, "recorded_raw": found.recorded}
        show_json(
            {"run": str(opened.path), "file": str(path.resolve()), "cell": cell.levels, "block": block, "trial": trial}
            | {name: None if isnan(score) else score for name, score in scores.items()}
            | {"matches": found.matches, "verdict": found.verdict}
        )
    else:
        out.print(plain(f"{cell}, block {block}, trial {trial}\n{found.verdict}\nSaved {path}"), soft_wrap=True)
    raise Exit(0 if found.matches else 1)


def _one_cell(run: "Run", labels: dict[str, str | None], places: list[str]) -> "Cell":
    """Find the cell that the options name. If several match, raise an error that lists the options to choose by."""
    from brainless_engine.plan.picking import open_factors, typed_places
    from brainless_engine.systems.parameters import format_value

    wanted = [(factor, label) for factor, label in labels.items() if label is not None]
    cells = run.find_cells([*wanted, *typed_places(places)])
    if len(cells) > 1:
        lines = [
            f"  {f'--{factor} ' if factor in labels else f'--at {factor}='}{' | '.join(map(format_value, choices))}"
            for factor, choices in open_factors(cells).items()
        ]
        raise BrainlessError("\n".join([f"{len(cells):,} cells match; choose one with", *lines]))
    return cells[0]
