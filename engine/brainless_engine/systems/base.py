"""What a system is. Plans, runs and analysis know systems only through this page."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.analyses import Analysis
from brainless_engine.systems.parameters import Parameter, Settings, Value, spell
from brainless_engine.systems.preparations import Job, Preparation
from brainless_engine.systems.seeds import Seeds


class Change(NamedTuple):
    """How a model's or a task's version differs from the one before, if some cells keep their numbers."""

    words: str
    reaches: Callable[[Settings], bool]  # whether a cell with these settings has other numbers now


@dataclass(frozen=True, kw_only=True, eq=False)
class Kind:
    """A model or a task, as a plan sees it."""

    name: str
    version: int  # raised whenever its numbers change
    change: Change | None = None  # without it, a new version is taken to change every cell
    help: str
    parameters: tuple[Parameter, ...]
    preset: Settings = field(default_factory=dict)  # a task's own defaults for the model's parameters
    seed_name: str = ""  # its name in seeds, where that is another: BrainlessLab's, or a plug-in's without its hash

    @property
    def stream_name(self) -> str:
        return self.seed_name or self.name


@dataclass(frozen=True)
class Cell:
    """One model on one task, at one point of the axes, under one condition."""

    id: int
    model: str
    task: str
    point: dict[str, Value]
    condition: str
    model_kind: str
    task_kind: str
    values: dict[str, Value]  # every parameter of the model and the task
    exploratory: bool = False  # added by refinement, so chosen by looking at these same blocks

    @property
    def settings(self) -> Settings:
        """`values`, for code that knows each one's type."""
        return self.values

    @cached_property
    def levels(self) -> dict[str, Value]:
        """Where it stands on each factor of the plan."""
        return {"model": self.model, "task": self.task, **self.point, "condition": self.condition}

    def apart_from(self, factor: str) -> tuple[Value, ...]:
        """Its levels of the other factors."""
        return tuple(level for name, level in self.levels.items() if name != factor)

    def __str__(self) -> str:
        point = [f"{axis} {spell(value)}" for axis, value in self.point.items()]
        return ", ".join([self.model, self.task, *point, self.condition])


class Column(NamedTuple):
    """A column of the trial rows. An outcome is averaged and compared; the others describe the trial."""

    name: str
    # A `list` holds a recorded quantity: a float for each of `System.samples` that the trial reached.
    # `bytes` hold an attachment, such as an evolved network, for replays and the system's own analyses.
    type: type
    help: str
    outcome: bool = False
    drawn: bool = False  # fixed by the seeds before the trial runs, so results can be split by it without bias
    # The range that an outcome can take.
    low: float = -inf
    high: float = inf
    # An outcome's jump is how far a rare kind of block may lie from the others. A sample can miss such blocks
    # altogether, so intervals and verdicts allow for them. It is the largest of the next three, and the whole range
    # if none is given. docs/statistics.md says how to set one.
    jump: float = 0.0
    trial_jump: float = 0.0  # of one trial, so it is divided by the trials in a block
    relative_jump: float = 0.0  # as a multiple of the cell's mean, for an outcome with no natural size
    # The jump of the logarithm. A `raw` that gives one is led by its geometric mean.
    log_jump: float = 0.0


class Construction(NamedTuple):
    """What a block is built from, for the construction review."""

    parts: Mapping[str, Any]  # arrays that paired cells should have in common
    links: Mapping[str, Sequence[int]]  # for each port, in each of the block's wirings
    flaws: Sequence[str]


class Census(NamedTuple):
    """Blocks that are a fixed set, with nothing random in them. Any further block, trial or seed would be a copy."""

    blocks: int
    reason: str  # says so to the user


class Cost(NamedTuple):
    seconds: float  # for one block, on one core
    memory: int  # bytes that a worker holds meanwhile
    recorded: int = 0  # bytes of recorded quantities and attachments in one block, at most


# Column name to array. Rows go by block, then cell, then trial. `error` is empty unless the trial failed.
Rows = Mapping[str, Any]
Arrays = dict[str, Any]  # name to NumPy array, of numbers or text
Progress = Callable[[float], None]  # is told the share done, and may raise to stop the work


class Format(NamedTuple):
    """Another kind of file that a replay can be saved as, besides .npz."""

    write: Callable[[Arrays], bytes]
    help: str


