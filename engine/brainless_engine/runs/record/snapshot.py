"""Reads a record's trial rows or block means a piece at a time, so that memory does not grow with the record."""

import hashlib
import io
import weakref
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from brainless_engine.disk import retry_stale
from brainless_engine.errors import RecordError
from brainless_engine.runs.record import layout
from brainless_engine.runs.record.files import RecordFiles

PIECE_BYTES = 4 * 2**20  # of rows that are decoded at once
_SMALL_BYTES = 2**20
_ATTACHMENT_BYTES = 2**14  # assumed at least, since a file stores a repeated attachment only once
Wanted = NDArray[np.bool_]  # a mask of the wanted cell ids, or of the wanted blocks


class Part:
    """One open Parquet file of trials or means, checked against its checksum.

    The supervisor merges small files into larger ones and deletes the originals. A part that is already open stays
    readable after that, unless it is a large file on NFS.
    """

    def __init__(self, record: RecordFiles, name: str, ledger: layout.Ledger) -> None:
        self.record, self.name = record, name
        with record.reading(name):
            self.file = self._open(ledger.get(name))
            self.schema: pa.Schema = self.file.schema_arrow

    @retry_stale
    def _open(self, checksum: str | None) -> pq.ParquetFile:
        path = self.record.path / self.name
        # NFS can lose an open file that another host deletes. Small files are merged often, so they are read at once.
        source = io.BytesIO(path.read_bytes()) if path.stat().st_size < _SMALL_BYTES else path.open("rb")
        weakref.finalize(self, source.close)
        if hashlib.file_digest(source, "sha256").hexdigest() != checksum:
            raise ValueError("checksum")
        # With a buffer, a row group is read page by page, however large it is.
        return pq.ParquetFile(source, buffer_size=2**16, pre_buffer=False)

    def __len__(self) -> int:
        return int(self.file.metadata.num_rows)

    @property
    def groups(self) -> range:
        return range(self.file.num_row_groups)

    def pieces(self, columns: Collection[str] | None = None, groups: Iterable[int] | None = None) -> Iterator[pa.Table]:
        """Yield the file's rows as tables of a few megabytes each.

        `groups` picks row groups and `columns` picks columns; by default all are read. A column that the file lacks is
        left out.
        """
        names = [name for name in self.schema.names if columns is None or name in columns]
        with self.record.reading(self.name):
            for group in self.groups if groups is None else groups:
                rows = max(1, PIECE_BYTES // self.row_bytes(group, names))
                yield from map(pa.table, self.file.iter_batches(rows, [group], names, use_threads=False))

    def row_bytes(self, group: int, columns: Collection[str]) -> int:
        """Estimate the memory that one row of a row group takes in these columns."""
        rows, total = max(1, self.file.metadata.row_group(group).num_rows), 0
        for name, chunk in self._chunks(group):
            if name in columns:
                least = _ATTACHMENT_BYTES * rows if self.schema.field(name).type == pa.binary() else 0
                total += max(chunk.total_uncompressed_size, 8 * chunk.num_values, least)
        return max(1, total // rows)

    def span(self, group: int, column: str) -> slice:
        """Return the range that a column of whole numbers may cover in a row group, by the file's statistics."""
        known = dict(self._chunks(group))[column].statistics
        return slice(max(0, known.min), known.max + 1) if known and known.has_min_max else slice(None)

    def _chunks(self, group: int) -> Iterator[tuple[str, Any]]:
        """Yield each column's name and Parquet metadata in a row group."""
        described = self.file.metadata.row_group(group)
        for chunk in map(described.column, range(described.num_columns)):
            yield chunk.path_in_schema.partition(".")[0], chunk


def open_parts(
    record: RecordFiles, folders: Iterable[str], listed: layout.Ledger | None = None
) -> tuple[layout.Ledger, list[Part]]:
    """Open the files that these folders have at one moment, or in the `listed` ledger. Return that ledger and them."""
    ledger = listed or record.ledger()
    while True:
        try:
            return ledger, [Part(record, name, ledger) for folder in folders for name in layout.parts(ledger, folder)]
        except RecordError:
            if listed or (now := record.ledger()) == ledger:
                raise
            ledger = now  # the supervisor merged those files before they could be opened


class Snapshot:
    """The `trials` or the `means` of a record at one moment, with the ledger and the plan of that moment."""

    def __init__(self, record: RecordFiles, folder: str) -> None:
        self.record = record
        self.ledger, self.parts = open_parts(record, [folder])
        self.plan = plan = record.stored_plan(self.ledger).plan
        # The whole-number columns that every piece has, each with the number of values that it can take. In the
        # means, `failed` counts a block's failed trials, from none to all.
        third = {"trial": plan.trials} if folder == "trials" else {"failed": plan.trials + 1}
        self._whole_columns = {"cell": len(plan.cells), "block": plan.blocks} | third
        self.types = dict.fromkeys(self._whole_columns, pa.int32()) | dict.fromkeys(plan.outcomes, pa.float64())
        for part in self.parts:
            with record.reading(part.name):
                self._check_and_add_types(part.schema)

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def read(
        self, columns: Iterable[str] = (), cells: Iterable[int] | None = None, blocks: Iterable[int] | None = None
    ) -> Iterator[pa.Table]:
        """Yield the rows of these cell ids and blocks, or of all, in the order that they were stored.

        Every piece has `cell`, `block`, and `trial` or `failed`, and then the columns asked for. Where a file lacks
        one, as those from before an extension may, it is null.
        """
        schema = self.schema(columns)
        asked = {"cell": cells, "block": blocks}
        wanted = {key: self._wanted(key, values) for key, values in asked.items() if values is not None}
        for part in self.parts:
            yield from self._read_part(part, schema, wanted)

    def _read_part(self, part: Part, schema: pa.Schema, wanted: dict[str, Wanted]) -> Iterator[pa.Table]:
        """Yield the wanted rows of one file, with the columns of `schema`."""
        for group in part.groups:
            # The wanted rows are counted first, which is cheap, so that decoding can stop at the last of them.
            left, pieces = self._count(part, group, wanted), part.pieces(schema.names, [group])
            while left and (piece := next(pieces, None)) is not None:
                if len(piece := self._chosen(part, piece, wanted)):
                    left -= len(piece)
                    yield with_schema(piece, schema)

    def schema(self, columns: Iterable[str]) -> pa.Schema:
        """Return the schema of the pieces that `read` yields for these columns."""
        return pa.schema({name: self.types.get(name, pa.float64()) for name in (*self._whole_columns, *columns)})

    def table(
        self, columns: Iterable[str], cells: Iterable[int] | None = None, blocks: Iterable[int] | None = None
    ) -> pa.Table:
        """Return all that `read` yields as one table."""
        columns = list(columns)
        return pa.concat_tables([self.schema(columns).empty_table(), *self.read(columns, cells, blocks)])

    def _wanted(self, key: str, values: Iterable[int]) -> Wanted:
        """Return a mask over all cell ids, or over all blocks, that is true at these values."""
        wanted = np.zeros(self._whole_columns[key], bool)
        wanted[list(values)] = True
        return wanted

    def _check_and_add_types(self, schema: pa.Schema) -> None:
        """Check one file's columns, and add the type of each new one to `self.types`.

        Raises ValueError if a required column is missing or a type differs from that in another file. A record may come
        from anyone, so its files are not trusted to follow the format.
        """
        lacking = {*self._whole_columns, "error"} - {*schema.names}
        if lacking or any(self.types.setdefault(field.name, field.type) != field.type for field in schema):
            raise ValueError("columns")

    def _count(self, part: Part, group: int, wanted: dict[str, Wanted]) -> int:
        """Count the wanted rows of a row group. That reads only its key columns, and mostly only their statistics."""
        spans = [each[part.span(group, key)] for key, each in wanted.items()]
        if not all(span.any() for span in spans):
            return 0
        if all(span.all() for span in spans):
            return int(part.file.metadata.row_group(group).num_rows)
        return sum(len(self._chosen(part, keys, wanted)) for keys in part.pieces(self._whole_columns, [group]))

    def _chosen(self, part: Part, piece: pa.Table, wanted: dict[str, Wanted]) -> pa.Table:
        """Return the wanted rows of a piece.

        Its whole-number columns are checked against the plan's sizes, since readers index arrays by them.
        """
        with self.record.reading(part.name):
            for key, count in self._whole_columns.items():
                if not (((values := piece[key].to_numpy()) >= 0) & (values < count)).all():
                    raise ValueError(key)
        chosen = [each[piece[key].to_numpy()] for key, each in wanted.items()]
        return piece.filter(np.logical_and.reduce(chosen)) if chosen else piece


def with_schema(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Return a table with exactly the schema's columns: others are dropped, and missing ones are filled with nulls."""
    has = set(table.column_names)
    return pa.table([table[f.name] if f.name in has else pa.nulls(len(table), f.type) for f in schema], schema)


def in_multiples(pieces: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """Yield the same rows in pieces whose lengths are multiples of `rows`, except for any left at the end."""
    held: list[pa.Table] = []
    for piece in pieces:
        held.append(piece)
        if whole := sum(map(len, held)) // rows * rows:
            table = pa.concat_tables(held)
            yield table.slice(0, whole)
            held = [table.slice(whole)] if whole < len(table) else []
    if held:
        yield pa.concat_tables(held)
