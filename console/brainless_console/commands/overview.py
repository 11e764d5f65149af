"""Prints a run's results as curves and words, and its system's own views."""

from collections.abc import Mapping, Sequence
from math import inf, isnan

from rich.rule import Rule
from rich.text import Text

from brainless_console.commands.output import out, picture_width, show
from brainless_console.commands.tables import show_frame, warn_if_provisional
from brainless_console.paper import captions
from brainless_console.render import grids, tables
from brainless_console.render.captions import contrast_name, findings
from brainless_console.render.estimates import plot
from brainless_console.render.opening import opening
from brainless_console.render.summaries import calibration_notes
from brainless_console.render.text import plain
from brainless_console.views import Shown, leading_views, show_figure, with_figures
from brainless_engine.analysis.curves import axes, curves
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.summary import summarise
from brainless_engine.analysis.titles import outcome_name

HEIGHT = 13  # lines of a plot
MOST_ROWS = 40  # of the table under a plot
MOST_OFFERED = 6  # names that are suggested for each option


def show_overview(answer: Answer) -> None:
    """Print the answer in short, each task's conditions and contrasts, and then the leading views and any claims.

    The contrasts are those of the query, or else the plan's primary one.
    """
    results, plan, outcome = answer.results, answer.plan, answer.outcome
    expressions = answer.query.contrasts or plan.primary
    asked, leading = answer.asking(contrasts=expressions), leading_views(answer)
    estimates = asked.estimates
    if plan.search and not (answer.query.contrasts or answer.query.levels or outcome):
        estimates = [each for each in estimates if each.contrast]  # the champion's view has the cells
    said = opening(summarise(asked), [made.finding for made in leading.values()], out.width)
    show(plain(plan.name, "bold"), said)
    nulls = calibration_notes(results.record, outcome)
    for task in (*map(str, plan.factors["task"]), None):  # a contrast between tasks belongs to none of them
        if task and any(each.levels.get("task") == task for each in estimates):
            title = ", ".join(filter(None, (f"{task}: {outcome_name(plan, task, outcome)}", nulls.get(task))))
            show("", Rule(plain(title, "bold"), align="left"))
        for name in ("", *expressions):
            if panel := [each for each in estimates if each.levels.get("task") == task and each.name == name]:
                if name:
                    show("", plain(contrast_name(name, expressions), "bold"))
                _show_panel(panel, tabulate=bool(name) or not expressions)
    figures = list(with_figures(plan))
    for name in sorted(leading, key=lambda name: (name not in figures, name == "claims")):
        show("", Rule(Text(name.title(), "bold"), align="left"))
        _show_made(leading[name], "text")
    if out.is_terminal:  # which has scrolled the answer out of sight by now
        show("", Rule(Text("In short", "bold"), align="left"), said)
    _show_more_options(
        contrast=[name for name in plan.contrasts if name not in expressions],
        outcome=[name for name in plan.reported if {each.outcome for each in estimates} != {name}],
        view=figures,
        table=[*plan.analyses, *(["ranking"] if plan.search else [])],
    )


def _show_more_options(**options: Sequence[str]) -> None:
    """Print the options of `results` that would show what else the run holds, each with the names that it takes."""
    lines = []
    for option, names in options.items():
        if names:
            rest = f", and {len(names) - MOST_OFFERED:,} more" if len(names) > MOST_OFFERED else ""
            lines.append(f"  --{option} {', '.join(names[:MOST_OFFERED])}{rest}")
    if lines:
        show("", plain("\n".join(["More with results:", *lines]), "dim"))


def _show_panel(estimates: Sequence[Estimate], tabulate: bool) -> None:
    """Print one plot with its table and findings. Without `tabulate`, the table has only rows with failed trials."""
    lines = curves(estimates)
    if ranked := len(axes(estimates)) > 2 and lines[0].axis != "tick":  # no plot can show that many axes
        estimates, tabulate = sorted(estimates, key=lambda each: inf if isnan(each.value) else -each.value), True
    else:
        show(plot(lines, picture_width(), HEIGHT))
    show(Text(f"{'Highest first; ' if ranked else ''}{tables.basis(estimates)}", "dim"))
    header, rows = tables.estimate_grid(estimates)
    rows = [row for row, estimate in zip(rows, estimates, strict=True) if tabulate or estimate.failed]
    if rows:
        show(grids.table(grids.Grid(header, rows[:MOST_ROWS])))
    if len(rows) > MOST_ROWS:
        show(f"and {len(rows) - MOST_ROWS:,} more rows; see --table")
    if words := findings(lines, MOST_ROWS, crossings=True):
        show(words)


def show_view(answer: Answer, name: str, asked: Mapping[str, str], form: str) -> None:
    """Print one of the system's own views: its picture in the form `text`, or its numbers in any other."""
    _show_made(show_figure(answer, name, asked), form)


def _show_made(made: Shown, form: str) -> None:
    """Print a view that has been made: its figure as text if it has one, and otherwise its numbers."""
    if form == "text" and made.figure:
        show(made.picture(picture_width(), max(HEIGHT + 1, min(out.height - 8, 30))))
    else:
        warn_if_provisional(made.answer.results)
        words = made.words if form == "text" else captions.warned(made.answer, captions.of_view(made))
        show_frame(made.frame(), words, form, grids.BRIEF if form == "text" else grids.FULL)
