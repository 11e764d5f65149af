"""The recurrent synapses of a network, laid out in tiles, and the spikes that arrive at them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.delays import Past, carry_past
from brainless_engine.kernels.fanout import Fanout, choose_chunks, send_chunks
from brainless_engine.kernels.lanes import Floats, Indices, allocate, compiled, gated_add, load, some, store, zero
from brainless_engine.kernels.sparse import Entries, steps
from brainless_engine.kernels.spikes import (
    SPARE_WORDS,
    WORD,
    Picks,
    Population,
    Rows,
    Spikes,
    changed,
    mark_firing,
    picked,
    words,
)
from brainless_engine.kernels.tiles import Bits, Reals, by_layout, gather, load_row, spread, tile_count


class BySource(NamedTuple):
    """The same synapses by source, for sending the spikes of a few nodes in all lanes at once."""

    population: Population
    fanout: Fanout  # with the first variant's weights, at scale 1


class Arrivals(NamedTuple):
    """For a single trial: a frame of spikes ends with a bit for each slot, which says whether its source fired."""

    picks: Picks
    first_word: int
    first_tile: int


class Synapses(NamedTuple):
    """The synapses within the first population. A model goes through them by tile of nodes, and then by step."""

    starts: Indices  # [tile + 1]: its first step
    sources: Indices  # [slot]: its source's row. A slot that pads a row has a source that never fires
    taps: Indices  # [slot]: the row in which its spikes arrive. That is its source's, unless it has a delay
    past: Past
    initial: Reals  # [variant, slot]: its weight at scale 1; 0 for padding. Equal variants share one row
    slots: Indices  # [synapse], in ascending order of destination and then of source
    destinations: Indices  # [synapse]: its destination's row
    backwards: NDArray[np.bool_]  # [1]: the direction of the next `back_and_forth`
    routes: Any  # `BySource` in a layout across trials, `Arrivals` in one across nodes, and None if graded

    @classmethod
    def of(
        cls, rows: Rows, mask: NDArray[np.bool_], variants: Sequence[Floats], delays: NDArray[np.uint8] | None = None
    ) -> Self:
        """Lay out the synapses of a mask. `delays` has the frames that each adds, as [destination, source]."""
        layout, entries, silent = rows.layout, Entries(mask), rows.firsts[-1]
        abreast = 1 if layout.graded else layout.abreast
        starts, slots = entries.by_destination(rows.of(0), abreast)
        sources = np.full(int(starts[-1]) * abreast, silent, np.uint32)
        weights = entries.weights(variants)
        if len(weights) > 1 and (weights == weights[0]).all():  # the variants differ elsewhere, as in their inputs
            weights = weights[:1]
        initial = np.zeros((len(weights), len(sources)), layout.real)
        sources[slots], initial[:, slots] = rows.places[entries.sources], weights
        destinations = rows.places[entries.destinations]
        taps, past, tapped = sources, Past.of(rows, 0), rows.firsts[1]
        if delays is not None and delays.size:
            own = delays[entries.destinations, entries.sources]
            taps, past = sources.copy(), Past.of(rows, int(own.max(initial=0)))
            taps[slots] += past.offsets(own, layout.lanes).astype(np.uint32)
            tapped = WORD * words(int(taps.max(initial=0)) + 1)
        routes: BySource | Arrivals | None = None
        if layout.lanes > 1 and not layout.graded:
            routes = BySource(Population.of(rows, 0), Fanout.of(rows, entries, weights[:1], rows.of(0)))
        elif not layout.graded:
            first = past.end + SPARE_WORDS  # a shuffle would wait for each word that was stored within its table
            routes = Arrivals(Picks.of(taps, tapped), first, WORD * first // layout.abreast)
        return cls(starts, sources, taps, past, initial, slots, destinations, np.zeros(1, np.bool_), routes)

    def frames(self, rows: Rows, count: int) -> Spikes:
        """Allocate that many frames of spikes."""
        if rows.layout.graded:
            return allocate(count * len(rows.places), rows.layout.lanes).reshape(count, -1)
        arrivals = words(len(self.sources)) if rows.layout.lanes == 1 else 0
        return np.zeros((count, self.past.end + arrivals + SPARE_WORDS), np.int64)


@compiled
def initial_row(synapses: Synapses, variant: float) -> int:
    """Return the row of `synapses.initial` that has a variant's weights."""
    return min(int(variant), len(synapses.initial) - 1)


