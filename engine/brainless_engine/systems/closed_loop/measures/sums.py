"""The sums over one trial's scored frames, from which the cheap measures are worked out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats

LAGS = 20  # of the population's activity on itself
PADDING = 32  # spare frames after a trial's last, into which a vector of lags may reach


class Sums(NamedTuple):
    """What `tally.py` has gathered for a trial that has ended. The nodes are in the order of their rows."""

    frames: int
    active: Floats  # [frame + PADDING]: A, the summed activity of the nodes
    totals: Floats  # [node]: its summed activity
    # For the covariance: the sum of each node's activity less a constant, and the sums of the products of those.
    shifted: Floats  # [node]
    products: Floats  # [node, node], on and below the diagonal; empty if no measure needs them
    lags: Floats  # scratch: [PADDING]
    histogram: NDArray[np.int64]  # scratch: [node + 1]
