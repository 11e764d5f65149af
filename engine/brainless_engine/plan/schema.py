"""A resolved plan, and the settings that every plan has whatever its system."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from textwrap import shorten
from typing import Any, Literal

from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.points import Axes, lines_along
from brainless_engine.systems.analyses import Analysis
from brainless_engine.systems.base import Cell, Census, Column, System
from brainless_engine.systems.calibration import KIND
from brainless_engine.systems.parameters import Parameter, Value
from brainless_engine.systems.preparations import Preparation
from brainless_engine.systems.registry import system_of
from brainless_engine.systems.seeds import Seeds

# Limits, all well above real use. They are checked before anything of that size is made.
MOST_BYTES = 256_000
MOST_LABELS = 2_000  # in one table, or values on one axis
MOST_CELLS = 20_000
MOST_ESTIMATES = 50_000  # that the contrasts give for one outcome
MOST_TRIALS = 100_000_000
MOST_MEMORY = 8 * 2**30  # for one worker
MOST_RECORDED = 2**30  # bytes of recorded quantities in a run
MOST_FAULTS = 100  # reported at once

GEOMETRIC = "geometric"  # an outcome that is worked out on reading: the geometric mean of `raw`
MAIN = ""  # in place of an outcome's name: the one that leads on each task, which is `geometric` or else `raw`

_LARGEST_SEED = 2**63 - 1  # TOML's largest integer
HEAD = (
    Parameter("name", "", "What the run is called", 1, 100),
    Parameter("question", "", "What the run is meant to answer", 0, 2000),
    Parameter("seed", 0, "The root of every random draw", 0, _LARGEST_SEED),
    Parameter("partition", "development", "Names a set of seeds; a new name gives fresh random draws", 1, 200),
    Parameter(
        "blocks", 32, "Independent units, which set the precision; each system has its own default", 1, 1_000_000
    ),
    Parameter("trials", 4, "Trials in each block of a cell; each system has its own default", 1, 100_000),
)
LABEL_TEXT = Parameter("label", "", "What results call this condition, beside its name", 0, 2000)
ANALYSIS = (
    Parameter("resamples", 5000, "Bootstrap resamples of the blocks", 100, 100_000),
    Parameter("seed", 0, "The seed of those resamples", 0, _LARGEST_SEED),
    Parameter(
        "interval",
        "guarded",
        "How 95% intervals are made; the others cover less, and are for replication",
        choices=("guarded", "expanded", "percentile"),
    ),
    Parameter("bands", False, "Whether curves get a simultaneous band beside their pointwise intervals"),
    Parameter("by", "", "Splits results by something that each trial draws, such as delay", 0, 64),
    Parameter("effect", 0.0, "The smallest effect of interest, as for the power table; 0 gives none", 0, 1e9),
)
REFINE = (
    Parameter("rounds", 2, "Rounds of new values, each chosen from the results so far; 0 turns it off", 0, 20),
    Parameter("points", 2, "New values for each task in a round", 1, 20),
    Parameter(
        "axis",
        "",
        "The axis to refine; by default the first with two values above 0, else one that goes below 0",
        0,
        64,
    ),
    Parameter(
        "rule",
        "verdicts",
        "What leads it: clear verdicts first, or the signs of raw means, as the weight-scale study published",
        choices=("verdicts", "published"),
    ),
)
PRECISION = (
    Parameter("width", 0.05, "Add blocks until every interval of the primary contrast is this narrow", 1e-9, 1e9),
    Parameter("max_blocks", 1024, "The cap on those blocks", 1, 1_000_000),
    Parameter("outcome", MAIN, "The outcome in whose units the width is given; by default each task's main one", 0, 64),
)
# Tables of plain parameters, with what each is for
PLAIN = {
    "analysis": (ANALYSIS, "How intervals are made. None of this changes a trial."),
    "refine": (REFINE, "Adds values to an axis where the primary contrast changes most. Set rounds to turn it on."),
    "precision": (PRECISION, "Adds blocks until the intervals are narrow. Off unless a width is set."),
}
TABLES = ("models", "tasks", "sweep", "conditions", "contrasts", *PLAIN, "claims")


def head(system: System) -> list[Parameter]:
    """`HEAD`, with a system's own defaults and words."""
    own: dict[str, dict[str, Any]] = {
        "blocks": {
            "default": system.blocks,
            "help": f"Independent units, each one {system.block}; they set the precision",
        },
        "trials": {"default": system.trials, "help": "Trials in each block of a cell"},
    }
    return [replace(each, **own.get(each.name, {})) for each in HEAD]


