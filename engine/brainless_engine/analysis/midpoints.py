"""Chooses the levels that refinement adds to an axis."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

REASONS = ("the sign changes", "next to an extremum", "the largest change")  # in order of priority


class Level(NamedTuple):
    """A contrast's estimate at one level of the axis."""

    level: Any
    value: float  # the logarithm, for a ratio
    side: int  # its verdict, or under the published rule the sign of its mean


def midpoints(lines: Sequence[Sequence[Level]], count: int, published: bool = False) -> list[tuple[int | float, str]]:
    """Choose up to `count` new levels, each with its reason, for curves whose levels are in ascending order.

    The `published` rule goes by the signs of the means, where the default rule goes by verdicts.
    """
    chosen: dict[int | float, str] = {}
    for priority, _, middle in sorted(gap for line in lines for gap in _gaps(line, published)):
        chosen.setdefault(middle, REASONS[priority])
    return list(chosen.items())[:count]


def _gaps(line: Sequence[Level], published: bool) -> Iterator[tuple[int, float, int | float]]:
    """Yield a sort key for each gap that can be split: its priority, its negated absolute change, and its midpoint."""
    changes = [after.value - before.value for before, after in pairwise(line)]
    turning = [
        0 < index < len(changes) and changes[index - 1] * changes[index] < 0 and bool(published or each.side)
        for index, each in enumerate(line)
    ]
    linear = not published and line[0].level < 0
    for index, (before, after) in enumerate(pairwise(line)):
        middle = _middle(before.level, after.level, linear)
        if middle is None or not math.isfinite(changes[index]):
            continue
        if before.value * after.value < 0 and (published or _between_opposite_verdicts(line, index)):
            priority = 0
        else:
            priority = 1 if turning[index] or turning[index + 1] else 2
        yield priority, -abs(changes[index]), middle


def _between_opposite_verdicts(line: Sequence[Level], gap: int) -> bool:
    """Whether the nearest clear verdicts on the two sides of a gap differ."""
    below = next((each.side for each in line[gap::-1] if each.side), 0)
    above = next((each.side for each in line[gap + 1 :] if each.side), 0)
    return below * above == -1


def _middle(low: Any, high: Any, linear: bool) -> int | float | None:
    """Return the geometric midpoint of a gap, or the arithmetic one if `linear`.

    Return None if no rounded value lies inside the gap, or if a geometric gap starts at or below 0.
    """
    if low <= 0 and not linear:
        return None
    exact = (low + high) / 2 if linear else math.sqrt(low * high)
    # Four digits, so that it can be typed, or more where four do not fall inside the gap.
    rounded = [round(exact)] if isinstance(low, int) else [float(f"{exact:.{digits}g}") for digits in (4, 8, 12)]
    return next((each for each in rounded if low < each < high), None)
