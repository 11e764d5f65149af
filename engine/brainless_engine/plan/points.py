"""The sources of a plan's points. A point gives one value to each parameter that the plan varies.

Only a source of points knows how they are laid out. Everything else reads the points that the cells have, and does
not assume that every combination of the axes' values is among them.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Protocol

from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value

Axes = dict[str, tuple[Value, ...]]
Point = dict[str, Value]


class PointSource(Protocol):
    """A way of choosing points."""

    @property
    def axes(self) -> Axes:
        """The values that each varied parameter takes at one point or more."""

    @property
    def count(self) -> int:
        """The number of points. It is checked against the limit before any point is made."""

    def __iter__(self) -> Iterator[Point]:
        """Yield each point once, with its keys in the order of `axes`. The order of the points sets the cells' ids."""


@dataclass(frozen=True)
class Grid:
    """Every combination of the axes' values, with the last axis changing fastest. No axes make one empty point."""

    axes: Axes

    @property
    def count(self) -> int:
        return math.prod(map(len, self.axes.values()))

    def __iter__(self) -> Iterator[Point]:
        return (dict(zip(self.axes, values, strict=True)) for values in product(*self.axes.values()))


def lines_along(cells: Iterable[Cell], axis: str) -> list[list[Cell]]:
    """Group the cells that differ only in their value of `axis`. Each line may have different values of it."""
    lines: dict[tuple[Value, ...], list[Cell]] = defaultdict(list)
    for cell in cells:
        lines[cell.apart_from(axis)].append(cell)
    return list(lines.values())
