"""Divides a plan's cells into bundles of work, and estimates the time and memory that a run will take."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from brainless_engine.plan.contrasts import Levels
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.search.cells import with_values
from brainless_engine.systems.base import Cell, Cost
from brainless_engine.systems.interface import System

START_SECONDS = 0.9  # starting the supervisor and loading its kernels
BASE_MEMORY = 280 * 2**20  # Python, numba and the record's buffers
DECIDING_MEMORY = 60 * 2**20  # scipy and the resamples, in a run that refines or adds blocks
CELL_BYTES = 8000  # for each cell of the plan
ROW_BYTES = 200  # for each trial, apart from what it records
UNIT_BYTES = 4 * 2**20  # of rows in a unit of work that has several blocks
COMMIT_BYTES = 32 * 2**20  # of finished rows, at which they are committed without waiting
WRITTEN_A_SECOND = 100e6  # bytes of rows, with their later merges
KEEPING_SECONDS = 0.01  # to store one preparation, which more workers do not speed up
MOST_BUNDLED = 2048  # trials of one block that go to a worker together, unless one cell has more


class Estimate(NamedTuple):
    seconds: float
    memory: int


def bundles(plan: Plan) -> list[list[Cell]]:
    """Group the cells that run together. Each bundle stays within one task, and is small enough to share the cores."""
    return bundled(plan.system, plan.cells, plan.trials)


def bundled(system: System, given: Iterable[Cell], trials: int) -> list[list[Cell]]:
    """Do as `bundles` does, for any cells of one system."""
    groups: dict[Hashable, list[Cell]] = defaultdict(list)
    for cell in given:
        groups[cell.task, system.bundle(cell)].append(cell)
    size = max(1, MOST_BUNDLED // trials)
    return [cells[start : start + size] for cells in groups.values() for start in range(0, len(cells), size)]


def worker_memory(plan: Plan) -> int:
    """Return the most bytes that one worker needs for any bundle."""
    return max(plan.system.cost(cells, plan.trials).memory for cells in bundles(plan))


def trial_seconds(plan: Plan) -> float:
    """Estimate the time that one core would take for all the trials, with those that refinement will add."""
    block = sum(plan.system.cost(cells, plan.trials).seconds for cells in bundles(plan))
    return block * plan.blocks * plan.growth + search_seconds(plan)


def search_seconds(plan: Plan) -> float:
    """Estimate the time that one core would take for a search's candidates, from some that cross its space."""
    if not (search := plan.search):
        return 0.0
    sample, system = min(search.population, search.points, 32), plan.system
    points = [{name: each.value((n + 0.5) / sample) for name, each in search.space.items()} for n in range(sample)]
    cells = [with_values(plan.cells[cell], point, 0) for cell in search.cells for point in points]
    cells = [cell for cell in cells if not any(system.faults(cell, plan.seeds, plan.trials))]
    needed = {each.file: each for cell in cells for each in system.preparations(cell, plan.seeds, range(search.blocks))}
    preparing = sum(each.seconds for name, each in needed.items() if name not in plan.all_preparations)
    block = sum(system.cost(each, plan.trials).seconds for each in bundled(system, cells, plan.trials))
    return (block * search.blocks + preparing) * search.repeats * search.points / sample


def slowdowns(plan: Plan) -> list[str]:
    """Say what keeps any of the plan's models from running at full speed."""
    kinds = dict.fromkeys(plan.system.models[cell.model_kind] for cell in plan.cells)
    return [kind.slowed for kind in kinds if kind.slowed]


def recorded(plan: Plan) -> int:
    """Return the most bytes that recorded quantities could take, with all that refinement and precision could add."""
    block = sum(plan.system.cost(cells, plan.trials).recorded for cells in bundles(plan))
    return round(block * plan.most_blocks * plan.growth)


def block_bytes(plan: Plan, cells: Sequence[Cell], cost: Cost) -> int:
    """Return the size of the rows that one block of a bundle gives."""
    return cost.recorded + ROW_BYTES * len(cells) * plan.trials


def contrast_estimates(plan: Plan, expressions: Iterable[str]) -> int:
    """Return an upper bound on the number of estimates that these contrasts give for one outcome."""
    levels, counts = Levels(plan.factors), Counter(level for cell in plan.cells for level in cell.levels.items())
    contrasts = map(levels.parse, expressions)
    return sum(min(counts[each.factor, level] for level in each.weights) for each in contrasts)


def analysis_seconds(plan: Plan) -> float:
    """Estimate the time to compute the results that a run ends by showing, and each decision on the way."""
    growth, resamples = plan.growth, plan.analysis.resamples
    cells, contrasts = len(plan.cells) * growth, contrast_estimates(plan, plan.primary.values()) * growth
    calibrations = len({each.id for each in plan.calibrations.values()})
    # Nanoseconds: to read the record, to draw the resamples, and for each estimate.
    reading = cells * (3e4 + 150 * plan.blocks) + 3e5 * calibrations
    drawing = 15 * resamples * plan.blocks
    each = 1.5e5 + resamples * (20 + 0.1 * plan.blocks)
    decisions = (plan.refine.rounds - plan.rounds if plan.refine else 0) + bool(plan.precision)
    # The plan grows between decisions, so on average they see half of it.
    return 1e-9 * (
        reading + drawing + each * (cells + contrasts) + decisions * (drawing + (reading + each * contrasts) / 2)
    )


def estimate(plan: Plan, workers: int) -> Estimate:
    """Estimate the time from launch to results, and the supervisor's memory with that many worker threads."""
    costs = [(cells, plan.system.cost(cells, plan.trials)) for cells in bundles(plan)]
    seconds = [cost.seconds for _, cost in costs]
    preparing = sum(KEEPING_SECONDS + each.seconds / workers for _, each in plan.all_preparations.values())
    preparing += search_seconds(plan) / workers + (plan.search.generations * KEEPING_SECONDS if plan.search else 0)
    workers = min(workers, len(seconds) * plan.blocks)
    blocks, sizes = plan.blocks * plan.growth, [block_bytes(plan, *each) for each in costs]
    writing = sum(sizes) * blocks / WRITTEN_A_SECOND  # by the supervisor alone
    computing = max(*seconds, writing, (sum(seconds) * blocks + writing) / workers)
    # Each worker has up to three units of work out, and writing their rows makes a copy.
    rows = 2 * min(sum(sizes) * plan.blocks, COMMIT_BYTES + 3 * workers * max(UNIT_BYTES, *sizes))
    return Estimate(
        START_SECONDS + preparing + computing + analysis_seconds(plan),
        BASE_MEMORY + workers * max(cost.memory for _, cost in costs) + rows + _plan_memory(plan),
    )


def _plan_memory(plan: Plan) -> int:
    """Estimate the memory for the cells, their flags of finished blocks, and any block means that a decision reads."""
    cells, blocks = sum(plan.expected_cells.values()), plan.most_blocks
    deciding = DECIDING_MEMORY + cells * blocks * (16 + 8 * len(plan.outcomes)) if plan.undecided else 0
    return cells * (CELL_BYTES + blocks) + deciding
