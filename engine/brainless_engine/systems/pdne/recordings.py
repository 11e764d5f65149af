"""Reads the user's recordings from a CSV table or an .npz. The record keeps them, so the file is read only once."""

import io
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from brainless_engine.errors import hint
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.npz import npz_bytes
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne.channels import key
from brainless_engine.systems.pdne.kinds import SETS
from brainless_engine.systems.pdne.signals import Signals
from brainless_engine.systems.preparations import Preparation
from brainless_engine.systems.user_files import MEGABYTE, UserFile, reading

T = TypeVar("T")
KIND = "recording"
MOST_BYTES = 30 * MEGABYTE
MOST_RECORDINGS = 1000
MOST_TICKS = 250_000  # of all recordings, each counted as long as the longest
LARGEST = 1e12  # so that sums of squares stay finite
_SET_NAMES = {name: name for name in SETS} | {
    "training": "train",
    "selection": "select",
    "validation": "select",
    "zeroshot": "zero_shot",
    "test": "zero_shot",
}


class Recordings(NamedTuple):
    """All the recordings of a file, in the file's order."""

    names: list[str]
    sets: list[str]  # the set of each, or nothing if the file does not say
    signals: Signals
    origin: tuple[str, str]  # the file's name and hash


class _Parsed(NamedTuple):
    """What either format gives."""

    names: list[str]
    sets: list[str]
    values: Floats  # [recording, input or channel, tick], with NaN after a recording's end


def preparation(settings: Settings) -> Preparation:
    """Declare the reading of a cell's file. The split and the baseline come later, so sweeping them stores no copy."""
    signature = {"data": settings["data"], "inputs": list(settings["inputs"]), "channels": list(settings["channels"])}
    return Preparation(KIND, signature, ".npz", local=True)


def read(data: str, inputs: Sequence[str], channels: Sequence[str]) -> bytes:
    """Read these inputs and channels from the file at the path `data`, and return the .npz that a record stores."""
    with reading("data", data, MOST_BYTES) as file:
        return _converted(file, tuple(inputs), tuple(channels))


@lru_cache(maxsize=2)  # checking a plan and launching it ask for the same content several times
def _converted(file: UserFile, inputs: Sequence[str], channels: Sequence[str]) -> bytes:
    """Parse a table or an .npz of recordings, and return the .npz that a record stores."""
    parse = _from_arrays if file.name.lower().endswith(".npz") else _from_table
    names, sets, values = parse(file, [*inputs, *channels])
    if np.nanmax(abs(values), initial=0) > LARGEST:
        raise ValueError(f"it has a value beyond ±{LARGEST:g}; use larger units")
    arrays: dict[str, Any] = {"names": names, "sets": list(map(_set, sets)), "origin": [file.name, file.checksum]}
    arrays |= {"stimuli": np.nan_to_num(values[:, : len(inputs)]), "targets": values[:, len(inputs) :]}
    return npz_bytes(arrays)


@lru_cache(maxsize=4)
def load(stored: bytes) -> Recordings:
    """Load what `read` returned."""
    with np.load(io.BytesIO(stored)) as arrays:
        names, sets, origin = (arrays[name].tolist() for name in ("names", "sets", "origin"))
        return Recordings(names, sets, Signals(arrays["stimuli"], arrays["targets"]), tuple(origin))


def _from_table(file: UserFile, wanted: Sequence[str]) -> _Parsed:
    """Parse a table with a row for each tick of each recording."""
    table = file.table(required=["recording"])
    table = table._replace(columns=_by_key(table.columns, wanted, "column"))
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(table.texts("recording")):
        rows.setdefault(name, []).append(row)
    _check_size(len(rows), longest := max(map(len, rows.values())))
    if clock := next((name for name in ("tick", "time") if name in table.columns), None):
        times = table.numbers(clock)
        rows = {name: _in_time(own, times) for name, own in rows.items()}
        _check_steps(rows, times, table.lines, clock)
    sets = []
    if "set" in table.columns:
        given = table.texts("set")
        for name, own in rows.items():
            if len(found := sorted(set(map(_set, {given[row] for row in own})))) > 1:
                raise ValueError(f"recording {name[:40]!r} is in {' and '.join(found)}; each belongs to one set")
            sets += found
    numbers = np.array([table.numbers(name) for name in wanted])
    values = np.full((len(rows), len(wanted), longest), np.nan)
    for recording, own in zip(values, rows.values(), strict=True):
        recording[:, : len(own)] = numbers[:, own]
    return _Parsed(list(rows), sets, values)


