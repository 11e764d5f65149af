"""Two ways to lay out a sparse matrix of [destination, source] for summing, by destination and by source.

Either way, each destination's sum is taken in ascending order of source, so both give the same bits.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, Indices, aligned, compiled
from brainless_engine.kernels.tiles import Layout, Reals, flattened


class Entries:
    """The entries of a mask, in ascending order of destination and then of source."""

    def __init__(self, mask: NDArray[np.bool_]) -> None:
        self.shape, (self._flat,) = mask.shape, mask.ravel().nonzero()
        self.destinations = self._flat // mask.shape[1]  # NumPy has a quick `//` by one number, but not a quick `%`
        self.sources = self._flat - self.destinations * mask.shape[1]

    def weights(self, matrices: Sequence[Floats]) -> Floats:
        """Return the entries' weights in each of these matrices, as [matrix, entry]."""
        return np.array([matrix.take(self._flat) for matrix in matrices])

    def by_destination(self, rows: NDArray[np.integer], abreast: int) -> tuple[Indices, Indices]:
        """Give each entry a slot, given each destination's row, so that the rows of a tile can be summed together.

        One step of a tile has a slot for each of its rows, and the tile has as many steps as its longest row needs.
        Return the first step of each tile, with the end of the last, and the slot of each entry.
        """
        lengths = np.bincount(self.destinations, minlength=len(rows))
        by_row = np.zeros(len(rows) + -len(rows) % abreast, np.intp)
        by_row[rows] = lengths
        starts = np.zeros(len(by_row) // abreast + 1, np.uint32)
        starts[1:] = by_row.reshape(-1, abreast).max(axis=1).cumsum()
        firsts = (starts[rows // abreast] - (lengths.cumsum() - lengths)) * abreast + rows % abreast
        return starts, (firsts[self.destinations] + np.arange(0, abreast * len(self._flat), abreast)).astype(np.uint32)

    def by_source(self, size: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Cut each source's entries into chunks of that size. Return each source's count, and each entry's slot."""
        lengths = np.bincount(self.sources, minlength=self.shape[1])
        chunks, slots = -(-lengths // size), np.empty(len(self.sources), np.intp)
        padding = chunks * size - lengths
        order = self.sources.astype(np.uint16).argsort(kind="stable")  # NumPy sorts short integers by radix
        slots[order] = np.arange(len(slots)) + (padding.cumsum() - padding).repeat(lengths)
        return chunks, slots


@compiled
def steps(starts: Indices, tile: int) -> range:
    """Return the steps of a tile of destinations. Each step holds one slot, for a link or padding, of each of them."""
    return range(np.int64(starts[np.uint64(tile)]), np.int64(starts[np.uint64(tile + 1)]))


class Weights(NamedTuple):
    """Fixed weights. The trials that share a wiring can have different values for them, which are its variants."""

    held: Reals  # [slot] if all lanes share them, which saves room in the cache; otherwise [slot, lane]
    variants: Reals  # [variant, slot], of which a lane copies one; empty if there is only one

    @classmethod
    def of(cls, layout: Layout, variants: Reals) -> Self:
        same = len(variants) == 1 or bool((variants == variants[0]).all())
        held = aligned(variants.shape[1], layout.real, 1 if same else layout.lanes)
        held[:] = variants[0, :, None]
        return cls(
            held[:, 0] if held.shape[1] == 1 else held,
            np.ascontiguousarray(variants[: 0 if same else None], layout.real),
        )


@compiled
def start_variant(weights: Weights, lane: int, variant: int) -> None:
    """Give a lane the weights of its trial."""
    if len(weights.variants):
        held, slots = flattened(weights.held), weights.variants.shape[1]
        lanes = len(held) // slots
        for slot in range(slots):
            held[slot * lanes + lane] = weights.variants[variant, slot]
