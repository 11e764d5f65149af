"""One generation of a search: its candidates as rows to store, and the jobs that compute their trials."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from brainless_engine.kernels.lanes import Floats
from brainless_engine.plan.estimate import bundled
from brainless_engine.plan.search.cells import with_values
from brainless_engine.runs import work
from brainless_engine.runs.search.history import CANDIDATE_KEYS, History
from brainless_engine.systems.base import Cell
from brainless_engine.systems.preparations import Preparation

FEWEST_TRIALS = 16  # in a job that is part of a block, so that its lanes are still full


def candidate_rows(history: History, repeat: int, arm: int, generation: int, positions: Floats) -> pa.Table | None:
    """Tabulate those candidates of a generation that the history lacks, or return None if it has them all."""
    members = np.array(history.search.members(generation), np.int32)
    if not (new := np.isnan(history.positions[repeat, arm, members, 0])).any():
        return None
    shares = positions[: len(members)][new].tolist()
    keys = np.broadcast_arrays(np.int32(repeat), np.int32(arm), members[new])
    values = {
        f"set_{name}": pa.array([dimension.value(each[place]) for each in shares], pa.infer_type(dimension.extremes))
        for place, (name, dimension) in enumerate(history.search.space.items())
    }
    return pa.table({**dict(zip(CANDIDATE_KEYS, keys, strict=True)), "position": shares, **values})


class Trials:
    """Some candidates of one repeat that share their blocks, with a cell for each place that they are tried in.

    A cell's id is its candidate's number times the number of the plan's own cells, plus the id of the own cell.
    """

    def __init__(self, history: History, repeat: int, generation: int) -> None:
        plan, search = history.plan, history.search
        self.history, self.repeat = history, repeat
        self.seeds = plan.seeds._replace(partition=search.partition(plan.partition, repeat, generation))
        self.cells: list[Cell] = []
        for number, arm in enumerate(search.arms):
            for candidate in search.members(generation):
                point, first = history.point(repeat, number, candidate), candidate * len(history.own)
                self.cells += [with_values(history.own[cell], point, first + cell) for cell in arm.weights]
        # Values that are each valid may still not fit together. Such a candidate fails without being run.
        faults = ((cell.id, next(plan.system.faults(cell, self.seeds, plan.trials), None)) for cell in self.cells)
        self._refused = {cell: " ".join(fault) for cell, fault in faults if fault}
        self._preparations = {
            cell.id: plan.system.preparations(cell, self.seeds, range(search.blocks))
            for cell in self.cells
            if cell.id not in self._refused
        }

    @property
    def preparations(self) -> list[tuple[Cell, Sequence[Preparation]]]:
        return [(cell, self._preparations.get(cell.id, ())) for cell in self.cells]

    def jobs(
        self, prepared: Mapping[str, bytes], workers: int, again: bool = False
    ) -> Iterator[Callable[[], pa.Table]]:
        """Yield jobs that compute the missing trials, or all of them `again`, in enough parts for that many workers."""
        history, plan = self.history, self.history.plan
        columns = [column for column in plan.columns.values() if column.type not in (list, bytes)]
        bundles = bundled(plan.system, [cell for cell in self.cells if cell.id not in self._refused], plan.trials)
        refused: dict[str, list[Cell]] = defaultdict(list)
        for cell in self.cells:
            refused[self._refused.get(cell.id, "")].append(cell)
        groups = [*((cells, "") for cells in bundles), *((cells, error) for error, cells in refused.items() if error)]
        parts = -(-workers // (len(groups) * history.search.blocks))
        for cells, error in groups:
            candidates, own = np.divmod([cell.id for cell in cells], len(history.own))
            for block, done in enumerate(history.done[self.repeat, own, candidates].T.tolist()):
                lacking = [cell for cell, skip in zip(cells, done, strict=True) if again or not skip]
                size = max(-(-len(lacking) // parts), -(-FEWEST_TRIALS // plan.trials))
                for some in (lacking[first : first + size] for first in range(0, len(lacking), size)):
                    used = (each for cell in some for each in self._preparations.get(cell.id, ()))
                    needed = {each.file: prepared[each.file] for each in used if each.block in (None, block)}
                    unit = work.Unit(some, range(block, block + 1), plan.trials, self.seeds, columns, needed)
                    yield partial(_compute, unit, self.repeat, len(history.own), error)


def _compute(unit: work.Unit, repeat: int, own_cells: int, error: str) -> pa.Table:
    """Compute a unit's trial rows, or make them failures with this error, and key them as a search's are."""
    failures = {"error": [error] * (len(unit.cells) * unit.trials)}
    rows = (work.tabulate(unit, failures) if error else work.compute(unit)).trials
    candidates, cells = np.divmod(rows["cell"].to_numpy(), own_cells)
    keys = {"repeat": np.full(len(rows), repeat, np.int32), "candidate": candidates, "cell": cells}
    return pa.table(keys | {name: rows[name] for name in rows.column_names if name != "cell"})
