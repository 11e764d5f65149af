"""Workers that are threads of the supervisor."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from brainless_engine import environment
from brainless_engine.runs import queue
from brainless_engine.runs.executors.roster import MOST_REPORTS, Roster
from brainless_engine.systems.progress_curves import ProgressCurve, listener


class Threads:
    """A pool of threads, which offers no workers until the run's turn in this host's queue has come."""

    unit_seconds = 0.1

    def __init__(self, count: int, ticket: Path | None) -> None:
        self.reports = deque[ProgressCurve](maxlen=MOST_REPORTS)
        # Kernels release the GIL.
        self.executor = ThreadPoolExecutor(count, initializer=listener.set, initargs=(self.reports.append,))
        self._count, self._ticket = count, ticket

    def roster(self, seconds_left: float | None = None) -> Roster:
        if self._ticket and (reason := queue.waiting_reason(self._ticket)):
            return Roster(0, reason)
        self._ticket = None
        return Roster(self._count, environments=(environment.versions(),), together=self._count)
