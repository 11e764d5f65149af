"""The basic types that all systems share: models and tasks, cells, and the columns of trial rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

from brainless_engine.systems.parameters import Parameter, Settings, Value, format_value
from brainless_engine.systems.shadowing import for_system


class Change(NamedTuple):
    """How a model's or a task's version differs from the one before, where some cells keep their numbers."""

    words: str
    reaches: Callable[[Settings], bool]  # whether a cell with these settings has other numbers now


@dataclass(frozen=True, kw_only=True, eq=False)
class Kind:
    """The declaration of a model, a task or a measure: its name, version and parameters."""

    name: str
    version: int  # raised whenever its numbers change
    change: Change | None = None  # without it, a new version is taken to change every cell
    help: str
    parameters: tuple[Parameter, ...]
    preset: Settings = field(default_factory=dict)  # a task's own defaults for the model's parameters
    seed_name: str = ""  # its name in seed keys, if that differs: BrainlessLab's, or a plug-in's without its hash
    slowed: str = ""  # what keeps a plug-in from running at full speed, if anything does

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
    measures: tuple[str, ...] = ()  # the plan's, which are the same in every cell. A plug-in's is NAME@HASH

    @property
    def settings(self) -> Settings:
        """The values as the cell's system reads them. They differ only where a plug-in shadows one of its features."""
        return for_system(self.values, self.model_kind, self.task_kind)

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of the model, the task and the measures whose code computes this cell."""
        return self.model_kind, self.task_kind, *self.measures

    @cached_property
    def levels(self) -> dict[str, Value]:
        """The cell's level of each factor of the plan."""
        return {"model": self.model, "task": self.task, **self.point, "condition": self.condition}

    def apart_from(self, factor: str) -> tuple[Value, ...]:
        """Return the cell's levels of all factors but this one."""
        return tuple(level for name, level in self.levels.items() if name != factor)

    def __str__(self) -> str:
        point = [f"{axis} {format_value(value)}" for axis, value in self.point.items()]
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
    # The jump of the logarithm. If `raw` gives one, the main outcome is its geometric mean.
    log_jump: float = 0.0
    lower_is_better: bool = False  # as for an error; rankings and searches then look for the lowest


class Period(NamedTuple):
    """The ticks of a trial, counted from 1, in which an intervention holds."""

    name: str
    start: int
    end: int  # the first tick without it; 0 if it lasts to the end of the trial

    def __str__(self) -> str:
        return f"{self.name} at {self.start}" + (f" until {self.end}" if self.end else "")


class Construction(NamedTuple):
    """What a block is built from, for the construction review."""

    parts: Mapping[str, Any]  # arrays that paired cells should have in common
    links: Mapping[str, Sequence[int]]  # each port's number of links, in each of the block's wirings
    flaws: Sequence[str]


class FixedBlocks(NamedTuple):
    """Says that a cell's blocks are a fixed set with nothing random, so further blocks or trials would be copies."""

    blocks: int
    reason: str  # the explanation that the user is given


class Cost(NamedTuple):
    """A rough estimate of the time, memory and storage that one block takes."""

    seconds: float  # for one block, on one core
    memory: int  # bytes that a worker holds meanwhile
    recorded: int = 0  # bytes of recorded quantities and attachments in one block, at most


# Column name to array. Rows go by block, then cell, then trial. `error` is empty unless the trial failed.
Rows = Mapping[str, Any]
Arrays = dict[str, Any]  # name to NumPy array, of numbers or text
Progress = Callable[[float], None]  # is told the share done, and may raise to stop the work


class Format(NamedTuple):
    """A file format that a replay can be saved in, besides .npz."""

    write: Callable[[Arrays], bytes]
    help: str
