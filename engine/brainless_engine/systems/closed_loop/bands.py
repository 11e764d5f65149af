"""Weighted sums through a sparse matrix that all lanes share.

One row at a time, each addition waits for the last, and the end of every row is a mispredicted branch. So rows of
about the same length go four abreast. Each is still summed in ascending column order, and its padding adds 0.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.systems.lanes import Floats, Indices, compiled, load, store, zero

ABREAST = 4


class Bands(NamedTuple):
    rows: Indices  # [band, place]; the last band may repeat one
    starts: Indices  # [band + 1]: its first step
    columns: Indices  # [step, place]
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
        return cls(rows.astype(np.uint32).reshape(-1, ABREAST), starts.astype(np.uint32), laid, weighed)


@compiled
def weighted_sums(bands: Bands, values: Floats, sums: Floats) -> None:
    """sums[row] = the sum of weight * values[column]. The values must be finite, for the padding's sake."""
    rows, starts, columns, weights = bands
    for band in range(len(rows)):
        a = b = c = d = zero(values)
        for step in range(starts[band], starts[band + 1]):
            a = a + weights[step, 0] * load(values, columns[step, 0])
            b = b + weights[step, 1] * load(values, columns[step, 1])
            c = c + weights[step, 2] * load(values, columns[step, 2])
            d = d + weights[step, 3] * load(values, columns[step, 3])
        for place, total in enumerate((a, b, c, d)):
            store(sums, rows[band, place], total)
