"""Sums a stretch of logged frames into each lane's trial, and works out the cheap measures of the trials that end.

Bits are transposed, so that one word holds 64 frames of one node. Counting its set bits then gives the node's spikes,
and counting those that two words share gives their product. All such sums are whole numbers, and so exact. Graded
activity is summed frame by frame. Either way, how the frames are cut into stretches changes no number.

These kernels know no model or task, so each is compiled only once.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.kernels.spikes import WORD, words
from brainless_engine.kernels.tiles import Bits, popcount
from brainless_engine.systems.closed_loop.measures import avalanches, branching, firing
from brainless_engine.systems.closed_loop.measures.sums import PADDING, Sums

MEASURES = (*firing.MEASURES, *branching.MEASURES, *avalanches.MEASURES)
FOUND = np.dtype((np.record, [(each.name, np.float64) for each in MEASURES]), align=True)
LANE, BEGIN, END = range(3)  # of a trial's span: its lane, its first scored frame, and the frame after its last
VECTOR_WORDS = 16  # a train is padded to a multiple of this, so that counting it needs no scalar remainder
# For each round of a transposition, the bits that it leaves in place.
_KEPT = (0xFFFFFFFF, 0xFFFF0000FFFF, 0xFF00FF00FF00FF, 0xF0F0F0F0F0F0F0F, 0x3333333333333333, 0x5555555555555555)


class Tally(NamedTuple):
    """The `Sums` of the trial in each lane, and the measures of the trials that have ended."""

    active: Floats  # [lane, frame]
    totals: Floats  # [lane, node]
    origins: Floats  # [lane, node]: the constant that `shifted` and `products` leave out
    shifted: Floats  # [lane, node]
    products: Floats  # [lane, node, node]
    found: NDArray[Any]  # [trial]
    # The rest is scratch.
    lags: Floats
    histogram: NDArray[np.int64]
    counts: Floats  # [lane, frame of the stretch]
    trains: Bits  # [node, word of the stretch]
    steps: Floats  # [node]

    @classmethod
    def blank(cls, trials: int, lanes: int, nodes: int, frames: int, stretch: int, pairs: bool) -> Self:
        """Make room for trials of up to that many frames. The pages that they do not reach take no memory."""
        totals, origins, shifted = np.zeros((3, lanes, nodes))
        paired = nodes if pairs else 0
        return cls(
            active=np.empty((lanes, frames + PADDING)),
            totals=totals,
            origins=origins,
            shifted=shifted,
            products=np.empty((lanes, paired, paired)),
            found=np.full(trials * len(MEASURES), np.nan).view(FOUND),
            lags=np.zeros(PADDING),
            histogram=np.zeros(nodes + 1, np.int64),
            counts=np.empty((lanes, stretch)),
            trains=np.zeros((nodes, words(stretch) + VECTOR_WORDS), np.int64),
            steps=np.zeros(nodes),
        )


@compiled
def _count_and_transpose(tally: Tally, frames: Bits, count: int) -> None:
    """Count each lane's spikes in each frame, and then transpose each word of every 64 frames in place.

    Bit t of frames[64 g + b, w] is then what bit b of frames[64 g + t, w] was.
    """
    lanes, in_first_lane = len(tally.counts), 0
    for place in range(0, WORD, lanes):
        in_first_lane |= 1 << place
    for frame in range(count):
        row = frames[frame]
        for lane in range(lanes):
            spikes = 0
            for word in range(len(row)):
                spikes += popcount(row[word] & (in_first_lane << lane))
            tally.counts[lane, frame] = spikes
    for group in range(0, count, WORD):
        shift = WORD // 2
        for kept in _KEPT:
            for first in range(group, group + WORD, 2 * shift):
                for frame in range(first, first + shift):
                    upper, lower = frames[frame], frames[frame + shift]
                    for word in range(len(upper)):
                        swapped = (upper[word] >> shift ^ lower[word]) & kept
                        upper[word] ^= swapped << shift
                        lower[word] ^= swapped
            shift //= 2


@compiled
def _add_bits(tally: Tally, frames: Bits, lane: int, begin: int, end: int, done: int) -> None:
    """Add the frames from `begin` to `end` of the stretch to a lane's trial, which has had `done` frames."""
    trains, totals, products = tally.trains, tally.totals[lane], tally.products[lane]
    active, counts = tally.active[lane, done:], tally.counts[lane, begin:end]
    for frame in range(len(counts)):
        active[frame] = counts[frame]
    first, length = begin >> 6, ((end - 1) >> 6) - (begin >> 6) + 1
    padded = length + -length % VECTOR_WORDS if 2 * length > VECTOR_WORDS else length
    for node in range(len(trains)):
        place, train, spikes = node * len(tally.counts) + lane, trains[node, :padded], 0
        for word in range(padded):
            train[word] = frames[WORD * (first + word) + (place & 63), place >> 6] if word < length else 0
        train[0] &= -1 << (begin & 63)
        train[length - 1] &= ~(-2 << ((end - 1) & 63))
        for word in range(padded):
            spikes += popcount(train[word])
        totals[node] += spikes
        tally.shifted[lane, node] = totals[node]
        for other in range(node + 1 if spikes and len(products) else 0):
            second, shared = trains[other], 0
            for word in range(padded):
                shared += popcount(train[word] & second[word])
            products[node, other] += shared


