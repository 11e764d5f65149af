"""Weighted sums through a sparse matrix that all lanes share.

One row at a time, each addition waits for the last, and the end of every row is a mispredicted branch. So rows of
about the same length go four abreast. Each is still summed in ascending column order, and its padding adds 0.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, Indices, compiled, load, store, zero

ABREAST = 4


class RowGroups(NamedTuple):
    rows: Indices  # [band × place]; the last band may repeat one
    starts: Indices  # [band + 1]: its first step
    columns: Indices  # [step × place]
    weights: Floats  # likewise

    @classmethod
    def of(cls, mask: NDArray[np.bool_], weights: Floats) -> Self:
        lengths = np.count_nonzero(mask, axis=1)
        order = np.argsort(lengths, kind="stable")
        rows = np.concatenate([order, order[-1:].repeat(-len(order) % ABREAST)])
        starts = np.concatenate([[0], lengths[rows[ABREAST - 1 :: ABREAST]].cumsum()])
        places, columns = np.divmod(np.flatnonzero(mask[rows]), mask.shape[1])
        steps = np.arange(len(places)) - np.searchsorted(places, places)
        slots = starts[places // ABREAST] + steps, places % ABREAST
        laid, weighed = np.zeros((starts[-1], ABREAST), np.uint32), np.zeros((starts[-1], ABREAST))
        laid[slots], weighed[slots] = columns, weights[rows[places], columns]
        return cls(rows.astype(np.uint32), starts.astype(np.uint32), laid.ravel(), weighed.ravel())


@compiled
def weighted_sums(bands: RowGroups, values: Floats, sums: Floats) -> None:
    """sums[row] = the sum of weight * values[column]. The values must be finite, for the padding's sake."""
    rows, starts, columns, weights = bands
    for band in range(len(starts) - 1):
        a = b = c = d = zero(values)
        for step in range(starts[band], starts[band + 1]):
            at = ABREAST * np.int64(step)
            a = a + weights[at] * load(values, columns[at])
            b = b + weights[at + 1] * load(values, columns[at + 1])
            c = c + weights[at + 2] * load(values, columns[at + 2])
            d = d + weights[at + 3] * load(values, columns[at + 3])
        # Written out, since a loop over a tuple goes through memory.
        store(sums, rows[ABREAST * band], a)
        store(sums, rows[ABREAST * band + 1], b)
        store(sums, rows[ABREAST * band + 2], c)
        store(sums, rows[ABREAST * band + 3], d)
