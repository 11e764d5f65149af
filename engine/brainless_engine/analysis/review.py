"""The construction review, which checks that cells are really paired and that no block is built with a flaw.

Everything is built again from the seeds by the code that built it for the run.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from brainless_engine.analysis.results import Results
from brainless_engine.environment import digest
from brainless_engine.plan.estimate import bundles
from brainless_engine.runs.compatibility import check_dynamics
from brainless_engine.systems.base import Cell, Construction

COMPARED = 1000  # the most constructions that are compared; a larger run has only its first blocks checked


class Pairing(NamedTuple):
    """Which parts of a task's blocks are shared by cells that differ in one factor."""

    task: str
    factor: str
    shared: list[str]  # the parts that are identical across that factor, in every block compared
    different: list[str]
    blocks: int


@dataclass
class Port:
    """Counts of the links of one port, such as a receptor or an effector, over all the wirings seen so far."""

    fewest: int
    most: int = 0
    links: int = 0
    wirings: int = 0
    disconnected: int = 0  # the blocks with a wiring in which it has no link

    def add(self, counts: Sequence[int]) -> None:
        """Count one more block, given the port's links in each of its wirings."""
        self.fewest, self.most = min(self.fewest, *counts), max(self.most, *counts)
        self.links += sum(counts)
        self.wirings += len(counts)
        self.disconnected += 0 in counts


@dataclass
class Built:
    """What the review finds in the blocks of cells that are built alike."""

    cells: list[Cell]
    ports: dict[str, Port] = field(default_factory=dict)
    flaws: list[str] = field(default_factory=list)
    flawed: list[int] = field(default_factory=list)  # the block of each flaw


class Review:
    """Builds every block of a run again, and collects its ports and flaws."""

    def __init__(self, results: Results) -> None:
        self.results, plan = results, results.plan
        check_dynamics(results.record.id, results.record.stored_plan(results.means.ledger))
        self._read = cache(partial(results.record.read, ledger=results.means.ledger))
        self.blocks = results.means.done.shape[1]
        self.built = [Built(cells) for cells in bundles(plan)]
        for built, block in product(self.built, range(self.blocks)):
            construction = self._construct(built.cells[0], block)
            built.flaws += map(sys.intern, construction.flaws)  # the same few recur in many blocks
            built.flawed += [block] * len(construction.flaws)
            for name, counts in construction.links.items():
                built.ports.setdefault(name, Port(counts[0])).add(counts)

    def _construct(self, cell: Cell, block: int) -> Construction:
        plan = self.results.plan
        local = {each.file: self._read(each.file) for each in plan.preparations[cell.id] if each.local}
        return plan.system.construction(cell, block, plan.trials, plan.seeds, local)

    def pairings(self) -> list[Pairing]:
        """Find which parts are identical across each factor, by comparing their hashes.

        A run builds a block once for a whole bundle. Here each cell is built on its own, so that the check can fail.
        """
        plan = self.results.plan
        blocks = min(self.blocks, max(1, COMPARED // len(plan.cells)))
        hashes: dict[int, dict[str, list[str]]] = {cell.id: defaultdict(list) for cell in plan.cells}
        for cell, block in product(plan.cells, range(blocks)):
            for part, array in self._construct(cell, block).parts.items():
                hashes[cell.id][part].append(digest(np.ascontiguousarray(array).tobytes()))
        found = []
        for task, factor in product(plan.factors["task"], plan.factors):
            groups: dict[object, list[int]] = defaultdict(list)
            for cell in plan.cells:
                if cell.task == task:
                    groups[cell.apart_from(factor)].append(cell.id)
            # A part is compared among the cells that have it: a controller in the network's place has no wiring.
            agreed: dict[str, bool] = {}
            for ids in groups.values():
                for part in dict.fromkeys(part for cell in ids for part in hashes[cell]):
                    first, *others = (hashes[cell][part] for cell in ids if part in hashes[cell])
                    if others:
                        agreed[part] = agreed.get(part, True) and all(other == first for other in others)
            if agreed:
                same, apart = ([part for part in agreed if agreed[part] == wanted] for wanted in (True, False))
                found.append(Pairing(str(task), factor, same, apart, blocks))
        return found

    def unflawed(self) -> Results:
        """Return the results without the flawed blocks. Each is left out only of the cells that have the flaw."""
        absent = self.results.means.absent.copy()
        for built in self.built:
            absent[np.ix_([cell.id for cell in built.cells], list(set(built.flawed)))] = True
        return self.results.with_means(self.results.means.without(absent))
