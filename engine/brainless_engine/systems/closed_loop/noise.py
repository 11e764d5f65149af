"""The noise drive's draws: one standard normal for each node and frame, from a stream for each trial.

NumPy draws them, a stretch at a time, so that a long trial takes no more memory than a short one. The kernel hands
back control whenever a lane has used up its stretch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.systems.lanes import WIDTH, Floats
from brainless_engine.systems.seeds import generator

STRETCH = 8192  # draws: enough to outweigh the call, and few enough to waste little on a short trial


class Noise(NamedTuple):
    normals: Floats  # [lane, frame, node]. Empty if there is no noise
    left: NDArray[np.int64]  # [lane]: the last frames, not yet used; 0 as a trial starts


class Drive:
    """Supplies the lanes. `seeds` has one for each world, or none if there is no noise."""

    def __init__(self, seeds: Sequence[int], nodes: int) -> None:
        shape = WIDTH if seeds else 0, max(8, STRETCH // nodes), nodes
        self.noise = Noise(np.zeros(shape), np.zeros(WIDTH, np.int64))
        self._seeds = seeds
        self._streams: dict[int, tuple[int, np.random.Generator]] = {}  # by lane, with the trial whose it is

    def supply(self, lane: int, trial: int, world: int) -> None:
        if lane not in self._streams or self._streams[lane][0] != trial:
            self._streams[lane] = trial, generator(self._seeds[world])
        self._streams[lane][1].standard_normal(out=self.noise.normals[lane])
        self.noise.left[lane] = self.noise.normals.shape[1]
