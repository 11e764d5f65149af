"""Turns a table of results into the cells of a printed table, rounded to the digits that their intervals support."""

import math
from collections.abc import Iterable, Sequence
from itertools import count
from statistics import median
from typing import Any, NamedTuple

import pandas as pd

from brainless_console.render.grids import Grid
from brainless_engine.systems.parameters import format_value

DIGITS = 3  # significant ones, of a number that has no interval
MISSING = "–"
_CENTRES = ("mean", "estimate")  # the columns that a bare `low` and `high` belong to
_SPANS = {"low": "95% interval", "band_low": "95% band"}
_ROUTINE = {"failed": "0", "exploratory": "no"}  # a column that says nothing else is left out
_UNITS = ("task", "outcome", "contrast", "statistic")  # rows that agree in these are on one scale


class PaperTable(NamedTuple):
    """A table as text, with whether each column holds numbers, and the words for its caption."""

    grid: Grid
    numeric: list[bool]
    caption: str


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _decimals(size: float, digits: int) -> int:
    """Count the decimals that give a number of this size that many significant digits. Whole digits are all kept."""
    return max(0, digits - 1 - math.floor(math.log10(size))) if size else digits - 1


def _written(value: Any, decimals: int | None = None) -> str:
    """Write a value, and a float to that many decimals. One that is very small or large gets an exponent instead."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return MISSING if value is None else format_value(value)
    if not math.isfinite(value):
        return "∞" if value > 0 else "−∞"
    places = _decimals(abs(value), DIGITS) if decimals is None else decimals
    if value and ((abs(value) >= 1e9 and decimals is None) or (places > 7 and abs(value) < 1e-4)):
        after_point = DIGITS - 1 if decimals is None else places + math.floor(math.log10(abs(value)))
        return f"{value:.{max(0, after_point)}e}".replace("-", "−")
    return f"{value:z.{places}f}".replace("-", "−")


def _levels(values: Sequence[Any]) -> list[str]:
    """Write a factor's levels as they were typed, unless that takes more digits than tell them apart."""
    floats = {value for value in values if isinstance(value, float)}
    digits = next(n for n in count(DIGITS + 1) if len({f"{value:.{n}g}" for value in floats}) == len(floats))
    short = {value: format_value(float(f"{value:.{digits}g}")).replace("-", "−") for value in floats}
    return [short[each] if isinstance(each, float) else "" if each is None else format_value(each) for each in values]


def _plain(values: Sequence[Any]) -> list[str]:
    """Write a column that has no intervals: exactly if all its numbers are whole or short, and otherwise rounded."""
    numbers = [value for value in values if isinstance(value, float)]
    if all(value % 1 == 0 and abs(value) < 1e9 for value in numbers):
        return [_written(value, 0) for value in values]
    if all(math.isfinite(value) and float(f"{value:.{DIGITS}g}") == value for value in numbers):
        return [text or MISSING for text in _levels(values)]
    return [_written(value) for value in values]


def _places(spans: Sequence[Sequence[Any]], units: Iterable[object]) -> list[int | None]:
    """Choose the decimals of each (value, low, high).

    Rows on one scale share those that give their typical half-width two digits. A row gets more if its own
    half-width would have none, or if an end of its interval would be rounded onto 0 or 1 and so hide its side.
    """
    halves = [abs(high - low) / 2 if _is_number(low) and _is_number(high) else 0 for _, low, high in spans]
    noise = [1e-12 * abs(value) if _is_number(value) else 0 for value, _, _ in spans]
    halves = [half if half > least else 0 for half, least in zip(halves, noise, strict=True)]
    alike: dict[object, list[float]] = {}
    for unit, half in zip(units := list(units), halves, strict=True):
        alike.setdefault(unit, []).extend([half] if half else [])
    shared = {unit: _decimals(median(own), 2) for unit, own in alike.items() if own}
    places: list[int | None] = []
    for (_, *ends), half, unit in zip(spans, halves, units, strict=True):
        if not half:
            places.append(shared.get(unit))
            continue
        least = max(shared[unit], _decimals(half, 1))
        clear = (
            n for n in range(least, least + 6) if all(end in (0, 1) or round(end, n) not in (0, 1) for end in ends)
        )
        places.append(next(clear, least))
    return places


def _intervals(names: Sequence[str]) -> dict[str, tuple[str | None, str]]:
    """Find the columns that are lower ends. Map each to the column of its estimate, if any, and of its upper end."""
    found = {}
    for name in names:
        if (name == "low" or name.endswith("_low")) and (high := f"{name.removesuffix('low')}high") in names:
            centres = _CENTRES if name == "low" else [stem := name.removesuffix("_low"), f"{stem}_ratio"]
            found[name] = next((centre for centre in centres if centre in names), None), high
    return found


def paper_table(frame: pd.DataFrame, caption: str = "") -> PaperTable:
    """Round a table, and join the two ends of each interval. What every row has in common goes into the caption."""
    cells = frame.astype(object).where(frame.notna(), None)
    columns = {str(name): [_builtin(each) for each in column] for name, column in cells.items()}
    names, intervals = list(columns), _intervals(list(columns))
    factors = names[: max((names.index(last) for last in ("condition", "run") if last in names), default=0)]
    units = list(zip(*(columns[name] for name in _UNITS if name in names), [None] * len(frame), strict=True))
    text = {name: (_levels if name in factors else _plain)(values) for name, values in columns.items()}
    titles = {name: name.replace("_", " ") if name not in factors else name for name in names}
    results = set()  # columns that stay even if every row has the same value
    for low, (centre, high) in intervals.items():
        spans = list(zip(columns[centre or low], columns[low], columns[high], strict=True))
        rounded = [[_written(end, n) for end in span] for span, n in zip(spans, _places(spans, units), strict=True)]
        text[low] = [MISSING if a == b == MISSING else f"[{a}, {b}]" for _, a, b in rounded]
        del text[high]
        titles[low] = _SPANS.get(low, f"{titles[low].removesuffix(' low')} [low, high]")
        if centre:
            text[centre] = [value for value, _, _ in rounded]
        results |= {low, centre}
    text = {name: own for name, own in text.items() if set(own) - {"", MISSING, _ROUTINE.get(name)}}
    common = {name: own[0] for name, own in text.items() if name not in {*results, "verdict"} and len(set(own)) == 1}
    common = common if len(common) < len(text) else {}
    beside = {low: names.index(centre) + 0.5 for low, (centre, _) in intervals.items() if centre}
    kept = sorted(text.keys() - common.keys(), key=lambda name: beside.get(name, names.index(name)))
    said = "; ".join(f"{titles[name]}: {value}" for name, value in common.items())
    return PaperTable(
        Grid([titles[name] for name in kept], [list(row) for row in zip(*map(text.get, kept), strict=True)]),
        [all(each is None or type(each) in (int, float) for each in columns[name]) for name in kept],
        " ".join(filter(None, [caption, f"In every row, {said}." if said else ""])),
    )


def _builtin(value: Any) -> Any:
    """Convert a NumPy scalar to Python's own type."""
    return value.item() if hasattr(value, "item") else value
