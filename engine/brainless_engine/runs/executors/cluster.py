"""Workers on dask.distributed. Only those that have shown the same engine code as ours are given work."""

import asyncio
import logging
import pickle
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future
from contextlib import ExitStack
from functools import partial
from itertools import count
from typing import Any, TypeVar

from distributed import Client, KilledWorker, get_worker
from distributed import Future as Task

from brainless_engine import draws, environment
from brainless_engine.errors import BrainlessError
from brainless_engine.plugins import loading
from brainless_engine.runs.executors.members import Members
from brainless_engine.runs.executors.roster import MOST_REPORTS, Roster
from brainless_engine.runs.executors.setbacks import Setbacks
from brainless_engine.runs.options import Options
from brainless_engine.runs.record.job_status import describe_jobs
from brainless_engine.systems.progress_curves import ProgressCurve, listener

log = logging.getLogger("supervisor")
T = TypeVar("T")

ROSTER_SECONDS = 0.25
CONNECT_SECONDS = 10
CLOSE_SECONDS = 8
# An adaptive cluster asks for a thread for each 5 s of waiting tasks, and takes a new kind of task to last 0.5 s.
PLACEHOLDER_SECONDS = 0.5
PLACEHOLDERS_PER_THREAD = 20  # so that it at most doubles at each step
MOST_PLACEHOLDERS = 5000


def _run_checked(environments: tuple[dict[str, str], ...], drawn: draws.Fingerprint, topic: str, job: bytes) -> Any:
    """Run a pickled job on a worker, once it has shown the right code and random draws.

    The check is repeated here because a new worker could have taken over the address of one that was accepted.
    """
    if environment.versions() not in environments:
        raise BrainlessError("a worker was replaced by one with other code; resume the run to go on without it")
    if difference := draws.difference(drawn, drawn):
        raise BrainlessError(f"on a worker, {difference} than the run's; install the same NumPy there, and resume")
    numbers = count()
    listener.set(lambda curve: get_worker().log_event(topic, (next(numbers), curve.model_dump_json())))
    return pickle.loads(job)()


