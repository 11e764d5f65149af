"""The table of trials. Its rows are in the plan's order, whatever order they finished in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from brainless_engine.analysis.columns import TRIAL_COLUMNS, after_levels, level_frame
from brainless_engine.analysis.search.candidates import PLACE, CandidateTrials
from brainless_engine.lazy_pandas import pd
from brainless_engine.plan.schema import Plan
from brainless_engine.runs.record import Record
from brainless_engine.runs.record.snapshot import Snapshot

SORTED_ROWS = 2**17  # the most rows that are sorted in memory at once
FRAME_ROWS = 2**14  # the rows in each frame of a large table that is streamed


def _columns(plan: Plan) -> list[str]:
    own = (name for name, column in plan.columns.items() if column.type not in (list, bytes))
    return list(dict.fromkeys([*TRIAL_COLUMNS, *own, "error"]))


def trial_frame(plan: Plan, rows: pa.Table) -> pd.DataFrame:
    """Make the table of trials from all the rows of a plan that has no record, and whose cells are in order of id."""
    rows = rows.take(np.lexsort([rows[key].to_numpy() for key in ("trial", "block", "cell")]))
    has = set(rows.column_names)
    own = pa.table({name: rows[name] if name in has else pa.nulls(len(rows), pa.float64()) for name in _columns(plan)})
    return after_levels(level_frame(plan, [cell.levels for cell in plan.cells]), rows["cell"].to_numpy(), own)


class TrialTable:
    """A record's committed trials at one moment, without their recorded quantities and attachments."""

    def __init__(self, record: Record) -> None:
        self._stored = Snapshot(record, "trials")
        self._plan = plan = self._stored.plan
        self._columns = _columns(plan)
        self._plan_order = np.argsort([cell.id for cell in plan.cells])  # by cell id: its position
        self._levels = level_frame(plan, [cell.levels for cell in plan.cells])
        self._candidates = CandidateTrials(record, self._columns) if plan.search else None
        if self._candidates is not None:
            self._levels = self._levels.assign(**dict.fromkeys(PLACE))

    def __len__(self) -> int:
        return len(self._stored) + len(self._candidates or ())

    def frame(self, cells: Iterable[int] | None = None, blocks: Iterable[int] | None = None) -> pd.DataFrame:
        """Return the trials of these cell ids and blocks, or all trials, as one frame."""
        own = self._labelled(self._sorted(self._stored.table(self._columns, cells, blocks)))
        return self._with_candidates(own, len(self)) if cells is None and blocks is None else own

    def _with_candidates(self, own: pd.DataFrame, count: int) -> pd.DataFrame:
        """Add the trials of a search's candidates after those of the plan's cells, up to `count` rows in all."""
        if not self._candidates or len(own) >= count:
            return own
        whole = pd.concat([own, next(self._candidates.frames(count - len(own)))], ignore_index=True)
        return whole.astype(dict.fromkeys(PLACE, "Int64"))

    def head(self, count: int) -> pd.DataFrame:
        """Return the first `count` trials, without holding the others in memory."""
        first = self._stored.schema(self._columns).empty_table()
        for piece in self._stored.read(self._columns):
            earlier = piece.filter(self._ranks(piece) < self._ranks(first)[-1]) if len(first) == count else piece
            first = self._sorted(pa.concat_tables([first, earlier])).slice(0, count)
        return self._with_candidates(self._labelled(first), count)

    def frames(self) -> Iterator[pd.DataFrame]:
        """Yield the whole table as a series of small frames, of which there is at least one."""
        if len(self) <= SORTED_ROWS:
            yield self.frame()
            return
        for chunk in self._sorted_chunks():
            for first in range(0, len(chunk), FRAME_ROWS):
                yield self._labelled(chunk.slice(first, FRAME_ROWS))
        yield from self._candidates.frames(FRAME_ROWS) if self._candidates else ()

    def _sorted_chunks(self) -> Iterator[pa.Table]:
        """Yield the rows in order, a chunk at a time. One pass over the record sorts them into a temporary file."""
        batches: dict[int, list[int]] = defaultdict(list)  # for each chunk, the numbers of its batches in that file
        schema = self._stored.schema(self._columns)
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with TemporaryFile() as file:
            with pa.ipc.new_file(file, schema, options=options) as writer:
                for piece in map(self._sorted, self._stored.read(self._columns)):
                    (rows,) = piece.to_batches()
                    found = np.unique(self._ranks(piece) // SORTED_ROWS, return_index=True, return_counts=True)
                    for chunk, first, count in zip(*found, strict=True):
                        batches[chunk].append(writer.stats.num_record_batches)
                        writer.write_batch(rows.slice(first, count))
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            for chunk in sorted(batches):
                yield self._sorted(pa.Table.from_batches(map(reader.get_batch, batches[chunk])))

    def _ranks(self, rows: pa.Table) -> NDArray[np.int64]:
        """Return the index that each row would have in the table of a finished run."""
        cell, block, trial = (rows[name].to_numpy() for name in ("cell", "block", "trial"))
        return np.asarray((self._plan_order[cell] * self._plan.blocks + block) * self._plan.trials + trial)

    def _sorted(self, rows: pa.Table) -> pa.Table:
        return rows.take(np.argsort(self._ranks(rows), kind="stable")).combine_chunks()

    def _labelled(self, rows: pa.Table) -> pd.DataFrame:
        """Convert rows to a frame, with their cells' levels in the first columns."""
        return after_levels(self._levels, self._plan_order[rows["cell"].to_numpy()], rows.select(self._columns))
