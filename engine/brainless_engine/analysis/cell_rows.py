"""Reads one cell's trials as arrays, for a system's own analyses. A column is read only when it is asked for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from brainless_engine.runs.record import Record
from brainless_engine.runs.record.snapshot import Snapshot

READ_BYTES = 2**24  # the most of one column that a pass over the record reads, unless one cell has more
KEPT_BYTES = 2**26  # the size of the cache of passes


class CellColumns:
    """Reads and caches columns of the trial rows, for blocks that every cell has finished.

    A record is stored block by block, so reading one cell takes a pass over all of it. Analyses go through the cells
    in turn, so each pass reads the cell's neighbours in the plan too, and the latest passes are kept.
    """

    def __init__(self, record: Record, blocks: Sequence[int]) -> None:
        self._stored, self._blocks = Snapshot(record, "trials"), blocks
        self._ids = [cell.id for cell in self._stored.plan.cells]
        self._kept: list[tuple[str, dict[int, pa.ChunkedArray], int]] = []  # a column, its values by cell id, bytes

    def values(self, name: str, cell: int) -> NDArray[Any]:
        """Return one column of one cell, as [block, trial]."""
        kept = (by_cell[cell] for column, by_cell, _ in self._kept if column == name and cell in by_cell)
        if (found := next(kept, None)) is None:
            found = self._read(name, cell)[cell]
        return np.asarray(found.to_numpy()).reshape(-1, self._stored.plan.trials)

    def _read(self, name: str, cell: int) -> dict[int, pa.ChunkedArray]:
        """Read a column for this cell and its neighbours, cache it, and return it by cell id."""
        stored, rows = self._stored, len(self._blocks) * self._stored.plan.trials
        columns = stored.schema([name]).names
        widest = max((part.row_bytes(group, columns) for part in stored.parts for group in part.groups), default=1)
        count = max(1, READ_BYTES // max(1, rows * widest))
        first = self._ids.index(cell) // count * count
        ids = sorted(self._ids[first : first + count])
        table = stored.table([name], ids, self._blocks)
        order = np.lexsort([table[key].to_numpy() for key in ("trial", "block", "cell")])
        column, ends = table[name].take(order), np.searchsorted(table["cell"].to_numpy()[order], ids, "right")
        by_cell = {each: column[start:end] for each, start, end in zip(ids, [0, *ends], ends, strict=False)}
        while self._kept and sum(size for *_, size in self._kept) + column.nbytes > KEPT_BYTES:
            self._kept.pop(0)
        self._kept.append((name, by_cell, column.nbytes))
        return by_cell


class CellRows(Mapping[str, Any]):
    """A lazy mapping from the names of a cell's columns to their values, as [block, trial]."""

    def __init__(self, columns: CellColumns, cell: int, names: Sequence[str]) -> None:
        self._columns, self._cell = columns, cell
        self._values: dict[str, NDArray[Any] | None] = dict.fromkeys(names)

    def __getitem__(self, name: str) -> Any:
        if self._values[name] is None:
            self._values[name] = self._columns.values(name, self._cell)
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
