"""Starts the workers that a run asks for: threads of the supervisor, or a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brainless_engine.runs.executors.roster import Workers
from brainless_engine.runs.executors.threads import Threads
from brainless_engine.runs.options import Options


@contextmanager
def workers(options: Options, ticket: Path | None, run: str = "") -> Iterator[Workers]:
    """Start the workers that `options` asks for, and stop them afterwards.

    `run` is the record's path, from which its SLURM jobs are named.
    """
    started: Workers
    if options.clustered:
        from brainless_engine.runs.executors.cluster import Cluster

        started = Cluster(options, run)
    else:
        started = Threads(options.threads, ticket)
    try:
        yield started
    finally:
        started.executor.shutdown(wait=False, cancel_futures=True)
