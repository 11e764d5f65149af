"""The interface between a supervisor and its workers, whether they are threads or a cluster."""

from collections import deque
from concurrent.futures import Executor
from typing import NamedTuple, Protocol

from brainless_engine.runs.record.job_status import SlurmJob
from brainless_engine.systems.progress_curves import ProgressCurve

MOST_REPORTS = 256  # progress curves that may wait for the supervisor to read them


class Roster(NamedTuple):
    """The workers that are available at one moment."""

    size: int  # how many units can run at this moment
    waiting: str = ""  # what the run is waiting for, while the size is 0
    environments: tuple[dict[str, str], ...] = ()  # of every worker that may have been given a unit
    together: int = 1  # how many of them share one process, at least
    jobs: tuple[SlurmJob, ...] = ()
    job_folder: str = ""


class Workers(Protocol):
    """A source of workers, as the supervisor uses it."""

    unit_seconds: float  # how long a unit should take, for the cost of handing it over to be negligible
    reports: deque[ProgressCurve]  # progress curves from the workers, in order of arrival

    @property
    def executor(self) -> Executor:
        """The executor to submit jobs to. It cancels a job that has lost its workers, which must be submitted again."""

    def roster(self, seconds_left: float | None = None) -> Roster:
        """Return the current workers without waiting, or raise if the run cannot go on.

        `seconds_left` is the remaining work on one core, by which an adaptive cluster can grow.
        """
