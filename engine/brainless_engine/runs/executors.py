"""Workers, behind `concurrent.futures.Executor`."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from brainless_engine import environment
from brainless_engine.runs import queue
from brainless_engine.runs.job_status import SlurmJob
from brainless_engine.runs.options import Options
from brainless_engine.systems.courses import Course, listener

MOST_REPORTS = 256  # that wait to be read


class Roster(NamedTuple):
    size: int  # how many units can run at this moment
    waiting: str = ""  # for what, when that is none
    environments: tuple[dict[str, str], ...] = ()  # of every worker that may have been given a unit
    together: int = 1  # how many of them share one process, at least
    jobs: tuple[SlurmJob, ...] = ()
    job_folder: str = ""


class Workers(Protocol):
    unit_seconds: float  # the size of unit that makes the cost of handing it over negligible
    reports: deque[Course]  # as they arrive

    @property
    def executor(self) -> Executor:
        """It cancels a job that has lost its workers, and that job must be submitted again."""

    def roster(self, seconds_left: float | None = None) -> Roster:
        """Returns at once, and raises if the run cannot go on. `seconds_left`, on one core, lets a cluster grow."""


class Threads:
    unit_seconds = 0.1

    def __init__(self, count: int, ticket: Path | None) -> None:
        self.reports = deque[Course](maxlen=MOST_REPORTS)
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
