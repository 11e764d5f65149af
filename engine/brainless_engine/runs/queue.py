"""One user's runs on one host share its cores: first come, first served.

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


class Claim(BaseModel, frozen=True):
    run: Quoting
    cores: frozenset[int]  # that it is allowed
    workers: int  # how many of them it fills
    quota: int | None = None  # the cores' worth of time that its container has, if that is less


class Ticket(NamedTuple):
    path: Path
    lock: BinaryIO


@contextmanager
def ticket(run: str, options: Options) -> Iterator[Ticket | None]:
    """A place at the back, kept for as long as any process has its lock. A cluster has a queue of its own."""
    taken = None
    if not options.clustered:
        allowed, usable = frozenset(cores()), usable_cores()
        quota = usable if usable < len(allowed) else None
        # A home folder that is full, read-only or without locks must not stop a run that is kept elsewhere.
        with suppress(OSError):
            taken = _join(Claim(run=run, cores=allowed, workers=min(options.threads, usable), quota=quota))
    try:
        yield taken
    finally:
        if taken:
            taken.lock.close()


def _join(claim: Claim) -> Ticket:
    folder = state_folder() / "queue" / socket.gethostname()
    folder.mkdir(parents=True, exist_ok=True)
    # This clock is the same for all of a host's processes and never steps back. No ticket outlives a reboot.
    path = folder / f"{time.monotonic_ns():020}-{os.getpid()}.json"
    draft = path.with_suffix(".draft")
    try:
        draft.write_text(claim.model_dump_json())
        lock = locks.take(draft)
        assert lock
        return Ticket(draft.rename(path), lock)
    finally:
        draft.unlink(missing_ok=True)


@disk.retry_stale
def waiting_reason(mine: Path) -> str | None:
    """What the holder of this ticket has to wait for, if anything."""
    claims = {}
    for path in sorted(mine.parent.glob("*.json")):
        with suppress(FileNotFoundError):
            if not locks.held(path):
                path.unlink()
            elif path <= mine:
                claims[path] = Claim.model_validate_json(path.read_bytes())
    if not (claim := claims.pop(mine, None)) or not (ahead := runs_in_the_way(claim, list(claims.values()))):
        return None
    others = f" and {len(ahead) - 1} more" if ahead[1:] else ""
    return f"waiting for {claim.workers} core{'s' if claim.workers > 1 else ''}, behind {ahead[0].run}{others}"


def runs_in_the_way(claim: Claim, earlier: list[Claim]) -> list[Claim]:
    """Earlier runs count even while they wait, so that small runs cannot starve a large one."""
    rivals = [other for other in earlier if other.cores & claim.cores]
    for pool in (claim.cores, claim.cores.union(*(other.cores for other in rivals))):
        confined = [other for other in rivals if other.cores <= pool]
        if claim.workers + sum(other.workers for other in confined) > len(pool):
            return confined
    # A container has its own host name, so the runs in its queue that have a quota share that quota.
    sharing = [other for other in earlier if other.quota]
    if claim.quota and claim.workers + sum(other.workers for other in sharing) > claim.quota:
        return sharing
    return []
