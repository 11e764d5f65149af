"""The interface that every system implements. Plans, runs and analysis use a system only through it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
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
    Period,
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
    measures: Mapping[str, Kind] = {}  # those that a plan can name. Each adds an outcome to the cells that can have it
    blocks: int  # the default numbers of blocks and trials in a plan
    trials: int
    # The fewest blocks that `confirm` uses by default. A chosen peak is overstated, so its test needs many blocks.
    confirming_blocks = 128
    former_blocks: int | None = None  # an earlier release's default number of blocks, if that differed
    analyses: Mapping[str, Analysis] = {}  # its own, by the name of their table
    formats: Mapping[str, Format] = {}  # by the ending of their files, without its dot
    review: tuple[str, ...] = ()  # the tables of the construction review that `construction` can fill

    # What every system must implement

    @abstractmethod
    def columns(self, cell: Cell) -> Sequence[Column]:
        """Declare the columns that `run` fills for this cell, besides `error`. `raw` is the task's own score."""

    @abstractmethod
    def bundle(self, cell: Cell) -> Hashable:
        """Return a key for grouping cells. Those with equal keys share work, and are passed to `run` together."""

    @abstractmethod
    def cost(self, cells: Sequence[Cell], trials: int) -> Cost:
        """Estimate roughly what one block costs, for cells of one bundle."""

    @abstractmethod
    def streams(self, cell: Cell, block: int, trial: int) -> Mapping[str, Sequence[str | int]]:
        """Return the keys of each random stream that a trial draws on. Trials with equal keys are paired."""

    @abstractmethod
    def run(
        self, cells: Sequence[Cell], blocks: Sequence[int], trials: int, seeds: Seeds, prepared: Mapping[str, bytes]
    ) -> Rows:
        """Compute the trial rows of cells of one bundle. `prepared` holds their preparations, by file name."""

    # Checking a plan

    def faults(self, cell: Cell, seeds: Seeds, trials: int) -> Iterator[tuple[str, str]]:
        """Yield (key, message) for each setting that is in range, but does not fit the others or that many trials."""
        return iter(())

    def lacks(self, name: str, settings: Settings) -> str:
        """Say what a parameter needs in order to have an effect, beyond the needs that it declares itself.

        This is asked about parameters that a condition or an axis sets. An empty answer means that it needs nothing.
        """
        return ""

    def fixed_blocks(self, cell: Cell) -> FixedBlocks | None:
        """Describe the cell's fixed set of blocks, or return None if seeds give any number of fresh ones."""
        return None

    # Words for the reader

    def unit(self, cell: Cell) -> str:
        """Say what one block of this cell is."""
        return self.block

    def scope(self, cell: Cell) -> str:
        """Say in a sentence what a cell's intervals cover and leave out, if a reader might assume more."""
        return ""

    def subject(self, cell: Cell) -> str:
        """Say what a verdict is limited to, as in "for this one trained network", if a reader might assume more."""
        return ""

    def data_used(self, cell: Cell, seeds: Seeds, blocks: int, trials: int, prepared: Mapping[str, bytes]) -> str:
        """Say which data a cell would be run on, given the local preparations that exist before a launch."""
        return ""

    # Work that precedes trials

    def preparations(self, cell: Cell, seeds: Seeds, blocks: range) -> Sequence[Preparation]:
        """List the preparations that `run` and `replay` need for these blocks of a cell."""
        return ()

    def prepare(self, preparation: Preparation, job: Job) -> bytes:
        """Compute a preparation, and return the content of its file."""
        raise NotImplementedError

    def check_local_data(self, cell: Cell, seeds: Seeds, blocks: int, prepared: Mapping[str, bytes]) -> None:
        """Raise a BrainlessError if the local preparations that exist so far cannot serve that many blocks."""
        return

    def fitted(self, cell: Cell, read: Callable[[Preparation], bytes]) -> Cell:
        """Return a cell with the settings that follow from its files. `read` gives a local preparation's content."""
        return cell

    def count_blocks(self, cell: Cell, read: Callable[[Preparation], bytes]) -> int:
        """Count the blocks that a cell's files give, where `fixed_blocks` has said how many there are at most."""
        raise NotImplementedError

    # Publishing a record

    path_parameters: tuple[
        str, ...
    ] = ()  # the settings that name users' files; a local preparation's signature has one

    def path_of(self, preparation: Preparation) -> tuple[str, str]:
        """Return the setting that names a local preparation's file, and the path that it gives."""
        return next(
            (name, preparation.signature[name]) for name in self.path_parameters if name in preparation.signature
        )

    def origin(self, preparation: Preparation, data: bytes) -> tuple[str, str]:
        """Return the name of the file that a local preparation was read from, and its hash as `sha256-HEX`."""
        raise NotImplementedError

    # Looking into a trial or a block

    def samples(self, cell: Cell, quantity: str = "") -> Sequence[int]:
        """List the ticks at which a cell's trials record the named quantity, or any of them."""
        return ()

    def periods(self, cell: Cell) -> Sequence[Period]:
        """List the interventions in a cell's trials, which plots over time mark."""
        return ()

    def replay(
        self, cell: Cell, row: Mapping[str, Any], seeds: Seeds, prepared: Mapping[str, bytes], progress: Progress
    ) -> Arrays:
        """Compute the trial that gave `row` again, and return its arrays. `raw` is its score, or NaN if it fails."""
        raise BrainlessError(f"trials of {cell.model_kind} have no replay")

    def construction(
        self, cell: Cell, block: int, trials: int, seeds: Seeds, prepared: Mapping[str, bytes]
    ) -> Construction:
        """Build one block of a cell, with the worlds of that many trials, for the construction review."""
        return Construction({}, {}, ())
