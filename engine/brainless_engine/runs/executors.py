"""Starts the workers that a run asks for: threads of the supervisor, or a cluster."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from brainless_engine import environment
from brainless_engine.runs import queue
from brainless_engine.runs.options import Options
from brainless_engine.runs.roster import MOST_REPORTS, Roster, Workers
from brainless_engine.systems.progress_curves import ProgressCurve, listener


class Threads:
    unit_seconds = 0.1

    def __init__(self, count: int, ticket: Path | None) -> None:
        self.reports = deque[ProgressCurve](maxlen=MOST_REPORTS)
        # Kernels release the GIL.
        self.executor = ThreadPoolExecutor(count, initializer=listener.set, initargs=(self.reports.append,))
        self._count, self._ticket = count, ticket

    def roster(self, seconds_left: float | None = None) -> Roster:
        if self._ticket and (reason := queue.obstacle(self._ticket)):
            return Roster(0, reason)
        self._ticket = None
        return Roster(self._count, environments=(environment.versions(),), together=self._count)


@contextmanager
def workers(options: Options, ticket: Path | None, run: str = "") -> Iterator[Workers]:
    """The workers that `options` asks for. `run` is the record's path, by which its SLURM jobs are named."""
    hired: Workers
    if options.clustered:
        from brainless_engine.runs.cluster import Cluster

        hired = Cluster(options, run)
    else:
        hired = Threads(options.threads, ticket)
    try:
        yield hired
    finally:
        hired.executor.shutdown(wait=False, cancel_futures=True)
