"""The queue in which one user's runs on one host wait for cores, first come, first served.

A run's place is a locked file, so a run that dies, however it dies, gives up its place.
"""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pydantic import BaseModel

from brainless_engine import disk, locks
from brainless_engine.disk import state_folder
from brainless_engine.environment import cores, usable_cores
from brainless_engine.runs.options import Options
from brainless_engine.runs.record.status import Quoting


class CoreRequest(BaseModel, frozen=True):
    """The cores that a run in the queue asks for."""

    run: Quoting
    cores: frozenset[int]  # the cores that the run may use
    workers: int  # how many of them it fills
    quota: int | None = None  # the cores' worth of time that its container has, if that is less


class Ticket(NamedTuple):
    """A run's place in the queue: a file that holds its request, and the lock on that file."""

    path: Path
    lock: BinaryIO


@contextmanager
def ticket(run: str, options: Options) -> Iterator[Ticket | None]:
    """Join the back of the queue. The place is kept for as long as any process holds its lock.

    Yields None for a run on a cluster, which has a queue of its own, and when the queue cannot be joined.
    """
    taken = None
    if not options.clustered:
        allowed, usable = frozenset(cores()), usable_cores()
        quota = usable if usable < len(allowed) else None
        # A home folder that is full, read-only or without locks must not stop a run that is kept elsewhere.
        with suppress(OSError):
            taken = _join(CoreRequest(run=run, cores=allowed, workers=min(options.threads, usable), quota=quota))
    try:
        yield taken
    finally:
        if taken:
            taken.lock.close()


def _join(request: CoreRequest) -> Ticket:
    """Write a ticket for this request. It is locked before it gets its name, so nobody takes it for abandoned."""
    folder = state_folder() / "queue" / socket.gethostname()
    folder.mkdir(parents=True, exist_ok=True)
    # This clock is the same for all of a host's processes and never steps back. No ticket outlives a reboot.
    path = folder / f"{time.monotonic_ns():020}-{os.getpid()}.json"
    draft = path.with_suffix(".draft")
    try:
        draft.write_text(request.model_dump_json())
        lock = locks.take(draft)
        assert lock
        return Ticket(draft.rename(path), lock)
    finally:
        draft.unlink(missing_ok=True)


@disk.retry_stale
def waiting_reason(mine: Path) -> str | None:
    """Say what the holder of this ticket is waiting for, or return None if it may start."""
    requests = {}
    for path in sorted(mine.parent.glob("*.json")):
        with suppress(FileNotFoundError):
            if not locks.held(path):
                path.unlink()
            elif path <= mine:
                requests[path] = CoreRequest.model_validate_json(path.read_bytes())
    if not (request := requests.pop(mine, None)) or not (ahead := runs_in_the_way(request, list(requests.values()))):
        return None
    others = f" and {len(ahead) - 1} more" if ahead[1:] else ""
    return f"waiting for {request.workers} core{'s' if request.workers > 1 else ''}, behind {ahead[0].run}{others}"


def runs_in_the_way(request: CoreRequest, earlier: list[CoreRequest]) -> list[CoreRequest]:
    """Return the earlier runs that leave too few cores for this one.

    Earlier runs count even while they wait, so that small runs cannot starve a large one.
    """
    rivals = [other for other in earlier if other.cores & request.cores]
    for pool in (request.cores, request.cores.union(*(other.cores for other in rivals))):
        confined = [other for other in rivals if other.cores <= pool]
        if request.workers + sum(other.workers for other in confined) > len(pool):
            return confined
    # A container has its own host name, so the runs in its queue that have a quota share that quota.
    sharing = [other for other in earlier if other.quota]
    if request.quota and request.workers + sum(other.workers for other in sharing) > request.quota:
        return sharing
    return []
