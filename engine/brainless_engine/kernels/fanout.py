"""Sparse links by source, for when few sources are active in a layout across trials.

Each source's links are cut into chunks of one tile. The chunks of the active sources are then found as bits, so the
work is one flat loop, with no branch that depends on how many links a source has.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from brainless_engine.kernels.lanes import Floats, Indices, compiled, load, lowest, store, zero
from brainless_engine.kernels.sparse import Entries, Weights
from brainless_engine.kernels.spikes import WORD, Picks, Rows, picked, words
from brainless_engine.kernels.tiles import Bits, Reals, popcount, scatter_add, spread, tile_count

WORTH_SENDING = 0.5  # the share of all the chunks below which this beats summing every destination's links


class Fanout(NamedTuple):
    sources: Indices  # [chunk]: its source's row
    picks: Picks  # the same, for picking each chunk's bit from those of the sources
    rows: Indices  # [slot]: its destination's row. A slot that pads a chunk adds 0 to some row
    weights: Weights
    chosen: Bits  # scratch: the chunks whose sources are active

    @classmethod
    def of(cls, rows: Rows, entries: Entries, weights: Floats, sources: Indices) -> Self:
        """Lay out links onto the first population, given their weights as [variant, entry] and each source's row."""
        chunks, slots = entries.by_source(rows.layout.abreast)
        by_chunk = sources.repeat(chunks)
        destinations = np.arange(len(by_chunk) * rows.layout.abreast, dtype=np.uint32) % np.uint32(entries.shape[0])
        by_slot = np.zeros((len(weights), len(destinations)))
        destinations[slots], by_slot[:, slots] = rows.places[entries.destinations], weights
        picks, chosen = Picks.of(by_chunk, WORD * words(len(sources))), np.zeros(words(len(by_chunk)), np.int64)
        return cls(by_chunk, picks, destinations, Weights.of(rows.layout, by_slot), chosen)


@compiled
def choose_chunks(fanout: Fanout, active: Bits) -> bool:
    """Find the chunks of the sources that have a bit in `active`, and say whether they are few enough to send."""
    count = 0
    for word in range(len(fanout.chosen)):
        fanout.chosen[word] = chunks = picked(fanout.picks, active, word)
        count += popcount(chunks)
    return count < WORTH_SENDING * len(fanout.sources)


@compiled
def send_chunks(fanout: Fanout, sources: Reals | Bits, gain: Any, sums: Reals) -> None:
    """Write into `sums` what the chosen chunks bring, from sources that are spikes or numbers, times a gain."""
    for tile in range(tile_count(sums)):
        store(sums, tile, zero(sums))
    for word in range(len(fanout.chosen)):
        chunks = fanout.chosen[word]
        while chunks:
            chunk = np.uint64(WORD * word + lowest(chunks))
            chunks &= chunks - 1
            value = gain * spread(sources, fanout.sources[chunk])
            scatter_add(sums, fanout.rows, chunk, load(fanout.weights.held, chunk) * value)
