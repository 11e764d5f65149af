"""Printing for the commands. Results go to standard output, and progress and warnings to standard error."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.text import Text

from brainless_console.render.text import SMALLEST_PICTURE, plain, to_ascii
from brainless_engine import Run
from brainless_engine.runs.record.notebook import Notebook
from brainless_engine.runs.record.status import Status

WIDEST_PICTURE = 110  # columns

sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def drawn(renderable: RenderableType) -> RenderableType:
    """Convert a picture or table to ASCII, if the user asked for that or the terminal takes nothing else."""
    if not (os.environ.get("BRAINLESS_ASCII") or out.options.ascii_only):
        return renderable
    return Segments([Segment(to_ascii(text), style) for text, style, _ in out.render(renderable)])


def picture_width() -> int:
    """Return the columns to draw a picture in: the terminal's width, within the limits for a picture."""
    return min(max(out.width, SMALLEST_PICTURE[0]), WIDEST_PICTURE)


def show(*renderables: RenderableType) -> None:
    """Print to standard output, in ASCII where that is needed."""
    for renderable in renderables:
        out.print(drawn(renderable), soft_wrap=isinstance(renderable, Text) and renderable.overflow == "ignore")


def show_note(note: str) -> None:
    err.print(plain(f"Note: {note}"), soft_wrap=True)


def show_warning(sentence: str) -> None:
    err.print(plain(sentence, "yellow"), soft_wrap=True)


def show_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def show_path(path: Path) -> None:
    out.print(plain(path), soft_wrap=True)


def notebook_json(notebook: Notebook) -> dict[str, Any]:
    notes = [{"written": note.written.isoformat(), "text": note.text} for note in notebook.notes]
    return {"tags": notebook.tags, "notes": notes}


def run_json(run: Run, status: Status) -> dict[str, Any]:
    """Describe a run and its status as the object that `--json` prints."""
    return {
        "run": str(run.path),
        "id": run.id,
        "trials_done": status.done,
        "trials_failed": status.failed,
        "trials_total": status.total,
        **status.model_dump(mode="json", exclude_none=True),
        **notebook_json(run.notebook()),
    }
