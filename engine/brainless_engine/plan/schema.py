"""A resolved plan: its cells and settings as a record stores them, and what follows from them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from textwrap import shorten
from typing import Any, Literal

from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.points import Axes, lines_along
from brainless_engine.plan.search.schema import OWN, SETTINGS, Search
from brainless_engine.plan.settings import ANALYSIS
from brainless_engine.systems.analyses import Analysis
from brainless_engine.systems.base import Cell, Column, FixedBlocks
from brainless_engine.systems.calibration import KIND
from brainless_engine.systems.interface import System
from brainless_engine.systems.parameters import Value
from brainless_engine.systems.preparations import Preparation
from brainless_engine.systems.registry import offered, system_of
from brainless_engine.systems.seeds import Seeds

GEOMETRIC = "geometric"  # an outcome that is worked out on reading: the geometric mean of `raw`
MAIN = ""  # stands for each task's main outcome, which is `geometric` or else `raw`


@dataclass(frozen=True)
class AnalysisSettings:
    """The [analysis] table. `settings.py` describes the fields of this and the next two classes."""

    resamples: int
    seed: int
    interval: Literal["guarded", "expanded", "percentile"]
    bands: bool = False
    by: str = ""
    effect: float = 0.0


@dataclass(frozen=True)
class Refine:
    """The [refine] table."""

    rounds: int
    points: int
    axis: str
    rule: Literal["verdicts", "published"] = "published"  # for plans stored before there was a choice


@dataclass(frozen=True)
class Precision:
    """The [precision] table."""

    width: float
    max_blocks: int
    outcome: str


@dataclass(frozen=True)
class RefinedValue:
    """A value that refinement added to an axis, for one task."""

    task: str
    axis: str
    value: int | float
    reason: str


@dataclass(frozen=True)
class Claim:
    """A statement, made before the run, of where a contrast is above or below no difference.

    A claim with both `above` and `below` says that the contrast changes sign between the two.
    """

    contrast: str
    above: dict[str, Value] | None = None
    below: dict[str, Value] | None = None
    outcome: str = "raw"  # for claims stored before there was a choice


@dataclass(frozen=True)
class Plan:
    """A valid plan with every default filled in."""

    name: str
    question: str
    seed: int
    partition: str
    blocks: int
    trials: int
    axes: Axes  # the cells need not have every combination of these values
    cells: tuple[Cell, ...]  # by model, task, point and condition, each in the plan's order
    contrasts: dict[str, str]  # name to expression; the first is primary
    analysis: AnalysisSettings
    refine: Refine | None = None
    precision: Precision | None = None
    search: Search | None = None
    claims: dict[str, Claim] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)  # by condition, for those that have one
    # The run's decisions so far: how many rounds of refinement are done, and the values that they added
    rounds: int = 0
    refined: tuple[RefinedValue, ...] = ()
    settled: bool = False  # the precision rule has stopped, on these cells and blocks

    @property
    def undecided(self) -> bool:
        """Whether a decision follows once these cells and blocks are done."""
        if self.search:
            return self.search.decided < self.search.points
        return bool((self.refine and self.rounds < self.refine.rounds) or (self.precision and not self.settled))

    @cached_property
    def expected_cells(self) -> dict[str, int]:
        """The number of cells of each task, counting those that refinement or a search has yet to add."""
        cells = Counter(cell.task for cell in self.cells)
        if self.search and self.undecided:
            for arm in self.search.arms:
                for cell in self.cells:
                    cells[cell.task] += self.search.repeats * (cell.point[SETTINGS] == OWN and arm.has(cell))
        if self.refine and self.rounds < self.refine.rounds:
            for line in lines_along(self.cells, self.refine.axis):
                cells[line[0].task] += (self.refine.rounds - self.rounds) * self.refine.points
        return dict(cells)

    @property
    def most_blocks(self) -> int:
        """The number of blocks that the run may reach, if its precision rule adds all that it is allowed."""
        return max(self.blocks, self.precision.max_blocks if self.precision else 0)

    @property
    def expected_total(self) -> int:
        """The number of trials that the finished run will have."""
        return sum(self.expected_trials.values())

    @cached_property
    def expected_trials(self) -> dict[str, int]:
        """The number of trials of each task, counting a search's candidates and the cells that are yet to be added."""
        blocks = {task: cells * self.blocks for task, cells in self.expected_cells.items()}
        if search := self.search:
            for cell in search.cells:
                blocks[self.cells[cell].task] += search.repeats * search.points * search.blocks
        return {task: count * self.trials for task, count in blocks.items()}

    @property
    def growth(self) -> float:
        """How many times as many cells the finished run will have."""
        return sum(self.expected_cells.values()) / len(self.cells)

    def analysis_with(self, **changes: Any) -> AnalysisSettings:
        """Return a copy of the [analysis] settings with these changes, such as `resamples=1000`.

        A change of None is ignored. Raises BrainlessError for an invalid value, or if `by` is not a column that each
        trial draws at random, such as a probe's delay.
        """
        for parameter in ANALYSIS:
            if (given := changes.pop(parameter.name, None)) is not None:
                try:
                    changes[parameter.name] = parameter.read(given)
                except ValueError as error:
                    raise BrainlessError(f"{parameter.name} {error}") from None
        settings = replace(self.analysis, **changes)
        by, splittable = settings.by.lower(), [name for name, column in self.columns.items() if column.drawn]
        if by not in ("", "none", *splittable):
            raise BrainlessError(f"results cannot be split by '{by}'. {hint(by, [*splittable, 'none'])}")
        return replace(settings, by="" if by == "none" else by)

    @property
    def main_axis(self) -> str | None:
        """The axis along which changes of sign are sought: the refined one, or else the first numeric one."""
        numeric = (axis for axis, values in self.axes.items() if len(values) > 1 and type(values[0]) in (int, float))
        return self.refine.axis if self.refine else next(numeric, None)

    @property
    def primary(self) -> dict[str, str]:
        """The first contrast as {name: expression}, or nothing if the plan has no contrast."""
        return dict(islice(self.contrasts.items(), 1))

    @property
    def measures(self) -> tuple[str, ...]:
        """The names of the measures that the plan asks for, which are also those of their outcomes."""
        return tuple(name.partition("@")[0] for name in self.cells[0].measures)

    @property
    def measurable(self) -> list[str]:
        """The names of the measures that the plan lacks, and that at least one of its cells could have."""
        known = offered(self.system.measures)
        columns = self.measuring([kind.name for kind in known.values()]).columns
        return [name for name in known if name in columns and name not in self.columns]

    def measuring(self, kinds: Sequence[str]) -> "Plan":
        """Return this plan with other measures, named as its cells name them."""
        return replace(self, cells=tuple(replace(cell, measures=tuple(kinds)) for cell in self.cells))

    @property
    def seeds(self) -> Seeds:
        return Seeds(self.seed, self.partition)

    @property
    def system(self) -> System:
        return system_of(self.cells[0])

    @property
    def block_words(self) -> str:
        """The words that complete "a block is one ...", such as "wiring".

        If the cells have different kinds of block, these are joined with ", or one ".
        """
        return ", or one ".join(dict.fromkeys(map(self.system.unit, self.cells)))

    @property
    def analyses(self) -> dict[str, Analysis]:
        """The system's own analyses that apply to these cells, by name."""
        return {name: each for name, each in self.system.analyses.items() if each.applies(self.cells)}

    @cached_property
    def fixed_blocks(self) -> FixedBlocks | None:
        """The smallest fixed set of blocks that any cell is limited to, or None if fresh blocks can always be drawn."""
        return min(filter(None, map(self.system.fixed_blocks, self.cells)), default=None)

    @property
    def total(self) -> int:
        """The number of trials in the cells that the plan has so far."""
        return len(self.cells) * self.blocks * self.trials

    @cached_property
    def factors(self) -> dict[str, tuple[Value, ...]]:
        """The levels of `model`, `task`, each axis and `condition`."""
        return {
            factor: tuple(dict.fromkeys(cell.levels[factor] for cell in self.cells)) for factor in self.cells[0].levels
        }

    @cached_property
    def titles(self) -> dict[Value, str]:
        """The name that plots and sentences give each condition that has a label. No two conditions share a title."""
        short = {name: shorten(label, 64, placeholder="...") for name, label in self.labels.items()}
        uses = Counter([*short.values(), *self.factors["condition"]])
        return {
            name: label if uses[label] == 1 else f"{name} ({label})" for name, label in short.items() if label != name
        }

    @cached_property
    def descriptions(self) -> dict[Value, dict[str, Any]]:
        """By condition: its label, and its value of each parameter that tells the conditions apart.

        A value is None if the condition's cells have several, or if the parameter does not apply to them. The result is
        empty if no condition has a label.
        """
        by_condition: dict[str, dict[Value, set[Value]]] = defaultdict(lambda: defaultdict(set))
        by_model_task: dict[tuple[str, str, str], set[Value]] = defaultdict(set)
        for cell in self.cells if self.labels else ():
            for name, value in cell.values.items():
                if name not in cell.point and not self.system.lacks(name, cell.values):
                    by_condition[name][cell.condition].add(value)
                    by_model_task[name, cell.model, cell.task].add(value)
        varied = dict.fromkeys(name for (name, _, _), values in by_model_task.items() if len(values) > 1)
        return {
            condition: {"condition_label": self.labels.get(str(condition))}
            | {name: min(found) if len(found := by_condition[name][condition]) == 1 else None for name in varied}
            for condition in (self.factors["condition"] if self.labels else ())
        }

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The trial columns of all cells together."""
        system = self.system
        return {column.name: column for cell in self.cells for column in system.columns(cell)}

    def lower_is_better(self, outcome: str) -> bool:
        """Whether an outcome is like an error, whose best value is its lowest."""
        return outcome in self.columns and self.columns[outcome].lower_is_better

    @cached_property
    def preparations(self) -> dict[int, Sequence[Preparation]]:
        """The preparations that each cell's trials are given, by cell id."""
        system, seeds, blocks = self.system, self.seeds, range(self.blocks)
        return {cell.id: system.preparations(cell, seeds, blocks) for cell in self.cells}

    @property
    def reads_files(self) -> bool:
        """Whether any of its preparations reads one of the user's files."""
        return any(each.local for _, each in self.all_preparations.values())

    @cached_property
    def all_preparations(self) -> dict[str, tuple[Cell, Preparation]]:
        """Every preparation by file name, with the first cell that needs it. Each comes after those it depends on."""
        found: dict[str, tuple[Cell, Preparation]] = {}

        def add(cell: Cell, preparations: Sequence[Preparation]) -> None:
            for each in preparations:
                if each.file not in found:
                    add(cell, each.needs)
                    found[each.file] = cell, each

        for cell in self.cells:
            add(cell, self.preparations[cell.id])
        return found

    @cached_property
    def calibrations(self) -> dict[int, Preparation]:
        """The calibration of each cell that has one, by cell id."""
        return {cell: each for cell, own in self.preparations.items() for each in own if each.kind == KIND}

    @property
    def outcomes(self) -> list[str]:
        """The names of the outcomes that the trial rows hold."""
        return [name for name, column in self.columns.items() if column.outcome]

    @property
    def reported(self) -> list[str]:
        """The outcomes that results are given for."""
        return [*self.outcomes, GEOMETRIC] if self.geometric else self.outcomes

    @cached_property
    def averaged_columns(self) -> dict[int, dict[str, Column]]:
        """By cell id, the columns whose means can be estimated: the outcomes and the recorded quantities.

        A recorded quantity is a column of type `list`. Each cell has its own, as ranges and jumps differ between tasks.
        """
        system = self.system
        return {
            cell.id: {each.name: each for each in system.columns(cell) if each.outcome or each.type is list}
            for cell in self.cells
        }

    @cached_property
    def geometric(self) -> frozenset[int]:
        """The ids of the cells whose main outcome is the geometric mean of `raw`.

        A task asks for that by giving its score a `log_jump`, the jump that an interval of logarithms is guarded
        against.
        """
        if GEOMETRIC in self.columns:  # a plug-in has taken the name
            return frozenset()
        return frozenset(cell for cell, own in self.averaged_columns.items() if own["raw"].log_jump)
