"""Trial rows and block means on disk: pairs of Parquet files, merged as they pile up."""

import re
from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from brainless_engine.errors import RecordError
from brainless_engine.runs import layout
from brainless_engine.runs.record import Record
from brainless_engine.runs.writer import Writer

FOLDERS = ("trials", "means")
FAN_IN = 4  # n commits leave about log2(n) pairs, and a row is rewritten about as many times
_GROUP = 65_536  # rows held at once in a merge


def _name(folder: str, first: int, last: int) -> str:
    return f"{folder}/{first:07}-{last:07}.parquet"


def _spans(ledger: layout.Ledger) -> list[tuple[int, int]]:
    """The first and last commit in each pair, oldest first."""
    found = (re.findall(r"\d+", name) for name in layout.parts(ledger, "trials"))
    return sorted((int(first), int(last)) for first, last in found)


def twins(name: str) -> list[str]:
    """The files that stand or fall with this one."""
    folder, _, file = name.partition("/")
    return [f"{each}/{file}" for each in FOLDERS] if folder in FOLDERS else [name]


def read(record: Record, name: str, ledger: layout.Ledger) -> Iterator[pa.RecordBatch]:
    """One file's rows, a group at a time."""
    yield from pq.ParquetFile(pa.BufferReader(record.read(name, ledger))).iter_batches(_GROUP, use_threads=False)


def append(writer: Writer, batches: Sequence[tuple[pa.Table, pa.Table]]) -> pa.Table:
    """Commit (trials, means) tables as one pair, and return its means."""
    pair = [pa.concat_tables(tables).combine_chunks() for tables in zip(*batches, strict=True)]
    number = max((last for _, last in _spans(writer.ledger)), default=0) + 1
    with writer.commit():
        for folder, table in zip(FOLDERS, pair, strict=True):
            with writer.adding(_name(folder, number, number)) as file:
                pq.write_table(table, file, compression="zstd")
    return pair[1]


def compact(writer: Writer, pulse: Callable[[], None]) -> None:
    """Merge the newest pairs while they are of a like size. `pulse` is called often, and may raise to give up."""
    while len(spans := _spans(writer.ledger)[-FAN_IN:]) == FAN_IN:
        sizes = [last - first + 1 for first, last in spans]
        if sizes[0] > sum(sizes[1:]):
            return
        with writer.commit(drop=[_name(folder, *span) for folder in FOLDERS for span in spans]):
            for folder in FOLDERS:
                names = [_name(folder, *span) for span in spans]
                _merge(writer, names, _name(folder, spans[0][0], spans[-1][1]), pulse)


def _merge(writer: Writer, names: list[str], into: str, pulse: Callable[[], None]) -> None:
    for name in names:
        # Merging a damaged file would give its wrong values a fresh checksum.
        if not layout.intact(writer.path / name, writer.ledger[name]):
            raise RecordError(f"{name} is missing or damaged; resume the run to repair it")
    # An extension can add a task, and with it a column.
    schema = pa.unify_schemas([pq.read_schema(writer.path / name) for name in names])
    with writer.adding(into) as file, pq.ParquetWriter(file, schema, compression="zstd") as out:
        held = schema.empty_table()
        for name in names:
            with pq.ParquetFile(writer.path / name) as part:
                for rows in part.iter_batches(_GROUP, use_threads=False):
                    pulse()
                    held = pa.concat_tables([held, pa.table(rows)], promote_options="default")
                    if len(held) >= _GROUP:
                        out.write_table(held)
                        held = schema.empty_table()
        out.write_table(held)
