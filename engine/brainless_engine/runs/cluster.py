"""Workers on dask.distributed. Only those that have shown the same engine code as ours are given work."""

import logging
import pickle
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from distributed import Client, get_worker

from brainless_engine import environment
from brainless_engine.errors import BrainlessError
from brainless_engine.plugins import loading
from brainless_engine.runs.executors import MOST_REPORTS, Roster
from brainless_engine.runs.options import Options
from brainless_engine.systems.courses import Course, listener

log = logging.getLogger("supervisor")
T = TypeVar("T")

ROSTER_SECONDS = 0.25
CONNECT_SECONDS = 10
GRACE_SECONDS = 5  # for a good worker to appear when there are only refused ones
CLOSE_SECONDS = 8


def _checked(environments: tuple[dict[str, str], ...], topic: str, job: bytes) -> Any:
    """Runs on a worker, which could have taken over the address of one that was accepted."""
    if environment.versions() not in environments:
        raise BrainlessError("a worker was replaced by one with other code; resume the run to go on without it")
    listener.set(lambda course: get_worker().log_event(topic, course.model_dump_json()))
    return pickle.loads(job)()


class Cluster(Executor):
    """A thread of its own does whatever can block, so that a silent network never holds up a pause."""

    unit_seconds = 0.5

    def __init__(self, options: Options) -> None:
        self.executor = self
        self.reports = deque[Course](maxlen=MOST_REPORTS)
        self._topic = uuid.uuid4().hex  # other runs may share the scheduler
        self._plugins = list(loading.sources().values())  # a supervisor has only those of its own run
        self._address = options.scheduler
        self._jobs = None
        if options.slurm:
            from brainless_engine.runs.slurm import Jobs

            self._jobs = Jobs(options.slurm)
        self._place = options.scheduler or "SLURM"
        self._roster = Roster(0, f"connecting to {self._place}")
        self._accepted: list[str] = []
        self._out: dict[Future[Any], list[str]] = {}  # each job, and the workers that may take it
        self._error: Exception | None = None
        self._closing = threading.Event()
        self._connected = False
        self._deadline = time.monotonic() + 2 * CONNECT_SECONDS  # Dask's own limit does not cover its handshake
        self._thread = threading.Thread(target=self._attend, daemon=True)
        self._thread.start()

    def roster(self) -> Roster:
        if self._error:
            raise self._error
        if self._address and not self._connected and time.monotonic() > self._deadline:
            raise BrainlessError(f"cannot reach the scheduler of {self._place}: it does not answer as Dask does")
        alive = set(self._accepted)
        self._out = {future: allowed for future, allowed in self._out.items() if not future.done()}
        for future, allowed in self._out.items():
            if alive.isdisjoint(allowed):
                future.cancel()
        return self._roster

    def submit(self, job: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        allowed = self._accepted
        future: Future[T] = Future()
        if not allowed or self._client.status != "running":  # to Dask, an empty list would mean any worker
            future.cancel()
            return future
        # As bytes, so that neither Dask nor a worker with other code looks inside it.
        packed = pickle.dumps(partial(loading.supplied, self._plugins, partial(job, *args, **kwargs)))
        executor = self._client.get_executor(workers=allowed, pure=False)
        future = executor.submit(partial(_checked, self._roster.environments, self._topic, packed))
        self._out[future] = allowed
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Dask drops the jobs of a client that leaves. SLURM's must be cancelled, which is worth a wait."""
        self._closing.set()
        self._thread.join(CLOSE_SECONDS if self._jobs else 1)

    def _attend(self) -> None:
        with ExitStack() as stack:
            try:
                target = stack.enter_context(self._jobs.cluster()) if self._jobs else self._address
                self._client = stack.enter_context(Client(target, timeout=CONNECT_SECONDS, set_as_default=False))
                self._client.subscribe_topic(self._topic, self._hear)
                self._connected = True
                self._watch()
            except BrainlessError as error:
                self._error = error
            except Exception as error:
                log.exception("Dask failed")
                trouble = "lost" if self._connected else "cannot reach"
                self._error = BrainlessError(f"{trouble} the scheduler of {self._place}: {error}")

    def _hear(self, event: tuple[float, str]) -> None:
        self.reports.append(Course.model_validate_json(event[1]))

    def _watch(self) -> None:
        refusals: dict[str, str | None] = {}  # by address; None for a worker that was accepted
        environments: list[dict[str, str]] = []
        hopeful = time.monotonic()
        while not self._closing.is_set():
            if self._client.status != "running":
                raise ConnectionError("the connection closed")
            threads = self._client.nthreads()
            refusals = {address: refusals[address] for address in threads if address in refusals}
            new = [address for address in threads if address not in refusals]
            answers = self._client.run(environment.versions, workers=new, on_error="return") if new else {}
            for address, answer in answers.items():
                if isinstance(answer, OSError):
                    continue  # it is leaving, or will be asked again
                refusals[address] = refusal = _refusal(answer)
                log.info("worker %s %s", address, f"is refused: {refusal}" if refusal else "has joined")
                if not refusal and answer not in environments:
                    environments.append(answer)
            accepted = [address for address, refusal in refusals.items() if not refusal]
            # In this order, so that `submit` never has a worker without its environment.
            sizes, waiting = [threads[address] for address in accepted], f"waiting for workers from {self._place}"
            self._roster = Roster(sum(sizes), waiting, tuple(environments), min(sizes, default=1))
            self._accepted = accepted
            if accepted or not refusals:
                hopeful = time.monotonic()
            elif time.monotonic() - hopeful > GRACE_SECONDS:
                address, refusal = next(iter(refusals.items()))
                raise BrainlessError(f"every worker was refused; {address} because {refusal}")
            if self._jobs:
                self._jobs.tend(idle=not threads)
            self._closing.wait(ROSTER_SECONDS)


def _refusal(answer: dict[str, str] | Exception) -> str | None:
    if isinstance(answer, Exception):
        return f"it cannot load the engine ({answer}). Install this version of brainless-console there"
    theirs, ours = answer.get("engine_source"), environment.versions()["engine_source"]
    if theirs != ours:
        return f"it has other engine code ({theirs}, not {ours}). Install this version there, and restart it"
    return None
