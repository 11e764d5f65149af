"""Launches, pauses, resumes, extends and deletes runs.

Whoever holds a record's lock is its only writer: first this process, then the supervisor that it hands the lock to.
"""

import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from brainless_engine import locks
from brainless_engine.disk import sync_folder
from brainless_engine.errors import RecordError
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import Plan
from brainless_engine.plugins import loading
from brainless_engine.runs import compatibility, queue, supervisor_process
from brainless_engine.runs.extend import next_revision
from brainless_engine.runs.local_files import fitted, read_local_files, remember_folder
from brainless_engine.runs.options import Options, Order
from brainless_engine.runs.outputs import stem
from brainless_engine.runs.record import Record, layout, turns
from brainless_engine.runs.record.status import STARTING, Status, now
from brainless_engine.runs.record.writer import Writer

PATIENCE = 10  # seconds to wait for a lock whose holder is about to exit
Tell = Callable[[str], object]  # a callback for each sentence that the user should read


def _ignore(sentence: str) -> None:
    """Tell the user nothing. The sentence is still written to the record's log."""


def launch(file: PlanFile, folder: Path, options: Options | None = None) -> Record:
    """Make a record for a plan, and start its supervisor. The run outlives this process."""
    plan, created = fitted(file.plan()), now()
    given = read_local_files(plan) | compatibility.missing_fingerprint({})
    slug = stem(plan.name.lower(), 40, ascii_only=True) or "run"  # so that any keyboard can type the run's id
    path = folder / f"{created:%Y%m%d-%H%M%S}-{slug}-{secrets.token_hex(3)}"
    # It is made under a hidden name, so that viewers never meet half a record.
    draft = path.with_name(f".{path.name}")
    with _as_record_error(f"cannot start a run in {folder}"):
        draft.mkdir(parents=True)
        try:
            lock = _lock(draft)
            assert lock
            with lock:
                writer = Writer(draft, {})
                with writer.commit():
                    writer.add(layout.HEADER, layout.Header(created=created).model_dump_json(indent=1).encode())
                    writer.add_plan(file.effective(), plan, file)
                    for name, data in given.items():
                        writer.add(name, data)
                remember_folder(draft, plan)
                writer.publish(status := Status.starting(plan))
                draft.rename(path)
                sync_folder(folder)
                _supervise(path, lock, status, options)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return Record(path)


def pause(record: Record) -> None:
    """Ask the supervisor to commit what is finished and stop."""
    status = record.status()
    if not status.active:
        raise RecordError(f"{record.id} is {status.state}, so there is nothing to pause")
    with _as_record_error(f"cannot pause {record.id}"):
        (record.path / layout.PAUSE).touch()


def resume(record: Record, options: Options | None = None, tell: Tell = _ignore) -> list[str]:
    """Compute the trials that a stopped run lacks, following its stored plan.

    Returns the names of the files that were damaged or set aside. `tell` is called with a sentence about each repair.
    """
    return _restart(record, options, tell, blocks=None, file=None)


def extend(
    record: Record,
    blocks: int | None = None,
    file: PlanFile | None = None,
    options: Options | None = None,
    tell: Tell = _ignore,
) -> list[str]:
    """Grow a stopped run to more blocks, to a plan with more cells, or both, and resume it."""
    if blocks is None and file is None:
        raise RecordError("give the number of blocks to grow to, or a plan with more cells")
    return _restart(record, options, tell, blocks, file)


