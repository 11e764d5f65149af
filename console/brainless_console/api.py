"""The part of the Python API that draws: a run's report, and its system's own views. docs/python.md describes it.

These calls are not in `brainless_engine`, since the engine never imports the console.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from brainless_engine.api.runs import How, Run
from brainless_engine.errors import BrainlessError

if TYPE_CHECKING:
    from brainless_console.views import Shown

__all__ = ["list_views", "report", "view"]


def report(run: Run, path: str | Path | None = None, figures: str | None = None, overwrite: bool = False) -> list[Path]:
    """Write the run as one HTML file, and return what was written. `figures` adds a folder of SVG or PDF files."""
    from brainless_console.report.document import write_report

    return write_report(_checked(run).record, Path(path or f"{run.id}.html"), figure_format(figures), overwrite)


def list_views(run: Run) -> dict[str, str]:
    """Name each of the system's own views that this run has, with what it shows."""
    from brainless_console.views import with_figures

    return {name: each.help for name, each in with_figures(_checked(run).resolved_plan()).items()}


def view(run: Run, name: str, choose: Mapping[str, object] | None = None, **how: Unpack[How]) -> "Shown":
    """Make one of the system's own views. `choose` picks what it shows, as in {"block": 3}."""
    from brainless_console.views import show_figure

    if how.get("at"):
        raise BrainlessError("a view goes with `choose`, and not with `at`")
    if not isinstance(choose, Mapping | None):
        raise BrainlessError(f"choose must be a dict such as {{'block': 3}}, not {type(choose).__name__}")
    asked = {str(key).strip().lower(): str(value) for key, value in (choose or {}).items() if value is not None}
    return show_figure(_checked(run).read("cells", **how), str(name), asked)


def figure_format(given: str | None) -> str | None:
    """Read the format of a report's figure files, in any letter case. Empty text asks for none."""
    if (form := str(given or "").strip().lower()) not in ("", "svg", "pdf"):
        raise BrainlessError("figures can be svg or pdf")
    return form or None


def _checked(run: Run) -> Run:
    """Return the argument if it is a Run, and otherwise raise a clear error."""
    if not isinstance(run, Run):
        raise BrainlessError(f"give a run, as open_run returns it, not a {type(run).__name__}")
    return run
