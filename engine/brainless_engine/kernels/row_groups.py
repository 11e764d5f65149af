"""Weighted sums through a sparse matrix that all lanes share.

When rows are summed one at a time, each addition waits for the last, and the end of every row is a mispredicted
branch. So rows of about the same length are summed side by side, in groups of four. Each row is still summed in
ascending column order, and the padding of a shorter one adds 0.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, Indices, compiled, load, store, zero

GROUP = 4


class RowGroups(NamedTuple):
    """A sparse matrix whose rows are interleaved in groups. A step holds one entry from each row of its group."""

    rows: Indices  # [group × place in the group]; the last group may repeat a row
    starts: Indices  # [group + 1]: the group's first step
    columns: Indices  # [step × place]
    weights: Floats  # [step × place]

    @classmethod
    def of(cls, mask: NDArray[np.bool_], weights: Floats) -> Self:
        lengths = np.count_nonzero(mask, axis=1)
        order = np.argsort(lengths, kind="stable")
        rows = np.concatenate([order, order[-1:].repeat(-len(order) % GROUP)])
        starts = np.concatenate([[0], lengths[rows[GROUP - 1 :: GROUP]].cumsum()])
        places, columns = np.divmod(np.flatnonzero(mask[rows]), mask.shape[1])
        steps = np.arange(len(places)) - np.searchsorted(places, places)
        slots = starts[places // GROUP] + steps, places % GROUP
        slot_columns, slot_weights = np.zeros((starts[-1], GROUP), np.uint32), np.zeros((starts[-1], GROUP))
        slot_columns[slots], slot_weights[slots] = columns, weights[rows[places], columns]
        return cls(rows.astype(np.uint32), starts.astype(np.uint32), slot_columns.ravel(), slot_weights.ravel())


@compiled
def weighted_sums(matrix: RowGroups, values: Floats, sums: Floats) -> None:
    """Set sums[row] to the sum of weight * values[column]. The values must be finite, or padding would add NaN."""
    rows, starts, columns, weights = matrix
    for group in range(len(starts) - 1):
        a = b = c = d = zero(values)
        for step in range(starts[group], starts[group + 1]):
            at = GROUP * np.int64(step)
            a = a + weights[at] * load(values, columns[at])
            b = b + weights[at + 1] * load(values, columns[at + 1])
            c = c + weights[at + 2] * load(values, columns[at + 2])
            d = d + weights[at + 3] * load(values, columns[at + 3])
        # Written out, since a loop over a tuple goes through memory.
        store(sums, rows[GROUP * group], a)
        store(sums, rows[GROUP * group + 1], b)
        store(sums, rows[GROUP * group + 2], c)
        store(sums, rows[GROUP * group + 3], d)
