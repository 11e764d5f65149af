"""The construction review: are the cells really paired, and is any block built with a flaw?

Everything is built again from the seeds by the code that built it for the run.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from brainless_engine.analysis.results import Results
from brainless_engine.environment import digest
from brainless_engine.plan.estimate import bundles
from brainless_engine.runs.growth import check_dynamics
from brainless_engine.systems.base import Cell

COMPARED = 4000  # constructions, at most, to prove the pairing; beyond that it takes the first blocks


class Pairing(NamedTuple):
    task: str
    factor: str
    shared: list[str]  # the parts that are identical across that factor, in every block compared
    different: list[str]
    blocks: int


class Flaw(NamedTuple):
    cells: list[Cell]
    block: int
    text: str


class Ports(NamedTuple):
    cells: list[Cell]
    links: dict[str, list[Sequence[int]]]  # for each port, [block, wiring]


class Review:
    def __init__(self, results: Results) -> None:
        self.results, plan = results, results.plan
        check_dynamics(results.record.id, results.record.stored_plan(results.means.ledger))
        self.blocks = results.means.done.shape[1]
        self.flaws: list[Flaw] = []
        self.ports: list[Ports] = []
        for cells in bundles(plan):
            links: dict[str, list[Sequence[int]]] = defaultdict(list)
            for block in range(self.blocks):
                built = plan.system.construction(cells[0], block, plan.trials, plan.seeds)
                self.flaws += [Flaw(cells, block, text) for text in built.flaws]
                for port, counts in built.links.items():
                    links[port].append(counts)
            self.ports.append(Ports(cells, links))

    def pairings(self) -> list[Pairing]:
        """Each cell is built on its own here, and not once for its bundle as in a run, so this check can fail."""
        plan = self.results.plan
        blocks = min(self.blocks, max(1, COMPARED // len(plan.cells)))
        prints: dict[int, dict[str, list[str]]] = {cell.id: defaultdict(list) for cell in plan.cells}
        for cell, block in product(plan.cells, range(blocks)):
            for part, array in plan.system.construction(cell, block, plan.trials, plan.seeds).parts.items():
                prints[cell.id][part].append(digest(np.ascontiguousarray(array).tobytes()))
        found = []
        for task, factor in product(plan.factors["task"], plan.factors):
            groups: dict[object, list[int]] = defaultdict(list)
            for cell in plan.cells:
                if cell.task == task:
                    groups[cell.apart_from(factor)].append(cell.id)
            # A part is compared among the cells that have it: a controller in the network's place has no wiring.
            agreed: dict[str, bool] = {}
            for ids in groups.values():
                for part in dict.fromkeys(part for cell in ids for part in prints[cell]):
                    first, *others = (prints[cell][part] for cell in ids if part in prints[cell])
                    if others:
                        agreed[part] = agreed.get(part, True) and all(other == first for other in others)
            if agreed:
                same, apart = ([part for part in agreed if agreed[part] == wanted] for wanted in (True, False))
                found.append(Pairing(str(task), factor, same, apart, blocks))
        return found

    def unflawed(self) -> Results:
        """The results without the blocks that have a flaw, each left out only of the cells that it touches."""
        absent = self.results.means.absent.copy()
        for cells, block, _ in self.flaws:
            absent[[cell.id for cell in cells], block] = True
        return self.results.with_means(self.results.means.without(absent))
