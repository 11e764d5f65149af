"""Analyses that belong to one system, and what they may read of a run."""

from collections.abc import Callable, Mapping, Sequence
from decimal import ROUND_CEILING, Context
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

from brainless_engine.systems.base import Cell, Column, Rows
from brainless_engine.systems.seeds import Seeds

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

Source = TypeVar("Source")  # what a table is made from
Subject = TypeVar("Subject")  # what decides whether a run has the table


class Finding(NamedTuple):
    frame: "pd.DataFrame"
    words: str  # how to read it, or what it shows


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


class Verdict(NamedTuple):
    """Bounds that hold together with all the others that are read, and the side of no difference that they lie on."""

    side: int  # 1 or -1 if both bounds are above or below it, and otherwise 0
    low: float
    high: float

    @property
    def word(self) -> str:
        return {1: "higher", -1: "lower", 0: "unclear"}[self.side]


def rounded_up(bound: float, digits: int = 2) -> str:
    """An upper bound for a sentence. Rounding it to the nearest could make the sentence false."""
    return f"{float(Context(prec=digits, rounding=ROUND_CEILING).create_decimal(repr(float(bound)))):g}"


class Evidence(Protocol):
    """A run at one moment."""

    cells: Sequence[Cell]
    seeds: Seeds
    blocks: Sequence[int]  # those that every cell has finished, so that the rows of any two are paired
    effect: float  # the smallest of interest, from the plan's [analysis]; 0 if it gives none
    provisional: bool

    def rows(self, cell: Cell) -> Rows:
        """Each trial column as [block, trial], read when it is first asked for.

        An outcome is NaN where it is undefined or the trial has an `error`.
        """

    def prepared(self, cell: Cell, block: int = 0) -> Mapping[str, bytes]:
        """The preparations of one block of a cell, by file name."""

    def interval(self, values: "ArrayLike", column: Column) -> Interval:
        """The mean of one value for each block, and its 95% interval by the plan's method. One NaN withholds it.

        `column` gives the range and the jump of these values. They need not be a column of the trial rows.
        """

    def verdict(self, values: "ArrayLike", column: Column, among: int = 1) -> Verdict:
        """Whether that mean is clearly above or below 0, when `among` such estimates are read together.

        It allows for looking while the run goes on, and for extending it. With too few blocks, the bounds are the
        column's whole range; with none, or with a NaN, they are NaN.
        """

    def frame(self, cells: Sequence[Cell], rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> "pd.DataFrame":
        """A table whose rows are each led by the levels of their cell."""


class TableView(NamedTuple, Generic[Source, Subject]):
    """A table with words, which the Results page, `results --table`, the report and the API all offer."""

    make: Callable[[Source], Finding]
    help: str
    applies: Callable[[Subject], object] = lambda subject: True
    leading: bool = False  # it answers the plan's question, so it is shown without being asked for


Analysis = TableView[Evidence, Sequence[Cell]]  # a system's own table