class Cluster(Executor):
    """An executor that sends jobs to Dask.

    A thread of its own does whatever can block, so that a silent network never holds up a pause.
    """

    unit_seconds = 0.5

    def __init__(self, options: Options, run: str) -> None:
        self.executor = self
        self.reports = deque[ProgressCurve](maxlen=MOST_REPORTS)
        self._topic = uuid.uuid4().hex  # other runs may share the scheduler
        self._plugins = list(loading.sources().values())  # a supervisor has only those of its own run
        # A worker's versions cover the engine's own kinds of draw, so only those that plug-ins add are checked.
        self._drawn = draws.fingerprint(set(draws.used(each.text for each in self._plugins)) - draws.ENGINE.keys())
        self._address = options.scheduler
        self._setbacks = Setbacks()
        self._jobs = None
        if options.slurm:
            from brainless_engine.runs.executors import slurm

            self._jobs = slurm.prepare_jobs(options.slurm, run, self._setbacks)
            self._scheduler = slurm.scheduler(self._jobs)
        self._scheduler_name = options.scheduler or "SLURM"
        self._roster = Roster(0, f"connecting to {self._scheduler_name}")
        self._accepted: list[str] = []
        self._submitted: dict[str, tuple[Task, list[str]]] = {}  # by key: each task, and the workers that may take it
        self._idle = False  # whether all the work that was given has been done
        self._starts: dict[str, float] = {}  # by curve: the furthest point from which its work has started
        self._seconds_left = 0.0
        self._placeholders: list[Task] = []
        self._error: Exception | None = None
        self._closing = threading.Event()
        self._connected = False
        self._deadline = time.monotonic() + 2 * CONNECT_SECONDS  # Dask's own limit does not cover its handshake
        self._thread = threading.Thread(target=self._connect_and_watch, daemon=True)
        self._thread.start()

    def roster(self, seconds_left: float | None = None) -> Roster:
        if error := self._error or (self._jobs and self._jobs.error):
            raise error
        if self._address and not self._connected and time.monotonic() > self._deadline:
            raise BrainlessError(
                f"cannot reach the scheduler of {self._scheduler_name}: it does not answer as Dask does"
            )
        if seconds_left is not None:
            self._seconds_left = seconds_left
        if not self._jobs:
            return self._roster
        roster, jobs = self._roster, self._jobs.shown
        waiting = "; ".join(filter(None, [roster.waiting, describe_jobs(jobs), self._jobs.trouble]))
        return roster._replace(waiting=waiting, jobs=jobs, job_folder=str(self._jobs.folder))

    def submit(self, job: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        """Send a job to one of the accepted workers. Without any, the future is cancelled at once."""
        allowed = self._accepted
        if not allowed or self._client.status != "running":  # to Dask, an empty list would mean any worker
            future: Future[T] = Future()
            future.cancel()
            return future
        # As bytes, so that neither Dask nor a worker with other code looks inside it.
        packed = pickle.dumps(partial(loading.supplied, self._plugins, partial(job, *args, **kwargs)))
        checked = partial(_run_checked, self._roster.environments, self._drawn, self._topic, packed)
        task = self._client.submit(checked, workers=allowed, pure=False)
        self._submitted[task.key], self._idle = (task, allowed), False
        return asyncio.run_coroutine_threadsafe(self._fetch(task), self._client.loop.asyncio_loop)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Leave the scheduler, which then drops our tasks, and wait a few seconds for SLURM's jobs to be cancelled."""
        self._closing.set()
        if self._jobs:
            self._jobs.close(CLOSE_SECONDS)
        self._thread.join(1)

    async def _fetch(self, task: Task) -> Any:
        """Wait for a task's result, or be cancelled if it must be submitted again.

        Dask's own executor hangs or fails if the worker dies while the result is being fetched.
        """
        try:
            result = await self._client.gather(task, asynchronous=True)
        except (CancelledError, KilledWorker):
            # Dask gives up on a task that four workers died under, and its `retries` do not cover that. But when jobs
            # reach their time limit together, any task can pass from one dying worker to the next.
            raise asyncio.CancelledError from None
        except OSError:
            if task.status == "error":
                raise
            raise asyncio.CancelledError from None  # the scheduler is lost, as `roster` will say
        finally:
            del self._submitted[task.key]
            task.release()
        self._setbacks.note_progress()
        self._idle = not self._submitted
        return result

    def _connect_and_watch(self) -> None:
        """Connect to the scheduler and follow its workers. An error is kept for `roster` to raise."""
        with ExitStack() as stack:
            try:
                target = stack.enter_context(self._scheduler) if self._jobs else self._address
                self._client = stack.enter_context(Client(target, timeout=CONNECT_SECONDS, set_as_default=False))
                self._client.subscribe_topic(self._topic, self._note_curve)
                self._connected = True
                self._watch()
            except BrainlessError as error:
                self._error = error
            except Exception as error:
                if not self._closing.is_set():
                    log.exception("Dask failed")
                trouble = "lost" if self._connected else "cannot start" if self._jobs else "cannot reach"
                self._error = BrainlessError(f"{trouble} the scheduler of {self._scheduler_name}: {error}")

    def _note_curve(self, event: tuple[float, tuple[int, str]]) -> None:
        """Pass on a progress curve that a worker has sent."""
        number, text = event[1]
        self.reports.append(curve := ProgressCurve.model_validate_json(text))
        # Work that is taken up further on than before has a checkpoint, and so can outlast any number of workers.
        if number == 0 and curve.share > self._starts.get(curve.label, 0):
            self._starts[curve.label] = curve.share
            self._setbacks.note_progress()

    def _watch(self) -> None:
        """Keep the roster up to date until the cluster is shut down."""
        members = Members(self._client, self._setbacks, self._jobs)
        while not self._closing.is_set():
            if self._client.status != "running":
                raise ConnectionError("the connection closed")
            members.update()
            accepted = members.accepted
            # In this order, so that `submit` never has a worker without its environment.
            sizes, waiting = (
                [member.threads for member in accepted.values()],
                f"waiting for workers from {self._scheduler_name}",
            )
            self._roster = Roster(sum(sizes), waiting, tuple(members.environments), min(sizes, default=1))
            self._accepted = list(accepted)
            self._take_back(members)
            if accepted and self._idle:
                self._setbacks.note_progress()  # the workers are not at fault while they are given nothing to do
            if not self._jobs:
                self._show_demand()
            self._closing.wait(ROSTER_SECONDS * max(1, len(members.present) / 100))

    def _take_back(self, members: Members) -> None:
        """Cancel the tasks that would never run: their workers are gone, or have no memory to start them."""
        full = [address for address, member in members.present.items() if member.full]
        stranded = {key for keys in self._client.processing(full).values() for key in keys} if full else set()
        alive = set(self._accepted)
        out = self._submitted.copy().values()
        if lost := [task for task, allowed in out if task.key in stranded or alive.isdisjoint(allowed)]:
            self._client.cancel(lost)

    def _show_demand(self) -> None:
        """Submit placeholder tasks that no worker can take, so that an adaptive cluster grows for the work to come."""
        most = min(PLACEHOLDERS_PER_THREAD * self._roster.size, MOST_PLACEHOLDERS)
        wanted = min(int(self._seconds_left / PLACEHOLDER_SECONDS), most) if self._roster.size else 1
        # A scheduler with `no-workers-timeout` fails them after a while.
        self._placeholders = [task for task in self._placeholders if task.status == "pending"][:wanted]
        if missing := wanted - len(self._placeholders):
            self._placeholders += self._client.map(
                abs, range(missing), key=f"waiting-{uuid.uuid4().hex}", resources={"brainless-placeholder": 1}
            )
