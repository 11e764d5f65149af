"""Prints a table of results as text, CSV, JSON, LaTeX or Markdown."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.text import Text

from brainless_console.commands.output import err, show
from brainless_console.render import grids, tables
from brainless_console.render.captions import scope
from brainless_console.render.text import plain
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Results
from brainless_engine.errors import BrainlessError

if TYPE_CHECKING:
    import pandas as pd

MOST_PRINTED = 1000  # rows of a table in text
FOR_PAPER = ("latex", "markdown")
NO_CONTRASTS = "the plan has no contrasts; give one with --contrast"
PROVISIONAL = Text("Provisional: the run is not finished.", "yellow")


def show_table(answer: Answer, form: str) -> None:
    """Print the table that the query names, in the form `text`, `csv`, `json`, `latex` or `markdown`."""
    warn_if_provisional(answer.results)
    if form in FOR_PAPER:
        _show_for_paper(answer, form)
        return
    if answer.query.table == "trials":
        _show_trials(answer.results, form)
        return
    if form != "text" or answer.query.table not in ("cells", "contrasts"):
        from brainless_engine.analysis.catalogue import finding

        frame, words, *_ = finding(answer)
        show_frame(frame, words, form, grids.BRIEF)
        return
    if not (estimates := answer.estimates):
        raise BrainlessError(NO_CONTRASTS)
    shown = " and ".join(dict.fromkeys(each.outcome for each in estimates))
    show(grids.table(tables.estimate_grid(estimates)), Text(f"{shown}; {tables.basis(estimates)}", "dim"))
    show(*filter(None, [tables.table_notes(estimates), plain(scope(estimates), "dim")]))


def warn_if_provisional(results: Results) -> None:
    """Say that the run is not finished, if so. That goes to standard error, so that a table can be piped."""
    if results.means.provisional:
        err.print(PROVISIONAL)


def _show_for_paper(answer: Answer, form: str) -> None:
    """Print the query's table, rounded and captioned. As on a screen, estimates are of one outcome for each task."""
    from brainless_console.paper import captions
    from brainless_engine.analysis import tables as frames
    from brainless_engine.analysis.catalogue import finding

    if (name := answer.query.table) == "trials":
        raise BrainlessError("the trials are data, and not a table for a paper; use --csv")
    if name not in ("cells", "contrasts"):
        frame, words, *_ = finding(answer)
    elif estimates := answer.estimates:
        frame = (frames.cells if name == "cells" else frames.contrasts)(answer.plan, estimates)
        words = captions.of_table(estimates)
    else:
        raise BrainlessError(NO_CONTRASTS)
    show_frame(frame, captions.warned(answer, words), form)


def _show_trials(results: Results, form: str) -> None:
    """Print the table of trials. There can be millions, so they are never all held in memory at once."""
    from brainless_engine.analysis.trials import TrialTable

    table = TrialTable(results.record)
    if form == "text":
        _show_head(table.head(MOST_PRINTED), len(table), "", grids.FULL)
    else:
        _print_frames(table.frames(), form)


def show_frame(frame: "pd.DataFrame", words: str, form: str, digits: int = grids.FULL) -> None:
    """Print a data frame in any form. CSV and JSON have every digit, and lack the `words`."""
    if form == "text":
        _show_head(frame.head(MOST_PRINTED), len(frame), words, digits)
    elif form in FOR_PAPER:
        from brainless_console.paper.tables import written

        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        print(written(frame, form, words), end="", flush=True)
    else:
        _print_frames([frame], form)


def _show_head(head: "pd.DataFrame", rows: int, words: str, digits: int) -> None:
    """Print the first rows of a table that has `rows` in all, and then the words that describe it."""
    common, grid = grids.trimmed(grids.frame_grid(head, digits))
    more = f"and {rows - len(head):,} more rows; --csv prints them all" if rows > len(head) else ""
    show(*filter(None, [plain(common, "dim"), grids.table(grid) if grid.rows else "", more, plain(words)]))


def _print_frames(frames: Iterable["pd.DataFrame"], form: str) -> None:
    """Print the rows of these frames as one table, in the form `csv` or `json`."""
    from brainless_engine.analysis.tables import records, write_csv

    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # so that no label loses a letter
    for number, frame in enumerate(frames):
        if form == "csv":
            write_csv(frame, sys.stdout, header=not number)
        else:
            print(", " if number else "[", json.dumps(records(frame))[1:-1], sep="", end="")
    print("]\n" if form == "json" else "", end="", flush=True)
