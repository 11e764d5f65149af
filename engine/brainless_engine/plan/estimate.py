"""How a plan's cells divide into work, and roughly what that work costs."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from brainless_engine.plan.schema import Plan
from brainless_engine.systems.base import Cell

START_SECONDS = 1.5  # starting the supervisor and loading its kernels
BASE_MEMORY = 280 * 2**20  # Python, numba and the record's buffers
MOST_BUNDLED = 2048  # trials of one block that go to a worker together, unless one cell has more


class Estimate(NamedTuple):
    seconds: float
    memory: int


def bundles(plan: Plan) -> list[list[Cell]]:
    """Groups of cells that run together. Each stays within one task, and is small enough to share the cores."""
    groups: dict[Hashable, list[Cell]] = defaultdict(list)
    for cell in plan.cells:
        groups[cell.task, plan.system.bundle(cell)].append(cell)
    size = max(1, MOST_BUNDLED // plan.trials)
    return [cells[start : start + size] for cells in groups.values() for start in range(0, len(cells), size)]


def worker_memory(plan: Plan) -> int:
    return max(plan.system.cost(cells, plan.trials).memory for cells in bundles(plan))


def recorded(plan: Plan) -> int:
    """The most bytes of recorded quantities, with all that refinement and a precision rule could add."""
    blocks = max(plan.blocks, plan.precision.max_blocks if plan.precision else 0)
    block = sum(plan.system.cost(cells, plan.trials).recorded for cells in bundles(plan))
    return block * blocks * plan.expected_total // plan.total


def estimate(plan: Plan, workers: int) -> Estimate:
    seconds = [plan.system.cost(cells, plan.trials).seconds for cells in bundles(plan)]
    preparing = sum(each.seconds for _, each in plan.groundwork.values()) / workers
    workers = min(workers, len(seconds) * plan.blocks)
    growth = plan.expected_total / plan.total
    return Estimate(
        START_SECONDS + preparing + max(*seconds, sum(seconds) * plan.blocks * growth / workers),
        BASE_MEMORY + workers * worker_memory(plan),
    )
