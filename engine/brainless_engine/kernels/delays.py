"""Conduction delays. Each frame of spikes carries copies of the frames before it, in rows of their own.

A delayed synapse reads its source's row in one of those copies, so models and layouts treat it like any other synapse.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import compiled
from brainless_engine.kernels.spikes import WORD, Rows, words
from brainless_engine.kernels.tiles import Bits


class Past(NamedTuple):
    """Where a frame keeps the first population's earlier spikes, in words. Without delays it keeps none.

    The oldest copy comes first, so that one fixed delay leaves few bits for `Picks` to choose among.
    """

    first: int
    size: int  # of one copy
    end: int

    @classmethod
    def of(cls, rows: Rows, longest: int) -> Self:
        first, size = (words(rows.firsts[-1]) + 1) * rows.layout.lanes, words(rows.firsts[1]) * rows.layout.lanes
        return cls(first, size, first + longest * size)

    def offsets(self, delays: NDArray[np.integer], lanes: int) -> NDArray[np.intp]:
        """Return how many rows beyond its source's own row a synapse with each of these delays reads."""
        return np.where(delays, (self.end - delays.astype(np.intp) * self.size) * WORD // lanes, 0)


@compiled
def carry_past(past: Past, previous: Bits, spikes: Bits) -> None:
    """Give a frame the last frame's copies, each a frame older, and a copy of that frame itself."""
    first, size, end = past
    if end > first:
        for word in range(first, end - size):
            spikes[np.uint64(word)] = previous[np.uint64(word + size)]
        for word in range(size):
            spikes[np.uint64(end - size + word)] = previous[np.uint64(word)]
