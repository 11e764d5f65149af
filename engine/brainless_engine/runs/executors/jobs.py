"""Keeps a run's jobs in SLURM's queue, and finds out why they wait or end.

dask-jobqueue never asks SLURM about a job. It learns only of workers that come and go, so it cannot see a job that
waits for ever, or one that ends before it has a worker.
"""

import logging
import os
import re
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from brainless_engine.disk import read_end
from brainless_engine.runs.executors.cleanup import Cleanup, slurm_environment
from brainless_engine.runs.executors.setbacks import MOST_IN_A_ROW, Cause, ClusterError, Setbacks
from brainless_engine.runs.options import Slurm
from brainless_engine.runs.record.job_status import SlurmJob, describe_jobs

log = logging.getLogger("supervisor")

# SLURM's controller serves the whole site, so the pause between questions grows while no worker comes or goes.
SHORTEST_PAUSE, LONGEST_PAUSE = 2.0, 30.0
ANSWER_SECONDS = 300  # for one command. SLURM's own time-outs are shorter
FIRST_ANSWER_SECONDS = 120  # after which a controller that has never answered is given up
LAG_SECONDS = 60  # that a new job may take to be listed, or a finished one to be cleared from its node

_TAKEN = {"CANCELLED", "PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "REVOKED"}
_CAUSES: dict[str, Cause] = {"TIMEOUT": "time limit", "OUT_OF_MEMORY": "memory", **dict.fromkeys(_TAKEN, "job taken")}
_ENDED = {"COMPLETED", "FAILED", "DEADLINE", "SPECIAL_EXIT", *_CAUSES}
# A site may print notices of its own around this line.
_SUBMITTED = re.compile(r"^(?:Submitted batch job )?(\d+)(?:(?:;| on cluster )([\w.-]+))?\s*$", re.MULTILINE)
# Errors of sbatch that pass by themselves, and say nothing about the job.
_NO_ANSWER = re.compile(
    r"timed out|unable to contact|zero bytes|communication|standby|temporarily|try again|connection", re.IGNORECASE
)
# Reasons that no wait will end, from "Job reason codes" in squeue(1), and the settings that answer them.
_HOPELESS = {
    r"PartitionTimeLimit|\w+MaxWallDurationPerJobLimit": "Lower walltime, or choose another partition",
    r"\w+Max\w+Per(Job|Node)(Limit)?|QOSMin\w+|MaxMemPerLimit|PartitionConfig|BadConstraints": (
        "Change cores, memory or walltime, or choose another partition"
    ),
    r"InvalidAccount|AccountNotAllowed|InvalidQOS|QOSNotAllowed": "Choose another account or partition",
    r"DependencyNeverSatisfied": "Remove the dependency from Dask's job-extra-directives",
}
_CLOSED = {r"PartitionDown|PartitionInactive": "Choose another partition, or resume when it is up"}


class CommandError(Exception):
    """One of SLURM's commands failed. The message is what it printed."""


@dataclass
class _Tracked:
    """The last known state of one submitted job."""

    submitted: float
    state: str = "PENDING"
    reason: str = ""
    partition: str = ""
    listed: float | None = None  # when squeue last listed it as waiting or running


class Jobs:
    """The SLURM jobs of one supervisor. They are named after `folder`, which holds their script and TLS key."""

    def __init__(self, settings: Slurm, folder: Path, logs: str | None, setbacks: Setbacks) -> None:
        self.settings, self.folder = settings, folder
        self.shown: tuple[SlurmJob, ...] = ()
        self.trouble = ""  # why jobs cannot be submitted just now
        self.error: Exception | None = None
        self._logs, self._setbacks = logs, setbacks
        self._tracked: dict[str, _Tracked] = {}
        self._began = time.monotonic()
        self._answered = self._ran = False  # whether SLURM has ever answered, and ever run one of the jobs
        self._working: set[str] = set()
        self._clusters: set[str] = set()  # those that sbatch has named, at a site with several
        self._stuck = ""
        self._pause = SHORTEST_PAUSE
        self._closed = False
        self._wake, self._submitting = threading.Event(), threading.Lock()
        self._cleanup = Cleanup(folder)

    @property
    def script(self) -> Path:
        return self.folder / "job.sh"

    @property
    def memory_advice(self) -> str:
        fewer = f", or lower cores, now {self.settings.cores}" if self.settings.cores > 1 else ""
        return f"Raise the SLURM setting memory, now {self.settings.memory}{fewer}"

    def keep(self) -> None:
        """Keep the jobs in the queue until `close` is called.

        This needs a thread of its own, since SLURM can take minutes to answer.
        """
        try:
            while not self._closed:
                self.tend()
                time.sleep(SHORTEST_PAUSE)
                hurried = self._wake.wait(self._pause - SHORTEST_PAUSE)
                self._wake.clear()
                self._pause = SHORTEST_PAUSE if hurried else min(1.5 * self._pause, LONGEST_PAUSE)
        except Exception as error:
            self.error = error

    def note_workers(self, jobs: set[str]) -> None:
        """Take note of which jobs have a worker, now that one has come or gone, and ask SLURM soon."""
        self._working = jobs
        self._wake.set()

    def close(self, wait: float) -> None:
        """Have the jobs cancelled and the key removed. That goes on by itself if it takes longer than `wait`."""
        deadline, self._closed = time.monotonic() + wait, True
        self._wake.set()
        if self._submitting.acquire(timeout=wait):
            self._submitting.release()
        self._cleanup.start(max(0, deadline - time.monotonic()))

    def tend(self) -> None:
        """Ask SLURM once, and submit the jobs that are missing. Raises if the run cannot go on."""
        try:
            listed = self._ask()
        except CommandError as error:
            if not self._answered and time.monotonic() - self._began > FIRST_ANSWER_SECONDS:
                raise ClusterError(f"SLURM does not answer: {error}") from None
            self._note_trouble(f"SLURM does not answer: {error}")
            self.shown = tuple(SlurmJob(id=job, state="unknown", reason="no answer") for job in self._tracked)
            return
        self._answered = True
        if not self._closed:
            self._update(listed)
            self._show()
            self._check_stuck()
            self._submit_missing()

    def output_note(self, job: str) -> str:
        """Return a sentence with the last error in a job's output, or nothing if there is no such file."""
        path = Path(self._logs, f"{self.folder.name}-{job}.err") if self._logs else Path(f"slurm-{job}.out")
        try:
            lines = read_end(path, 20_000).strip().splitlines()
        except OSError:
            return ""
        errors = [line for line in lines if re.search(r"Error|Timed out|not found|No such|denied|by signal", line)]
        return f" Its output, {path.resolve()}, says: {(errors or lines)[-1].strip()[:300]}" if lines else ""

    def _ask(self) -> dict[str, list[str]]:
        """Return the state, partition and reason of each of our jobs, by id."""
        form = "--format=%i|%T|%P|%r|%j"
        clusters = [f"--clusters={','.join(self._clusters)}"] if self._clusters else []
        text = _run("squeue", f"--user={os.getuid()}", "--all", "--states=all", "--noheader", form, *clusters)
        rows = [fields for line in text.splitlines() if len(fields := line.strip().split("|", 4)) == 5]
        # By name too, because an sbatch that timed out may have made a job all the same.
        return {job: facts for job, *facts, name in rows if job in self._tracked or name == self.folder.name}

    def _update(self, listed: dict[str, list[str]]) -> None:
        """Update the tracked jobs from squeue's answer, and deal with those that have ended."""
        now, ended = time.monotonic(), {}
        for job, (state, partition, reason) in listed.items():
            if job in self._tracked or state not in (*_ENDED, "COMPLETING"):
                tracked = self._tracked.setdefault(job, _Tracked(now))
                tracked.state, tracked.partition, tracked.reason = state, partition, "" if reason == "None" else reason
                if state != "COMPLETING":
                    tracked.listed = now
                self._ran |= state == "RUNNING"
        for job, tracked in list(self._tracked.items()):
            if job in self._working and job not in listed:
                continue  # a job with a worker is alive, whatever squeue leaves out
            forgotten = job not in listed and tracked.listed is not None
            if forgotten or tracked.state in _ENDED or now - (tracked.listed or tracked.submitted) > LAG_SECONDS:
                if job not in listed:
                    tracked.state, tracked.reason = "no longer listed", ""
                ended[job] = self._tracked.pop(job)
        for job, tracked in ended.items():
            self._note_end(job, tracked)

    def _note_end(self, job: str, ended: _Tracked) -> None:
        """Log a job's end, and raise if its replacement would fare no better."""
        reason = f", {ended.reason}" if ended.reason and ended.state not in _TAKEN else ""
        fate = f"job {job} ended ({ended.state}{reason})"
        log.info(fate)
        cause = _CAUSES.get(ended.state, "job failed")
        older = (other for other in self._tracked.values() if other.submitted < ended.submitted)
        if cause != "memory" and any(other.state == "RUNNING" for other in older):
            return  # that one may yet finish a long unit of work
        if not self._setbacks.is_fatal(cause, ended.submitted):
            return
        if cause == "memory":
            raise ClusterError(f"out of memory: {fate}, like those before it. {self.memory_advice}")
        if cause == "time limit":
            raise ClusterError(
                f"{fate}, and like the job before it, it was too short to finish any work. "
                f"Raise the SLURM setting walltime, now {self.settings.walltime}"
            )
        output = self.output_note(job) or f" No output of it is in {Path(self._logs or '').resolve()}"
        if re.search(r"Timed out starting worker", output):
            fate += f". Check that the nodes reach this machine on the interface {self.settings.interface}"
        raise ClusterError(f"{MOST_IN_A_ROW[cause]} jobs in a row did no work. Last of all, {fate}.{output}")

    def _show(self) -> None:
        """Update `shown`, the list of jobs that goes into the run's status."""
        jobs = self._tracked.items()
        self.shown = tuple(SlurmJob(id=job, state=each.state.lower(), reason=each.reason) for job, each in jobs)

    def _check_stuck(self) -> None:
        """Raise if, in two answers in a row, every job waits for something that will not happen."""
        # A partition that closes under a run is usually being maintained, and is worth waiting for.
        hopeless = _HOPELESS if self._ran else _HOPELESS | _CLOSED
        advice = [
            next((text for reasons, text in hopeless.items() if re.fullmatch(reasons, tracked.reason)), None)
            # A job in several partitions has the reason of just one of them, and may yet start in another.
            if tracked.state == "PENDING" and "," not in tracked.partition
            else None
            for tracked in self._tracked.values()
        ]
        before, self._stuck = self._stuck, describe_jobs(self.shown) if advice and all(advice) else ""
        if self._stuck and self._stuck == before:
            partition = next(iter(self._tracked.values())).partition
            raise ClusterError(f"SLURM cannot start a job in partition {partition}: {self._stuck}. {advice[0]}")

    def _submit_missing(self) -> None:
        """Submit jobs until the queue has as many as were asked for. Raises if SLURM keeps refusing them."""
        began = time.monotonic()
        try:
            with self._submitting:
                if self.trouble:
                    self._expect_jobs(settled=True)  # squeue has answered since sbatch failed
                while len(self._tracked) < self.settings.jobs and not self._closed:
                    self._submit()
        except CommandError as error:
            if _NO_ANSWER.search(str(error)):
                self._note_trouble(f"SLURM does not answer: {error}")
                return
            self._expect_jobs(settled=True)
            self._note_trouble(f"SLURM refused a job: {error}")
            # At a site's limit on jobs, the run goes on with fewer, or waits for the user's other jobs to end.
            passing = self._tracked or (self._ran and re.search(r"Submit\w*(Job|Limit)", str(error)))
            if not passing and self._setbacks.is_fatal("job refused", began):
                raise ClusterError(self.trouble) from None
        else:
            self.trouble = ""

    def _submit(self) -> None:
        """Submit one job and start tracking it. The cleanup is told first, in case sbatch never answers."""
        self._expect_jobs(settled=False)
        answer = _run("sbatch", str(self.script), without=self._variables_to_unset())
        if not (found := _SUBMITTED.search(answer)):
            raise CommandError(f"sbatch gave no job id: {answer.strip()[:300]}")
        self._clusters.update(filter(None, [found[2]]))
        self._expect_jobs(settled=True)
        log.info("job %s is submitted", found[1])
        self._tracked[found[1]] = _Tracked(time.monotonic())
        self._show()

    def _expect_jobs(self, settled: bool) -> None:
        self._cleanup.expect_jobs(settled, ",".join(self._clusters))

    def _variables_to_unset(self) -> list[str]:
        """Name the environment variables that sbatch would prefer to the run's settings, or that would make it wait."""
        given = [name.upper() for name in ("partition", "account") if getattr(self.settings, name)]
        always = ["JOB_NAME", "TIMELIMIT", "MEM_PER_NODE", "MEM_PER_CPU", "ARRAY_INX", "REQUEUE", "WAIT"]
        return [f"SBATCH_{name}" for name in given + always]

    def _note_trouble(self, trouble: str) -> None:
        """Store why jobs cannot be submitted just now, and log it if it is new."""
        if trouble != self.trouble:
            log.info(trouble)
        self.trouble = trouble


def _run(*command: str, without: list[str] | None = None) -> str:
    """Return what one of SLURM's commands prints, run `without` those environment variables."""
    environment = {name: value for name, value in slurm_environment().items() if name not in (without or ())}
    try:
        done = subprocess.run(command, capture_output=True, timeout=ANSWER_SECONDS, env=environment, check=False)
    except subprocess.TimeoutExpired:
        raise CommandError(f"{command[0]} timed out") from None
    except OSError as error:
        raise CommandError(f"{command[0]}: {error.strerror}") from None
    if done.returncode:
        said = "; ".join(done.stderr.decode(errors="replace").strip().splitlines()[-3:])
        raise CommandError(said or f"{command[0]} exited with {done.returncode}")
    return done.stdout.decode(errors="replace")
