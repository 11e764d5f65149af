"""A run's results as curves, tables and words, for a terminal or a log."""

import sys
from collections.abc import Mapping, Sequence
from itertools import islice

from rich.rule import Rule
from rich.text import Text

from brainless_console.commands.output import err, out, show, show_json
from brainless_console.show import tables
from brainless_console.show.captions import contrast_name, findings, outcome_name
from brainless_console.show.plots import plot
from brainless_console.show.summaries import calibration_notes
from brainless_console.show.text import plain
from brainless_engine.analysis.curves import curves
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.errors import BrainlessError

HEIGHT = 13
MOST_ROWS = 40  # under a plot
MOST_PRINTED = 1000


def show_overview(results: Results, outcome: str = "raw", expressions: Mapping[str, str] | None = None) -> None:
    """For each task, the conditions and then the given contrasts, or else the plan's primary one."""
    plan = results.plan
    expressions = expressions or dict(islice(plan.contrasts.items(), 1))
    estimates = results.everything([outcome], expressions)
    show(plain(plan.name, "bold"), *([plain(plan.question)] if plan.question else []))
    if results.means.provisional:
        show(Text("Provisional: the run is not finished.", "yellow"))
    nulls = calibration_notes(results.record)
    for task in (*map(str, plan.factors["task"]), None):  # a contrast between tasks belongs to none of them
        if task:
            title = ", ".join(filter(None, (f"{task}: {outcome_name(plan, task, outcome)}", nulls.get(task))))
            show("", Rule(plain(title, "bold"), align="left"))
        for name in ("", *expressions):
            if own := [each for each in estimates if each.levels.get("task") == task and each.name == name]:
                if name:
                    show("", plain(contrast_name(name, expressions), "bold"))
                _panel(own, tabulate=bool(name) or not expressions)


def _panel(estimates: Sequence[Estimate], tabulate: bool) -> None:
    show(plot(curves(estimates), min(out.width, 110), HEIGHT), Text(tables.basis(estimates), "dim"))
    header, rows = tables.estimate_grid(estimates)
    rows = [row for row, estimate in zip(rows, estimates, strict=True) if tabulate or estimate.failed]
    if rows:
        show(tables.table(tables.Grid(header, rows[:MOST_ROWS])))
    if len(rows) > MOST_ROWS:
        show(f"and {len(rows) - MOST_ROWS:,} more rows; see --table")
    if words := findings(curves(estimates), MOST_ROWS):
        show(words)


def show_table(
    results: Results, name: str, outcome: str | None, expressions: Mapping[str, str] | None, form: str
) -> None:
    """One table, in the form `text`, `csv` or `json`."""
    from brainless_engine.analysis import tables as frames

    if results.means.provisional:
        err.print("Provisional: the run is not finished.", style="yellow")
    outcomes = [outcome or "raw"] if outcome or form == "text" else []
    if name in ("cells", "contrasts"):
        estimates = results.cells(outcomes) if name == "cells" else results.contrasts(outcomes, expressions=expressions)
        if form == "text":
            if not estimates:
                raise BrainlessError("the plan has no contrasts; give one with --contrast")
            show(
                tables.table(tables.estimate_grid(estimates)), Text(f"{outcomes[0]}; {tables.basis(estimates)}", "dim")
            )
            show(*filter(None, [tables.notes(estimates)]))
            return
        frame = (frames.cells if name == "cells" else frames.contrasts)(results.plan, estimates)
    else:
        frame = frames.trials(results.record) if name == "trials" else frames.calibration(results)
    if form == "csv":
        frames.write_csv(frame, sys.stdout)
    elif form == "json":
        show_json(frames.records(frame))
    else:
        constant = [column for column in frame if len(frame) > 1 and frame[column].nunique(dropna=False) == 1]
        for column, value in zip(
            constant, tables.frame_grid(frame[constant].head(1)).rows[0] if constant else (), strict=True
        ):
            show(*([plain(f"{column}: {value}", "dim")] if value else []))
        show(tables.table(tables.frame_grid(frame.drop(columns=constant).head(MOST_PRINTED))))
        if len(frame) > MOST_PRINTED:
            show(f"and {len(frame) - MOST_PRINTED:,} more rows; --csv prints them all")