class System(ABC):
    """A family of models and tasks that share a kind of block and a set of outcomes."""

    name: str
    block: str  # what one block is, in words
    models: Mapping[str, Kind]
    tasks: Mapping[str, Kind]
    blocks: int  # these two are its plans' defaults
    trials: int
    # The fewest for `confirm`, unless the user says otherwise. A chosen peak is overstated, so its test needs more.
    confirming_blocks = 128
    former_blocks: int | None = None  # an earlier release's default, if it had another
    analyses: Mapping[str, Analysis] = {}  # its own, by the name of their table
    formats: Mapping[str, Format] = {}  # by the ending of their files, without its dot
    review: tuple[str, ...] = ()  # the tables of the construction review that `construction` can fill

    # What every system gives

    @abstractmethod
    def columns(self, cell: Cell) -> Sequence[Column]:
        """The columns that `run` fills for this cell, besides `error`. `raw` is the main outcome."""

    @abstractmethod
    def bundle(self, cell: Cell) -> Hashable:
        """Cells with the same value share work within a block, and are passed to `run` together."""

    @abstractmethod
    def cost(self, cells: Sequence[Cell], trials: int) -> Cost:
        """A rough cost for cells of one bundle."""

    @abstractmethod
    def streams(self, cell: Cell, block: int, trial: int) -> Mapping[str, Sequence[str | int]]:
        """The keys of each random stream that a trial draws on. Trials with equal keys are paired."""

    @abstractmethod
    def run(
        self, cells: Sequence[Cell], blocks: Sequence[int], trials: int, seeds: Seeds, prepared: Mapping[str, bytes]
    ) -> Rows:
        """Compute cells of one bundle. `prepared` holds their preparations, by file name."""

    # Checking a plan

    def faults(self, cell: Cell, seeds: Seeds, trials: int) -> Iterator[tuple[str, str]]:
        """Allowed settings that do not fit together, or do not fit that many trials, as (key, message)."""
        return iter(())

    def lacks(self, name: str, settings: Settings) -> str:
        """What a parameter would need to have an effect in a condition or on an axis, besides what it declares."""
        return ""

    def census(self, cell: Cell) -> Census | None:
        """None where seeds give as many fresh blocks as are wanted."""
        return None

    # Words for the reader

    def unit(self, cell: Cell) -> str:
        """What one block of this cell is, in words."""
        return self.block

    def scope(self, cell: Cell) -> str:
        """A sentence on what a cell's intervals cover and what they leave out, where a reader might assume more."""
        return ""

    def subject(self, cell: Cell) -> str:
        """What a verdict is limited to, as in "for this one trained network", where a reader might assume more."""
        return ""

    def data_used(self, cell: Cell, seeds: Seeds, blocks: int, trials: int, prepared: Mapping[str, bytes]) -> str:
        """Which data a cell would be run on, given the local preparations that exist before a launch."""
        return ""

    # Work that precedes trials

    def preparations(self, cell: Cell, seeds: Seeds, blocks: range) -> Sequence[Preparation]:
        """Those whose results `run` and `replay` need, for these blocks of a cell."""
        return ()

    def prepare(self, preparation: Preparation, job: Job) -> bytes:
        raise NotImplementedError

    def admit(self, cell: Cell, seeds: Seeds, blocks: int, prepared: Mapping[str, bytes]) -> None:
        """Raise a BrainlessError if the local preparations that exist so far cannot serve that many blocks."""
        return

    # Publishing a record

    path_parameter = ""  # the setting that names a user's file; local preparations have it in their signature

    def origin(self, preparation: Preparation, data: bytes) -> tuple[str, str]:
        """The name of the file that a local preparation was read from, and its hash as `sha256-HEX`."""
        raise NotImplementedError

    # Looking into a trial or a block

    def samples(self, cell: Cell) -> Sequence[int]:
        """The ticks at which a cell's trials record their quantities."""
        return ()

    def replay(
        self, cell: Cell, row: Mapping[str, Any], seeds: Seeds, prepared: Mapping[str, bytes], progress: Progress
    ) -> Arrays:
        """The course of the trial that gave `row`, computed again. `raw` is its main outcome, or NaN if it fails."""
        raise BrainlessError(f"trials of {cell.model_kind} have no replay")

    def construction(self, cell: Cell, block: int, trials: int, seeds: Seeds) -> Construction:
        """One block of a cell as it is built, with the worlds of that many trials."""
        return Construction({}, {}, ())
