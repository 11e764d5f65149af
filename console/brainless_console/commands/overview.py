"""Prints a run's results as curves and words, and its system's own views."""

from collections.abc import Mapping, Sequence

from rich.rule import Rule
from rich.text import Text

from brainless_console.commands.output import out, picture_width, show
from brainless_console.commands.tables import PROVISIONAL, show_frame, show_table, warn_if_provisional
from brainless_console.paper import captions
from brainless_console.render import grids, tables
from brainless_console.render.captions import contrast_name, findings
from brainless_console.render.estimates import plot
from brainless_console.render.summaries import calibration_notes
from brainless_console.render.text import plain
from brainless_console.views import offered, show_figure
from brainless_engine.analysis.curves import curves
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.titles import outcome_name
from brainless_engine.plan.schema import MAIN
from brainless_engine.systems.parameters import format_value

HEIGHT = 13  # lines of a plot
MOST_ROWS = 40  # of the table under a plot
MOST_OFFERED = 6  # names that are suggested for each option


def show_overview(answer: Answer) -> None:
    """Print each task's conditions and contrasts, then the system's leading views and tables, and any claims.

    The contrasts are those of the query, or else the plan's primary one.
    """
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
                _show_panel(panel, tabulate=bool(name) or not expressions)
    views, whole = offered(plan), answer.asking(outcome=MAIN, contrasts={}, levels={})
    figures = [name for name, view in views.items() if view.has_figure]
    # What answers the question comes last, where a terminal leaves it in sight: figures, tables, and then the claims.
    for name in sorted(views, key=lambda name: (name not in figures, name == "claims")):
        if views[name].leading and (name not in figures or results.means.leading.min()):
            show("", Rule(Text(name.title(), "bold"), align="left"))
            if name in figures:
                show_view(whole, name, {}, "text")
            else:
                show_table(whole.asking(table=name), "text")
    _show_more_options(
        contrast=[name for name in plan.contrasts if name not in expressions],
        outcome=[name for name in plan.reported if {each.outcome for each in estimates} != {name}],
        view=figures,
        table=[*plan.analyses],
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
    show(plot(lines, picture_width(), HEIGHT), Text(tables.basis(estimates), "dim"))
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
    made = show_figure(answer, name, asked)
    if form == "text":
        show(made.picture(picture_width(), max(HEIGHT + 1, min(out.height - 8, 30))))
    else:
        warn_if_provisional(answer.results)
        show_frame(made.frame(), captions.warned(answer, captions.of_view(made)), form)
