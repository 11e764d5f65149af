"""Says in words what estimates show. Every statement of a difference rests on `verdicts.judge`."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from brainless_engine.analysis.curves import Curve, varying
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.scales import numeric
from brainless_engine.analysis.spread import Spread, combined
from brainless_engine.analysis.titles import level_title, levels_title
from brainless_engine.analysis.verdicts import Reading, judge
from brainless_engine.kernels.lanes import Floats
from brainless_engine.plan.search.schema import SETTINGS
from brainless_engine.systems.analyses import rounded_up
from brainless_engine.systems.parameters import format_value

MOST_DIGITS = 9  # numbers that agree in this many differ only by rounding error


def averaged(estimate: Estimate) -> str:
    """Say which quantity an estimate averages, and how.

    Two averages of one score can favour opposite sides, so every statement of a verdict begins with this.
    """
    plan, cells = estimate.results.plan, [estimate.results.by_id[cell] for cell in estimate.weights]
    name = "raw" if estimate.geometric else estimate.outcome
    helps = {plan.averaged_columns[cell.id][name].help for cell in cells if name in plan.averaged_columns[cell.id]}
    if name == "normalised":
        quantity = "null-adjusted score"
    else:
        quantity = helps.pop() if len(helps) == 1 else "each task's score" if name == "raw" else name
    over_blocks = "geometric mean over blocks" if estimate.ratio else "mean over blocks"
    average = "geometric mean over trials" if estimate.geometric else over_blocks
    limits = filter(None, dict.fromkeys(map(plan.system.subject, cells)))
    if estimate.results.complete_blocks and name in plan.measures:
        average += " in which it is defined"
    return f"{quantity[:1].upper()}{quantity[1:]} ({', '.join([average, *limits])})"


def briefly_averaged(estimate: Estimate) -> str:
    """Name in a few words what an estimate averages, and how, with any limit on what it holds for."""
    plan, cells = estimate.results.plan, [estimate.results.by_id[cell] for cell in estimate.weights]
    name = "raw" if estimate.geometric else estimate.outcome
    columns = [plan.averaged_columns[cell.id].get(name) for cell in cells]
    quantity = {"raw": "score", "normalised": "null-adjusted score"}.get(name, name)
    if name == "raw" and len(helps := {column.help for column in columns if column}) == 1:
        quantity = helps.pop().removeprefix("mean ")
    limits = "".join(f" ({limit})" for limit in dict.fromkeys(map(plan.system.subject, cells)) if limit)
    return f"{'Geometric mean' if estimate.geometric or estimate.ratio else 'Mean'} {quantity}{limits}"


def _terms(estimate: Estimate) -> dict[str, float]:
    """Return the weight of each level in a contrast, by the level's title."""
    contrast, plan = estimate.contrast, estimate.results.plan
    assert contrast
    return {level_title(plan, contrast.factor, level): weight for level, weight in contrast.weights.items()}


def two_sides(estimate: Estimate) -> tuple[str, str] | None:
    """Return the titles of the two levels of a plain difference or ratio, or None for any other contrast."""
    terms = _terms(estimate)
    by_weight = {weight: name for name, weight in terms.items()}
    if len(terms) == 2 and by_weight.keys() == {1, -1}:
        return by_weight[1], by_weight[-1]
    return None


def meaning(estimate: Estimate) -> str:
    """Say how to read a contrast's sign."""
    terms, neutral = _terms(estimate), int(estimate.ratio)
    if sides := two_sides(estimate):
        return f"above {neutral}: '{sides[0]}' is higher; below {neutral}: '{sides[1]}' is"
    assert estimate.contrast
    # Equal levels do not cancel in a contrast such as '2 * a - b', so its sign says nothing without the weights.
    weighed = not estimate.contrast.balanced and not estimate.ratio
    named = {f"{abs(w):g} × '{name}'" if weighed and abs(w) != 1 else f"'{name}'": w for name, w in terms.items()}
    raised, lowered = (" and ".join(name for name, weight in named.items() if weight * sign > 0) for sign in (1, -1))
    return f"above {neutral}: {raised} outweigh {lowered}" if raised and lowered else "a sum, not a comparison"


def largest_difference(estimates: Sequence[Estimate]) -> str:
    """Say how far from no difference the bounds of these contrasts reach, or return "" if there is no limit."""
    ends = [end for each in estimates for end in (each.verdict.low, each.verdict.high)]
    ratio = estimates[0].ratio
    largest = max((max(end, 1 / end) if end else math.inf) if ratio else abs(end) for end in ends)
    if math.isinf(largest):
        return ""
    return f"a factor of {rounded_up(largest, 3)}" if ratio else rounded_up(largest)


def figures(*values: float) -> list[str]:
    """Write numbers that a sentence sets side by side, to three digits or as many more as tell them apart.

    Otherwise a ratio that is clearly above 1 could be given as 1, or one score called higher than an equal one.
    """

    def written(digits: int) -> list[str]:
        return [
            f"{value:z,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e7 else f"{value:z.{digits}g}" for value in values
        ]

    distinct = len(set(written(MOST_DIGITS)))
    return next(texts for digits in range(3, MOST_DIGITS + 1) if len(set(texts := written(digits))) >= distinct)


def covers_axis(curve: Curve) -> bool:
    """Whether a curve has every level of its axis that was run, and not just some that the reader picked."""
    first = curve.estimates[0]
    plan, task = first.results.plan, first.levels.get("task")
    if curve.axis == SETTINGS and plan.search:  # its candidates were tried too, and no curve has them
        return False
    refined = (point.value for point in plan.refined if point.axis == curve.axis and task in (point.task, None))
    shown = {each.levels.get(curve.axis or "") for each in curve.estimates}
    return shown.issuperset([*plan.axes.get(curve.axis or "", ()), *refined])


