"""Spikes: which row each node has, and the ways to read, count and list one frame's spikes.

A frame of spikes is `Bits`, with a bit for each row in each lane. If the layout is graded, it has a number
in place of each bit. `activity`, `silence`, `clear_lane` and `total_activity` take either.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, Indices, compiled, gated_add, lowest
from brainless_engine.kernels.tiles import (
    Bits,
    Layout,
    Reals,
    any_lane,
    by_layout,
    lane_count,
    load_row,
    load_row_at,
    popcount,
    shuffled_bits,
    zero_row,
)

Spikes = NDArray[Any]
WORD = 64  # bits
SPARE_WORDS = 8  # after an array of bits, since a shuffle reads a whole table
MOST_SHUFFLED = 8 * 256  # bits that a shuffle can pick from, since a byte must hold the place of each one's byte


def words(bits: int) -> int:
    """Return how many 64-bit words it takes to hold that many bits."""
    return -(-bits // WORD)


class Rows:
    """The row of each node of a network, whose nodes come in populations of these sizes.

    The first population is sorted by its numbers of synapses, so that the rows of a tile are about equally long.
    Each population starts on a multiple of 64 rows, so that it has whole words of bits. Graded nodes keep their order.
    """

    def __init__(self, layout: Layout, sizes: Sequence[int], mask: NDArray[np.bool_]) -> None:
        self.layout, self.sizes = layout, sizes
        # The first row of each population, and then a row that never fires.
        self.firsts = list(accumulate((WORD * words(size) for size in sizes), initial=0))
        self.within = [np.arange(size, dtype=np.uint32) for size in sizes]  # [population][node]: from its first row
        if not layout.graded:
            self.within[0][:] = places_by_length(mask[: sizes[0]])
        self._rows = [own + first for own, first in zip(self.within, self.firsts, strict=False)]
        self.places = np.concatenate(self._rows)  # [node]: its row

    def of(self, population: int) -> Indices:
        """Return the rows of a population's nodes."""
        return self._rows[population]

    def arranged(self, values: NDArray[Any], population: int = 0, padding: float = 0.0) -> Reals:
        """Reorder a population's values from the order of its nodes to that of its rows, padded to whole tiles."""
        laid = np.full((self.layout.padded(len(values)), *values.shape[1:]), padding, self.layout.real)
        laid[self.within[population]] = values
        return laid


