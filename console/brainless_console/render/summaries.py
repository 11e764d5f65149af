"""Summaries of a plan before it runs, and of a run's progress and verification."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rich.table import Table
from rich.text import Text

from brainless_console.render.text import bar, count, duration, fitted, number, percent, plain, size
from brainless_engine.plan.estimate import estimate, recorded, slowdowns, trial_seconds
from brainless_engine.plan.limits import MOST_RECORDED
from brainless_engine.plan.pairing import pairing
from brainless_engine.plan.schema import GEOMETRIC, MAIN, Plan
from brainless_engine.runs.record import Record
from brainless_engine.runs.record.status import Status
from brainless_engine.systems.parameters import format_value

if TYPE_CHECKING:
    from brainless_engine.analysis.verify import Check

STATE_STYLES = {
    "queued": "cyan",
    "running": "bold cyan",
    "paused": "yellow",
    "interrupted": "bold yellow",
    "failed": "bold red",
    "damaged": "bold red",
    "completed": "green",
}


def plan_summary(plan: Plan, workers: int, data: Sequence[str] = ()) -> Table:
    """Tabulate a plan's design, and its cost on that many workers. `data` are lines about the data that it reads."""
    cost = estimate(plan, workers)
    refined = more = ""
    if plan.refine:
        refined = f": {len(plan.cells):,}, and the rest from refining {plan.refine.axis}"
    if plan.precision and (cap := plan.precision.max_blocks) > plan.blocks:
        longest = duration(estimate(replace(plan, blocks=cap), workers).seconds)
        more = f", then more until intervals are {plan.precision.width:g} wide; at the cap of {cap:,}, about {longest}"
    rows = {
        **{factor: ", ".join(map(format_value, levels)) for factor, levels in plan.factors.items()},
        "contrasts": "\n".join(f"{name} = {expression}" for name, expression in plan.contrasts.items()) or "none",
        "cells": f"{sum(plan.expected_cells.values()):,}{refined}",
        "trials": f"{plan.expected_total:,}: {count(plan.blocks, 'block')} of {plan.trials:,} in each cell{more}",
        **(_search_rows(plan) if plan.search else {}),
        **({"measures": _measures_text(plan, workers)} if plan.measures else {}),
        **({"claims": ", ".join(plan.claims)} if plan.claims else {}),
        **({"data": "\n".join(data)} if data else {}),
        "pairing": "\n".join(pairing(plan)),
        "time": f"about {duration(cost.seconds)} on {count(workers, 'worker')}",
        **({"speed": "\n".join(slowed)} if (slowed := slowdowns(plan)) else {}),
        "memory": f"about {size(cost.memory)}",
        **(
            {"recording": f"at most {size(most)}, of {size(MOST_RECORDED)} allowed"} if (most := recorded(plan)) else {}
        ),
    }
    table = Table.grid(padding=(0, 2))
    for name, value in rows.items():
        table.add_row(plain(name, "bold"), plain(value))
    return table


def _search_rows(plan: Plan) -> dict[str, str]:
    """Describe a plan's search, with the rows that it changes in the summary."""
    search = plan.search
    assert search
    objective = f"{search.contrast} in {search.outcome}" if search.contrast else search.outcome
    searches = search.repeats * len(search.arms)
    lines = [
        f"{search.method}, for {search.goal} {objective}: {count(search.points, 'point')} in "
        f"{count(search.generations, 'generation')}" + (f", in each of {searches:,} searches" if searches > 1 else ""),
        *(f"{name} {dimension}" for name, dimension in search.space.items()),
        *([f"held out: {', '.join(search.held_out)}"] if search.held_out else []),
    ]
    return {
        "settings": "own, and each champion's",
        "trials": f"{plan.expected_total:,}: {count(search.blocks, 'block')} of {plan.trials:,} at each point, and "
        f"{plan.blocks:,} fresh ones in each cell",
        "search": "\n".join(lines),
    }


def _measures_text(plan: Plan, workers: int) -> str:
    """List a plan's measures with the time that they add, and name those that alone would double its trials' time."""

    def seconds(measures: Sequence[str]) -> float:
        return trial_seconds(plan.measuring(measures)) / workers

    kinds, bare = plan.cells[0].measures, seconds(())
    alone = {name: seconds([kind]) - bare for name, kind in zip(plan.measures, kinds, strict=True)}
    dear = ", ".join(f"{name} {duration(added)}" for name, added in alone.items() if added > max(bare, 1))
    price = f"they add about {(seconds(kinds) - bare) / bare:.0%} to the trials' time"
    return f"{', '.join(plan.measures)}\n{price}" + (f"; the dearest are {dear}" if dear else "")


