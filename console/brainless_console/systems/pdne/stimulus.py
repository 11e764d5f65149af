"""What the views of one network's response to one stimulus share."""

import numpy as np

from brainless_engine.kernels.lanes import Floats


def periods(stimulus: Floats, start: int) -> dict[str, list[tuple[float, float]]]:
    """Find the stretches from tick `start` on in which any input of [input, tick] is on.

    A recorded input is never exactly 0, so one is on while it is above a twentieth of its peak.
    """
    size = abs(stimulus)
    on = (size > size.max(axis=1, keepdims=True) / 20).any(axis=0)[start:]
    switches = start + np.flatnonzero(np.diff(on, prepend=False, append=False))
    return {"stimulus on": [(first - 0.5, end - 0.5) for first, end in switches.reshape(-1, 2).tolist()]}
