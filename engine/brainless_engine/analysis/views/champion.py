"""A search's champions, with their scores on fresh blocks beside those of the plan's own settings."""

import math

from brainless_engine.analysis import surfaces
from brainless_engine.analysis.columns import with_levels
from brainless_engine.analysis.query import Answer, RunView
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.search.champions import Score, scores
from brainless_engine.analysis.sentences import briefly_averaged, figures, largest_difference
from brainless_engine.analysis.titles import outcome_name
from brainless_engine.analysis.views import progress
from brainless_engine.figures.description import Axis, Intervals, Listing, Panel
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.search.schema import OWN, SETTINGS
from brainless_engine.systems.analyses import Choice, Finding, View
from brainless_engine.systems.parameters import format_value

MOST_SAID = 6  # scores that get a sentence
COLUMNS = "contrast outcome mean low high own gain gain_low gain_high verdict held_out blocks note"


def _span(estimate: Estimate) -> tuple[float, float, float]:
    return estimate.value, estimate.low, estimate.high


def _held_out(plan: Plan, score: Score) -> bool:
    return bool(plan.search and score.tuned.levels.get("task") in plan.search.held_out)


def _names(plan: Plan, found: list[Score]) -> list[str]:
    """Name each score by what tells it from the others."""
    levels = [{factor: level for factor, level in each.tuned.levels.items() if factor != SETTINGS} for each in found]
    labelled = len({each.champion.label for each in found}) > 1
    return [
        (f"{each.champion.label}, " if labelled else "") + name + (" (held out)" if _held_out(plan, each) else "")
        for each, name in zip(found, surfaces.names(plan, levels), strict=True)
    ]


def _sentence(name: str, score: Score) -> str:
    """Say what a champion scores, and how that compares with the plan's own settings."""
    tuned, own, gain = score[1:]
    if math.isnan(tuned.value):
        return f"{name}: no score; {tuned.note}."
    value, low, high, usual = figures(*_span(tuned), own.value)
    average, interval = briefly_averaged(tuned), "" if math.isnan(tuned.low) else f" [{low}, {high}]"
    quantity = f"{tuned.name} in {average[0].lower()}{average[1:]}" if tuned.name else average
    start = f"{name}: {quantity} is {value}{interval}"
    if math.isnan(gain.value):
        return f"{start}; the plan's own settings have no score: {own.note}."
    if gain.side:
        return f"{start}, {gain.verdict.word} than the plan's own {usual}."
    bound = "" if math.isnan(gain.verdict.low) else largest_difference([gain])
    unclear = f"no difference larger than {bound}" if bound else "no verdict"
    return f"{start}, against the plan's own {usual}: {unclear}."


def make(answer: Answer, of: str) -> Finding:
    """Tabulate each champion's score beside that of the plan's own settings, and draw the one named `of`."""
    plan, found = answer.plan, scores(answer.results, answer.outcome)
    rows = [
        (
            *(tuned.name, tuned.outcome, *_span(tuned), own.value, *_span(gain), gain.verdict.word),
            *(_held_out(plan, score), tuned.blocks, tuned.note),
        )
        for score in found
        for tuned, own, gain in [score[1:]]
    ]
    frame = with_levels(plan, [{**each.tuned.levels, **each.champion.values} for each in found], rows, COLUMNS.split())
    if not plan.search:
        return Finding(frame, "Only a search has a champion. `confirm --best 1` scores a grid's best cell afresh.")
    if not found:
        why = "until the search has ended" if plan.undecided else "since every point had a failed trial or no score"
        so_far = progress.make(answer, progress.options(answer.evidence)[0])
        return so_far._replace(frame=frame, words=f"There is no champion {why}.\n{so_far.words}")

    names = _names(plan, found)
    shown = found[names.index(of)]
    task, tuned = shown.tuned.levels.get("task"), shown.tuned
    quantity = outcome_name(plan, str(task), tuned.outcome) if task else f"{tuned.outcome}, mean over the tasks"
    cells = [plan.cells[cell] for cell in shown.own.weights]
    values = [
        (name, format_value(value), ", ".join({format_value(c.values[name]): 0 for c in cells if name in c.values}))
        for name, value in shown.champion.values.items()
    ]
    spans = {shown.champion.label: _span(tuned), OWN: _span(shown.own)}
    axis = Axis(f"{tuned.name} in {quantity}" if tuned.name else quantity)
    panels: list[Panel] = [Listing(["parameter", "champion", OWN], values), Intervals(axis, spans)]
    basis = f"From {tuned.blocks:,} fresh blocks, which the search never met, with 95% intervals."
    if plan.fixed_blocks:
        basis = f"No blocks are fresh, so this may overstate the champion elsewhere: {plan.fixed_blocks.reason}."
    if partial := [note for each in found for e in each[1:] if (note := e.note) and not math.isnan(e.value)]:
        basis += f" Note: {partial[0]}."
    several = len({each.champion.label for each in found}) > 1
    picking = " Picking the best of several champions overstates it again." if several else ""
    sentences = [_sentence(*each) for each in sorted(zip(names, found, strict=True), key=lambda each: each[0] != of)]
    more = [f"The table has {len(sentences) - MOST_SAID:,} more."] if sentences[MOST_SAID:] else []
    words = f"{' '.join([*sentences[:MOST_SAID], *more, basis])}{picking}\n`confirm` makes a plan from the champion."
    return Finding(frame, words, f"{of}: the champion, and its {axis.label}", [panels])


VIEW: RunView = View(
    make,
    "The best settings that the search found, scored on fresh blocks",
    lambda plan: plan.search,
    leading=True,
    has_figure=True,
    choices=[
        Choice("of", "Which score", lambda evidence: _names(evidence.results.plan, scores(evidence.results)) or [""])
    ],
)
