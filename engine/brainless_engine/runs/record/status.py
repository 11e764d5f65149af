"""The content of status.json: a run's state and progress."""

import os
import socket
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field, PlainSerializer

from brainless_engine.plan.schema import Plan
from brainless_engine.runs.record.job_status import SlurmJob, describe_jobs, describe_leftovers
from brainless_engine.systems.progress_curves import ProgressCurve

State = Literal["queued", "running", "paused", "interrupted", "failed", "damaged", "completed"]
# Text that may quote a path. Any byte of it that is not UTF-8 is stored as a question mark.
Quoting = Annotated[str, PlainSerializer(lambda text: text.encode(errors="replace").decode())]
STARTING = "starting"  # the note, and the last line of the log, until the supervisor has something to say
SILENCE = 120  # seconds without a heartbeat before a run whose lock cannot be seen is taken for dead


def now() -> datetime:
    return datetime.now(UTC)


def _process_exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)  # signal 0 is never sent
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass  # it is another user's
    return True


class Progress(BaseModel):
    """The counts of one task's trials. Only committed trials count as done, and they include the failed ones."""

    done: int = 0
    failed: int = 0
    total: int
    rate: float | None = None  # trials a second, while running
    seconds_left: float | None = None


class Status(BaseModel):
    """A run's state and progress, as its writer last published them."""

    name: str
    question: str
    state: State
    note: Quoting = ""  # what the run is waiting for, or why it stopped
    tasks: dict[str, Progress]
    revision: int = 1  # the revision of the plan that the totals count
    ledger: str = ""  # a digest of the ledger whose trials it counts
    turn: int = 0  # its writer's turn (see turns.py)
    courses: list[ProgressCurve] = []  # the latest progress curves from the workers
    workers: int = 0
    jobs: list[SlurmJob] = []  # those in SLURM's queue
    job_folder: Quoting = ""  # the folder with those jobs' script and TLS key
    host: str = Field(default_factory=socket.gethostname)
    pid: int | None = None
    updated: AwareDatetime = Field(default_factory=now)

    @classmethod
    def starting(cls, plan: Plan, revision: int = 1) -> "Status":
        """Return the status of a run that has computed nothing yet."""
        return cls(name="", question="", state="queued", note=STARTING, tasks={}).revised(plan, revision)

    def revised(self, plan: Plan, revision: int) -> "Status":
        """Return this status with the name and totals of a new revision of the plan."""
        tasks = {
            task: self.tasks.get(task, Progress(total=0)).model_copy(update={"total": total})
            for task, total in plan.expected_trials.items()
        }
        changes = {"name": plan.name, "question": plan.question, "tasks": tasks, "revision": revision}
        return self.model_copy(update=changes if self.active else changes | {"state": "queued"})

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def beating(self) -> bool:
        """Whether the supervisor seems alive, by its heartbeat and, on this host, by its process.

        The lock is not used.
        """
        if not self.active or (now() - self.updated).total_seconds() >= SILENCE:
            return False
        return self.host != socket.gethostname() or self.pid is None or _process_exists(self.pid)

    @property
    def beating_elsewhere(self) -> bool:
        """Whether a supervisor on another host seems alive. Some shared file systems do not show its lock here."""
        return self.host != socket.gethostname() and self.beating

    @property
    def done(self) -> int:
        return sum(task.done for task in self.tasks.values())

    @property
    def failed(self) -> int:
        return sum(task.failed for task in self.tasks.values())

    @property
    def total(self) -> int:
        return sum(task.total for task in self.tasks.values())

    @property
    def seconds_left(self) -> float | None:
        return max((task.seconds_left for task in self.tasks.values() if task.seconds_left is not None), default=None)

    @property
    def job_note(self) -> str:
        """A description of a running run's SLURM jobs. While the run is queued, its note describes them instead."""
        return describe_jobs(self.jobs) if self.state == "running" else ""

    def stopped(self, state: State, note: str = "") -> "Status":
        """Return this status in a stopped state, without the workers, rates and jobs that only an active run has."""
        tasks = {
            label: Progress(done=task.done, failed=task.failed, total=task.total) for label, task in self.tasks.items()
        }
        note = "\n".join(filter(None, [note, describe_leftovers(self.jobs, self.job_folder)]))
        gone: dict[str, object] = {"pid": None, "workers": 0, "courses": [], "jobs": [], "job_folder": ""}
        return self.model_copy(update={"state": state, "note": note, "tasks": tasks, **gone})
