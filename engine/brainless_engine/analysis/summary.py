"""The few lines with which results open: what was found on each task.

People quote these lines, so they say nothing that the verdicts do not. A side is named only where the verdict is clear.
"""

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

from brainless_engine.analysis.curves import Curve, axes, curves, panels, varying
from brainless_engine.analysis.plots import null_score
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.scales import numeric
from brainless_engine.analysis.sentences import (
    briefly_averaged,
    choice,
    covers_axis,
    figures,
    largest_difference,
    statement,
    two_sides,
)
from brainless_engine.analysis.titles import level_title, levels_title
from brainless_engine.systems.parameters import format_value

MOST_LINES = 6  # up to this many curves get a line each; with more, each task's verdicts are counted
MOST_LISTED = 5  # levels or settings that a sentence lists


class Line(NamedTuple):
    """One sentence of a summary."""

    task: str
    subject: str  # the task, and whatever else sets this line apart from the others
    finding: str


class Summary(NamedTuple):
    """A run's question, and what one contrast or the cells show of it."""

    question: str
    limits: Sequence[str]  # sentences on what the lines rest on, where that is not the whole of a finished run
    lines: Sequence[Line]
    sides: str  # what the contrast that the lines speak of compares


def summarise(answer: Answer, contrast: str | None = None) -> Summary:
    """Say what a contrast shows on each task. By default it is the first; the empty name stands for the cells.

    Only one contrast is summarised, since the verdicts' error rate is for all the estimates of one.
    """
    name = next(iter(answer.expressions), "") if contrast is None else contrast
    estimates = [each for each in answer.estimates if each.name == name and "tick" not in each.levels]
    picked = "; ".join(f"{factor} {', '.join(map(format_value, own))}" for factor, own in answer.query.levels.items())
    limits = {
        "Provisional: the run is not finished.": answer.results.means.provisional,
        f"Only at {picked}.": picked,
        "Blocks with a failed trial are left out.": any(e.failed and e.results.complete_blocks for e in estimates),
        f"Blocks in which {answer.outcome} is undefined are left out, so the rest are a selected sample.": any(
            e.undefined and e.results.complete_blocks for e in estimates
        ),
        "The champion was picked on these same blocks.": bool(answer.plan.search and answer.plan.fixed_blocks and name),
    }
    lines = []
    # The champion's view says what the cells of a search show.
    for label, own in _parts([] if answer.plan.search and not name else estimates):
        task = str(own[0].levels.get("task", "between tasks"))
        lines.append(Line(task, f"{task}, {label}" if label else task, _of_contrast(own) if name else _of_cells(own)))
    return Summary(answer.plan.question, [text for text in limits if limits[text]], lines, _sides_explained(estimates))


def _parts(estimates: Sequence[Estimate]) -> list[tuple[str, list[Estimate]]]:
    """Share the estimates among the lines: one for each of a contrast's few curves, or else for each task and run."""
    groups = panels(estimates).values()
    each_curve = [curves(own) for own in groups]
    few = sum(map(len, each_curve)) <= MOST_LINES and all(len(axes(own)) < 2 for own in groups)
    if few and estimates and estimates[0].contrast:
        return [(curve.label, curve.estimates) for own in each_curve for curve in own]
    found: dict[tuple[int, str], list[Estimate]] = {}
    for place, own in enumerate(groups):
        for each in own:
            found.setdefault((place, levels_title(each, {"run"} & each.levels.keys())), []).append(each)
    return [(label, own) for (_, label), own in found.items()]


def _sides_explained(estimates: Sequence[Estimate]) -> str:
    """Say which settings tell apart the two conditions of a contrast, or give the expression of any other kind."""
    if not (estimates and (contrast := estimates[0].contrast)):
        return ""
    plan, called = estimates[0].results.plan, estimates[0].name
    if not two_sides(estimates[0]):
        return f"{called} = {plan.contrasts[called]}" if called in plan.contrasts else ""
    if contrast.factor != "condition":
        return ""

    def described(estimate: Estimate) -> str:
        """Name the settings in which a contrast's two conditions differ, or nothing if they are too many to list."""
        ids = sorted(estimate.weights, key=lambda cell: -estimate.weights[cell])
        one, other = cells = [estimate.results.by_id[cell] for cell in ids]
        differing = [name for name, value in one.values.items() if other.values.get(name, value) != value]
        return "; ".join(
            f"'{level_title(plan, 'condition', cell.condition)}' has "
            + ", ".join(f"{name} {format_value(cell.values[name])}" for name in differing)
            for cell in (cells if 0 < len(differing) <= MOST_LISTED else ())
        )

    said, *others = set(map(described, estimates))
    return f"{said}." if said and not others else ""  # models or tasks may give the conditions other settings


def _with_interval(estimate: Estimate) -> str:
    kind = "95% interval" if estimate.interval.startswith("guarded") else "unguarded 95% interval"
    value, low, high, _ = figures(estimate.value, estimate.low, estimate.high, int(estimate.ratio))
    return value if isnan(estimate.low) else f"{value} ({kind} {low} to {high})"


