"""Reads the tables and arrays that users bring, as data only: nothing in a file is ever run.

    with reading("wiring", path, most_bytes) as file:
        weights = file.table(required=["source", "target"]).numbers("weight")

Within that block, any ValueError becomes a message that names the setting and the file.
"""

import csv
import hashlib
import io
import math
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.disk import expanded
from brainless_engine.errors import BrainlessError, explain

MEGABYTE = 1_000_000
RELATIVE = "A relative path starts from the working folder, also when you confirm a run or add cells to it"
_SEPARATORS = ",;\t"
_TITLE_LINES = 20  # the most that may stand above a table's header


class Table(NamedTuple):
    """The cells of a CSV file, as text without surrounding spaces."""

    columns: dict[str, list[str]]  # by their headings, in lower case
    lines: list[int]  # where each row is in the file, for messages

    def texts(self, column: str) -> list[str]:
        """Return a column in which no cell may be empty."""
        if "" in (cells := self.columns[column]):
            raise ValueError(f"line {self.lines[cells.index('')]} has no {column}")
        return cells

    def numbers(self, column: str) -> NDArray[np.float64]:
        """Return a column in which every cell must be a finite number."""
        cells = self.texts(column)
        values = np.fromiter(map(_number, cells), np.float64, len(cells))
        if (not_finite := np.flatnonzero(~np.isfinite(values))).size:
            row = not_finite[0]
            raise ValueError(
                f"line {self.lines[row]}: {column} is {cells[row][:40]!r}, which is not a finite number."
                " Write numbers like 1234.5, with a decimal point and no other marks"
            )
        return values


class UserFile(NamedTuple):
    """The content of a user's file."""

    name: str  # without its folder
    data: bytes
    most_bytes: int  # the limit on its size, which also holds once it is unpacked

    @property
    def checksum(self) -> str:
        """The file's hash, in the form that `System.origin` gives."""
        return f"sha256-{hashlib.sha256(self.data).hexdigest()}"

    def table(self, required: Sequence[str] = (), synonyms: Mapping[str, str] | None = None) -> Table:
        """Parse a CSV file whose cells are separated by commas, semicolons or tabs. Empty rows are skipped.

        The header is the first row that has the `required` headings and at least one other cell beside its first, so
        a title may stand above it. `synonyms` maps other headings, in lower case, to those that the caller uses.
        """
        try:
            text = self.data.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise ValueError('it is not UTF-8 text. Save it as "CSV UTF-8"') from None
        try:
            lines = list(io.StringIO(text, newline=""))
            start, separator, headings = _find_header(lines, required, synonyms or {})
            return _rows_below(lines, start, separator, headings)
        except csv.Error as error:
            raise ValueError(f"it is not a CSV table ({error})") from None

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Parse an .npz, and return its arrays by their names in lower case. Pickled objects are refused."""
        if not zipfile.is_zipfile(content := io.BytesIO(self.data)):
            raise ValueError("it is truncated, or not an .npz archive")
        try:
            with np.lib.npyio.NpzFile(content, allow_pickle=False) as archive:
                assert archive.zip
                if sum(member.file_size for member in archive.zip.infolist()) > self.most_bytes:
                    raise ValueError(f"unpacked, it is larger than the limit of {self.most_bytes / MEGABYTE:,g} MB")
                _refuse_repeats((name.strip().lower() for name in archive), "array")
                return {name.strip().lower(): _array(archive, name) for name in archive}
        except (EOFError, MemoryError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
            raise ValueError(f"it is damaged ({error})") from None


@contextmanager
def reading(setting: str, given: str, most_bytes: int) -> Iterator[UserFile]:
    """Read the file that a setting names, and report what is wrong with it or its content as a BrainlessError."""
    path = expanded(given)
    try:
        size = path.stat().st_size
        if not path.is_file():  # reading a pipe or a device might never end
            raise ValueError("it is not a file")
        if size > most_bytes:
            raise ValueError(f"it has {size / MEGABYTE:,.1f} MB, and the limit is {most_bytes / MEGABYTE:,g} MB")
        yield UserFile(path.name, path.read_bytes(), most_bytes)
    except ValueError as error:
        raise BrainlessError(f"{setting}: {given} cannot be used: {error}") from None
    except OSError as error:
        advice = "" if path.is_absolute() else f"\n{RELATIVE}"
        raise BrainlessError(f"{setting}: {explain(error)}{advice}") from None


def _number(text: str) -> float:
    """Parse a number, or return NaN. Python would also take 1_0 for one."""
    try:
        return math.nan if "_" in text else float(text.replace("−", "-"))
    except ValueError:
        return math.nan


def _find_header(lines: list[str], required: Sequence[str], synonyms: Mapping[str, str]) -> tuple[int, str, list[str]]:
    """Return the index of the header's line, the separator that it uses, and its headings."""
    for index, line in enumerate(islice(lines, _TITLE_LINES + 1)):
        separator = max(_SEPARATORS, key=line.count)
        cells = (cell.strip().lower() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        headings = [synonyms.get(cell, cell) for cell in cells]
        if any(headings[1:]) and set(required) <= set(headings):
            _refuse_repeats(filter(None, headings), "column")
            return index, separator, headings
    if not (first := next((line.strip() for line in lines if line.strip()), "")):
        raise ValueError("it is empty")
    needed = f"the columns {' and '.join(required)}" if required else "two columns or more"
    raise ValueError(f"it has no header that names {needed}. It starts with {first[:60]!r}")


def _rows_below(lines: list[str], header: int, separator: str, headings: list[str]) -> Table:
    """Parse the rows below the header. Columns without a heading are left out."""
    reader = csv.reader(lines[header + 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    width, rows, places = max(place for place, heading in enumerate(headings, 1) if heading), [], []
    for row in reader:
        if "".join(row).strip():
            places.append(header + 1 + reader.line_num)
            if "".join(row[width:]).strip():
                raise ValueError(f"line {places[-1]} has more cells than the header's {width}")
            rows.append(row + [""] * (width - len(row)))
    if not rows:
        raise ValueError("it has no rows below its header")
    return Table({name: [row[place].strip() for row in rows] for place, name in enumerate(headings) if name}, places)


def _refuse_repeats(names: Iterable[str], kind: str) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise ValueError(f"it has more than one {kind} named {name[:40]!r}")


def _array(archive: Mapping[str, Any], name: str) -> NDArray[Any]:
    """Read one array of an .npz."""
    try:
        return np.asarray(archive[name])
    except ValueError as error:
        if "allow_pickle=False" not in str(error):
            raise ValueError(f"its array {name[:40]!r} is damaged") from None
        raise ValueError(
            f"its array {name[:40]!r} holds Python objects, which are never loaded. Save plain numbers or strings"
        ) from None
