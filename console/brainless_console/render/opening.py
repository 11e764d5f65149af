"""The lines with which results open on a terminal: the question, and what was found."""

import textwrap
from collections.abc import Sequence

from rich.text import Text

from brainless_console.render.text import plain, safe
from brainless_engine.analysis.summary import Summary

ALIGNED = 120  # columns from which the findings stand in a column of their own


def opening(summary: Summary, answers: Sequence[str], width: int | None, marked: str = "") -> Text:
    """Write a summary in lines of that width, or unbroken.

    `answers` are the findings of the views that answer the question. The `marked` task's lines get a pointer.
    """

    def wrapped(text: str, style: str = "", first: str = "", later: int = 0) -> Text:
        room = max(20, width or len(first + text))
        return plain(textwrap.fill(text, room, initial_indent=first, subsequent_indent=" " * later), style)

    lines = [wrapped(summary.question, "bold"), wrapped(" ".join(summary.limits), "yellow"), *map(wrapped, answers)]
    longest = max((len(line.subject) for line in summary.lines), default=0)
    indent = min(width // 3, longest + 4) if width and width >= ALIGNED else 2
    for task, subject, finding in summary.lines:
        start = f"{'▶' if task == marked else '·'} {safe(subject)}:"
        lines.append(line := wrapped(finding, first=f"{start} ".ljust(indent), later=indent))
        line.stylize("bold color(32)" if task == marked else "bold", 0, len(start))
    return Text("\n").join(filter(None, [*lines, wrapped(summary.sides, "dim")]))
