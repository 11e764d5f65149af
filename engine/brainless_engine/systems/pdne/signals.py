"""Stimuli with their targets, whether they were computed or recorded."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brainless_engine.kernels.lanes import Floats


class Signals(NamedTuple):
    """A set of stimuli. After the end of one that is shorter than the others, its inputs are 0 and its targets NaN."""

    stimuli: Floats  # [stimulus, input, tick]
    targets: Floats  # [stimulus, channel, tick]

    @property
    def lengths(self) -> NDArray[np.intp]:
        """The number of ticks in each stimulus."""
        return np.asarray(np.count_nonzero(~np.isnan(self.targets[:, 0]), axis=1))

    def picked(self, which: ArrayLike) -> Self:
        """Return the stimuli at these places."""
        return type(self)(*(each[np.asarray(which)] for each in self))
