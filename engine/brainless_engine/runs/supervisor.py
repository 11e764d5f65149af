"""The detached process that owns a run: it feeds the workers, commits their rows, and keeps the status true."""

import logging
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from brainless_engine import environment
from brainless_engine.errors import BrainlessError
from brainless_engine.runs import batches, executors, layout, work
from brainless_engine.runs.executors import Workers
from brainless_engine.runs.options import Options
from brainless_engine.runs.record import Record
from brainless_engine.runs.schedule import Schedule
from brainless_engine.runs.status import Progress, State
from brainless_engine.runs.writer import Writer

log = logging.getLogger("supervisor")
T = TypeVar("T")

COMMIT_SECONDS = 1.0
POLL_SECONDS = 0.1
RATE_COMMITS = 30  # speed is measured over this many


class Pause(Exception):
    """Stop now, keeping what is finished. The message is the reason."""


class Supervisor:
    def __init__(self, record: Record, options: Options) -> None:
        self.record, self.options = record, options
        self.writer = Writer(record.path, record.ledger())
        self.status = record.status()
        self.schedule = Schedule(record.plan())
        self.finished: list[work.Batch] = []  # and not yet committed
        self.signalled = ""
        self._saved = time.monotonic()
        self._history: deque[tuple[float, float, dict[str, Progress]]] = deque(maxlen=RATE_COMMITS)

    def supervise(self) -> None:
        state: State = "completed"
        note = ""
        try:
            try:
                self._run()
            finally:
                (self.record.path / layout.RESERVE).unlink(missing_ok=True)
                self._commit()
        except Pause as reason:
            state, note = "paused", str(reason)
        except OSError as error:
            log.exception("cannot write")
            state, note = "failed", f"{error.strerror or error}: {error.filename or self.record.path}"
        except Exception as error:
            log.exception("the run failed")
            state, note = "failed", str(error) if isinstance(error, BrainlessError) else repr(error)
        (self.record.path / layout.PAUSE).unlink(missing_ok=True)
        self.writer.publish(self.status.stopped(state, note))
        log.info(
            "%s: %d of %d trials, %d failed. %s", state, self.status.done, self.status.total, self.status.failed, note
        )

    def _run(self) -> None:
        (self.record.path / layout.RESERVE).write_bytes(os.urandom(256 * 1024))  # random, lest it be compressed
        self.schedule.recount(self.record, self.writer.ledger)
        self.status.tasks = self.schedule.progress()
        with executors.workers(self.options, self._wait) as workers:
            self.status.state = "running"
            log.info("running on %s, from %d of %d trials", self.status.host, self.status.done, self.status.total)
            with self.writer.commit():
                self.writer.add_environment(environment.versions())
            prepared = self._prepare(workers)
            self._say("starting the workers; a first run compiles for a few seconds")
            seconds = min(workers.unit_seconds, self.schedule.seconds_left / (8 * max(1, workers.size())))
            units = self.schedule.units(prepared, seconds)
            for batch in self._results(workers, (partial(work.compute, unit) for unit in units)):
                self.finished.append(batch)
                self.status.note = ""

    def _prepare(self, workers: Workers) -> dict[str, bytes]:
        """Every preparation's result, by file name. A resumed run keeps those that it has."""
        plan = self.schedule.plan
        needed = {each.file: (cell, each) for cell in plan.cells if (each := plan.system.preparation(cell))}
        missing = [pair for name, pair in needed.items() if name not in self.writer.ledger]
        if missing:
            self._say(f"preparing the {missing[0][1].kind}s")
        for name, data in self._results(
            workers, (partial(work.prepare, cell.model_kind, each) for cell, each in missing)
        ):
            with self.writer.commit():
                self.writer.add(name, data)
        return {name: self.record.read(name, self.writer.ledger) for name in needed}

    def _results(self, workers: Workers, jobs: Iterator[Callable[[], T]]) -> Iterator[T]:
        """Results as they come. Few jobs are out at once, so memory does not grow with the plan."""
        running: set[Future[T]] = set()
        while True:
            self.status.workers = workers.size()
            room = max(0, 3 * max(1, self.status.workers) - len(running))
            running |= {workers.executor.submit(job) for job in islice(jobs, room)}
            if not running:
                return
            ready, running = wait(running, POLL_SECONDS, FIRST_COMPLETED)
            for future in sorted(ready, key=lambda future: future.exception() is not None):
                yield future.result()
            self._tick()

    def _wait(self, reason: str) -> None:
        self._say(reason)
        time.sleep(POLL_SECONDS)
        self._tick()

    def _say(self, note: str) -> None:
        if note != self.status.note:
            log.info(note)
            self.status.note = note
            self.writer.publish(self.status)

    def _tick(self) -> None:
        if self.signalled:
            raise Pause(f"stopped by {self.signalled}")
        if (self.record.path / layout.PAUSE).exists():
            raise Pause("paused on request")
        if time.monotonic() - self._saved >= COMMIT_SECONDS:
            self._saved = time.monotonic()
            self._commit()
            self.writer.publish(self.status)
            batches.compact(self.writer)

    def _commit(self) -> None:
        if not self.finished:
            return
        batches.append(self.writer, self.finished)
        for batch in self.finished:
            self.schedule.count(batch.means)
        self.finished = []
        self.status.tasks = tasks = self.schedule.progress()
        moment, left = time.monotonic(), self.schedule.seconds_left
        if self._history:
            began, left_then, tasks_then = self._history[0]
            for label, task in tasks.items():
                if task.done < task.total:
                    task.rate = (task.done - tasks_then[label].done) / (moment - began)
                    # Tasks advance block by block together, so each ends about when the run does.
                    task.seconds_left = left * (moment - began) / (left_then - left)
        self._history.append((moment, left, tasks))


def main() -> None:
    """Started by `control.py`, which passes on the record's lock and then sends the options on standard input."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    supervisor = Supervisor(Record(Path(sys.argv[1])), Options.model_validate_json(sys.stdin.read()))

    def stop(number: int, frame: Any) -> None:
        supervisor.signalled = signal.Signals(number).name

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    os.nice(5)  # screens and shells stay quick while every core is busy
    supervisor.supervise()
    os._exit(0)  # a thread cannot be stopped inside a kernel, and all that counts is on disk


if __name__ == "__main__":
    main()
