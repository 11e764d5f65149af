"""The interface that every system implements. Plans, runs and analysis use a system only through it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.analyses import Analysis
from brainless_engine.systems.base import (
    Arrays,
    Cell,
    Column,
    Construction,
    Cost,
    FixedBlocks,
    Format,
    Kind,
    Progress,
    Rows,
)
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.preparations import Job, Preparation
from brainless_engine.systems.seeds import Seeds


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

    def fixed_blocks(self, cell: Cell) -> FixedBlocks | None:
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

    def check_local_data(self, cell: Cell, seeds: Seeds, blocks: int, prepared: Mapping[str, bytes]) -> None:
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
