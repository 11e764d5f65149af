"""Transfer entropy along the synapses: what a source's spike says of its destination's next, beyond that node's own.

A finite trial makes this look positive even for independent nodes. So the same estimate is subtracted, with every
source's train turned in a circle by half of the trial. Graded activity counts as a spike from 0.5 up.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import compiled
from brainless_engine.kernels.tiles import Bits, popcount
from brainless_engine.systems.closed_loop.measures.named import NamedMeasure
from brainless_engine.systems.closed_loop.measures.trial import Trial


@compiled
def _entropy(count: int, ones: int) -> float:
    """Return the summed entropy, in bits, of `count` binary values of which that many are 1."""
    if ones == 0 or ones == count:
        return 0.0
    return -ones * math.log2(ones / count) - (count - ones) * math.log2((count - ones) / count)


@compiled
def _counts(now: Bits, following: Bits, given: Bits) -> tuple[int, int, int, int]:
    """Count the frames marked in `given` that lack a spike, those of them before one, and the same for a spike."""
    marked = followed = present = both = 0
    for word in range(len(given)):
        marked += popcount(given[word])
        followed += popcount(given[word] & following[word])
        present += popcount(given[word] & now[word])
        both += popcount(given[word] & now[word] & following[word])
    return marked - present, followed - both, present, both


def _total(now: Bits, following: Bits, turned: Bits, every: Bits, synapses: NDArray[np.bool_]) -> float:
    """Sum, over synapses and frames, the next spike's entropy given the turned source less that given the true one."""
    total = 0.0
    for node in range(len(synapses)):
        quiet, after_quiet, firing, after_firing = _counts(now[node], following[node], every)
        for source in range(len(synapses)):
            if synapses[node, source]:
                for train, sign in ((turned[source], 1.0), (now[source], -1.0)):
                    a, b, c, d = _counts(now[node], following[node], train)
                    without = _entropy(quiet - a, after_quiet - b) + _entropy(firing - c, after_firing - d)
                    total += sign * (_entropy(a, b) + _entropy(c, d) + without)
    return total


@cache
def _kernel() -> Callable[..., float]:
    return kernel(_total, "transfer-entropy")


def _packed(trains: NDArray[np.bool_]) -> Bits:
    """Pack the last axis into whole words."""
    octets = np.packbits(trains, axis=-1)
    room = np.zeros((*octets.shape[:-1], octets.shape[-1] + -octets.shape[-1] % 8), np.uint8)
    room[..., : octets.shape[-1]] = octets
    return room.view(np.int64)


def transfer_entropy(trains: NDArray[Any], synapses: NDArray[np.bool_]) -> float:
    """Return the mean over the synapses [destination, source], in bits, for trains of [node, frame]."""
    fired, frames = trains if trains.dtype == np.bool_ else trains >= 0.5, trains.shape[1]
    if frames < 2 or not synapses.any():
        return math.nan
    parts = fired[:, :-1], fired[:, 1:], np.roll(fired, frames // 2, axis=1)[:, :-1], np.ones(frames - 1, np.bool_)
    return float(_kernel()(*map(_packed, parts), synapses) / (frames - 1) / synapses.sum())


def _compute(trial: Trial) -> float:
    return transfer_entropy(trial.trains, trial.synapses)


TRANSFER_ENTROPY = NamedMeasure(
    name="transfer_entropy",
    help="bits that a synapse's source tells of its destination's next spike",
    compute=_compute,
    low=-1,
    high=1,
    jump=0.1,
    relative_jump=2,
    nanoseconds=lambda frames, nodes, synapses: 1e5 + 0.6 * frames * nodes + synapses * (150 + frames / 30),
)
