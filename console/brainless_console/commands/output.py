"""What commands print. Results go to standard output, and progress to standard error."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.text import Text

from brainless_console.render.text import SMALLEST_PICTURE, plain, to_ascii
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs.record import Record
from brainless_engine.runs.record.status import Status

WIDEST_PICTURE = 110  # columns

sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def drawn(renderable: RenderableType) -> RenderableType:
    """In ASCII, if that was asked for or is all that the terminal takes."""
    if not (os.environ.get("BRAINLESS_ASCII") or out.options.ascii_only):
        return renderable
    return Segments([Segment(to_ascii(text), style) for text, style, _ in out.render(renderable)])


def picture_width() -> int:
    return min(max(out.width, SMALLEST_PICTURE[0]), WIDEST_PICTURE)


def show(*renderables: RenderableType) -> None:
    for renderable in renderables:
        out.print(drawn(renderable), soft_wrap=isinstance(renderable, Text) and renderable.overflow == "ignore")


def show_notes(file: PlanFile) -> PlanFile:
    """Say where the plan that runs departs from what the user gave, and hand it back."""
    for note in file.notes:
        show_note(note)
    return file


def show_note(note: str) -> None:
    err.print(plain(f"Note: {note}"), soft_wrap=True)


def show_warning(sentence: str) -> None:
    err.print(plain(sentence, "yellow"), soft_wrap=True)


def show_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def show_path(path: Path) -> None:
    out.print(plain(path), soft_wrap=True)


def summary(record: Record, status: Status) -> dict[str, Any]:
    """The object that `--json` prints for a run."""
    return {
        "run": str(record.path),
        "id": record.id,
        "trials_done": status.done,
        "trials_failed": status.failed,
        "trials_total": status.total,
        **status.model_dump(mode="json", exclude_none=True),
    }
