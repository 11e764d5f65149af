"""The `trace` command, which saves one trial's replay as arrays or as a movie."""

from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Exit, Option

from brainless_console.commands import arguments
from brainless_console.commands.arguments import Json, RunName
from brainless_engine.errors import BrainlessError

if TYPE_CHECKING:
    from brainless_engine import Run
    from brainless_engine.analysis.replay import Replay
    from brainless_engine.systems.base import Cell, Progress

Label = Annotated[str | None, Option(metavar="NAME", help="Needed if the plan has several.")]


def _for_movie(metavar: str, words: str) -> Any:
    return Option(metavar=metavar, help=words, rich_help_panel="For a movie")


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
            help="npz, gif for a movie, or the system's own, such as graphml. Default: the output's ending, or npz.",
        ),
    ] = None,
    twin: Annotated[
        str | None, _for_movie("LEVEL", "Show this condition below, or the cell that differs in FACTOR=LEVEL.")
    ] = None,
    start: Annotated[int | None, _for_movie("TICK", "Start after this tick. Default: 0.")] = None,
    end: Annotated[int | None, _for_movie("TICK", "End with this tick. Default: the last.")] = None,
    seconds: Annotated[float | None, _for_movie("S", "How long it plays. Default: 5 to 30, by the ticks.")] = None,
    panel: Annotated[
        list[str] | None, _for_movie("NAME", "A picture to show. Repeatable. Default: the replay's two large ones.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Replay one trial, and save it to a file. Exits with 1 if its score differs from the recorded one."""
    from brainless_console.api import movie
    from brainless_console.commands.output import err, out, show_json
    from brainless_console.render.text import plain
    from brainless_engine.analysis.replay_files import file_name, saved_at

    opened = arguments.open_to_read(context, run)
    cell = _one_cell(opened, {"model": model, "task": task, "condition": condition}, at or [])
    cells = [cell] if twin is None else [cell, _twin(opened, cell, twin)]
    given = output or Path(file_name(opened.record, cell, block, trial))
    if filmed := (form or given.suffix).strip(" .").lower() == "gif":
        from brainless_console.movie.film import movie_path

        path = movie_path(given, overwrite=True)
    elif (twin, start, end, seconds, panel or None) != (None,) * 5:
        raise BrainlessError("--twin, --start, --end, --seconds and --panel are for a movie; add -o FILE.gif")
    else:
        path = saved_at(given, cell, form)
    if path.exists() and not force:
        raise BrainlessError(f"{path} exists; name another file with --output, or replace it with --force")
    with err.status("Replaying", spinner="line") as status:

        def doing(what: str) -> "Progress":
            return lambda share: status.update(f"{what} {share:.0%}")

        found, *others = replays = [opened.replay(block, trial, each, doing("Replaying")) for each in cells]
        if filmed:
            cut: dict[str, Any] = {"start": start or 0, "end": end, "seconds": seconds, "panels": panel or ()}
            movie(path, found, *others, **cut, overwrite=force, progress=doing("Drawing"))
        else:
            found.save(path, force)
    if as_json:
        place = {"run": str(opened.path), "file": str(path.resolve()), "block": block, "trial": trial}
        show_json(place | _checked(found) | ({"twin": _checked(others[0])} if others else {}))
    else:
        said = (f"{each.cell}, block {block}, trial {trial}\n{each.verdict}" for each in replays)
        out.print(plain("\n".join([*said, f"Saved {path}"])), soft_wrap=True)
    raise Exit(0 if all(each.matches for each in replays) else 1)


def _checked(replay: "Replay") -> dict[str, Any]:
    """Say for JSON how a replay compares with the record."""
    scores = {"raw": replay.score, "recorded_raw": replay.recorded}
    known = {name: None if isnan(score) else score for name, score in scores.items()}
    return {"cell": replay.cell.levels, **known, "matches": replay.matches, "verdict": replay.verdict}


def _twin(run: "Run", cell: "Cell", text: str) -> "Cell":
    """Find the cell that differs from this one only in the level that --twin names."""
    from brainless_engine.analysis.twins import twins
    from brainless_engine.systems.parameters import format_value

    factor, level = text.split("=", 1) if "=" in text else ("condition", text)
    others = twins(run.resolved_plan(), cell)
    at_level = run.find_cells([(factor, level)])
    found = [each for each in at_level if each in others.values()]
    if len(found) != 1 or cell in at_level:
        allowed = ", ".join(f"{name}={format_value(value)}" for name, value in others) or "none"
        raise BrainlessError(f"--twin must name one other cell on the same task. Allowed: {allowed}")
    return found[0]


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
