"""The structure table: each statistic of the final networks, averaged over runs."""

import math
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Evidence, Finding
from brainless_engine.systems.base import Column, Rows
from brainless_engine.systems.pdne.columns import columns


class Summary(NamedTuple):
    mean: float
    sd: float
    low: float
    high: float
    runs: int  # how many runs the mean is taken over
    missing: int  # runs whose networks lack it
    failed: int


def failures(rows: Rows) -> int:
    """Count the blocks that have a failed trial."""
    return int((rows["error"] != "").any(axis=1).sum())


def summarise(evidence: Evidence, rows: Rows, column: Column) -> Summary:
    """Summarise a statistic over the runs that have it. A failed run withholds it, as that run's value is unknown."""
    values: Floats = rows[column.name].astype(float)
    if failed := failures(rows):
        return Summary(math.nan, math.nan, math.nan, math.nan, 0, 0, failed)
    present = np.nanmean(values[~np.isnan(values).all(axis=1)], axis=1)
    mean, low, high = evidence.interval(present, column)
    sd = float(present.std(ddof=1)) if len(present) > 1 else math.nan
    return Summary(mean, sd, low, high, len(present), len(values) - len(present), 0)


def structure(evidence: Evidence) -> Finding:
    """Make the structure table, with a row for each statistic of each cell."""
    found = []
    for cell in evidence.cells:
        rows = evidence.rows(cell)
        for name, column in columns(cell.settings).items():
            if column.type is not bytes and name != "chance_exact":
                found.append((cell, name, *summarise(evidence, rows, column)))
    words = (
        "Means over runs, with their standard deviation and 95% interval. A name such as e_to_i is the mean weight of"
        " the edges from E-specific into I-specific nodes; an oriented weight has both nodes turned so that they add to"
        " their own channels. A network with no such edge, or no node of a role, is counted as missing and left out of"
        " that mean. A failed run withholds its cell's means."
    )
    return Finding(evidence.frame(found, ["statistic", *Summary._fields]), words)