def _stretches(estimates: Sequence[Estimate], curve: Curve) -> str:
    """Name the ticks of some of a course's estimates, joining those that are neighbours on it."""
    ticks = {each.levels["tick"] for each in estimates}
    shown = (each.levels["tick"] for each in curve.estimates)
    runs = [list(run) for inside, run in groupby(shown, ticks.__contains__) if inside]
    named = ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs)
    return f"the sampled ticks {named}" if len(ticks) > 1 else f"tick {named}"


def statement(curve: Curve) -> str:
    """Say what the verdicts along a contrast's curve show. The text is meant to follow `averaged` and a colon."""
    first, axis = curve.estimates[0], curve.axis
    assert first.contrast
    judged = [each for each in curve.estimates if not math.isnan(each.verdict.low)]
    if not judged:
        if not (known := [each for each in curve.estimates if not math.isnan(each.value)]):
            return "no estimate, so no verdict."
        early = all(math.isinf(each.results.reading(each).critical(each.blocks)[0]) for each in known)
        return "too few blocks for a verdict." if early else "no verdict."

    def where(estimates: Sequence[Estimate], every: str = "every") -> str:
        if axis is None:
            return ""
        if len(estimates) == len(curve.estimates) and covers_axis(curve):
            return f" at {every} tick shown" if axis == "tick" else f" at {every} {axis} tried"
        if axis == "tick":
            return f" at {_stretches(estimates, curve)}"
        return f" at {axis} {', '.join(format_value(estimate.levels[axis]) for estimate in estimates)}"

    sides, neutral = two_sides(first), int(first.ratio)
    claims = [f"'{name}' is higher" for name in sides] if sides else [f"above {neutral}", f"below {neutral}"]
    clauses = [
        f"{claim}{where(found)}"
        for claim, sign in zip(claims, (1, -1), strict=True)
        if (found := [each for each in judged if each.side == sign])
    ]
    if unclear := [each for each in judged if not each.side]:
        rest = clauses and len(unclear) > 2 and len(judged) == len(curve.estimates) and covers_axis(curve)
        bound = largest_difference(unclear)
        place = " at the others" if rest else where(unclear, "any" if bound else "every")
        within = "no difference larger than" if first.contrast.balanced else f"no further from {neutral} than"
        clauses.append(f"{within} {bound}{place}" if bound else f"unclear{place}")
    if lacking := [each for each in curve.estimates if math.isnan(each.verdict.low)]:
        clauses.append(f"no verdict{where(lacking)}")
    changes = [
        f"between {format_value(one.levels[axis])} and {format_value(other.levels[axis])}"
        for one, other in pairwise(each for each in judged if each.side)
        if axis and one.side != other.side and numeric(each.levels[axis] for each in judged)
    ]
    return f"{'; '.join(clauses)}." + (f" The sign changes {', and '.join(changes)}." if changes else "")


def ties(chosen: Estimate, cells: Sequence[Estimate]) -> list[Estimate]:
    """Return the cells that do not clearly differ from the chosen one, itself among them.

    That cell was chosen by looking at them all, so every pair of them counts as having been read.
    """
    reading = Reading(max(1, math.comb(len(cells), 2)), any(each.results.sequential for each in cells))
    blocks, series, spread = chosen.results.blocks(chosen), chosen.results.series(chosen), chosen.results.spread(chosen)

    by_size: dict[int, list[tuple[int, Floats, Spread]]] = {}  # pairs that share as many blocks are judged at once
    for place, other in enumerate(cells):
        _, ours, theirs = np.intersect1d(blocks, other.results.blocks(other), assume_unique=True, return_indices=True)
        differences = series[ours] - other.results.series(other)[theirs]
        both = combined([(1, spread), (-1, other.results.spread(other))])
        by_size.setdefault(len(ours), []).append((place, differences, both))
    differing: set[int] = set()
    for places, rows, spreads in (zip(*pairs, strict=True) for size, pairs in by_size.items() if size):
        verdicts = judge(np.array(rows), spreads, reading)
        differing.update(place for place, verdict in zip(places, verdicts, strict=True) if verdict.side)
    return [each for place, each in enumerate(cells) if place not in differing]


def choice(cell: Estimate, cells: Sequence[Estimate], factors: Sequence[str]) -> str:
    """Name a cell that was picked from these by its levels of the factors, and say how many tie with it."""
    count = len(ties(cell, cells))
    among = f"a choice among {count:,} ties" if count > 1 else "no other ties with it"
    return f"{levels_title(cell, factors)} ({among})"


def ranking(cells: Sequence[Estimate]) -> str:
    """Name the cells with the highest and the lowest mean, and say how many others tie with each.

    They are worded as picks, because only a contrast can show that one cell is higher than another.
    """
    known, factors = [cell for cell in cells if not math.isnan(cell.value)], varying(cells)
    if len(known) < 2 or "tick" in factors or known[0].results.plan.search:  # a search's cells were picked beforehand
        return ""
    highest, lowest = (pick(known, key=lambda cell: cell.value) for pick in (max, min))
    if highest.value == lowest.value:
        return "All the means that were seen are equal."
    first, last = (choice(cell, known, factors) for cell in (highest, lowest))
    picked = f"Picked as highest: {first}; as lowest: {last}. Picking tends to widen the gap."
    return f"{picked} Cells with no mean are left out." if len(known) < len(cells) else picked