def state(status: Status) -> Text:
    """Write a run's state, with any failed trials beside it so that they cannot be missed."""
    shown = Text(status.state, STATE_STYLES[status.state])
    return shown + Text(f", {status.failed:,} failed", "bold red") if status.failed else shown


def check_lines(checks: Sequence["Check"]) -> Text:
    """Write a line for each check of `verify` with its faults, and then whether the record is verified."""
    lines = []
    for name, checked, faults in checks:
        lines.append(
            Text.assemble(("FAILED", "bold red") if faults else ("ok    ", "green"), plain(f" {name}: {checked}"))
        )
        lines += [plain(f"       {fault}") for fault in faults]
    failed = any(check.faults for check in checks)
    return Text("\n").join(
        [*lines, Text("The record is NOT verified." if failed else "The record is verified.", "bold")]
    )


def headline(status: Status) -> Text:
    """Write a run's state and progress in one line."""
    facts = [f"{status.done:,} of {count(status.total, 'trial')}"]
    if status.state == "running":
        facts += [count(status.workers, "worker")]
        facts += [f"{duration(status.seconds_left)} left"] if status.seconds_left is not None else []
    return Text.assemble(state(status), f": {', '.join(facts)}", plain(f"; {status.note}" if status.note else ""))


def progress_note(status: Status) -> str:
    """Write the latest values of the last progress curve in one line, or nothing if there is none."""
    if not status.courses:
        return ""
    course = status.courses[-1]
    latest = [(name, values[-1]) for name, values in list(course.series.items())[1:] if values]
    figures = [f"{name.replace('_', ' ')} {value:.3g}" for name, value in latest if value is not None]
    return ", ".join([f"{course.label} {course.share:.0%}", *figures])


def calibration_notes(record: Record, outcome: str = MAIN) -> dict[str, str]:
    """Give each task's null in words, or how far its calibration has come.

    Where the outcome is a geometric mean, the null is one too.
    """
    plan, made = record.plan(), record.calibrations()
    needed: dict[str, set[str]] = {}
    for cell in plan.cells:
        if preparation := plan.calibrations.get(cell.id):
            needed.setdefault(cell.task, set()).add(preparation.id)

    geometric = {cell.task for cell in plan.cells if cell.id in plan.geometric and outcome in (MAIN, GEOMETRIC)}

    def note(task: str, ids: set[str]) -> str:
        ready = [made[each] for each in ids if each in made]
        if len(ids) > 1:
            return f"{len(ready)} of {len(ids)} nulls calibrated"
        if not ready:
            return "not calibrated yet"
        if task in geometric:
            return f"null {number(ready[0].geometric_mean)} (geometric)"
        return f"null {number(ready[0].null_mean)} ({f'n={len(ready[0].scores):,}' if ready[0].scores else 'analytic'})"

    return {task: note(task, ids) for task, ids in needed.items()}


def task_progress(status: Status, calibrations: dict[str, str], width: int, most: int | None = None) -> Table:
    """Tabulate each task's progress, in at most `most` lines."""
    tasks = list(status.tasks.items())
    shown = tasks if most is None or len(tasks) <= most else tasks[: most - 1]
    table = Table.grid(padding=(0, 1))
    for justify in ("left", "left", "right", "right", "right", "left", "left"):
        table.add_column(justify=justify, no_wrap=True)
    for (label, task), name in zip(shown, fitted((label for label, _ in shown), 16), strict=True):
        table.add_row(
            Text(name),
            bar(task.done, task.total, max(6, min(40, width - 72))),
            percent(task.done, task.total),
            f"{task.rate:,.{0 if task.rate >= 10 else 1}f}/s" if task.rate is not None else f"{task.done:,}",
            f"{duration(task.seconds_left)} left" if task.seconds_left is not None else "trials",
            Text(f" {task.failed:,} failed", "bold red" if task.failed else "dim"),
            Text(f" {calibrations.get(label, '')}"),
        )
    if len(shown) < len(tasks):
        table.add_row(Text(f"{len(tasks) - len(shown)} more", "dim"))
    return table
