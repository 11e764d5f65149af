"""The declaration of a measure."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from brainless_engine.systems.analyses import Analysis
from brainless_engine.systems.base import Column, Cost
from brainless_engine.systems.closed_loop.hooks import HookMaker, Setup
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.task import Faults, Task
from brainless_engine.systems.parameters import Parameter, Settings


class Workload(NamedTuple):
    """One block of the cells that run together, for which a measure estimates what it adds."""

    model: Model
    task: Task
    cells: Sequence[Settings]
    trials: int  # of each cell
    computed: int  # how many of those are run, since one trial can stand for others in the same world


class Buffered(ABC):
    """The state of a measure whose hooks only fill a buffer, which Python then works on in bulk."""

    state: Any  # what its hooks are given
    stretch: int  # the most frames that may run before `drain` is called

    @abstractmethod
    def drain(self) -> None:
        """Take in what the hooks have gathered since the last call."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Measure:
    """Something that the loop records through its hooks, and the columns that this gives the trial rows."""

    state: Callable[[Setup], Any]  # allocates what its hooks gather into: arrays in a named tuple, or `Buffered`
    hooks: HookMaker
    one_by_one: bool = False  # whether a graded model must run one trial at a time for it
    # The rest is for a measure that plans ask for.
    parameters: tuple[Parameter, ...] = ()  # every model is given these
    tick_parameters: tuple[str, ...] = ()  # those of them that name a tick, which a trial must be able to reach
    asked: Callable[[Settings], bool] = lambda settings: False  # whether a cell with these settings takes it
    faults: Callable[[Settings, int], Faults] = lambda settings, trials: ()  # settings that it cannot work with
    columns: Callable[[Model, Task, Settings], Sequence[Column]] = lambda model, task, settings: ()
    # The ticks at which the named `list` column is recorded. Only one measure may have such columns.
    ticks: Callable[[Task, Settings, str], Sequence[int]] = lambda task, settings, quantity: ()
    kept: tuple[Column, ...] = ()  # the fields of the world that it needs beside its columns
    rows: Callable[[Any, Setup], Mapping[str, Any]] = lambda state, setup: {}  # each column, as an array [trial]
    cost: Callable[[Workload], Cost] = lambda work: Cost(0.0, 0)  # what it adds to a block
    apart: bool = False  # whether cells that ask for it must not share lanes with cells that do not
    analyses: Mapping[str, Analysis] = field(default_factory=dict)  # tables made from its columns, by name
