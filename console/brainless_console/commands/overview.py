"""A run's results as curves, tables and words, for a terminal or a log."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rich.rule import Rule
from rich.text import Text

from brainless_console.commands.output import err, out, picture_width, show
from brainless_console.render import grids, tables
from brainless_console.render.captions import contrast_name, findings, scope
from brainless_console.render.plots import plot
from brainless_console.render.summaries import calibration_notes
from brainless_console.render.text import plain
from brainless_console.systems import exhibit, exhibits
from brainless_engine.analysis.curves import curves
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.titles import outcome_name
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import MAIN
from brainless_engine.runs.record import Record
from brainless_engine.systems.parameters import format_value

if TYPE_CHECKING:
    import pandas as pd

HEIGHT = 13
MOST_ROWS = 40  # under a plot
MOST_PRINTED = 1000
MOST_OFFERED = 6
PROVISIONAL = Text("Provisional: the run is not finished.", "yellow")


def show_overview(answer: Answer) -> None:
    """For each task, the conditions and then the given contrasts, or else the plan's primary one."""
    results, plan, outcome = answer.results, answer.plan, answer.outcome
    expressions = answer.query.contrasts or plan.primary
    estimates = answer.estimate([outcome], expressions)
    show(plain(plan.name, "bold"), *([plain(plan.question)] if plan.question else []))
    if picked := [f"{factor} {', '.join(map(format_value, levels))}" for factor, levels in answer.query.levels.items()]:
        show(plain(f"Only at {'; '.join(picked)}."))
    if results.means.provisional:
        show(PROVISIONAL)
    nulls = calibration_notes(results.record, outcome)
    for task in (*map(str, plan.factors["task"]), None):  # a contrast between tasks belongs to none of them
        if task and any(each.levels.get("task") == task for each in estimates):
            title = ", ".join(filter(None, (f"{task}: {outcome_name(plan, task, outcome)}", nulls.get(task))))
            show("", Rule(plain(title, "bold"), align="left"))
        for name in ("", *expressions):
            if panel := [each for each in estimates if each.levels.get("task") == task and each.name == name]:
                if name:
                    show("", plain(contrast_name(name, expressions), "bold"))
                _panel(panel, tabulate=bool(name) or not expressions)
    views, own = exhibits(plan), plan.analyses
    # What answers the question comes last, where a terminal leaves it in sight.
    for name in (name for name, view in views.items() if view.leading and results.means.leading.min()):
        show("", Rule(Text(name.title(), "bold"), align="left"))
        show_exhibit(results, name, {}, "text")
    for name in (*(name for name, each in own.items() if each.leading), *["claims"] * bool(plan.claims)):
        show("", Rule(Text(name.title(), "bold"), align="left"))
        show_table(answer.asking(table=name, outcome=MAIN, contrasts={}, levels={}), "text")
    _offer(
        contrast=[name for name in plan.contrasts if name not in expressions],
        outcome=[name for name in plan.reported if {each.outcome for each in estimates} != {name}],
        view=[*views],
        table=[*own],
    )


def _offer(**options: Sequence[str]) -> None:
    """What else the run holds, by the option that shows it."""
    lines = []
    for option, names in options.items():
        rest = f", and {len(names) - MOST_OFFERED:,} more" * (len(names) > MOST_OFFERED)
        lines += [f"  --{option} {', '.join(names[:MOST_OFFERED])}{rest}"] * bool(names)
    if lines:
        show("", plain("\n".join(["More with results:", *lines]), "dim"))


def _panel(estimates: Sequence[Estimate], tabulate: bool) -> None:
    lines = curves(estimates)
    show(plot(lines, picture_width(), HEIGHT), Text(tables.basis(estimates), "dim"))
    header, rows = tables.estimate_grid(estimates)
    rows = [row for row, estimate in zip(rows, estimates, strict=True) if tabulate or estimate.failed]
    if rows:
        show(grids.table(grids.Grid(header, rows[:MOST_ROWS])))
    if len(rows) > MOST_ROWS:
        show(f"and {len(rows) - MOST_ROWS:,} more rows; see --table")
    if words := findings(lines, MOST_ROWS, crossings=True):
        show(words)


def show_table(answer: Answer, form: str) -> None:
    """In the form `text`, `csv` or `json`."""
    _warn(answer.results)
    if answer.query.table == "trials":
        _show_trials(answer.results.record, form)
        return
    if form != "text" or answer.query.table not in ("cells", "contrasts"):
        from brainless_engine.analysis.catalogue import finding

        _show_frame(*finding(answer), form, grids.BRIEF)
        return
    if not (estimates := answer.estimates):
        raise BrainlessError("the plan has no contrasts; give one with --contrast")
    shown = " and ".join(dict.fromkeys(each.outcome for each in estimates))
    show(grids.table(tables.estimate_grid(estimates)), Text(f"{shown}; {tables.basis(estimates)}", "dim"))
    show(*filter(None, [tables.table_notes(estimates), plain(scope(estimates), "dim")]))


def show_exhibit(results: Results, name: str, asked: Mapping[str, str], form: str) -> None:
    """One of the system's own pictures, or its numbers."""
    made = exhibit(results, name, asked)
    if form == "text":
        show(made.picture(picture_width(), max(HEIGHT + 1, min(out.height - 8, 30))))
    else:
        _warn(results)
        _show_frame(made.frame(), "", form)


def _warn(results: Results) -> None:
    """On standard error, so that a table can be piped."""
    if results.means.provisional:
        err.print(PROVISIONAL)


def _show_trials(record: Record, form: str) -> None:
    """There can be millions, so they are never all held at once."""
    from brainless_engine.analysis.trials import TrialTable

    table = TrialTable(record)
    if form == "text":
        _show_head(table.head(MOST_PRINTED), len(table), "", grids.FULL)
    else:
        _print_frames(table.frames(), form)


def _show_frame(frame: "pd.DataFrame", words: str, form: str, digits: int = grids.FULL) -> None:
    if form == "text":
        _show_head(frame.head(MOST_PRINTED), len(frame), words, digits)
    else:
        _print_frames([frame], form)


def _show_head(head: "pd.DataFrame", rows: int, words: str, digits: int) -> None:
    """The start of a table that has so many rows."""
    common, grid = grids.trimmed(grids.frame_grid(head, digits))
    more = f"and {rows - len(head):,} more rows; --csv prints them all" if rows > len(head) else ""
    show(*filter(None, [plain(common, "dim"), grids.table(grid) if grid.rows else "", more, plain(words)]))


def _print_frames(frames: Iterable["pd.DataFrame"], form: str) -> None:
    """The rows of these frames as one table, in the form `csv` or `json`."""
    from brainless_engine.analysis.tables import records, write_csv

    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # whatever the locale: labels stay apart
    for number, frame in enumerate(frames):
        if form == "csv":
            write_csv(frame, sys.stdout, header=not number)
        else:
            print(", " if number else "[", json.dumps(records(frame))[1:-1], sep="", end="")
    print("]\n" if form == "json" else "", end="", flush=True)
