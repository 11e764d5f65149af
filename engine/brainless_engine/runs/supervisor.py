"""The detached process that owns a run. It feeds the workers, commits their rows, and keeps the status up to date."""

import logging
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, NoReturn, TypeVar

from brainless_engine import disk
from brainless_engine.errors import BrainlessError, RecordError
from brainless_engine.plan.estimate import COMMIT_BYTES
from brainless_engine.plugins import PluginError, loading
from brainless_engine.runs import compatibility, executors, measuring, work
from brainless_engine.runs.executors.roster import Workers
from brainless_engine.runs.executors.setbacks import ClusterError
from brainless_engine.runs.options import Order
from brainless_engine.runs.record import Record, batches, layout, turns
from brainless_engine.runs.record.snapshot import Snapshot
from brainless_engine.runs.record.status import Progress, State
from brainless_engine.runs.record.turns import Displaced
from brainless_engine.runs.record.writer import Writer
from brainless_engine.runs.schedule import Schedule

log = logging.getLogger("supervisor")
T = TypeVar("T")

COMMIT_SECONDS = 1.0
HEARTBEAT_SECONDS = 10.0
POLL_SECONDS = 0.1
MOST_CURVES = 4
RATE_COMMITS = 30  # speed is measured over this many


class Pause(Exception):
    """Raised to stop the run now and keep what is finished. The message is the reason."""