@compiled
def _leave_as_it_is(tally: Tally, frames: Floats, count: int) -> None:
    pass


@compiled
def _add_numbers(tally: Tally, frames: Floats, lane: int, begin: int, end: int, done: int) -> None:
    """Do as `_add_bits` does, for graded activity. Measured from its first value, a steady node has no variance."""
    origins, steps, products, lanes = tally.origins[lane], tally.steps, tally.products[lane], len(tally.origins)
    for node in range(0 if done else len(origins)):
        origins[node] = frames[begin, node * lanes + lane]
    for frame in range(begin, end):
        active = 0.0
        for node, value in enumerate(frames[frame, lane::lanes]):
            active += value
            steps[node] = value - origins[node]
            tally.totals[lane, node] += value
            tally.shifted[lane, node] += steps[node]
        tally.active[lane, done + frame - begin] = active
        for node in range(len(products)):
            row, step = products[node], steps[node]
            for other in range(node + 1 if step else 0):
                row[other] += step * steps[other]


@compiled
def _clear(tally: Tally, lane: int) -> None:
    for node in range(tally.totals.shape[1]):
        tally.totals[lane, node] = tally.shifted[lane, node] = 0.0
    for node, row in enumerate(tally.products[lane]):
        for other in range(node + 1):
            row[other] = 0.0


@compiled
def _summarise(tally: Tally, lane: int, frames: int, found: Any) -> None:
    gathered = tally.active[lane], tally.totals[lane], tally.shifted[lane], tally.products[lane]
    sums = Sums(frames, gathered[0], gathered[1], gathered[2], gathered[3], tally.lags, tally.histogram)
    firing.summarise(sums, found)
    avalanches.summarise(sums, found)
    branching.summarise(sums, found)


@cache
def tallier(graded: bool) -> Callable[[Tally, Any, NDArray[np.int64], int, int], None]:
    """Make the kernel that takes in the logged frames from `first` to `last`, given each trial's span."""
    prepare: Any = _leave_as_it_is if graded else _count_and_transpose
    add: Any = _add_numbers if graded else _add_bits

    def take_in(tally: Tally, frames: Any, spans: NDArray[np.int64], first: int, last: int) -> None:
        prepare(tally, frames, last - first)
        for trial, span in enumerate(spans):  # in the order in which they took their lanes
            lane, begin, end = span[LANE], max(span[BEGIN], first), min(span[END], last)
            if begin < end:
                if begin == span[BEGIN]:
                    _clear(tally, lane)
                add(tally, frames, lane, begin - first, end - first, begin - span[BEGIN])
                if end == span[END]:
                    _summarise(tally, lane, end - span[BEGIN], tally.found[trial])

    return kernel(take_in, "tally")
