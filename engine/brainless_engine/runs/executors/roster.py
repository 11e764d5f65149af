"""What a supervisor knows of its workers, whether they are threads or a cluster."""

from collections import deque
from concurrent.futures import Executor
from typing import NamedTuple, Protocol

from brainless_engine.runs.record.job_status import SlurmJob
from brainless_engine.systems.progress_curves import ProgressCurve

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
    reports: deque[ProgressCurve]  # as they arrive

    @property
    def executor(self) -> Executor:
        """It cancels a job that has lost its workers, and that job must be submitted again."""

    def roster(self, seconds_left: float | None = None) -> Roster:
        """Returns at once, and raises if the run cannot go on. `seconds_left`, on one core, lets a cluster grow."""