class Supervisor:
    """The only writer of a record while its run is active."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.record = record = Record(order.record)
        self.writer = Writer(record.path, record.ledger(), order.turn)
        self.status = record.stored_status()
        self.status.pid = os.getpid()
        self.schedule = Schedule(record.plan())
        self.rows = self.writer  # where new rows go, which while measures are added is a record of their own
        self._check: Callable[[list[work.Batch]], None] = lambda finished: None  # what they must pass first
        self.finished: list[work.Batch] = []  # computed, but not yet committed
        self._held = 0  # the bytes of those batches
        self.signalled = ""
        self._environments: tuple[dict[str, str], ...] = ()
        self._saved = self._published = time.monotonic()
        self._history: deque[tuple[float, float, dict[str, Progress]]] = deque(maxlen=RATE_COMMITS)

    def supervise(self) -> None:
        """Run until the plan is complete, is paused or fails, and then write the final status."""
        state: State = "completed"
        note = ""
        try:
            self._run()
        except Pause as reason:
            state, note = "paused", str(reason)
        except OSError as error:
            log.exception("cannot write")
            state, note = "failed", f"{error.strerror or error}: {error.filename or self.record.path}"
        except Exception as error:
            # A plug-in's mistake names its own line, and the engine's would only bury it.
            log.error("the run failed", exc_info=not isinstance(error.__cause__ or error, PluginError | ClusterError))
            state, note = "failed", str(error) if isinstance(error, BrainlessError) else repr(error)
        self._check_owner()
        for name in (layout.RESERVE, layout.PAUSE):
            (self.record.path / name).unlink(missing_ok=True)
        self.status = status = self.status.stopped(state, note)
        log.info("%s: %d of %d trials, %d failed. %s", state, status.done, status.total, status.failed, note)
        self._publish()

    def _run(self) -> None:
        """Wait for workers, and then compute trials and make decisions in turn until none is left."""
        (self.record.path / layout.RESERVE).write_bytes(os.urandom(256 * 1024))  # random, so that no disk compresses it
        for source in self.order.plugins:
            loading.adopt(source)
        compatibility.check_draws(
            self.record, self.writer.ledger
        )  # a launcher that has run for long may have another NumPy
        self.schedule.recount(self.record, self.writer.ledger)
        self.status.tasks = self.schedule.progress()
        with executors.workers(self.order.options, self.order.ticket, str(self.record.path)) as workers:
            while not self._update_workers(workers):
                self._commit_if_due()
                time.sleep(POLL_SECONDS)
            try:
                self._compute(workers)
                self._search(workers)
                while self.schedule.plan.undecided:
                    self._decide()
                    self._compute(workers)
            finally:
                self._commit()
            if staged := measuring.pending(self.record):
                self._add_measures(workers, staged)
            measuring.abandon(self.record)

    def _add_measures(self, workers: Workers, staged: Record) -> None:
        """Compute every trial again with more measures, and then put those rows in place of the record's."""
        log.info("adding %s", listed := ", ".join(names := measuring.added(self.record, staged)))
        self.rows, self.schedule = Writer(staged.path, staged.ledger()), Schedule(staged.plan())
        self._check = partial(measuring.check, Snapshot(self.record, "trials"))
        self.schedule.recount(staged, self.rows.ledger)
        self.schedule.recount_search(self.record, self.writer.ledger)  # candidates gain no measures
        whole, self.status.tasks = self.status.tasks, self.schedule.progress()
        self._history.clear()
        try:
            try:
                self._compute(workers)
            finally:
                self._commit()
            self._check_owner()
            measuring.finish(self.writer, staged, names, self._heartbeat)
        except Pause as reason:
            raise Pause(f"{reason} while adding {listed}; its other results are whole") from None
        except (RecordError, work.WorkError) as error:  # trying again would fail again
            measuring.abandon(self.record)
            self.status.tasks = whole
            advice = "No measure was added, and the results are as they were; resume the run to mark it completed."
            raise BrainlessError(f"{error}\n{advice}") from error.__cause__ or error
        self.status.revision += 1

    def _search(self, workers: Workers) -> None:
        """Try those of a search's candidates that the record lacks."""
        if not (history := self.schedule.history) or history.complete:
            return
        from brainless_engine.runs.search.driver import Driver

        def committed() -> None:
            self._update_progress()
            self.status.note, self.status.courses = "", driver.curves()[:MOST_CURVES]
            self._publish()

        self._commit()
        prepared = {name: self.record.read(name, self.writer.ledger) for name in history.plan.all_preparations}
        driver = Driver(history, self.writer, committed, self._heartbeat)
        try:
            driver.run(prepared, partial(self._results, workers), lambda: max(1, self.status.workers))
        finally:
            # Counted from the record, since a commit that failed leaves the history ahead of it.
            self.schedule.recount_search(self.record, self.writer.ledger)
            self.status.tasks, self.status.courses = self.schedule.progress(), []

    def _decide(self) -> None:
        """Let a search, refinement or the precision rule grow the plan. The decision is stored before its trials."""
        from brainless_engine.analysis.decisions import decide  # the one place where results flow back into a run

        self._commit()
        self._set_note("choosing what to run next")
        plan, revision = self.schedule.plan, layout.revision(self.writer.ledger)
        decision = self._in_background(partial(decide, self.record, plan, revision))
        grown = decision.apply(plan)
        overrides = [f"blocks={grown.blocks}"] if grown.blocks != plan.blocks else []
        self._check_owner()
        with self.writer.commit():
            self.writer.add(layout.decision_file(revision), decision.model_dump_json(indent=1).encode())
            self.writer.add_plan(replace(self.record.plan_file(), overrides=overrides).effective(), grown)
        log.info("%s: %s", decision.kind, decision.summary)
        self.schedule = Schedule(grown)
        self.schedule.recount(self.record, self.writer.ledger)
        self.status.revision, self.status.tasks = revision + 1, self.schedule.progress()
        self._history.clear()

    def _in_background(self, job: Callable[[], T]) -> T:
        """Return a job's result, computed on another thread so that the heartbeat goes on and a pause need not wait."""
        pool = ThreadPoolExecutor(1)
        future = pool.submit(job)
        pool.shutdown(wait=False)
        while not wait([future], POLL_SECONDS).done:
            self._heartbeat()
        return future.result()

    def _compute(self, workers: Workers) -> None:
        """Compute whatever the schedule lacks, in stages, so that no curve waits for a later block's training."""
        plan, ledger, stage = self.schedule.plan, self.writer.ledger, range(0)
        prepared = {name: self.record.read(name, ledger) for name in plan.all_preparations if name in ledger}
        while stage.stop < plan.blocks:
            roster = workers.roster()
            # Until there is a curve, all the threads of a process work on the same preparation.
            at_once = roster.size if stage or self.status.done else roster.size // roster.together
            stage = self.schedule.stage(stage.stop, prepared, max(1, at_once))
            self._prepare(workers, stage, prepared)
            self._set_note("" if self.status.done else "starting the workers; a first run compiles for a few seconds")
            seconds = min(workers.unit_seconds, self.schedule.seconds_left / (8 * max(1, self.status.workers)))
            units = self.schedule.units(stage, prepared, seconds)
            for batch in self._results(workers, (partial(work.compute, unit) for unit in units)):
                self.finished.append(batch)
                self._held += batch.trials.nbytes
                self.status.note = ""

    def _prepare(self, workers: Workers, stage: range, prepared: dict[str, bytes]) -> None:
        """Make and commit the missing preparations of the blocks up to a stage's end, and add them to `prepared`."""
        needed = self.schedule.plan.all_preparations
        while ready := [
            (cell, each, {need.file: prepared[need.file] for need in each.needs})
            for name, (cell, each) in needed.items()
            if name not in prepared
            and (each.block or 0) < stage.stop
            and all(need.file in prepared for need in each.needs)
        ]:
            self._set_note(f"preparing the {ready[0][1].kind}s")
            threads = workers.roster().together
            jobs = [(each.local, partial(work.prepare, cell, each, inputs, threads)) for cell, each, inputs in ready]
            here = (self._in_background(job) for local, job in jobs if local)
            for name, data in chain(here, self._results(workers, (job for local, job in jobs if not local))):
                self._check_owner()
                with self.writer.commit():
                    self.writer.add(name, data)
                prepared[name] = data
        workers.reports.clear()
        self.status.courses = []

    def _results(self, workers: Workers, jobs: Iterator[Callable[[], T]]) -> Iterator[T]:
        """Give jobs to the workers, and yield results as they arrive.

        Few jobs are out at once, so memory does not grow with the plan. A job that loses its worker is submitted again.
        """
        running: dict[Future[T], Callable[[], T]] = {}
        waiting = deque(islice(jobs, 1))
        while waiting or running:
            size = self._update_workers(workers)
            self._commit_if_due()
            self._show_curves(workers)
            while waiting and len(running) < 3 * size:
                job = waiting.popleft()
                running[workers.executor.submit(job)] = job
                waiting.extend(islice(jobs, 0 if waiting else 1))
            if not running:
                time.sleep(POLL_SECONDS)
            ready = wait(running, POLL_SECONDS, FIRST_COMPLETED).done
            for future in [future for future in running if future.cancelled()]:
                waiting.appendleft(running.pop(future))
            # A failure comes last, so that it costs none of the results that came with it.
            for future in sorted(ready & running.keys(), key=lambda future: future.exception() is not None):
                del running[future]
                yield future.result()

    def _update_workers(self, workers: Workers) -> int:
        """Bring the status up to date with the workers, and return how many there are.

        Their environments are stored in the record before any of their rows.
        """
        roster = workers.roster((self.status.seconds_left or 0) * self.status.workers)
        size, environments = roster.size, roster.environments
        if environments != self._environments:
            self._check_owner()
            with self.writer.commit():
                for versions in environments:
                    self.writer.add_environment(versions)
            self._environments = environments
        before, self.status.workers = self.status.workers, size
        self.status.state = "running" if size else "queued"
        changed = (self.status.jobs, self.status.job_folder) != (list(roster.jobs), roster.job_folder)
        self.status.jobs, self.status.job_folder = list(roster.jobs), roster.job_folder
        if not size:
            self._set_note(roster.waiting)
        elif not before:
            log.info("running on %s, from %d of %d trials", self.status.host, self.status.done, self.status.total)
            self._set_note("")
        if changed:
            self._publish()
        return size

    def _show_curves(self, workers: Workers) -> None:
        """Put the workers' progress curves in the status: those under way, and in any room left, the latest to end."""
        if workers.reports and time.monotonic() - self._published >= COMMIT_SECONDS / 2:
            curves = {curve.label: curve for curve in self.status.courses}
            while workers.reports:
                curve = workers.reports.popleft()
                curves[curve.label] = curve
            self.status.courses = sorted(curves.values(), key=lambda curve: curve.share < 1)[-MOST_CURVES:]
            self._publish()

    def _set_note(self, note: str) -> None:
        """Log and publish what the run is doing or waiting for, if that has changed."""
        if note != self.status.note:
            if note:
                log.info(note)
            self.status.note = note
            self._publish()

    def _commit_if_due(self) -> None:
        """Keep up the heartbeat, and commit the finished rows if they have waited long enough or take much memory."""
        self._heartbeat()
        if self.finished and (time.monotonic() - self._saved >= COMMIT_SECONDS or self._held >= COMMIT_BYTES):
            self._saved = time.monotonic()
            self._commit()
            self._publish()
            batches.compact(self.rows, self._heartbeat)

    def _heartbeat(self) -> None:
        """Raise Pause if a stop was requested, and publish the status if it is due. Long work must call this often."""
        if self.signalled:
            raise Pause(f"stopped by {self.signalled}")
        if disk.exists(self.record.path / layout.PAUSE):
            raise Pause("paused on request")
        if time.monotonic() - self._published >= HEARTBEAT_SECONDS:
            self._publish()

    def _publish(self) -> None:
        """Write the status file, which also serves as the heartbeat. Raises Displaced if the record is not ours."""
        self._check_owner()
        self._published = time.monotonic()
        self.writer.publish(self.status)

    def _check_owner(self) -> None:
        """Raise Displaced if the record is no longer this process's.

        Where locks do not reach between hosts, a run that was silent for long may have been resumed elsewhere.
        """
        turns.check(self.record.path, self.writer.turn)
        if not disk.exists(self.record.path / layout.LOCK):
            raise Displaced("the record was moved or removed")
        with suppress(RecordError):  # a damaged status is written afresh
            if (host := self.record.stored_status().host) != self.status.host:
                raise Displaced(f"the run was taken over on {host}")

    def _commit(self) -> None:
        """Write the finished rows to the record, and update each task's progress, rate and time left."""
        if not self.finished:
            return
        self._check_owner()
        # Taken first: a commit that fails at its very end may have happened, and must not happen twice.
        finished, self.finished, self._held = self.finished, [], 0
        self._check(finished)
        self.schedule.count(batches.append(self.rows, finished))
        self._update_progress()

    def _update_progress(self) -> None:
        """Put each task's counts in the status, with its rate and time left over the last few commits."""
        self.status.tasks = tasks = self.schedule.progress()
        moment = time.monotonic()
        left = self.schedule.seconds_left + self.schedule.seconds_to_prepare(self.writer.ledger)
        if self._history and self._history[0][1] > left:
            began, left_then, tasks_then = self._history[0]
            for label, task in tasks.items():
                if task.done < task.total:
                    task.rate = (task.done - tasks_then[label].done) / (moment - began)
                    # Tasks advance block by block together, so each ends about when the run does.
                    task.seconds_left = left * (moment - began) / (left_then - left)
        self._history.append((moment, left, tasks))


def run(order: bytes, stop_signals: Iterable[signal.Signals]) -> NoReturn:
    """Supervise the run that an Order names, and then end this process. `supervisor_process.py` calls this."""
    logging.Formatter.converter = time.gmtime
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt=layout.LOG_TIME)
    log.setLevel(logging.INFO)
    supervisor = Supervisor(Order.model_validate_json(order))

    def stop(number: int, frame: Any) -> None:
        supervisor.signalled = signal.Signals(number).name

    for number in stop_signals:
        signal.signal(number, stop)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())  # the launcher held them back until now
    os.nice(5)  # screens and shells stay quick while every core is busy
    try:
        supervisor.supervise()
    except BaseException:
        log.exception("leaving the record as it is")
    os._exit(0)  # a thread cannot be stopped inside a kernel, and all that counts is on disk
