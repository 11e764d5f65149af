"""Chooses the ticks of an axis, so that their labels stay apart."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import count, pairwise

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, MaxNLocator

Ticks = Mapping[float, str]  # labels, by their places in the data's units
Size = Callable[[str], float]  # the room that a label takes along its axis, in points
APART = 3  # the least room between two labels
_NUMBER = re.compile(r"[-−]?[\d.,]+(e[-+]?\d+)?")


def are_numbers(ticks: Ticks) -> bool:
    """Whether the labels are all numbers, so that a reader can do without some of them."""
    return all(map(_NUMBER.fullmatch, ticks.values()))


def with_minus(label: str) -> str:
    """Set a negative number with a minus sign, in place of a hyphen."""
    return re.sub("^-", "−", label) if _NUMBER.fullmatch(label) else label


def _labelled(values: Sequence[float], log: bool) -> Ticks:
    """Write round numbers with as few digits as tell them apart. On a linear axis, all have the same decimals."""
    largest, step = max(map(abs, values)), min((b - a for a, b in pairwise(values)), default=1)
    if not log and 1e-3 <= largest < 1e7:
        decimals = next(n for n in count() if all(abs(round(each, n) - each) < step / 1000 for each in values))
        return {each: with_minus(f"{each:z{',' if largest >= 1e4 else ''}.{decimals}f}") for each in values}
    digits = next(n for n in count(6) if len({f"{each:.{n}g}" for each in values}) == len(values))
    return {each: with_minus(f"{each:z.{digits}g}") for each in values}


def _round_numbers(ruler: Axis, most: int) -> Iterator[Ticks]:
    """Yield ever fewer round numbers within the axis's limits."""
    low, high = sorted(ruler.get_view_interval())
    log = ruler.get_scale() == "log"
    for steps in range(most, 0, -1):
        locator: LogLocator | MaxNLocator = MaxNLocator(steps, steps=[1, 2, 5, 10])
        if log and high > 8 * low:
            locator = LogLocator(subs=(1, 2, 5) if high < 100 * low and steps > 2 else (1,), numticks=steps + 2)
        if values := sorted({float(each) for each in locator.tick_values(low, high) if low <= each <= high}):
            yield _labelled(values, log)


def spaced(ruler: Axis, ticks: Ticks, length: float, size: Size, overhang: float, first: Collection[str] = ()) -> Ticks:
    """Keep the ticks whose labels have room on an axis of that length. The `first` labels and the ends go first.

    A label may reach beyond either end of the axis by `overhang`.
    """
    start, end, *scaled = ruler.get_transform().transform(np.array([*ruler.get_view_interval(), *ticks], float))
    middles = dict(zip(ticks, length * (np.array(scaled) - start) / (end - start), strict=True))
    ends = min(ticks, default=0), max(ticks, default=0)
    kept: dict[float, tuple[float, float]] = {}
    for place in sorted(ticks, key=lambda place: (ticks[place] not in first, place not in ends, place)):
        low, high = (middles[place] + side * size(ticks[place]) / 2 for side in (-1, 1))
        clear = all(high + APART <= other_low or other_high + APART <= low for other_low, other_high in kept.values())
        if clear and -overhang <= low and high <= length + overhang:
            kept[place] = low, high
    return {place: ticks[place] for place in sorted(kept)}


def numbered(ruler: Axis, length: float, size: Size, overhang: float) -> Ticks:
    """Choose round numbers for an axis of that length: the most that all have room, up to about seven."""
    fitted: Ticks = {}
    for ticks in _round_numbers(ruler, int(np.clip(length // 16, 3, 7))):
        if len(own := spaced(ruler, ticks, length, lambda label: size(label) + APART, overhang + APART)) == len(ticks):
            return own
        fitted = max(fitted, own, key=len)
    return fitted
