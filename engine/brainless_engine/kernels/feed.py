"""Fixed links from sources that hold numbers, most of them 0, to the first population of a network."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.dense import by_tile
from brainless_engine.kernels.fanout import Fanout, choose_chunks, send_chunks
from brainless_engine.kernels.lanes import Floats, Indices, compiled, load, store, zero
from brainless_engine.kernels.sparse import Entries, Weights, start_variant, steps
from brainless_engine.kernels.spikes import SPARE_WORDS, WORD, Rows, list_bits, places_by_length, words
from brainless_engine.kernels.tiles import Bits, Reals, any_lane, by_layout, gather, scatter, spread, tile_count


class SparseLinks(NamedTuple):
    """The links in a layout across trials: by destination for when many sources are not 0, else by source."""

    starts: Indices  # [tile + 1]: its first step. These tiles are sorted by their own lengths
    rows: Indices  # [tile × row of the tile]: the row of the network that receives that sum
    sources: Indices  # [slot]; a slot that pads a row has a source that is always 0
    uniform: bool  # whether all of a source's links have the same weight, which then multiplies the source just once
    weights: Weights  # of each source if they are uniform, and otherwise of each slot
    fanout: Fanout

    @classmethod
    def of(cls, rows: Rows, mask: NDArray[np.bool_], variants: Sequence[Floats]) -> Self:
        layout, entries, places, count = rows.layout, Entries(mask), places_by_length(mask), mask.shape[1]
        starts, slots = entries.by_destination(places, layout.abreast)
        summed, weights = np.arange(layout.padded(len(mask)), dtype=np.uint32), entries.weights(variants)
        sources = np.full(int(starts[-1]) * layout.abreast, count, np.uint32)
        summed[places], sources[slots] = rows.of(0), entries.sources
        laid = np.zeros((len(variants), layout.padded(count + 1)))
        laid[:, entries.sources] = weights
        if not (uniform := bool((laid[:, entries.sources] == weights).all())):
            laid = np.zeros((len(variants), len(sources)))
            laid[:, slots] = weights
        fanout = Fanout.of(rows, entries, weights, np.arange(count, dtype=np.uint32))
        return cls(starts, summed, sources, uniform, Weights.of(layout, laid), fanout)


class DenseLinks(NamedTuple):
    """The links in a layout across nodes, as a full column for each source."""

    weights: Weights  # [tile, source, row of the tile]
    listed: Indices  # [source]: scratch, for listing those that are not 0


class Feed(NamedTuple):
    """The sources' values, their links to the nodes, and the input that those links bring to each node."""

    links: Any  # `SparseLinks` or `DenseLinks`
    values: Reals  # [source, lane], and then at least one row of zeros
    marks: Bits  # scratch: the values that are not 0
    active: Bits  # scratch: the sources that are not 0 in some lane
    sums: Reals  # [row, lane]

    @classmethod
    def of(cls, rows: Rows, mask: NDArray[np.bool_], variants: Sequence[Floats]) -> Self:
        """Link sources to the first population, by a mask and weights of [destination, source]."""
        layout, (nodes, count) = rows.layout, mask.shape
        links: SparseLinks | DenseLinks
        if layout.lanes == 1:
            links = DenseLinks(by_tile(rows, 0, variants), np.zeros(count, np.uint32))
        else:
            links = SparseLinks.of(rows, mask, variants)
        values, sums = layout.allocate(count + 1, nodes)
        marks, active = (
            np.zeros(size, np.int64) for size in (words(count + 1) * layout.lanes, words(count) + SPARE_WORDS)
        )
        return cls(links, values, marks, active, sums)


def _start_sparse(values: Reals, links: SparseLinks, lane: int, variant: int) -> None:
    start_variant(links.weights, lane, variant)
    start_variant(links.fanout.weights, lane, variant)


def _start_dense(values: Reals, links: DenseLinks, lane: int, variant: int) -> None:
    start_variant(links.weights, lane, variant)


_start = by_layout(across_trials=_start_sparse, across_nodes=_start_dense)


@compiled
def start_feed(feed: Feed, lane: int, variant: int) -> None:
    """Give a lane the weights of its trial."""
    _start(feed.values, feed.links, lane, variant)


@compiled
def _sum_by_destination(values: Reals, links: SparseLinks, gain: Any, sums: Reals, uniform: bool) -> None:
    """Sum every node's links. Each call is inlined with `uniform` as a constant."""
    weights = links.weights.held
    for tile in range(tile_count(values)):
        scaled = load(values, tile) * gain
        store(values, tile, load(weights, tile) * scaled if uniform else scaled)
    for tile in range(tile_count(sums)):
        total = zero(sums)
        for step in steps(links.starts, tile):
            value = gather(values, links.sources, step)
            total = total + (value if uniform else load(weights, step) * value)
        scatter(sums, links.rows, tile, total)


def _sum_sparse(values: Reals, links: SparseLinks, active: Bits, gain: Any, sums: Reals) -> None:
    if choose_chunks(links.fanout, active):
        send_chunks(links.fanout, values, gain, sums)
    elif links.uniform:
        _sum_by_destination(values, links, gain, sums, True)
    else:
        _sum_by_destination(values, links, gain, sums, False)


def _sum_dense(values: Reals, links: DenseLinks, active: Bits, gain: Any, sums: Reals) -> None:
    (weights, _), listed = links
    count = 0
    for word in range(len(active) - SPARE_WORDS):
        count = list_bits(active[word], WORD * word, listed, count)
    for tile in range(tile_count(values)):
        store(values, tile, load(values, tile) * gain)
    for tile in range(tile_count(sums)):
        total = zero(sums)
        for place in range(count):
            total = total + load(weights, tile * len(listed) + listed[place]) * spread(values, listed[place])
        store(sums, tile, total)


_sum = by_layout(across_trials=_sum_sparse, across_nodes=_sum_dense)


@compiled
def sum_feed(feed: Feed, gain: Any) -> None:
    """Sum the values, times a tile of each lane's gain, through the links. Then set the values back to 0."""
    links, values, marks, active, sums = feed
    for tile in range(tile_count(values)):
        store(marks, tile, load(values, tile) != 0.0)
    for word in range(len(active) - SPARE_WORDS):
        active[word] = any_lane(marks, word)
    _sum(values, links, active, gain, sums)
    for tile in range(tile_count(values)):
        store(values, tile, zero(values))
