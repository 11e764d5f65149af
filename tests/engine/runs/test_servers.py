"""Shared file systems, containers and forks."""

import builtins
import errno
import fcntl
import io
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest

from brainless_console.app.runs.listing import Listing
from brainless_engine import api, disk, locks
from brainless_engine.errors import RecordError
from brainless_engine.runs import control, queue, work
from brainless_engine.runs.lookup import records
from brainless_engine.runs.options import Options
from brainless_engine.runs.record import layout, turns
from brainless_engine.runs.record.status import SILENCE, now
from brainless_engine.runs.record.writer import Writer
from tests.engine.runs import rig
from tests.support import stopped, until

NO_FLOCK = """
import errno, fcntl
def flock(*arguments):
    raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock = flock
"""


def failing(number):
    def fail(*arguments):
        raise OSError(number, os.strerror(number))

    return fail


def test_without_flock_a_run_has_one_writer_and_survives_a_kill(runs, customise, monkeypatch, undisturbed):
    monkeypatch.setattr(fcntl, "flock", failing(errno.ENOSYS))
    customise(NO_FLOCK + rig.SLOW.format(seconds=3600))
    record = control.launch(rig.plan(), runs)
    until(lambda: record.status().state == "running")
    for attempt in (control.resume, control.delete):
        with pytest.raises(RecordError, match="already running"):
            attempt(record)
    os.kill(record.status().pid, 9)
    assert stopped(record).state == "interrupted"
    customise(NO_FLOCK)
    control.resume(record)
    assert stopped(record).state == "completed"
    assert rig.rows(record) == undisturbed(8)


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_what_does_need_a_lock_says_so(tmp_path, monkeypatch, number):
    monkeypatch.setattr(fcntl, "flock", failing(number))
    with pytest.raises(OSError, match="does not support locks"):
        locks.take(tmp_path / "lock")


def test_a_writer_that_was_taken_over_changes_nothing_even_in_mid_commit(runs, inline):
    record = control.launch(rig.plan(), runs)
    stalled, name = Writer(record.path, record.ledger()), layout.parts(record.ledger(), "trials")[0]
    with pytest.raises(turns.Displaced), stalled.commit(drop=[name]), stalled.adding("late.json") as file:  # noqa: PT012
        file.write(b"late")
        Writer(record.path, record.ledger())
        before = rig.files(record)
    for attempt in (
        lambda: stalled.list_files({}),
        lambda: stalled.publish(record.status()),
        lambda: stalled.set_aside(name),
    ):
        with pytest.raises(turns.Displaced):
            attempt()
    assert rig.files(record) == before


def test_of_two_hosts_that_resume_at_one_moment_one_is_refused(runs, inline, monkeypatch, undisturbed):
    record = control.launch(rig.plan(), runs)
    monkeypatch.setattr(fcntl, "flock", lambda *arguments: None)
    together, usual = threading.Barrier(2), turns.take
    waiting = count()

    def take(*arguments):
        if next(waiting) < 2:
            together.wait()
        return usual(*arguments)

    monkeypatch.setattr(turns, "take", take)
    with ThreadPoolExecutor(2) as pool:
        errors = [each.exception() for each in [pool.submit(control.extend, record, 12) for _ in range(2)]]
    assert ["another process has just begun" in str(error) for error in errors if error] == [True]
    assert rig.rows(record) == undisturbed(12)


def test_a_stalled_supervisor_stops_before_it_commits_to_a_run_resumed_elsewhere(
    runs, inline, monkeypatch, undisturbed
):
    monkeypatch.setattr(fcntl, "flock", lambda *arguments: None)
    usual, left = Writer.list_files, {}

    def list_files(writer, ledger):
        """The stall comes after every check that a supervisor can make, and the two hosts have one name."""
        if not left and layout.parts(ledger, "trials"):
            (left["record"],) = records(runs)
            rig.rewrite_status(left["record"], updated=(now() - timedelta(seconds=SILENCE + 1)).isoformat())
            control.extend(left["record"], 10)
            left["files"] = rig.files(left["record"])
        usual(writer, ledger)

    monkeypatch.setattr(Writer, "list_files", list_files)
    with pytest.raises(RecordError, match="taken it over"):
        control.launch(rig.plan(), runs)
    assert rig.files(left["record"]) == left["files"]
    assert rig.rows(left["record"]) == undisturbed(10)


def test_a_supervisor_stops_if_another_copy_is_laid_over_its_record(runs, inline, monkeypatch, tmp_path, undisturbed):
    record = control.launch(rig.plan(), runs)
    older, usual, calls = shutil.copytree(record.path, tmp_path / "older"), work.compute, count()

    def compute(unit):
        if not next(calls):
            shutil.copy(older / layout.LEDGER, record.path)
        return usual(unit)

    monkeypatch.setattr(work, "compute", compute)
    control.extend(record, 10, options=Options(workers=1))
    assert "was replaced while the run was going" in record.stored_status().note
    control.resume(record)
    assert rig.rows(record) == undisturbed(10)


