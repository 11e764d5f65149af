"""Follows a Dask scheduler's workers: which of them may be given work, and why others have left."""

import asyncio
import logging
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from distributed import Client

from brainless_engine import environment
from brainless_engine.runs.executors.jobs import Jobs
from brainless_engine.runs.executors.setbacks import MOST_IN_A_ROW, ClusterError, Setbacks

log = logging.getLogger("supervisor")

GRACE_SECONDS = 5  # for a good worker to appear when there are only refused ones
FULL_SECONDS = 10  # for a worker that Dask has paused, and that computes nothing, to free its memory


@dataclass
class Member:
    """One Dask worker."""

    name: str  # under SLURM, the id of its job
    threads: int
    joined: float
    question: Future[Any] | None  # the request for its versions, until the answer is read
    checked: bool = False  # whether it has shown the same engine code as ours
    refusal: str = ""
    killed: bool = False  # by Dask's nanny process, for using too much memory
    full_since: float | None = None  # when Dask had paused it for its memory, and it was left with nothing running

    @property
    def full(self) -> bool:
        """Whether the worker has been too near its memory limit to work for more than `FULL_SECONDS`."""
        return self.full_since is not None and time.monotonic() - self.full_since > FULL_SECONDS


class Members:
    """The workers of one scheduler. Each is asked for its versions, and is accepted only if they match ours."""

    def __init__(self, client: Client, setbacks: Setbacks, jobs: Jobs | None) -> None:
        self.present: dict[str, Member] = {}  # by address
        self.environments: list[dict[str, str]] = []  # of every worker that was accepted
        self._client, self._setbacks, self._jobs = client, setbacks, jobs
        self._left: deque[tuple[str, Member]] = deque(maxlen=1000)
        self._usable_at = time.monotonic()
        self._overflows: deque[dict[str, Any]] = deque()
        # A worker's nanny reports this as it kills the worker.
        client.subscribe_topic("worker-restart-memory", lambda event: self._overflows.append(event[1]))

    @property
    def accepted(self) -> dict[str, Member]:
        """The workers that may be given work, by address: those with our code and with memory to spare."""
        return {address: member for address, member in self.present.items() if member.checked and not member.full}

    def update(self) -> None:
        """Take note of the workers as they are now. Raises if the run cannot go on with them."""
        # In older versions, `Client.scheduler_info` can answer with only some of the workers.
        listed = self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"]
        while self._overflows:
            self._note_overflow(self._overflows.popleft())
        if self._jobs and listed.keys() != self.present.keys():
            self._jobs.note_workers({str(facts["name"]) for facts in listed.values()})
        for address in [address for address in self.present if address not in listed]:
            self._note_departure(address)
        for address, facts in listed.items():
            if address not in self.present:
                self._note_arrival(address, facts)
            member = self.present[address]
            self._read_answer(address, member)
            # Dask pauses a worker at 80% of its memory, for ever unless a task that ends frees some.
            if facts["status"] != "paused" or facts["metrics"].get("task_counts", {}).get("executing"):
                member.full_since = None
            elif member.full_since is None:
                log.info("worker %s is too near its memory limit to start any work", address)
                member.full_since = time.monotonic()
        self._check_usable()

    def _note_arrival(self, address: str, facts: dict[str, Any]) -> None:
        self.present[address] = member = Member(
            str(facts["name"]), facts["nthreads"], time.monotonic(), self._ask(address)
        )
        # A worker that comes back within one job has crashed. Why a whole job ended is for SLURM to say.
        if self._jobs and (earlier := [gone for _, gone in self._left if gone.name == member.name]):
            self._note_death(earlier[-1])

    def _note_departure(self, address: str) -> None:
        member = self.present.pop(address)
        self._left.append((address, member))
        log.info("worker %s has left", address)
        if not (self._jobs or member.refusal):
            self._note_death(member)

    def _note_death(self, dead: Member) -> None:
        """Count a worker's death, and raise if too many in a row have died without finishing any work."""
        if any(other.joined < dead.joined for other in self.accepted.values()):
            return  # an older worker may yet finish a long unit of work
        if self._setbacks.is_fatal("worker died", dead.joined):
            output = (
                self._jobs.output_note(dead.name) if self._jobs else " Or they have too little time: see their logs"
            )
            raise ClusterError(
                f"{MOST_IN_A_ROW['worker died']} workers in a row died before any work was finished. "
                f"They may be out of memory. {self._memory_advice()}.{output}"
            )

    def _note_overflow(self, event: dict[str, Any]) -> None:
        """Count a worker that was killed for its memory, and raise if that keeps happening."""
        overflow = f"a worker was killed as it reached {event['rss'] / 1e6:,.0f} MB"
        log.info("out of memory: %s", overflow)
        member = (dict(self._left) | self.present).get(event["worker"])
        # One that is killed before it can join is reported under the address of the one before it.
        began = member.joined if member and not member.killed else time.monotonic()
        if member:
            member.killed = True
        if self._setbacks.is_fatal("memory", began):
            raise ClusterError(f"out of memory: {overflow}, like those before it. {self._memory_advice()}")

    def _memory_advice(self) -> str:
        return self._jobs.memory_advice if self._jobs else "Raise the workers' --memory-limit, or lower --nthreads"

    def _ask(self, address: str) -> Future[Any]:
        """Ask a worker for its versions without waiting, since one that cannot be reached takes long to fail."""

        async def ask() -> Any:
            return (await self._client.run(environment.versions, workers=[address], asynchronous=True))[address]

        return asyncio.run_coroutine_threadsafe(ask(), self._client.loop.asyncio_loop)

    def _read_answer(self, address: str, member: Member) -> None:
        """Accept or refuse a worker, once it has answered the request for its versions."""
        if not (member.question and member.question.done()):
            return
        question, member.question, before = member.question, None, member.refusal
        ours = environment.versions()["engine_source"]
        if isinstance(error := question.exception(), OSError):
            member.question = self._ask(address)  # the network may recover
            member.refusal = (
                "the scheduler cannot connect to it. Let workers listen on an interface and port that it can reach"
            )
        elif error:
            member.refusal = f"it cannot load the engine ({error}). Install this version of brainless-console there"
        elif (theirs := question.result().get("engine_source")) != ours:
            member.refusal = (
                f"it has other engine code ({theirs}, not {ours}). Install this version there, and restart it"
            )
        elif question.result()["numpy_draws"] != environment.versions()["numpy_draws"]:
            member.refusal = (
                f"its NumPy {question.result()['numpy']} gives other random draws than the run's. "
                f"Install NumPy {environment.versions()['numpy']} there, and restart it"
            )
        else:
            member.checked, member.refusal = True, ""
            if question.result() not in self.environments:
                self.environments.append(question.result())
            log.info("worker %s%s has joined", address, f" of job {member.name}" if self._jobs else "")
        if member.refusal and member.refusal != before:
            log.info("worker %s is refused: %s", address, member.refusal)

    def _check_usable(self) -> None:
        """Raise if there are workers, and for some time none of them has been of use."""
        if not self.present or any(not (member.refusal or member.full) for member in self.present.values()):
            self._usable_at = time.monotonic()
        elif time.monotonic() - self._usable_at > GRACE_SECONDS:
            address, member = max(self.present.items(), key=lambda pair: pair[1].full)
            if member.full:
                raise ClusterError(
                    f"out of memory: worker {address} is too near its limit to start any work. {self._memory_advice()}"
                )
            raise ClusterError(f"every worker was refused; {address} because {member.refusal}")
