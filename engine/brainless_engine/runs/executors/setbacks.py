"""Decides when a run has lost so many workers or jobs that replacing them is pointless."""

import math
import time
from typing import Literal

from brainless_engine.errors import BrainlessError

Cause = Literal["time limit", "memory", "job failed", "job taken", "job refused", "worker died"]

# The run stops when this many workers or jobs in a row, each replacing the last, are lost to one cause.
MOST_IN_A_ROW: dict[Cause, int] = {
    "time limit": 2,
    "memory": 3,
    "job failed": 3,
    "job taken": 10,  # cancelled, preempted or on a node that failed, none of which is the run's own doing
    "job refused": 2,
    "worker died": 4,  # as Dask allows a task
}
LEAK_SECONDS = 600  # a worker that fills its memory more rarely than this is worth restarting


class ClusterError(BrainlessError):
    """The run cannot go on with its cluster. The cause lies in the cluster, so no traceback is logged."""


class Setbacks:
    """Counts losses by cause. Workers that were alive together count once, since they all meet the same limit."""

    def __init__(self) -> None:
        self._progressed = -math.inf
        self._streaks: dict[Cause, tuple[int, float]] = {}  # how many losses in a row, and when the last was

    def note_progress(self) -> None:
        """Record that work has advanced, so that earlier losses no longer count as being in a row."""
        self._progressed = time.monotonic()

    def is_fatal(self, cause: Cause, began: float) -> bool:
        """Count the loss of a worker or job that `began` at that monotonic time, and say whether the run must stop."""
        now = time.monotonic()
        count, last = self._streaks.get(cause, (0, -math.inf))
        if cause == "memory":
            # Small units can go on finishing while a large one kills every worker that it is given to.
            forgiven = self._progressed > last and now - last > LEAK_SECONDS
        elif self._progressed >= began:
            return False
        else:
            forgiven = self._progressed > last
        if forgiven:
            count, last = 1, now
        elif began > last:
            count, last = count + 1, now
        self._streaks[cause] = count, last
        return count >= MOST_IN_A_ROW[cause]
