"""The noise of a noisy model: one standard normal for each node and frame, from a stream for each trial.

NumPy draws them, a stretch at a time, so that a long trial takes no more memory than a short one. The kernel hands
back control whenever a lane has used up its stretch.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.hooks import IDLE
from brainless_engine.systems.seeds import generator

STRETCH = 8192  # draws: enough to outweigh the call, and few enough to waste little on a short trial
KEPT_WORLDS, KEPT_STRETCHES = 16, 4  # kept for the cells that have yet to meet those worlds: 4 MB or so


class Noise(NamedTuple):
    normals: Floats  # [lane, frame, node]. Empty if there is no noise
    left: NDArray[np.int64]  # [lane]: how many frames at the end of its stretch are unused; 0 as a trial starts


def noise_adder(set_noise: Callable[[Any, int, Floats], None] | None) -> Callable[[Any, Noise, Any], bool]:
    """Make the compiled function that gives every busy lane its noise for a frame, given the model's `set_noise`.

    It returns False, with nothing done, if a lane has run out. With None, it does nothing and returns True.
    """
    if set_noise is None:
        return _no_noise

    @compiled
    def add_noise(network: Any, noise: Noise, lanes: NDArray[np.int64]) -> bool:
        for lane in range(len(lanes)):
            if lanes[lane] != IDLE and not noise.left[lane]:
                return False
        for lane in range(len(lanes)):
            if lanes[lane] != IDLE:
                set_noise(network, lane, noise.normals[lane, -noise.left[lane]])
                noise.left[lane] -= 1
        return True

    return add_noise


@compiled
def _no_noise(network: Any, noise: Noise, lanes: NDArray[np.int64]) -> bool:
    return True


class _Stretch:
    """A stretch of one stream, as [frame, node]. It keeps the next, so that lanes in one world share the draws."""

    def __init__(self, rng: np.random.Generator, shape: tuple[int, ...], number: int = 0) -> None:
        self._rng, self.normals, self.number = rng, rng.standard_normal(shape), number
        self._following: _Stretch | None = None

    def following(self) -> "_Stretch":
        """Return the next stretch of this stream, which is drawn the first time that it is asked for."""
        self._following = self._following or _Stretch(self._rng, self.normals.shape, self.number + 1)
        return self._following


class NoiseSupply:
    """Keeps the lanes supplied with noise. `seeds` has one for each world, or none if there is no noise."""

    def __init__(self, seeds: Sequence[int], nodes: int, width: int) -> None:
        shape = width if seeds else 0, max(8, STRETCH // nodes), nodes
        self.noise = Noise(np.zeros(shape), np.zeros(width, np.int64))
        self._seeds = seeds
        self._firsts: dict[int, _Stretch] = {}  # by world
        self._latest: dict[int, tuple[int, _Stretch]] = {}  # by lane, with the trial that it was given to

    def supply(self, lane: int, trial: int, world: int) -> None:
        """Give a lane the next stretch of its trial's noise, or the first if the trial is new to the lane."""
        if lane in self._latest and self._latest[lane][0] == trial:
            stretch = self._latest[lane][1].following()
        else:
            stretch = self._firsts.get(world) or _Stretch(generator(self._seeds[world]), self.noise.normals.shape[1:])
            if world < KEPT_WORLDS:
                self._firsts[world] = stretch
        if stretch.number >= KEPT_STRETCHES:
            self._firsts.pop(world, None)  # the first stretch would keep all later ones in memory
        self._latest[lane] = trial, stretch
        self.noise.normals[lane], self.noise.left[lane] = stretch.normals, len(stretch.normals)
