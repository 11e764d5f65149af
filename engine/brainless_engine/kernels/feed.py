"""Fixed links from sources that hold numbers, most of them 0, to the first population of a network."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.dense import by_tile
from brainless_engine.kernels.lanes import Floats, Indices, compiled, load, store, zero
from brainless_engine.kernels.sparse import Entries, Weights, start_variant
from brainless_engine.kernels.spikes import WORD, Rows, list_bits, places_by_length, words
from brainless_engine.kernels.tiles import (
    Bits,
    Reals,
    any_lane,
    by_layout,
    gather,
    lane_count,
    load_row,
    scatter,
    spread,
    store_row,
    tile_count,
    zero_row,
)


class SparseLinks(NamedTuple):
    """The links in a layout across trials: by destination for when many sources are not 0, else by source."""

    starts: Indices  # [tile + 1]: its first step. These tiles are sorted by their own lengths
    rows: Indices  # [tile × row of the tile]: the row of the network that receives that sum
    sources: Indices  # [slot]
    weights: Weights
    source_starts: Indices  # [source + 1]
    source_rows: Indices  # [link]
    source_weights: Weights

    @classmethod
    def of(cls, rows: Rows, mask: NDArray[np.bool_], variants: Sequence[Floats]) -> Self:
        layout, entries, places = rows.layout, Entries(mask), places_by_length(mask)
        starts, slots = entries.by_destination(places, layout.abreast)
        summed, weights = np.arange(layout.padded(len(mask)), dtype=np.uint32), entries.weights(variants)
        sources = np.zeros(int(starts[-1]) * layout.abreast, np.uint32)
        by_slot = np.zeros((len(variants), len(sources)))
        summed[places], sources[slots], by_slot[:, slots] = rows.of(0), entries.sources, weights
        firsts, order = entries.by_source()
        by_source = firsts, rows.places[entries.destinations[order]], Weights.of(layout, weights[:, order])
        return cls(starts, summed, sources, Weights.of(layout, by_slot), *by_source)


class Feed(NamedTuple):
    """The sources' values, their links to the nodes, and the input that those links bring to each node."""

    links: Any  # `SparseLinks` in a layout across trials, and dense `Weights` in one across nodes
    source_count: int
    values: Reals  # [source, lane]
    marks: Bits  # scratch: the values that are not 0
    lit: Indices  # scratch: the sources that are not 0 in some lane
    sums: Reals  # [row, lane]

    @classmethod
    def of(cls, rows: Rows, mask: NDArray[np.bool_], variants: Sequence[Floats]) -> Self:
        """Link sources to the first population, by a mask and weights of [destination, source]."""
        layout, (nodes, count) = rows.layout, mask.shape
        links = by_tile(rows, 0, variants) if layout.lanes == 1 else SparseLinks.of(rows, mask, variants)
        values, sums = layout.allocate(count, nodes)
        return cls(
            links, count, values, np.zeros(words(count) * layout.lanes, np.int64), np.zeros(count, np.uint32), sums
        )


def _start_sparse(values: Reals, links: SparseLinks, lane: int, variant: int) -> None:
    start_variant(links.weights, lane, variant)
    start_variant(links.source_weights, lane, variant)


_start = by_layout(
    across_trials=_start_sparse, across_nodes=lambda values, links, lane, variant: start_variant(links, lane, variant)
)


@compiled
def start_feed(feed: Feed, lane: int, variant: int) -> None:
    """Give a lane the weights of its trial."""
    _start(feed.values, feed.links, lane, variant)


def _sum_sparse(values: Reals, links: SparseLinks, lit: Indices, count: int, sums: Reals) -> None:
    """Write each node's input into `sums`, in a layout across trials. `lit` lists the sources that are not 0."""
    if 3 * len(lit) > count:  # then it is quicker to add the zeros of the others than to skip them
        for tile in range(tile_count(sums)):
            total = zero(sums)
            for step in range(np.int64(links.starts[tile]), np.int64(links.starts[tile + 1])):
                total = total + load(links.weights.held, step) * gather(values, links.sources, step)
            scatter(sums, links.rows, tile, total)
        return
    nothing = spread(values, 0) * 0.0  # a constant would become a call of memset, which is slow to start
    for tile in range(tile_count(sums)):
        store(sums, tile, nothing)
    for source in lit:
        value = load_row(values, source)
        for link in range(links.source_starts[source], links.source_starts[source + np.uint32(1)]):
            row = links.source_rows[link]
            store_row(sums, row, load_row(sums, row) + load_row(links.source_weights.held, link) * value)


def _sum_dense(values: Reals, links: Weights, lit: Indices, count: int, sums: Reals) -> None:
    """Write each node's input into `sums`, in a layout across nodes. `lit` lists the sources that are not 0."""
    for tile in range(tile_count(sums)):
        total = zero(sums)
        for place in range(len(lit)):
            total = total + load(links.held, tile * count + lit[place]) * spread(values, lit[place])
        store(sums, tile, total)


_sum = by_layout(across_trials=_sum_sparse, across_nodes=_sum_dense)


@compiled
def sum_feed(feed: Feed, gain: Any) -> None:
    """Sum the values, times a gain for each lane, through the links. Then set the values back to 0."""
    links, count, values, marks, listed, sums = feed
    for tile in range(tile_count(values)):
        store(marks, tile, load(values, tile) != 0.0)
    found = 0
    for word in range(len(marks) // lane_count(marks)):
        found = list_bits(any_lane(marks, word), WORD * word, listed, found)
    lit = listed[:found]
    for source in lit:
        store_row(values, source, load_row(values, source) * gain)
    _sum(values, links, lit, count, sums)
    for source in lit:
        store_row(values, source, zero_row(values))
