"""Oja's rule on the four input weights (Oja 1982, J. Math. Biol. 15:267). It never reads the cable.

y = w . z;    w <- w + 0.015 (y z - y^2 w);    z_b(n) = x_b + 0.05 |x| sin(2 pi (b + 1) n / 16)
"""

import math
from functools import lru_cache
from operator import mul

from brainless_engine.systems.lens.cable import ratio
from brainless_engine.systems.lens.scene import Four

UNIFORM: Four = (0.5, 0.5, 0.5, 0.5)
PRESENTATIONS = 160  # in one Adapt action
RATE, VARIATION, PERIOD = 0.015, 0.05, 16


def presentations(x: Four, variation: float = VARIATION) -> list[Four]:
    """Return one period of the slightly varied inputs z that the rule is shown."""
    size = variation * math.hypot(*x)
    return [
        tuple(value + size * math.sin(math.tau * (branch + 1) * n / PERIOD) for branch, value in enumerate(x))
        for n in range(PERIOD)
    ]


@lru_cache(maxsize=4096)  # cells that differ only in their cable learn the same
def adapt(weights: Four, x: Four, actions: int = 1, variation: float = VARIATION) -> Four:
    """Return the weights after that many Adapt actions on the inputs `x`."""
    shown = presentations(x, variation)
    for n in range(actions * PRESENTATIONS):
        z = shown[n % PERIOD]
        y = math.fsum(map(mul, weights, z))
        weights = tuple(w + RATE * (y * value - y * y * w) for w, value in zip(weights, z, strict=True))
    return weights


def cosine(weights: Four, x: Four) -> float:
    """Return the cosine of the angle between the weights and the inputs; NaN if either vector is 0."""
    return ratio(math.fsum(map(mul, weights, x)), math.hypot(*weights) * math.hypot(*x))
