"""What a view is and what it returns, and what a system's own views may read of a run."""

from collections.abc import Callable, Mapping, Sequence
from decimal import ROUND_CEILING, Context
from typing import TYPE_CHECKING, Any, Concatenate, Generic, NamedTuple, Protocol, TypeVar

from brainless_engine.systems.base import Cell, Column, Rows
from brainless_engine.systems.seeds import Seeds

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

    from brainless_engine.figures.description import Figure

Basis = TypeVar("Basis")  # what a view is made from
Subject = TypeVar("Subject")  # what decides whether a run has the view


class Finding(NamedTuple):
    """What a view shows of a run: a table and words, and perhaps a figure of the table's numbers."""

    frame: "pd.DataFrame"
    words: str  # how to read it, or what it shows
    title: str = ""
    figure: "Figure" = ()


class Interval(NamedTuple):
    """A mean, and the ends of its 95% interval."""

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
    """Format an upper bound for a sentence, rounded up. Rounding it to the nearest could make the sentence false."""
    return f"{float(Context(prec=digits, rounding=ROUND_CEILING).create_decimal(repr(float(bound)))):g}"


class Evidence(Protocol):
    """The trials of a run at one moment, with the plan's methods for intervals and verdicts."""

    cells: Sequence[Cell]
    seeds: Seeds
    blocks: Sequence[int]  # those that every cell has finished, so that the rows of any two are paired
    effect: float  # the smallest of interest, from the plan's [analysis]; 0 if it gives none
    provisional: bool

    def rows(self, cell: Cell) -> Rows:
        """Return each column of a cell's trials as [block, trial], read when it is first asked for.

        An outcome is NaN where it is undefined or the trial has an `error`.
        """

    def prepared(self, cell: Cell, block: int = 0) -> Mapping[str, bytes]:
        """Return the preparations of one block of a cell, by file name."""

    def interval(self, values: "ArrayLike", column: Column) -> Interval:
        """Average one value for each block, with a 95% interval by the plan's method. One NaN withholds both.

        `column` gives the range and the jump of these values. They need not be a column of the trial rows.
        """

    def verdict(self, values: "ArrayLike", column: Column, among: int = 1) -> Verdict:
        """Judge whether the values' mean is clearly above or below 0, when `among` such estimates are read together.

        The verdict allows for looking while the run goes on, and for extending it. With too few blocks, the bounds are
        the column's whole range; with none, or with a NaN, they are NaN.
        """

    def frame(self, rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> "pd.DataFrame":
        """Make a table of rows that each start with a cell, which becomes a column for each of its levels."""


class Choice(NamedTuple):
    """Something that the user picks for a view, such as a block. The first option is the default."""

    name: str
    help: str
    options: Callable[[Any], Sequence[str]]  # lists them, given the run's evidence
    free: bool = False  # other text is passed on too, for the view to read or refuse


class View(NamedTuple, Generic[Basis, Subject]):
    """One way of looking at a run, which the Results page, `results`, the report and Python all offer.

    `make` is called off the screen's thread. It gets the basis, and then the text of each choice as a keyword.
    """

    make: Callable[Concatenate[Basis, ...], Finding]
    help: str
    applies: Callable[[Subject], object] = lambda subject: True
    leading: bool = False  # it answers the plan's question, in its words' first paragraph, so it is shown unasked
    has_figure: bool = False  # then it has a tab of its own on the Results page, and `results --view` takes it
    choices: Sequence[Choice] = ()  # the Results page steps through the first with [ and ]
    # If its figure has a point for each block, this gives their `Scatter`, from the same arguments as `make`.
    points: Callable[..., Any] | None = None


Analysis = View[Evidence, Sequence[Cell]]  # a view that a system declares, which cannot import the analysis above it