def _in_time(rows: list[int], times: Floats) -> list[int]:
    """Put the rows of one recording in order of time."""
    return [rows[place] for place in np.argsort(times[rows], kind="stable")]


def _check_steps(rows: Mapping[str, list[int]], times: Floats, lines: Sequence[int], clock: str) -> None:
    """Refuse a row that is missing or repeated. Steps may differ by a quarter, as when times have been rounded."""
    steps = {name: np.diff(times[own]) for name, own in rows.items()}
    usual = np.median(every) if (every := np.concatenate(list(steps.values()))).size else 0
    for name, own in rows.items():
        if (uneven := np.flatnonzero(abs(steps[name] - usual) >= usual / 4)).size:
            at = uneven[0]
            raise ValueError(
                f"line {lines[own[at + 1]]}: in recording {name[:40]!r}, {clock} goes from {times[own[at]]:g} to"
                f" {times[own[at + 1]]:g}, where the usual step is {usual:g}. Every recording needs one row for each"
                " step, and all need the same step"
            )


def _from_arrays(file: UserFile, wanted: Sequence[str]) -> _Parsed:
    """Parse an .npz that has an array of [recording, tick] for each input and each channel."""
    arrays = _by_key(file.arrays(), wanted, "array")
    shape = arrays[wanted[0]].shape
    for name in wanted:
        if arrays[name].dtype.kind not in "biuf" or arrays[name].ndim != 2 or not arrays[name].size:
            raise ValueError(f"its array {name} must hold real numbers as [recording, tick]")
        if arrays[name].shape != shape:
            raise ValueError(f"its array {name} has the shape {arrays[name].shape}, and {wanted[0]} has {shape}")
    _check_size(*shape)
    names = _texts(arrays, "recording", shape[0]) or list(map(str, range(shape[0])))
    if len(set(names)) < len(names):
        raise ValueError("its array recording has a name more than once")
    values = np.stack([arrays[name] for name in wanted], axis=1, dtype=np.float64)
    ended = np.flip(np.logical_and.accumulate(np.flip(np.isnan(values).all(axis=1), 1), axis=1), 1)
    if (not_finite := np.argwhere(~np.isfinite(values) & ~ended[:, None])).size:
        recording, signal, tick = not_finite[0]
        raise ValueError(
            f"{wanted[signal]} is {values[recording, signal, tick]} at tick {tick} of recording {names[recording]!r}."
            " Only the end of a shorter recording may be NaN, and then in every array"
        )
    return _Parsed(names, _texts(arrays, "set", shape[0]), values)


def _texts(arrays: Mapping[str, NDArray[Any]], name: str, count: int) -> list[str]:
    """Return the array that has a word for each recording, or nothing if the file lacks it."""
    if name not in arrays:
        return []
    if arrays[name].shape != (count,):
        raise ValueError(f"its array {name} must have one entry for each of the {count} recordings")
    return [each.strip() for each in arrays[name].astype(str).tolist()]


def _by_key(found: Mapping[str, T], wanted: Sequence[str], kind: str) -> dict[str, T]:
    """Rename a file's columns or arrays as a plan's names are renamed, and check that each wanted one is there."""
    keys = list(map(key, found))
    for name in wanted:
        if name not in keys:
            raise ValueError(f"it has no {kind} {name}, which inputs or channels names. {hint(name, keys)}")
        if keys.count(name) > 1:
            raise ValueError(f"it has more than one {kind} that is read as {name}")
    return dict(zip(keys, found.values(), strict=True))


def _set(given: str) -> str:
    """Return the set that a file's word stands for."""
    if key(given) not in _SET_NAMES:
        raise ValueError(f"{given[:40]!r} is not a set. {hint(key(given), SETS)}")
    return _SET_NAMES[key(given)]


def _check_size(recordings: int, longest: int) -> None:
    if recordings > MOST_RECORDINGS:
        raise ValueError(f"it has {recordings:,} recordings, and the limit is {MOST_RECORDINGS:,}")
    if recordings * longest > MOST_TICKS:
        raise ValueError(
            f"it has {recordings:,} recordings of up to {longest:,} ticks, and the limit is {MOST_TICKS:,} ticks in"
            " all. Average them into longer ticks"
        )