def measure(record: Record, names: Sequence[str], options: Options | None = None) -> None:
    """Add measures to a finished run, by starting a supervisor that computes its trials again."""
    from brainless_engine.runs import measuring  # with pyarrow, which a launch does without
    from brainless_engine.runs.record import repair
    from brainless_engine.runs.record.inspection import Inspection

    record.header  # noqa: B018 - a newer format is refused before its lock is touched
    with _as_record_error(f"cannot measure {record.id}"), _owning(record, "measure") as (lock, writer):
        found = Inspection(record)
        if found.faults or not found.kept:
            raise RecordError(f"{record.id}: {found.diagnosis()}")
        if not found.kept.finished:
            raise RecordError(f"{record.id} is not finished; resume it, and then add measures")
        stored = record.stored_plan()
        compatibility.require_plugins(record.id, stored)
        revision = measuring.next_revision(stored.plan, record.plan_file(), names)
        compatibility.check_dynamics(record.id, stored)
        compatibility.check_draws(record, record.ledger())
        status = repair.repair(found, writer, _ignore)
        measuring.begin(record, *revision)
        _supervise(record.path, lock, status, options)


def delete(record: Record) -> None:
    """Remove a stopped run's record permanently."""
    check_deletable(record)
    hidden = record.path.with_name(f".{record.id}.deleted")
    with _as_record_error(f"cannot delete {record.id}"):
        with _locked(record, "delete"):
            record.path.rename(hidden)  # in one step, so that no half of a record is ever listed
        shutil.rmtree(hidden)


def check_deletable(record: Record) -> None:
    """Raise unless the folder is a record whose run has stopped.

    Many folders have a file called `checksums.sha256`, so two signs of a record are required.
    """
    header, ledger = (layout.read_or_empty(record.path / name) for name in (layout.HEADER, layout.LEDGER))
    plan = layout.plan_file(1, ".json")
    signs = (layout.FORMAT.encode() in header, f"  {plan}\n".encode() in ledger, (record.path / plan).is_file())
    if sum(signs) < 2:
        raise RecordError(f"{record.path} is not a record, so it was not deleted")
    with suppress(ValueError):  # a damaged header is no reason to keep it
        layout.Header.model_validate_json(header)
        record.header  # noqa: B018 - raises for a newer format, whose run may be alive unnoticed
    _refuse_live(record, "delete")


def _restart(
    record: Record, options: Options | None, tell: Tell, blocks: int | None, file: PlanFile | None
) -> list[str]:
    """Repair a stopped record, store its next revision if `verb` is "extend", and start a supervisor for it.

    Returns the names of the files that were damaged or set aside. Resuming a complete run does nothing.
    """
    from brainless_engine.runs import measuring  # with pyarrow, which a launch does without
    from brainless_engine.runs.record import repair
    from brainless_engine.runs.record.inspection import Inspection

    verb = "resume" if blocks is None and file is None else "extend"
    record.header  # noqa: B018 - a newer format is refused before its lock is touched
    with _as_record_error(f"cannot {verb} {record.id}"), _owning(record, verb) as (lock, writer):
        found = Inspection(record)
        if not found.kept:
            raise RecordError(f"{record.id}: {found.diagnosis()}")
        sound = found.kept.sound
        stored = record.stored_plan(sound)
        revision: tuple[str, Plan] | None = None
        if verb == "resume" and found.complete:
            return []
        compatibility.require_plugins(record.id, stored)
        if verb == "resume" and (staged := measuring.pending(record)):
            compatibility.require_plugins(record.id, staged.stored_plan())

        def recorded(name: str) -> bytes | None:
            return record.read(name, sound) if name in sound else None

        if verb == "extend":
            written, fit = record.plan_file(sound), partial(fitted, recorded=recorded)
            revision = next_revision(stored.plan, written, blocks, file, record.header.legacy, fit)
        compatibility.check_dynamics(record.id, stored)
        compatibility.check_draws(record, sound)
        plan = revision[1] if revision else stored.plan
        given = read_local_files(plan, recorded)
        given |= compatibility.missing_fingerprint(sound)
        repair.check_unchanged(found, given)
        status = repair.repair(found, writer, tell)
        if revision and (staged := measuring.pending(record)):
            tell(f"No longer adding {', '.join(measuring.added(record, staged))}; measure the run once it has grown.")
        if stored.plugins:
            with writer.commit():
                writer.add_sources(stored)
        if revision or given:
            with writer.commit():
                if revision:
                    writer.add_plan(*revision, file)
                for name, data in given.items():
                    writer.add(name, data)
        if revision:
            status = status.revised(revision[1], layout.revision(writer.ledger))
        _supervise(record.path, lock, status, options)
    return [*found.faults, *found.unlisted]


