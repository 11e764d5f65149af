"""Orders the levels of an axis, and spaces them on a linear or a logarithmic scale."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import log10
from typing import Any

from brainless_engine.systems.parameters import Value


def numeric(values: Iterable[Value]) -> bool:
    return all(type(value) in (int, float) for value in values)


def ordered(levels: Iterable[Any]) -> list[Any]:
    """Each level once: numbers ascending, and anything else in the plan's order."""
    distinct = list(dict.fromkeys(levels))
    return sorted(distinct) if numeric(distinct) else distinct


def logarithmic(levels: Sequence[Any]) -> bool:
    """Whether ascending numbers are better spaced by ratio than by difference. A 0 may lead them."""
    above, gaps = [level for level in levels if level > 0], [b - a for a, b in pairwise(levels)]
    return len(above) > 2 and levels[0] >= 0 and above[-1] >= 10 * above[0] and max(gaps) > 4 * min(gaps)


def positions(levels: Iterable[Any]) -> tuple[dict[Value, float], bool]:
    """Where each level goes from 0 to 1, and whether that is by its logarithm. On a log axis, 0 has its own slot."""
    levels = ordered(levels)
    places = levels if numeric(levels) else list(range(len(levels)))
    if log := numeric(levels) and logarithmic(levels):
        logs = [log10(level) for level in levels if level > 0]
        places = [logs[0] - (logs[-1] - logs[0]) / 5, *logs] if levels[0] == 0 else logs
    span = places[-1] - places[0]
    return {
        level: (place - places[0]) / span if span else 0.5 for level, place in zip(levels, places, strict=True)
    }, log
