"""A comparison of runs as text, for the `compare` command and the Runs page."""

from itertools import zip_longest
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import pandas as pd
from rich.text import Text

from brainless_console.render import grids
from brainless_console.render.captions import contrast_name
from brainless_console.render.tables import basis
from brainless_console.render.text import number, plain
from brainless_engine.systems.parameters import format_value

if TYPE_CHECKING:
    from brainless_engine.analysis.comparison.runs import Comparison

MOST_ROWS = 60  # of each table of results
NARROWEST = 16  # columns for one run's settings


def _heading(text: str) -> Text:
    return plain(f"\n{text}", "bold")


def _plans(frame: pd.DataFrame, width: int) -> Text:
    """Lay out the settings that differ, wrapping long values so that the runs fit side by side."""
    if frame.empty:
        return Text("Nothing: the plans have the same settings.")
    room = max(NARROWEST, width // len(frame.columns) - 2)
    cells = ([wrap(text, room, break_long_words=False, break_on_hyphens=False) for text in row] for row in frame.values)
    rows = [list(line) for row in cells for line in zip_longest(*row, fillvalue="")]
    return grids.table(grids.Grid(list(frame.columns), rows))


def _estimate(row: dict[Any, Any]) -> str:
    """Write a row's value and interval, and its verdict if that is clear."""
    value, low, high = row["mean" if "mean" in row else "estimate"], row["low"], row["high"]
    if pd.isna(value):
        return "withheld" if row["blocks"] else "-"
    size = max(abs(end) for end in (value, low, high) if not pd.isna(end))
    interval = "" if pd.isna(low) else f" [{number(low, like=size)}, {number(high, like=size)}]"
    return f"{number(value, like=size)}{interval} {row.get('verdict', '').replace('unclear', '')}".strip()


def _side_by_side(frame: pd.DataFrame) -> list[Text]:
    """Lay out a table with a row for each place and a column for each run, and then any notes on its estimates."""
    factors = list(frame.columns[: list(frame.columns).index("run")])
    labels = [name for name in (*factors, "contrast", "outcome") if name in frame]
    places: dict[tuple[str, ...], dict[str, str]] = {}
    for row in frame.to_dict("records"):
        place = tuple("" if pd.isna(row[name]) is True else _level(row[name]) for name in labels)
        places.setdefault(place, {})[row["run"]] = _estimate(row)
    letters = sorted(set(frame["run"]))
    kept = [n for n, name in enumerate(labels) if name == "task" or len({place[n] for place in places}) > 1]
    rows = [[*(place[n] for n in kept), *(own.get(each, "") for each in letters)] for place, own in places.items()]
    notes = frame[frame["note"] != ""].groupby(["run", "note"]).size().head(4)
    return [
        grids.table(grids.Grid([*(labels[n] for n in kept), *letters], rows[:MOST_ROWS])),
        *(
            [plain(f"and {len(rows) - MOST_ROWS:,} more rows; compare --table has all", "dim")]
            if rows[MOST_ROWS:]
            else []
        ),
        *(
            plain(f"{run}, in {count:,} of these rows: {note}", "dim")
            for run, note, count in notes.reset_index().values
        ),
    ]


def _level(level: object) -> str:
    return f"{level:.6g}" if isinstance(level, float) else format_value(level)


def comparison_lines(comparison: "Comparison", width: int) -> list[Text]:
    """Name the runs, say whether they share seeds, and tabulate what differs and what they found."""
    lines = [Text.assemble((f"{letter}  ", "bold"), plain(run)) for letter, run in comparison.ids.items()]
    lines += [Text(), *map(plain, comparison.words), _heading("What differs"), _plans(comparison.plans(), width)]
    differences, contrasts = comparison.differences(), comparison.contrasts()
    if len(differences):
        fewest, most = differences["blocks"].min(), differences["blocks"].max()
        blocks = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
        lines.append(_heading(f"Paired differences from A, over {blocks} blocks, with 95% intervals"))
        lines += _side_by_side(differences.drop(columns="contrast").assign(run=differences["run"] + " - A"))
        ratios = " Geometric means are compared as ratios." if differences["contrast"].str.contains("/").any() else ""
        lines.append(
            plain(f"higher and lower allow for every pair of cells; the other rows are unclear.{ratios}", "dim")
        )
    for name, expression in (comparison.query.contrasts or comparison.runs["A"].plan.primary).items():
        if len(own := contrasts[contrasts["contrast"] == name]):
            lines += [_heading(f"{contrast_name(name, {name: expression})}, in each run"), *_side_by_side(own)]
    lines += [_heading("Means"), *_side_by_side(comparison.cells())]
    return lines + [plain(f"{letter}: {basis(own)}", "dim") for letter, own in comparison.estimates.items()]