def places_by_length(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return the position that each row of a matrix takes when the rows are sorted, most entries first."""
    lengths, places = mask.view(np.uint8).sum(axis=1, dtype=np.uint16), np.empty(len(mask), np.intp)
    places[(~lengths).argsort(kind="stable")] = np.arange(len(mask))  # NumPy sums and sorts short integers faster
    return places


class Picks(NamedTuple):
    """A list of positions in an array of bits, prepared so that `picked` can gather those bits quickly."""

    places: Indices  # [bit], in whole words
    octets: NDArray[np.uint8]  # [bit]: the place of its byte
    masks: NDArray[np.uint8]  # [bit]: its value within that byte; 0 for padding
    size: int  # the bytes that they come from; 0 if they must be picked one by one

    @classmethod
    def of(cls, places: Indices, among: int) -> Self:
        """Prepare to gather the bits at these positions of an array of `among` bits. Any later position gives 0."""
        from brainless_engine.kernels.instructions import available  # it imports numba, which is slow

        padded = np.full(WORD * words(len(places)), among, np.uint32)
        padded[: len(places)] = places
        masks = (padded < among).view(np.uint8) << (padded.astype(np.uint8) & 7)
        size = among // 8 if available().shuffle and among <= MOST_SHUFFLED else 0
        return cls(padded, (padded >> 3).astype(np.uint8), masks.astype(np.uint8, copy=False), size)


@compiled
def picked(picks: Picks, bits: Bits, word: int) -> int:
    """Return one word of the picked bits."""
    if picks.size:
        return shuffled_bits(bits, picks.size, picks.octets, picks.masks, word)  # type: ignore[no-any-return]
    found = 0
    for place in range(WORD):
        found |= bit(bits, picks.places[np.uint64(WORD * word + place)]) << place
    return found


@compiled
def bit(bits: Bits, place: Any) -> Any:
    """Return the bit at that position of an array of 64-bit words, as 0 or 1."""
    return bits[np.uint64(place) >> np.uint64(6)] >> (np.int64(place) & 63) & 1


@compiled
def list_bits(word: int, first: int, listed: Indices, count: int) -> int:
    """Add the places of a word's set bits, counted from `first`, to a list of `count` items. Return its new length."""
    while word:
        listed[np.uint64(count)] = first + lowest(word)
        word &= word - 1
        count += 1
    return count


class Population(NamedTuple):
    """A population whose firing nodes can be listed in the order of the wiring, which sums must keep."""

    first: int  # its first row
    rows: Indices  # [node]
    unsorting: Picks  # from the order of the rows to that of the nodes
    lit: Bits  # scratch: the rows that fired in some lane
    firing: Indices  # scratch: the list

    @classmethod
    def of(cls, rows: Rows, population: int) -> Self:
        own, first = rows.of(population), rows.firsts[population]
        unsorting = Picks.of(rows.within[population], rows.firsts[population + 1] - first)
        return cls(first, own, unsorting, np.zeros(words(len(own)) + SPARE_WORDS, np.int64), own.copy())


@compiled
def changed(population: Population, before: Bits, spikes: Bits) -> bool:
    """Tell whether any spike of a population differs between two frames."""
    lanes, differences = lane_count(spikes), 0
    first = (population.first >> 6) * lanes
    for word in range(first, first + ((len(population.rows) * lanes + 63) >> 6)):
        differences |= before[np.uint64(word)] ^ spikes[np.uint64(word)]
    return differences != 0


@compiled
def mark_firing(population: Population, spikes: Bits) -> None:
    """Set a population's `lit` bits, for the rows that fired in some lane."""
    for word in range(len(population.lit) - SPARE_WORDS):
        population.lit[word] = any_lane(spikes, (population.first >> 6) + word)


@compiled
def list_firing(population: Population, spikes: Bits) -> int:
    """List in `firing` the nodes that fired in some lane, in ascending order, and return how many there are."""
    mark_firing(population, spikes)
    count = 0
    for word in range(len(population.lit) - SPARE_WORDS):
        count = list_bits(picked(population.unsorting, population.lit, word), WORD * word, population.firing, count)
    return count


class Group(NamedTuple):
    """Some nodes whose activity is summed."""

    rows: Indices
    members: Bits  # the same rows, as bits

    @classmethod
    def of(cls, rows: Indices, among: int) -> Self:
        """Make a group of these of the first `among` rows."""
        members = np.zeros(WORD * words(among), np.bool_)
        members[rows] = True
        return cls(rows, np.packbits(members, bitorder="little").view(np.int64))


def _add_lanes(spikes: Bits, group: Group, like: Floats) -> Any:
    total = zero_row(like)
    for place in range(len(group.rows)):
        total = gated_add(total, 1.0, load_row(spikes, group.rows[place]))
    return total


def _count_bits(spikes: Bits, group: Group, like: Floats) -> Any:
    count = 0
    for word in range(len(group.members)):
        count += popcount(spikes[word] & group.members[word])
    return zero_row(like) + float(count)


def _add_numbers(spikes: Floats, group: Group, like: Floats) -> Any:
    total = zero_row(like)
    for place in range(len(group.rows)):
        total = total + load_row_at(spikes, np.int64(group.rows[place]) * lane_count(spikes))
    return total


# (spikes, group, like): the summed activity of a group in each lane, as a row of the same precision as `like`.
total_activity = by_layout(across_trials=_add_lanes, across_nodes=_count_bits, graded=_add_numbers)


def _bit_activity(spikes: Bits, row: Any, lane: int) -> float:
    return float(bit(spikes, np.int64(row) * lane_count(spikes) + lane))


def _graded_activity(spikes: Floats, row: Any, lane: int) -> Any:
    return spikes[np.int64(row) * lane_count(spikes) + lane]


# (spikes, row, lane): 1 if that node fired and 0 if not, or its graded activity.
activity = by_layout(across_trials=_bit_activity, across_nodes=_bit_activity, graded=_graded_activity)


def _clear_bit(spikes: Bits, row: Any, lane: int) -> None:
    place = np.int64(row) * lane_count(spikes) + lane
    spikes[place >> 6] &= ~(1 << (place & 63))


def _clear_number(spikes: Floats, row: Any, lane: int) -> None:
    spikes[np.int64(row) * lane_count(spikes) + lane] = 0.0


# (spikes, row, lane): erase that node's spike.
silence = by_layout(across_trials=_clear_bit, across_nodes=_clear_bit, graded=_clear_number)


def _clear_bits(spikes: Bits, lane: int) -> None:
    in_lane = 0
    for place in range(lane, WORD, lane_count(spikes)):
        in_lane |= 1 << place
    for word in range(len(spikes)):
        spikes[word] &= ~in_lane


def _clear_items(spikes: Spikes, lane: int) -> None:
    for place in range(lane, len(spikes), lane_count(spikes)):
        spikes[place] = 0


# (spikes, lane): erase all the spikes of a lane.
clear_lane = by_layout(across_trials=_clear_bits, across_nodes=_clear_items, graded=_clear_items)