def _refuse_live(record: Record, verb: str) -> None:
    """Raise if the run is queued or running."""
    try:
        status = record.status()
    except RecordError:
        return  # then the lock alone decides
    if status.active:
        raise _already_active(record, status, verb)


def _already_active(record: Record, status: Status, verb: str) -> RecordError:
    advice = "" if verb == "resume" else f"; pause it before you {verb} it"
    return RecordError(f"{record.id} is already {status.state} on {status.host}{advice}")


def _lock(path: Path) -> BinaryIO | None:
    """Take the record's lock, or return None if another process has it.

    On a file system without locks, return the file unlocked. Heartbeats and turns then keep writers apart.
    """
    try:
        return locks.take(path / layout.LOCK)
    except locks.Unsupported:
        return (path / layout.LOCK).open("ab")


@contextmanager
def _locked(record: Record, verb: str) -> Iterator[tuple[BinaryIO, Status | None, int]]:
    """Hold a stopped run's lock, and yield it with the stored status and the number of the last writer's turn.

    This waits a little for the lock, since a viewer holds it for an instant, and so does a supervisor that has just
    stopped.
    """
    deadline = time.monotonic() + PATIENCE
    while not (lock := _lock(record.path)):
        _refuse_live(record, verb)
        if time.monotonic() > deadline:
            raise RecordError(f"{record.id} is in use by another process; try again in a moment")
        time.sleep(0.01)
    with lock:
        # The turn is read before the status. A writer that starts too late to show in the status then tries for the
        # same turn as we do, and only one of us can take it.
        turn, status = turns.latest(record.path), None
        with suppress(RecordError):  # a damaged status is mended later
            status = record.stored_status()
        if status and (status.beating_elsewhere if locks.supported(lock) else status.beating):
            raise _already_active(record, status, verb)
        yield lock, status, max(turn, status.turn if status else 0)


@contextmanager
def _owning(record: Record, verb: str) -> Iterator[tuple[BinaryIO, Writer]]:
    """Hold a stopped run's lock, and yield it with a writer that has ended every earlier writer's turn."""
    with _locked(record, verb) as (lock, status, last):
        writer = Writer(record.path, {}, turns.take(record.path, last))
        if status and status.active:
            writer.publish(record.as_interrupted(status))  # or our lock would make the dead supervisor seem alive
        yield lock, writer


@contextmanager
def _as_record_error(failure: str) -> Iterator[None]:
    """Turn a failure of the disk, or the loss of the record, into a RecordError that begins with `failure`."""
    try:
        yield
    except OSError as error:
        raise RecordError(f"{failure}: {error.strerror or error}") from error
    except turns.Displaced as error:
        raise RecordError(f"{failure}: {error}") from None


def _supervise(path: Path, lock: BinaryIO, status: Status, options: Options | None) -> None:
    """Start a detached supervisor for the record, and hand it the lock, its place in the queue and its order."""
    options, ledger = options or Options(), Record(path).ledger()
    writer = Writer(path, ledger, status.turn)
    ledger = ledger | layout.entries(layout.read_or_empty(path / layout.MEASURING / layout.LEDGER))
    plugins = [source for name, source in loading.sources().items() if name in ledger]
    writer.note(STARTING)
    with (
        (path / layout.LOG).open("ab") as log,
        queue.ticket(path.name, options) as ticket,
        closing(supervisor_process.take(path.name, log)) as supervisor,
    ):
        status.pid = supervisor.process.pid
        writer.publish(status)
        order = Order(
            record=path.resolve(),
            options=options,
            ticket=ticket.path if ticket else None,
            turn=writer.turn,
            plugins=plugins,
        )
        supervisor.send(order.model_dump_json().encode(), log, [lock, ticket.lock] if ticket else [lock])
