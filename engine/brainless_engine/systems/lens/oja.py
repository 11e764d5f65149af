"""Oja's rule on the four input weights (Oja 1982, J. Math. Biol. 15:267). It never reads the cable.

    y = w . z;    w <- w + rate (y z - y^2 w)

Either z is one patch's inputs x with a small variation, z_b(n) = x_b + 0.05 |x| sin(2 pi (b + 1) n / 16), or it is
each of many patches in turn.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import mul

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.lens.cable import ratio
from brainless_engine.systems.lens.scene import Four

UNIFORM: Four = (0.5, 0.5, 0.5, 0.5)
PRESENTATIONS = 160  # in one Adapt action
RATE, VARIATION, PERIOD = 0.015, 0.05, 16
_GOLDEN = (math.sqrt(5) - 1) / 2
_RUNAWAY = 1e6  # the rule keeps the weights near a length of 1 unless its rate is too high for its inputs


def presentations(x: Four, variation: float = VARIATION) -> list[Four]:
    """Return one period of the slightly varied inputs z that the rule is shown."""
    size = variation * math.hypot(*x)
    return [
        tuple(value + size * math.sin(math.tau * (branch + 1) * n / PERIOD) for branch, value in enumerate(x))
        for n in range(PERIOD)
    ]


@lru_cache(maxsize=4096)  # cells that differ only in their cable learn the same
def adapt(weights: Four, x: Four, actions: int = 1, rate: float = RATE, variation: float = VARIATION) -> Four:
    """Return the weights after that many Adapt actions on the inputs `x`."""
    shown = presentations(x, variation)
    return _learn(weights, (shown[n % PERIOD] for n in range(actions * PRESENTATIONS)), rate)


def adapt_to_many(weights: Four, patches: Sequence[Four], actions: int, rate: float, done: int = 0) -> Four:
    """Return the weights after that many Adapt actions on the inputs of many patches, following `done` presentations.

    Steps of the golden ratio through the list visit all of it evenly at any length, with nothing random.
    """
    if actions and not patches:
        raise BrainlessError("no other patch has contour, so there is nothing to learn from")
    turns = range(done, done + actions * PRESENTATIONS)
    return _learn(weights, (patches[int(n * _GOLDEN % 1 * len(patches))] for n in turns), rate)


def _learn(weights: Four, shown: Iterable[Four], rate: float) -> Four:
    for z in shown:
        y = math.fsum(map(mul, weights, z))
        weights = tuple(w + rate * (y * value - y * y * w) for w, value in zip(weights, z, strict=True))
        if math.hypot(*weights) > _RUNAWAY:
            raise BrainlessError(f"Oja's rule diverges at a learning_rate of {rate:g}; lower that")
    return weights


def cosine(weights: Four, x: Four) -> float:
    """Return the cosine of the angle between the weights and the inputs; NaN if either vector is 0."""
    return ratio(math.fsum(map(mul, weights, x)), math.hypot(*weights) * math.hypot(*x))
