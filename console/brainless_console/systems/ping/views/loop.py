"""What the loop saves and what it costs: rates and accuracy against its strength."""

from math import isnan

from brainless_console.render.text import count, number
from brainless_console.systems.ping.choices import AT, STRENGTH, compared, series
from brainless_engine.analysis.curves import Curve
from brainless_engine.analysis.plots import curves_panel
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.sentences import largest_difference
from brainless_engine.analysis.titles import tick
from brainless_engine.systems.analyses import Finding, View
from brainless_engine.systems.parameters import format_value
from brainless_engine.systems.ping.block import scored


def loop(answer: Answer, at: str) -> Finding:
    """Plot the rates and the accuracy against the loop's strength, or the rhythm if the task has no score."""
    plan, cells = answer.plan, series(answer.evidence)[at]
    outcome, quantity = ("raw", "Accuracy") if scored(cells[0]) else ("rhythm", "Rhythm contrast")
    found = {(*each.weights, each.outcome): each for each in answer.results.cells()}
    estimates = {name: [found[cell.id, name] for cell in cells] for name in plan.outcomes}
    rows = [
        (cell, name, e.value, e.low, e.high)
        for name, own in estimates.items()
        for cell, e in zip(cells, own, strict=True)
    ]
    rates = [Curve(name, STRENGTH, estimates[f"{name.lower()}_rate"]) for name in "EI"]
    score = [Curve("", STRENGTH, estimates[outcome])]
    weakest, strongest = (tick(cells[end].levels[STRENGTH]) for end in (0, -1))
    subject, blocks = plan.system.subject(cells[0]), estimates["e_rate"][0].blocks
    return Finding(
        answer.evidence.frame(rows, ["outcome", "mean", "low", "high"]),
        f"From strength {weakest} to {strongest}{f', {subject}' if subject else ''},"
        f" the mean E rate {_change(estimates['e_rate'], ' Hz', with_fold=True)},"
        f" and mean {quantity.lower()} {_change(estimates[outcome])}."
        f" {count(blocks, 'block')}, {'95%' if blocks > 1 else 'no'} intervals.",
        f"{at}: rates and {quantity.lower()} against the loop's strength",
        [[curves_panel(rates, quantity="Rate, Hz"), curves_panel(score, quantity=quantity)]],
    )


def _between(one: Estimate, operator: str, other: Estimate) -> Estimate | None:
    """Estimate the difference or the ratio of two cells that differ only in the loop's strength."""
    expression = f" {operator} ".join(f"{STRENGTH}[{format_value(each.levels[STRENGTH])}]" for each in (one, other))
    contrasts = one.results.contrasts([one.outcome], {"change": expression}) if one is not other else []
    return next((each for each in contrasts if one.weights.keys() <= each.weights.keys()), None)


def _fold(higher: Estimate, lower: Estimate) -> str:
    """Say how many times as high one cell is as the other, unless a silent block leaves that undefined."""
    if (ratio := _between(higher, "/", lower)) is None or isnan(ratio.value):
        return ""
    span = "" if isnan(ratio.low) else f"; {number(ratio.low)} to {number(ratio.high)}"
    return f", or {number(ratio.value)}-fold (geometric mean over blocks{span})"


def _change(curve: list[Estimate], unit: str = "", with_fold: bool = False) -> str:
    """Say how an outcome differs between the weakest and the strongest loop, by the verdict on that contrast."""
    first, last = curve[0], curve[-1]
    change = _between(last, "-", first)
    if change is None or isnan(change.value):
        return "cannot be compared"
    seen = f"from {number(first.value)} to {number(last.value)}{unit}"
    if change.side:
        verb, higher, lower = ("rises", last, first) if change.side > 0 else ("falls", first, last)
        return f"{verb} {seen}{_fold(higher, lower) if with_fold else ''}"
    bound = "" if isnan(change.verdict.low) else largest_difference([change])
    return (
        f"changes by at most {bound}{unit} ({seen} here)" if bound else f"goes {seen}, in too few blocks for a verdict"
    )


VIEW: RunView = View(
    loop,
    "Rates and accuracy against the loop's strength",
    lambda plan: compared(plan) == STRENGTH,
    leading=True,
    has_figure=True,
    choices=[AT],
)