def _mark_arrivals(spikes: Bits, previous: Bits, synapses: Synapses) -> None:
    """Append to a frame of spikes a bit for each slot, which is set if a spike arrives there."""
    carry_past(synapses.past, previous, spikes)
    picks, first, _ = synapses.routes
    for word in range(len(picks.places) >> 6):
        spikes[np.uint64(first + word)] = picked(picks, spikes, word)


# (spikes, previous, synapses): get a finished frame of spikes ready for `arrived`, given the frame before it.
deliver = by_layout(
    across_trials=lambda spikes, previous, synapses: carry_past(synapses.past, previous, spikes),
    across_nodes=_mark_arrivals,
    graded=lambda spikes, previous, synapses: None,
)

# (spikes, synapses, step): a mask of the slots of that step at which a spike arrives.
arrived = by_layout(
    across_trials=lambda spikes, synapses, step: gather(spikes, synapses.taps, step),
    across_nodes=lambda spikes, synapses, step: load(spikes, synapses.routes.first_tile + step),
)


@compiled
def back_and_forth(synapses: Synapses) -> range:
    """Return the tiles of nodes, in the opposite order to the last call's.

    The weights of eight trials are too many for the fastest cache, but those that were used last are still in it.
    """
    backwards, count = synapses.backwards[0], len(synapses.starts) - 1
    synapses.backwards[0] = not backwards
    return range(count - 1, -1, -1) if backwards else range(count)


@compiled
def _sum_own(synapses: Synapses, weights: Reals, spikes: Bits, sums: Reals) -> None:
    """Write each node's recurrent input into `sums`, from each lane's own weights."""
    for tile in range(tile_count(sums)):
        total = zero(sums)
        for step in steps(synapses.starts, tile):
            total = gated_add(total, load(weights, step), arrived(spikes, synapses, step))
        store(sums, tile, total)


@compiled
def _sum_shared(synapses: Synapses, scale: Any, spikes: Bits, sums: Reals) -> None:
    """Write each node's recurrent input into `sums`, from the one copy of the weights times each lane's scale."""
    weights = synapses.initial[0]
    for tile in range(tile_count(sums)):
        total = zero(sums)
        for step in steps(synapses.starts, tile):
            total = gated_add(total, load(weights, step) * scale, arrived(spikes, synapses, step))
        store(sums, tile, total)


def _fixed_across_trials(
    before: Bits, spikes: Bits, synapses: Synapses, weights: Reals, scales: Reals, sums: Reals
) -> None:
    population, fanout = synapses.routes
    delayed = synapses.past.end > synapses.past.first  # then what arrives does not follow from this frame's spikes
    if not (some(load_row(scales, 0) != 0.0) and (delayed or changed(population, before, spikes))):
        return
    mark_firing(population, spikes)
    # Lanes that differ only by their scale share one copy of the weights, which stays in the cache.
    if len(synapses.initial) > 1:
        _sum_own(synapses, weights, spikes, sums)
    elif not delayed and choose_chunks(fanout, population.lit):
        send_chunks(fanout, spikes, spread(scales, 0), sums)
    else:
        _sum_shared(synapses, spread(scales, 0), spikes, sums)


def _fixed_across_nodes(
    before: Bits, spikes: Bits, synapses: Synapses, weights: Reals, scales: Reals, sums: Reals
) -> None:
    differences = 0
    for word in range(synapses.past.end):
        differences |= before[word] ^ spikes[word]
    if differences and scales[0, 0]:
        _sum_own(synapses, weights, spikes, sums)


# (before, spikes, synapses, weights, scales, sums): turn `sums` from each node's recurrent input for the spikes
# `before` into that for `spikes`. No lane's `weights` may have changed from `synapses.initial` times its `scales[0]`.
update_fixed_sums = by_layout(across_trials=_fixed_across_trials, across_nodes=_fixed_across_nodes)
