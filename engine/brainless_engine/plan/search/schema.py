"""A search as a record stores it.

A search has two parts. Its *candidates* are tried a generation at a time, on seeds of their own. The plan's cells are
only its *own* settings and the *champions* that the candidates lead to. They run as those of any plan do, on the
plan's blocks, which no candidate has met.
"""

from dataclasses import dataclass
from typing import Literal

from brainless_engine.plan.search.space import Dimension
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value

SETTINGS = "settings"  # the factor that tells a plan's own settings from each champion's
OWN, CHAMPION = "own", "champion"


@dataclass(frozen=True)
class Arm:
    """A model, condition and point of the sweep that is searched apart from the others, and its objective.

    The objective is a weighted sum of some cells' block means, with a candidate's values in place of the cells' own.
    """

    levels: dict[str, Value]  # those that its cells share, with the task only if each is searched apart
    weights: dict[int, float]  # by the id of a cell with the plan's own settings

    def has(self, cell: Cell) -> bool:
        return self.levels.items() <= cell.levels.items()


@dataclass(frozen=True)
class Champion:
    """The values that one search of one arm ended with."""

    label: str  # its level of the factor `settings`
    arm: int
    repeat: int
    points: int  # the budget that it was chosen at
    candidate: int
    values: dict[str, Value]


@dataclass(frozen=True)
class Search:
    """The [search] table, which `settings.py` describes, with the champions that have been chosen so far."""

    method: Literal["evolve", "sobol", "sensitivity"]
    space: dict[str, Dimension]
    points: int
    population: int
    blocks: int  # of each candidate. The plan's own `blocks` are the fresh ones
    repeats: int
    outcome: str
    contrast: str  # an expression, or empty
    ratio: bool  # whether the contrast is a ratio, so that its weights are those of logarithms
    goal: Literal["high", "low"]
    held_out: tuple[str, ...]
    arms: tuple[Arm, ...]
    champions: tuple[Champion, ...] = ()
    decided: int = 0  # the budget at which champions were last chosen

    @property
    def sign(self) -> int:
        """1 if higher is better, and otherwise -1."""
        return 1 if self.goal == "high" else -1

    @property
    def generations(self) -> int:
        return -(-self.points // self.population)

    @property
    def cells(self) -> list[int]:
        """The ids of the cells that candidates are tried in."""
        return [cell for arm in self.arms for cell in arm.weights]

    def members(self, generation: int) -> range:
        """Return the numbers of a generation's candidates."""
        return range(generation * self.population, min((generation + 1) * self.population, self.points))

    def partition(self, own: str, repeat: int, generation: int) -> str:
        """Name the seeds of one generation, given the plan's `own` partition. All of `sobol`'s points share theirs."""
        return f"{own}/search" if self.method == "sobol" else f"{own}/search/{repeat}/{generation}"