def _of_cells(cells: Sequence[Estimate]) -> str:
    """Give the range of the means, and name the best as a pick: only a contrast can show that a cell is better."""
    average, known = briefly_averaged(cells[0]), [each for each in cells if not isnan(each.value)]
    if not known:
        return f"{average}: no estimate ({cells[0].note})."
    lowest, highest = (pick(known, key=lambda each: each.value) for pick in (min, max))
    least, most, earned = figures(lowest.value, highest.value, null := null_score(cells))
    chance = "" if isnan(null) else f"; random actions earn {earned}"
    missing = f" No mean for {len(cells) - len(known):,} of {len(cells):,} cells." if len(known) < len(cells) else ""
    if lowest.value == highest.value:
        seen = _with_interval(highest) if len(known) == 1 else f"{most} in {len(known):,} cells"
        return f"{average} is {seen}{chance}.{missing}"
    seen = f"{average} runs from {least} to {most} over {len(known):,} cells{chance}."
    best = lowest if lowest.best_end == "lowest" else highest
    return f"{seen} Picked as {best.best_end}: {choice(best, known, varying(cells))}.{missing}"


def _of_contrast(estimates: Sequence[Estimate]) -> str:
    """Say where a contrast is clearly on each side of no difference, and at how many places it is unclear."""
    first, lines = estimates[0], curves(estimates)
    assert first.contrast
    judged = [each for curve in lines for each in curve.estimates if not isnan(each.verdict.low)]
    if not judged or (len(lines) == 1 and not any(each.side for each in judged)):
        whole = lines[0] if len(lines) == 1 else Curve("", None, list(estimates))
        return f"{briefly_averaged(first)}{_compared(first)}: {statement(whole)}"

    clauses: list[str] = []

    def where(found: Sequence[Estimate]) -> str:
        place = _along(found, lines[0]) if len(lines) == 1 else _among(found, estimates)
        stretch = f" at each {lines[0].axis} tried"
        return place.removeprefix(stretch) if any(stretch in clause for clause in clauses) else place

    sides, neutral = two_sides(first), int(first.ratio)
    for sign, word, place in ((1, "higher", "above"), (-1, "lower", "below")):
        if found := [each for each in judged if each.side == sign]:
            claim = f"{word} for '{sides[0]}' than '{sides[1]}'" if sides and not clauses else word
            clauses.append(f"{claim if sides else f'{place} {neutral}'}{where(found)}")
    opening = f"{briefly_averaged(first)} is" if sides else f"{briefly_averaged(first)}: {first.name} is"
    said = [f"{opening} {', and '.join(clauses)}"]
    if len(estimates) == 1:
        size = "ratio" if first.ratio else "difference" if sides else "estimate"
        said.append(f"the {size} is {_with_interval(first)}")
    if not clauses:
        bound, settings = largest_difference(judged), f"{len(judged):,} settings"
        within = "no difference larger than" if first.contrast.balanced else f"no further from {neutral} than"
        finding = f"{within} {bound} at any of" if bound else "unclear at all"
        said = [f"{briefly_averaged(first)}{_compared(first)}: {finding} {settings}"]
    elif unclear := sum(not each.side for each in judged):
        said.append(f"unclear at {unclear:,} more")
    if lacking := len(estimates) - len(judged):
        said.append(f"no verdict at {lacking:,} more")
    return f"{'; '.join(said)}."


def _compared(estimate: Estimate) -> str:
    """Say what a contrast compares, for a sentence that names neither side as the higher."""
    return f", '{sides[0]}' against '{sides[1]}'" if (sides := two_sides(estimate)) else f", {estimate.name}"


def _along(found: Sequence[Estimate], curve: Curve) -> str:
    """Say at which levels of a curve these estimates lie. A range holds no level that was run and is not among them."""
    if not (axis := curve.axis):
        return ""
    every, own = ([each.levels[axis] for each in some] for some in (curve.estimates, found))
    if covers_axis(curve) and own == every:
        return f" at every {axis} tried"
    start = every.index(own[0])
    if len(own) > 2 and numeric(every) and covers_axis(curve) and every[start : start + len(own)] == own:
        return f" at each {axis} tried from {format_value(own[0])} to {format_value(own[-1])}"
    if len(own) > MOST_LISTED:
        return f" at {len(own):,} of {len(every):,} levels of {axis}"
    return f" at {axis} {', '.join(map(format_value, own))}"


def _among(found: Sequence[Estimate], estimates: Sequence[Estimate]) -> str:
    """Count some of the estimates, and name the levels that they all share."""
    shared = levels_title(found[0], [factor for factor in varying(estimates) if factor not in varying(found)])
    place = f" ({'each with ' if len(found) > 1 else ''}{shared})" if shared else ""
    return f" at {len(found):,} of {len(estimates):,} settings{place}"
