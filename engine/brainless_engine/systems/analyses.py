"""Analyses that belong to one system, and what they may read of a run."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from brainless_engine.systems.seeds import Seeds

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

    from brainless_engine.systems.base import Cell, Rows


class Finding(NamedTuple):
    frame: "pd.DataFrame"
    words: str  # how to read it, or what it shows


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


class Evidence(Protocol):
    """A run at one moment."""

    cells: Sequence["Cell"]
    seeds: Seeds
    blocks: Sequence[int]  # those that every cell has finished, so that the rows of any two are paired
    effect: float  # the smallest of interest, from the plan's [analysis]; 0 if it gives none
    provisional: bool

    def rows(self, cell: "Cell") -> "Rows":
        """Each trial column as [block, trial]. An outcome is NaN where it is undefined or the trial has an `error`."""

    def prepared(self, cell: "Cell", block: int = 0) -> Mapping[str, bytes]:
        """The preparations of one block of a cell, by file name."""

    def interval(self, values: "ArrayLike") -> Interval:
        """The mean of one value for each block, and its 95% interval by the plan's method. One NaN withholds it."""

    def frame(self, cells: Sequence["Cell"], rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> "pd.DataFrame":
        """A table whose rows are each led by the levels of their cell."""


class Analysis(NamedTuple):
    make: Callable[[Evidence], Finding]
    help: str
    applies: Callable[[Sequence["Cell"]], object] = lambda cells: True
    leading: bool = False  # it answers the plan's question, so it is shown without being asked for
