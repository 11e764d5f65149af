"""Estimates as rows of text, and the notes that go under them."""

import math
from collections.abc import Iterable, Sequence

from rich.text import Text

from brainless_console.render.grids import Grid
from brainless_console.render.text import count, number, plain
from brainless_engine.analysis.curves import varying
from brainless_engine.analysis.results import Estimate
from brainless_engine.systems.parameters import format_value


def _numbers(estimate: Estimate) -> list[str]:
    """Write an estimate's value, interval and band, all to the same decimal place."""
    ends = (estimate.value, estimate.low, estimate.high, *estimate.band)
    largest = max((abs(end) for end in ends[:3] if math.isfinite(end)), default=0)
    value, *rest = (number(end, bool(estimate.contrast) and not estimate.ratio, largest) for end in ends)
    return [value, *("-" if low == "-" else f"[{low}, {high}]" for low, high in (rest[:2], rest[2:]))]


def estimate_grid(estimates: Sequence[Estimate], named: bool = False) -> Grid:
    """Tabulate estimates, with a column for each thing that differs between them. `named` adds their contrast's."""
    factors = varying(estimates)
    extras = {
        name: values
        for name, values in {
            "contrast": [e.name for e in estimates],
            "outcome": [e.outcome for e in estimates],
        }.items()
        if len(set(values)) > 1 or (named and name == "contrast")
    }
    labels = _descriptions(estimates)
    counts = {"verdict": [e.verdict.word for e in estimates]} if any(e.contrast for e in estimates) else {}
    if len({e.blocks for e in estimates}) > 1:
        counts["blocks"] = [f"{e.blocks:,}" for e in estimates]
    if any(estimate.failed for estimate in estimates):
        counts["failed"] = [f"{e.failed:,}" for e in estimates]
    if any(estimate.undefined for estimate in estimates):
        counts["undefined"] = [f"{e.undefined:,}" for e in estimates]
    remarks = [", ".join(filter(None, ("exploratory" if e.exploratory else "", e.caution))) for e in estimates]
    counts |= {"note": remarks} if any(remarks) else {}
    spans = ["95% interval", "95% band"] if any(e.results.settings.bands for e in estimates) else ["95% interval"]
    value = "estimate" if estimates and estimates[0].contrast else "mean"
    return Grid(
        [*extras, *factors, *labels, value, *spans, *counts],
        [
            [
                *(column[row] for column in extras.values()),
                *(format_value(estimate.levels.get(factor, "")) for factor in factors),
                *(column[row] for column in labels.values()),
                *_numbers(estimate)[: 1 + len(spans)],
                *(column[row] for column in counts.values()),
            ]
            for row, estimate in enumerate(estimates)
        ],
    )


def _descriptions(estimates: Sequence[Estimate]) -> dict[str, list[str]]:
    """Make columns of the labels and parameters that tell conditions apart.

    A contrast that is named after a condition gets that condition's.
    """
    rows = [e.results.plan.descriptions.get(e.levels.get("condition", e.name), {}) for e in estimates]
    columns = {
        name.removeprefix("condition_"): ["" if row.get(name) is None else format_value(row[name]) for row in rows]
        for name in dict.fromkeys(name for row in rows for name in row)
    }
    return {name: column for name, column in columns.items() if len(set(column)) > 1}


def basis(estimates: Sequence[Estimate]) -> str:
    """Say how many blocks these estimates rest on, and which kind of interval they have."""
    fewest, most = min(e.blocks for e in estimates), max(e.blocks for e in estimates)
    blocks = count(most, "block") if fewest == most else f"{fewest:,} to {most:,} blocks"
    kinds = sorted({e.interval.replace("guarded-t", "guarded") for e in estimates} - {""})
    named = " or ".join(kinds).replace("student-t", "Student's t")
    narrow = "" if kinds == ["guarded"] else " (may cover less)"
    return f"{blocks}, 95% {named} intervals{narrow}" if kinds else f"{blocks}, no intervals"


def notes(estimates: Iterable[Estimate], most: int = 3) -> Text:
    """List the first `most` reasons why estimates are withheld or partial."""
    found = list(dict.fromkeys(e.note for e in estimates if e.note and (e.blocks or e.failed or e.undefined)))
    more = [f"and {len(found) - most} more; a saved table has each row's note"] if len(found) > most else []
    return plain("\n".join(f"! {note}" for note in (*found[:most], *more)), "bold")


def table_notes(estimates: Sequence[Estimate]) -> Text:
    """Give the `notes`, and explain it if a row's verdict is unclear although its interval lies wholly on one side."""
    puzzling = any(e.contrast and not e.side and (e.low > e.ratio or e.high < e.ratio) for e in estimates)
    reason = "A verdict allows for all of its contrast's estimates, so it asks for more than one interval does."
    return Text("\n").join(filter(None, [notes(estimates), plain(reason if puzzling else "", "dim")]))
