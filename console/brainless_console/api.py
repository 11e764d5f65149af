"""The part of the Python API that draws: a run's report, its views, movies, and figures and tables for a paper.

docs/python.md describes it. These calls are not in `brainless_engine`, since the engine never imports the console.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from brainless_engine.api.runs import Contrasts, How, Run
from brainless_engine.errors import BrainlessError
from brainless_engine.figures.paper import FORMATS, Width

if TYPE_CHECKING:
    import pandas as pd

    from brainless_console.views import Shown
    from brainless_engine.analysis.replay import Replay
    from brainless_engine.figures.printing import Printable
    from brainless_engine.systems.base import Progress

__all__ = ["figure", "latex", "list_views", "markdown", "movie", "report", "summary", "view"]


def report(
    run: Run,
    path: str | Path | None = None,
    figures: str | None = None,
    overwrite: bool = False,
    choose: Mapping[str, object] | None = None,
) -> list[Path]:
    """Write the run as one HTML file, and return what was written. `figures` adds a folder of SVG, PDF or PNG files.

    `choose` picks what its views show, as in {"block": 3}.
    """
    from brainless_console.report.document import write_report

    record = _checked(run).record
    return write_report(record, Path(path or f"{run.id}.html"), figure_format(figures), overwrite, _choices(choose))


def figure(
    run: Run,
    path: str | Path | None = None,
    *,
    view: str | Sequence[str] | None = None,
    choose: Mapping[str, object] | None = None,
    table: str | None = None,
    outcome: str | None = None,
    contrast: Contrasts = None,
    along: str | None = None,
    width: Width = None,
    title: str | None = None,
    overwrite: bool = False,
    **how: Unpack[How],
) -> "Printable":
    """Draw what the `figure` command draws, as a matplotlib figure with a `caption`, and save it if given a path."""
    from brainless_console.paper import figures

    target = None if path is None else figures.figure_path(Path(path), overwrite)
    names = [view] if isinstance(view, str) else [str(name) for name in view or ()]
    answer = _checked(run).read(table, outcome, contrast, **how)
    drawn = figures.figure(answer, names, _choices(choose), along, width, title)
    if target:
        figures.save_figure(drawn, target, overwrite)
    return drawn


def latex(frame: "pd.DataFrame", caption: str | None = None) -> str:
    """Round any table of results, and write it as LaTeX. The default caption is the table's own words."""
    return _written(frame, "latex", caption)


def markdown(frame: "pd.DataFrame", caption: str | None = None) -> str:
    """Do as `latex` does, in Markdown."""
    return _written(frame, "markdown", caption)


def _written(frame: "pd.DataFrame", form: str, caption: str | None) -> str:
    import pandas as pd

    from brainless_console.paper.tables import written

    if not isinstance(frame, pd.DataFrame):
        raise BrainlessError(f"give a table, as run.cells() returns it, not a {type(frame).__name__}")
    return written(frame, form, frame.attrs.get("words", "") if caption is None else caption)


def summary(run: Run, **how: Unpack[How]) -> str:
    """Give the lines with which `results` opens: the question, and what was found on each task."""
    from brainless_console.render.opening import opening
    from brainless_console.views import leading_views
    from brainless_engine.analysis.summary import summarise

    answer = _checked(run).select(None, **how)
    return opening(summarise(answer), [made.finding for made in leading_views(answer).values()], None).plain


def list_views(run: Run) -> dict[str, str]:
    """Name each of the system's own views that this run has, with what it shows."""
    from brainless_console.views import with_figures

    return {name: each.help for name, each in with_figures(_checked(run).resolved_plan()).items()}


def view(run: Run, name: str, choose: Mapping[str, object] | None = None, **how: Unpack[How]) -> "Shown":
    """Make one of the system's own views. `choose` picks what it shows, as in {"block": 3}."""
    from brainless_console.views import show_figure

    if how.get("at"):
        raise BrainlessError("a view goes with `choose`, and not with `at`")
    return show_figure(_checked(run).read("cells", **how), str(name), _choices(choose))


def _choices(choose: Mapping[str, object] | None) -> dict[str, str]:
    """Convert the argument `choose` to text, as `--choose` gives it."""
    if not isinstance(choose, Mapping | None):
        raise BrainlessError(f"choose must be a dict such as {{'block': 3}}, not {type(choose).__name__}")
    return {str(key).strip().lower(): str(value) for key, value in (choose or {}).items() if value is not None}


def movie(
    path: str | Path,
    replay: "Replay",
    twin: "Replay | None" = None,
    *,
    start: int = 0,
    end: int | None = None,
    seconds: float | None = None,
    panels: Sequence[str] = (),
    overwrite: bool = False,
    progress: "Progress" = lambda share: None,
) -> Path:
    """Save a replay as a GIF, with any twin below it, and return the file's path. `start` and `end` are ticks."""
    from brainless_console.movie.film import Film, movie_path
    from brainless_console.systems import animation_of
    from brainless_engine.analysis.replay import Replay

    replays = [replay] if twin is None else [replay, twin]
    if not all(isinstance(each, Replay) for each in replays):
        raise BrainlessError("give the file's name, and then a replay as run.replay returns it")
    path = movie_path(Path(path), overwrite)
    Film(list(map(animation_of, replays)), panels, start, end, seconds).save(path, overwrite, progress)
    return path


def figure_format(given: str | None) -> str | None:
    """Read the format of a report's figure files, in any letter case. Empty text asks for none."""
    if (form := str(given or "").strip().lower()) not in ("", *FORMATS):
        raise BrainlessError("figures can be svg, pdf or png")
    return form or None


def _checked(run: Run) -> Run:
    """Return the argument if it is a Run, and otherwise raise a clear error."""
    if not isinstance(run, Run):
        raise BrainlessError(f"give a run, as open_run returns it, not a {type(run).__name__}")
    return run
