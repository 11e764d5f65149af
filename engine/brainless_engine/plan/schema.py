"""A resolved plan, and the settings that every plan has whatever its system."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from brainless_engine.systems.base import Cell, Column, System
from brainless_engine.systems.parameters import Parameter, Value
from brainless_engine.systems.registry import system_of
from brainless_engine.systems.seeds import Seeds

# Limits, all well above real use. They are checked before anything of that size is made.
MOST_BYTES = 256_000
MOST_LABELS = 2_000  # in one table, or values on one axis
MOST_CELLS = 20_000
MOST_TRIALS = 100_000_000
MOST_MEMORY = 8 * 2**30  # for one worker
MOST_FAULTS = 100  # reported at once

_LARGEST_SEED = 2**63 - 1  # TOML's largest integer
HEAD = (
    Parameter("name", "", "What the run is called", 1, 100),
    Parameter("question", "", "What the run is meant to answer", 0, 2000),
    Parameter("seed", 0, "The root of every random draw", 0, _LARGEST_SEED),
    Parameter("partition", "development", "Names a set of seeds; a new name gives fresh wirings and worlds", 1, 200),
    Parameter("blocks", 32, "Independent units, such as wirings; they set the precision", 1, 1_000_000),
    Parameter("trials", 4, "Trials in each block of a cell", 1, 100_000),
)
ANALYSIS = (
    Parameter("resamples", 5000, "Bootstrap resamples of the blocks", 100, 100_000),
    Parameter("seed", 0, "The seed of those resamples", 0, _LARGEST_SEED),
    Parameter("interval", "expanded", "How 95% intervals are read from them", choices=("expanded", "percentile")),
)
TABLES = ("models", "tasks", "sweep", "conditions", "contrasts", "analysis")


@dataclass(frozen=True)
class AnalysisSettings:
    resamples: int
    seed: int
    interval: Literal["expanded", "percentile"]


@dataclass(frozen=True)
class Plan:
    """A valid plan with every default filled in."""

    name: str
    question: str
    seed: int
    partition: str
    blocks: int
    trials: int
    axes: dict[str, tuple[Value, ...]]
    cells: tuple[Cell, ...]  # by model, task, point and condition, each in the plan's order
    contrasts: dict[str, str]  # name to expression; the first is primary
    analysis: AnalysisSettings

    @property
    def seeds(self) -> Seeds:
        return Seeds(self.seed, self.partition)

    @property
    def system(self) -> System:
        return system_of(self.cells[0])

    @property
    def total(self) -> int:
        """Trials in the whole plan."""
        return len(self.cells) * self.blocks * self.trials

    @cached_property
    def factors(self) -> dict[str, tuple[Value, ...]]:
        """The levels of `model`, `task`, each axis and `condition`."""
        return {
            factor: tuple(dict.fromkeys(cell.levels[factor] for cell in self.cells)) for factor in self.cells[0].levels
        }

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The trial columns of all cells together."""
        kinds = {(cell.model_kind, cell.task_kind): cell for cell in self.cells}
        return {column.name: column for cell in kinds.values() for column in self.system.columns(cell)}

    @property
    def outcomes(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.outcome]