def test_one_stale_handle_at_any_moment_disturbs_no_viewer(runs, inline, monkeypatch):
    record = control.launch(rig.plan(), runs)
    rig.rewrite_status(record, state="running")
    monkeypatch.setattr(disk, "STALE_PAUSES", (0,))

    def view():
        run = api.open_run(record.path.name, runs=runs)
        rows = [entry.row for entry in Listing(runs).read()]
        return (
            run.status(),
            rows,
            run.record.damage(),
            run.record.log(),
            rig.stored(run.record),
            len(api.list_runs(runs)),
        )

    expected = view()
    for moment in count():
        calls = count()

        def stale(usual, calls=calls, moment=moment):
            def call(path, *arguments, **options):
                if str(path).startswith(str(record.path)) and next(calls) == moment:
                    raise OSError(errno.ESTALE, os.strerror(errno.ESTALE))
                return usual(path, *arguments, **options)

            return call

        with monkeypatch.context() as patch:
            for module, name in ((io, "open"), (os, "stat"), (os, "listdir")):
                patch.setattr(module, name, stale(getattr(module, name)))
            assert view() == expected, moment
        if next(calls) <= moment:
            break
    assert moment > 50


@pytest.mark.parametrize(
    ("files", "workers"),
    [
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "max 100000"}, 64),
        ({"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_quota_sets_the_workers_and_the_queue(monkeypatch, files, workers):
    files = {f"/sys/fs/cgroup/{name}": text for name, text in files.items()}
    exists, usual = os.path.exists, open
    monkeypatch.setattr(os.path, "exists", lambda path: path in files if "/cgroup/" in str(path) else exists(path))
    monkeypatch.setattr(
        builtins,
        "open",
        lambda path, *rest, **options: io.StringIO(files[path]) if path in files else usual(path, *rest, **options),
    )
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)), raising=False)
    assert (Options().threads, Options(workers=7).threads) == (workers, 7)
    with queue.ticket("a", Options()) as first, queue.ticket("b", Options(workers=1)) as second:
        assert queue.waiting_reason(first.path) is None
        assert "behind a" in queue.waiting_reason(second.path)


FORKING = """
import os, socket, subprocess, sys, threading, time
from pathlib import Path
from brainless_engine import api, disk, locks
from brainless_engine.runs.record import layout
from brainless_engine.runs.record import writer

children, (idle, release) = [], os.pipe()
def fork():
    if not (child := os.fork()):
        os.close(release)
        os.read(idle, 1)
        os._exit(0)
    children.append(child)

def forking(usual):
    def call(*arguments, **options):
        result = usual(*arguments, **options)
        (thread := threading.Thread(target=fork)).start()
        thread.join(0.2)
        return result
    return call

for owner, name in ((os, "pipe"), (socket, "socketpair"), (locks, "take"), (writer.Writer, "publish")):
    setattr(owner, name, forking(getattr(owner, name)))
run = api.launch(api.PlanFile(sys.argv[1]), workers=1).wait()
while any(map(locks.held, [run.path / layout.LOCK, *disk.state_folder().glob("queue/*/*.json")])):
    time.sleep(0.02)
assert len(children) >= 6

opened = api.open_run(run.export(run.path.parent / "out"))
if not (child := os.fork()):
    sys.exit()
os.waitpid(child, 0)
assert opened.status().state == "completed"
print(opened.path)
"""


def test_forked_children_hold_up_no_run_and_remove_no_archive(customise):
    done = subprocess.run([sys.executable, "-c", FORKING, rig.PLAN], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert not Path(done.stdout.strip()).exists()


def test_figures_from_threads_leave_matplotlibs_settings_to_the_user(runs, inline, monkeypatch):
    mpl = pytest.importorskip("matplotlib")
    from brainless_engine.figures.printing import panels

    run, usual = api.Run(control.launch(rig.plan(), runs)), panels.curves
    monkeypatch.setitem(mpl.rcParams, "lines.linewidth", 1.0)
    expected, overlap = {**mpl.rcParams.copy(), "lines.linewidth": 7.0}, threading.Barrier(2)

    def along(*arguments):
        mpl.rcParams["lines.linewidth"] = 7.0  # as the user may meanwhile
        with pytest.raises(threading.BrokenBarrierError):
            overlap.wait(0.5)
        return usual(*arguments)

    monkeypatch.setattr(panels, "curves", along)
    with ThreadPoolExecutor(2) as pool:
        assert [each.axes[0].xaxis.label.get_size() for each in pool.map(lambda _: run.figure(), range(2))] == [7, 7]
    assert {**mpl.rcParams.copy()} == expected
