"""Fixed synapses from every node of one population to every node of another, summed over the sources that fired."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from brainless_engine.kernels.lanes import Floats, compiled, gated_add, load, store, zero
from brainless_engine.kernels.sparse import Weights
from brainless_engine.kernels.spikes import Population, Rows, changed, list_firing
from brainless_engine.kernels.tiles import Bits, Reals, spread, tile_count, widened


def by_tile(rows: Rows, population: int, variants: Sequence[Floats]) -> Weights:
    """Lay out [destination, source] weights onto a population as [wide tile, source, row of the tile]."""
    layout, (destinations, sources) = rows.layout.wide, variants[0].shape
    laid = np.zeros((len(variants), layout.padded(destinations) // layout.abreast, sources, layout.abreast))
    tiles, places = np.divmod(rows.within[population], layout.abreast)
    for variant, matrix in zip(laid, variants, strict=True):
        variant[tiles, :, places] = matrix
    return Weights.of(layout, laid.reshape(len(laid), laid[0].size))


class Dense(NamedTuple):
    """The weights from one population to another, and each destination's summed input."""

    sources: Population
    weights: Weights
    sums: Reals  # [row of the destinations, lane]

    @classmethod
    def of(cls, rows: Rows, source: int, destination: int, variants: Sequence[Floats]) -> Self:
        """Connect two populations, given by their numbers."""
        (sums,) = rows.layout.allocate(rows.sizes[destination])
        return cls(Population.of(rows, source), by_tile(rows, destination, variants), sums)


@compiled
def update_dense_sums(dense: Dense, before: Bits, spikes: Bits) -> None:
    """Bring `dense.sums` up to date with `spikes`. They are left alone if the sources fired just as in `before`."""
    sources, (weights, _), sums = widened(dense)
    if changed(sources, before, spikes):
        firing, fired = sources.firing[: list_firing(sources, spikes)], widened(spikes)
        for tile in range(tile_count(sums)):
            total, first = zero(sums), tile * len(sources.rows)
            for place in range(len(firing)):
                source = firing[place]
                total = gated_add(total, load(weights, first + source), spread(fired, sources.rows[source]))
            store(sums, tile, total)