@dataclass(frozen=True)
class AnalysisSettings:
    resamples: int
    seed: int
    interval: Literal["guarded", "expanded", "percentile"]
    bands: bool = False
    by: str = ""
    effect: float = 0.0


@dataclass(frozen=True)
class Refine:
    rounds: int
    points: int
    axis: str
    rule: Literal["verdicts", "published"] = "published"  # which is what a stored plan that names none followed


@dataclass(frozen=True)
class Precision:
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
    """Where a contrast is said, before the run, to be above or below no difference. With both, it crosses."""

    contrast: str
    above: dict[str, Value] | None = None
    below: dict[str, Value] | None = None
    outcome: str = "raw"  # which is what a stored claim that names none was about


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
    claims: dict[str, Claim] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)  # by condition, for those that have one
    # What a run's decisions have made of the above
    rounds: int = 0
    refined: tuple[RefinedValue, ...] = ()
    settled: bool = False  # the precision rule has stopped, on these cells and blocks

    @property
    def undecided(self) -> bool:
        """Whether a decision follows once these cells and blocks are done."""
        return bool((self.refine and self.rounds < self.refine.rounds) or (self.precision and not self.settled))

    @cached_property
    def expected_cells(self) -> dict[str, int]:
        """For each task, with those that refinement has yet to add."""
        cells = Counter(cell.task for cell in self.cells)
        if self.refine and self.rounds < self.refine.rounds:
            for line in lines_along(self.cells, self.refine.axis):
                cells[line[0].task] += (self.refine.rounds - self.rounds) * self.refine.points
        return dict(cells)

    @property
    def expected_total(self) -> int:
        return sum(self.expected_cells.values()) * self.blocks * self.trials

    def analysed(self, **changes: Any) -> AnalysisSettings:
        """Its analysis settings, with those changes that are not None."""
        for parameter in ANALYSIS:
            if (given := changes.pop(parameter.name, None)) is not None:
                try:
                    changes[parameter.name] = parameter.read(given)
                except ValueError as error:
                    raise BrainlessError(f"{parameter.name} {error}") from None
        settings = replace(self.analysis, **changes)
        by, drawn = settings.by.lower(), [name for name, column in self.columns.items() if column.drawn]
        if by not in ("", "none", *drawn):
            raise BrainlessError(f"results cannot be split by '{by}'. {hint(by, [*drawn, 'none'])}")
        return replace(settings, by="" if by == "none" else by)

    @property
    def main_axis(self) -> str | None:
        """Along which changes of sign are sought: the one that is refined, or else the first numeric one."""
        numeric = (axis for axis, values in self.axes.items() if len(values) > 1 and type(values[0]) in (int, float))
        return self.refine.axis if self.refine else next(numeric, None)

    @property
    def primary(self) -> dict[str, str]:
        """The first contrast, if there is one."""
        return dict(islice(self.contrasts.items(), 1))

    @property
    def seeds(self) -> Seeds:
        return Seeds(self.seed, self.partition)

    @property
    def system(self) -> System:
        return system_of(self.cells[0])

    @property
    def unit(self) -> str:
        """What one block is, in words."""
        return ", or one ".join(dict.fromkeys(map(self.system.unit, self.cells)))

    @property
    def analyses(self) -> dict[str, Analysis]:
        """Those of its system that have something to say of it."""
        return {name: each for name, each in self.system.analyses.items() if each.applies(self.cells)}

    @cached_property
    def census(self) -> Census | None:
        """The smallest among its cells."""
        return min(filter(None, map(self.system.census, self.cells)), default=None)

    @property
    def total(self) -> int:
        """Trials in the cells that it has."""
        return len(self.cells) * self.blocks * self.trials

    @cached_property
    def factors(self) -> dict[str, tuple[Value, ...]]:
        """The levels of `model`, `task`, each axis and `condition`."""
        return {
            factor: tuple(dict.fromkeys(cell.levels[factor] for cell in self.cells)) for factor in self.cells[0].levels
        }

    @cached_property
    def titles(self) -> dict[Value, str]:
        """What plots and sentences call each condition that has a label. No two conditions share a title."""
        short = {name: shorten(label, 64, placeholder="...") for name, label in self.labels.items()}
        uses = Counter([*short.values(), *self.factors["condition"]])
        return {
            name: label if uses[label] == 1 else f"{name} ({label})" for name, label in short.items() if label != name
        }

    @cached_property
    def descriptions(self) -> dict[Value, dict[str, Any]]:
        """If conditions have labels: each one's label, and its values of the parameters in which conditions differ."""
        taken: dict[str, dict[Value, set[Value]]] = defaultdict(lambda: defaultdict(set))
        rivals: dict[tuple[str, str, str], set[Value]] = defaultdict(set)  # the values on one model and task
        for cell in self.cells if self.labels else ():
            for name, value in cell.values.items():
                if name not in cell.point and not self.system.lacks(name, cell.values):
                    taken[name][cell.condition].add(value)
                    rivals[name, cell.model, cell.task].add(value)
        varied = dict.fromkeys(name for (name, _, _), values in rivals.items() if len(values) > 1)
        return {
            condition: {"condition_label": self.labels.get(str(condition))}
            | {name: min(own) if len(own := taken[name][condition]) == 1 else None for name in varied}
            for condition in (self.factors["condition"] if self.labels else ())
        }

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The trial columns of all cells together."""
        system = self.system
        return {column.name: column for cell in self.cells for column in system.columns(cell)}

    @cached_property
    def preparations(self) -> dict[int, Sequence[Preparation]]:
        """Those that each cell's trials are given, by cell id."""
        system, seeds, blocks = self.system, self.seeds, range(self.blocks)
        return {cell.id: system.preparations(cell, seeds, blocks) for cell in self.cells}

    @cached_property
    def groundwork(self) -> dict[str, tuple[Cell, Preparation]]:
        """Every preparation by file name, after those that it needs, with the first cell that rests on it."""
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
        """By cell id, for the cells that have one."""
        return {cell: each for cell, own in self.preparations.items() for each in own if each.kind == KIND}

    @property
    def outcomes(self) -> list[str]:
        """Those that the trial rows hold."""
        return [name for name, column in self.columns.items() if column.outcome]

    @property
    def reported(self) -> list[str]:
        """The outcomes that results are given for."""
        return [*self.outcomes, *[GEOMETRIC] * bool(self.geometric)]

    @cached_property
    def averaged(self) -> dict[int, dict[str, Column]]:
        """By cell id, its outcomes and recorded quantities. Their ranges and jumps differ from task to task."""
        system = self.system
        return {
            cell.id: {each.name: each for each in system.columns(cell) if each.outcome or each.type is list}
            for cell in self.cells
        }

    @cached_property
    def geometric(self) -> frozenset[int]:
        """The ids of the cells that are led by their geometric mean."""
        if GEOMETRIC in self.columns:  # a plug-in has taken the name
            return frozenset()
        return frozenset(cell for cell, own in self.averaged.items() if own["raw"].log_jump)
