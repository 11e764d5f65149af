"""Orders the levels of an axis, and spaces them on a linear or a logarithmic scale."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import log10
from typing import Any

from brainless_engine.systems.parameters import Value


def numeric(values: Iterable[Value]) -> bool:
    return all(type(value) in (int, float) for value in values)


def ordered(levels: Iterable[Any]) -> list[Any]:
    """List each level once: in ascending order if all are numbers, and otherwise in the order given."""
    distinct = list(dict.fromkeys(levels))
    return sorted(distinct) if numeric(distinct) else distinct


def logarithmic(levels: Sequence[Any]) -> bool:
    """Whether these ascending numbers suit a log scale better than a linear one. The first may be 0."""
    above, gaps = [level for level in levels if level > 0], [b - a for a, b in pairwise(levels)]
    return len(above) > 2 and levels[0] >= 0 and above[-1] >= 10 * above[0] and max(gaps) > 4 * min(gaps)


def positions(levels: Iterable[Any]) -> tuple[dict[Value, float], bool]:
    """Return each level's position from 0 to 1 along a plot's axis, and whether the scale is logarithmic.

    On a log scale, 0 gets a slot of its own before the other levels.
    """
    levels = ordered(levels)
    places = levels if numeric(levels) else list(range(len(levels)))
    if log := numeric(levels) and logarithmic(levels):
        logs = [log10(level) for level in levels if level > 0]
        places = [logs[0] - (logs[-1] - logs[0]) / 5, *logs] if levels[0] == 0 else logs
    span = places[-1] - places[0]
    return {
        level: (place - places[0]) / span if span else 0.5 for level, place in zip(levels, places, strict=True)
    }, log
