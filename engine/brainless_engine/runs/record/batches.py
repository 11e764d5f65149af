"""Writes trial rows and block means as pairs of Parquet files, and merges the pairs as they pile up."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

import pyarrow as pa
import pyarrow.parquet as pq

from brainless_engine.runs.record import layout
from brainless_engine.runs.record.files import RecordFiles
from brainless_engine.runs.record.snapshot import Part, with_schema
from brainless_engine.runs.record.writer import Writer

FOLDERS = ("trials", "means")
FAN_IN = 4  # n commits leave about log2(n) pairs, and a row is rewritten about as many times
SETTLED_BYTES = 16 * 2**20  # a larger file is not merged again, since the workers would wait meanwhile
GROUP_BYTES = 4 * 2**20  # a row group takes about one to two times this in memory


def _name(folder: str, first: int, last: int) -> str:
    """Return the name of the file that holds the commits numbered from `first` to `last`."""
    return f"{folder}/{first:07}-{last:07}.parquet"


def _spans(ledger: layout.Ledger, folder: str = "trials") -> list[tuple[int, int]]:
    """Return the numbers of the first and last commit in each of a folder's files, oldest first."""
    found = (re.findall(r"\d+", name) for name in layout.parts(ledger, folder))
    return sorted((int(first), int(last)) for first, last in found)


def paired_files(name: str) -> list[str]:
    """Return the files that count only together with this one: a pair of trials and means, or else itself alone."""
    folder, _, file = name.partition("/")
    return [f"{each}/{file}" for each in FOLDERS] if folder in FOLDERS else [name]


def append(writer: Writer, batches: Sequence[tuple[pa.Table, pa.Table]]) -> pa.Table:
    """Commit (trials, means) tables as one pair, and return its means."""
    pair = [pa.concat_tables(tables) for tables in zip(*batches, strict=True)]
    with writer.commit():
        for folder, table in zip(FOLDERS, pair, strict=True):
            add(writer, folder, table)
    return pair[1]


def add(writer: Writer, folder: str, table: pa.Table) -> None:
    """Add a table to the commit that is under way, as the folder's next file."""
    number = max((last for _, last in _spans(writer.ledger, folder)), default=0) + 1
    _write(writer, _name(folder, number, number), [table.schema], [table])


def copy_in(writer: Writer, other: RecordFiles, ledger: layout.Ledger, pulse: Callable[[], None]) -> None:
    """Add another record's rows to the commit that is under way, under numbers that this record has not used."""
    used = max((last for _, last in _spans(writer.ledger)), default=0)
    for (first, last), folder in product(_spans(ledger), FOLDERS):
        _merge(
            writer, [Part(other, _name(folder, first, last), ledger)], _name(folder, used + first, used + last), pulse
        )


def compact(writer: Writer, pulse: Callable[[], None], folders: Sequence[str] = FOLDERS, fan_in: int = FAN_IN) -> None:
    """Merge the newest files while they are of similar size. `pulse` is called often, and may raise to give up."""
    while len(spans := _spans(writer.ledger, folders[0])[-fan_in:]) == fan_in:
        sizes = [last - first + 1 for first, last in spans]
        with RecordFiles(writer.path).reading(name := _name(folders[0], *spans[0])):
            settled = (writer.path / name).stat().st_size > SETTLED_BYTES
        if sizes[0] > 3 * sum(sizes[1:]) / (fan_in - 1) or settled:  # over three times the others' mean
            return
        with writer.commit(drop=[_name(folder, *span) for folder in folders for span in spans]):
            for folder in folders:
                # Each is checked as it is opened, since merging would give a damaged file's values a fresh checksum.
                parts = [Part(RecordFiles(writer.path), _name(folder, *span), writer.ledger) for span in spans]
                _merge(writer, parts, _name(folder, spans[0][0], spans[-1][1]), pulse)


def _merge(writer: Writer, parts: list[Part], into: str, pulse: Callable[[], None]) -> None:
    """Write the rows of these files into one new file, as part of the writer's commit."""

    def pieces() -> Iterator[pa.Table]:
        for piece in (piece for part in parts for piece in part.pieces()):
            pulse()
            yield piece

    _write(writer, into, [part.schema for part in parts], pieces())


def _write(writer: Writer, name: str, schemas: list[pa.Schema], tables: Iterable[pa.Table]) -> None:
    """Add a file of these tables' rows, in row groups small enough that a reader can skip most of them."""
    schema = pa.unify_schemas(schemas)  # an extension can add a task, and with it a column
    repetitive = [field.name for field in schema if field.type != pa.binary() and not pa.types.is_list(field.type)]
    with (
        writer.adding(name) as file,
        pq.ParquetWriter(file, schema, compression="zstd", use_dictionary=repetitive) as out,
    ):
        held, size = [], 0
        for table in tables:
            held.append(with_schema(table, schema))
            if (size := size + table.nbytes) >= GROUP_BYTES:
                out.write_table(group := pa.concat_tables(held), -(-len(group) // (size // GROUP_BYTES)))
                held, size = [], 0
        if held:
            out.write_table(pa.concat_tables(held))
