"""A record's block means at one moment, as arrays."""

import numpy as np

from brainless_engine.runs.record import Record
from brainless_engine.systems.calibration import Calibration


class BlockMeans:
    """Arrays are [cell id, block]. A block that is not done, or that has a failed trial, has NaN outcomes."""

    def __init__(self, record: Record) -> None:
        self.ledger, tables = record.tables("means")
        self.plan = plan = record.stored_plan(self.ledger).plan
        # Sized by what exists, so that a long run is cheap to watch at its start.
        blocks = max((int(table["block"].to_numpy().max()) + 1 for table in tables), default=0)
        shape = (len(plan.cells), blocks)
        self.done = np.zeros(shape, bool)
        self.failed = np.zeros(shape, np.int32)
        self.outcomes = {name: np.full(shape, np.nan) for name in plan.outcomes}
        self.causes: dict[int, str] = {}  # by cell id: why one of its trials failed
        for table in tables:
            place = cells, _ = table["cell"].to_numpy(), table["block"].to_numpy()
            self.done[place] = True
            self.failed[place] = failed = table["failed"].to_numpy()
            for name in self.outcomes.keys() & table.column_names:
                self.outcomes[name][place] = table[name].to_numpy()
            self.causes |= zip(cells[failed > 0].tolist(), table["error"].filter(failed > 0).to_pylist(), strict=True)
        # Quick blocks finish first, and quick can mean a low score. So only the unbroken run from block 0 is used.
        self.leading = np.logical_and.accumulate(self.done, axis=1).sum(axis=1)
        made = record.calibrations(self.ledger)
        self.calibrations: dict[int, Calibration] = {  # by cell id
            cell.id: made[each.id] for cell in plan.cells if (each := plan.system.preparation(cell)) and each.id in made
        }

    @property
    def provisional(self) -> bool:
        return bool((self.leading < self.plan.blocks).any())
