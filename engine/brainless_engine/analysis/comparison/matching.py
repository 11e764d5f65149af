"""Finds the cells of several runs that correspond, and says which random draws the runs share."""

from collections.abc import Sequence
from itertools import product

from brainless_engine.plan.schema import Plan
from brainless_engine.plan.search.schema import OWN, SETTINGS
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value
from brainless_engine.systems.registry import KINDS

Place = dict[str, Value | None]  # where a cell stands among the factors of all the runs


def factors(plans: Sequence[Plan]) -> list[str]:
    """List the task, and each factor that some plan varies. So a run of one model can be set beside one of another."""
    varied = {factor for plan in plans for factor, levels in plan.factors.items() if len(levels) > 1}
    names = dict.fromkeys(["model", "task", *(axis for plan in plans for axis in plan.axes), "condition"])
    return [name for name in names if name in varied or name == "task"]


def place(cell: Cell, names: Sequence[str]) -> Place:
    """Give a cell's level of each factor. Where its own plan does not sweep an axis, that is its fixed setting.

    The cells of a plan with no search have its own settings, and so stand beside those of a search.
    """
    levels = {SETTINGS: OWN, **cell.values, **cell.levels}
    return {name: levels.get(name) for name in names}


def _draws(plan: Plan, cell: Cell) -> set[tuple[object, ...]]:
    """Identify the random streams of a cell's first trial. Each begins with the stream's name."""
    return {(name, plan.seeds, *keys) for name, keys in plan.system.streams(cell, 0, 0).items()}


def _fixed_set(plan: Plan, cell: Cell) -> tuple[object, ...] | None:
    """Identify a cell's fixed set of blocks by all that its task is given, or return None if its blocks are drawn."""
    if not plan.system.fixed_blocks(cell):
        return None
    settings = (cell.values.get(each.name) for each in KINDS[cell.task_kind].parameters)
    return cell.task_kind, *settings, *(each.file for each in plan.preparations[cell.id])


def are_paired(first: Plan, one: Cell, second: Plan, other: Cell) -> bool:
    """Whether two runs' cells have the same task, and blocks that share a random stream or are one fixed set."""
    if one.task_kind != other.task_kind:
        return False
    if (fixed := _fixed_set(first, one)) is not None:
        return fixed == _fixed_set(second, other)
    return not _draws(first, one).isdisjoint(_draws(second, other))


def _met_in_search(searching: Plan, other: Plan) -> bool:
    """Whether the other plan has the seeds of one of a search's generations."""
    if not (search := searching.search) or searching.seed != other.seed:
        return False
    generations = product(range(search.repeats), range(search.generations))
    return any(search.partition(searching.partition, *each) == other.partition for each in generations)


def sharing(first: Plan, second: Plan, both: str) -> str:
    """Say whether two runs share draws, and so whether one can replicate the other. `both` names them."""
    ours, theirs = ({draw for cell in plan.cells for draw in _draws(plan, cell)} for plan in (first, second))
    if shared := sorted({str(draw[0]) for draw in ours & theirs}):
        blocks = min(first.blocks, second.blocks)
        which = "their blocks" if first.blocks == second.blocks else f"the first {blocks:,} of their blocks"
        return (
            f"{both} share seeds, so neither is a replication of the other: "
            f"{which} have {' and '.join(shared)} draws in common. A new partition gives fresh draws."
        )
    if first.fixed_blocks and second.fixed_blocks:
        return f"{both} draw nothing at random, so neither is a replication of the other."
    if _met_in_search(first, second) or _met_in_search(second, first):
        return f"{both} are not paired, but one has the seeds that the other's candidates had, so it is no fresh test."
    if first.seeds == second.seeds:
        return f"{both} have the same seed and partition, but none of their cells share a random stream."
    differing = "seeds" if first.seed != second.seed else "partitions"
    return f"{both} have different {differing}, so their random draws are independent, and nothing is paired."
