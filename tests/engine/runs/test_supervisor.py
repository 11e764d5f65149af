import errno
import fcntl
import os
import resource
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from brainless_engine import locks
from brainless_engine.errors import RecordError
from brainless_engine.runs import control, work
from brainless_engine.runs.lookup import records
from brainless_engine.runs.options import Options
from brainless_engine.runs.record import layout
from brainless_engine.systems.closed_loop.system import ClosedLoop
from brainless_engine.systems.seeds import Seeds
from tests.engine.runs import rig
from tests.support import stopped, until

ONE = Options(workers=1)


def test_kills_at_random_moments_change_no_row(runs, customise, undisturbed):
    customise(rig.SLOW.format(seconds=0.01) + rig.QUICK_COMMITS)
    record = control.launch(rig.plan("blocks=400"), runs, rig.TWO)
    assert rig.survive_kills(record, kills=4, window=0.1)[-1] > 0
    assert rig.rows(record) == undisturbed(400)


def test_sigterm_saves_what_is_finished_and_stops(runs, customise):
    # With a clock that stands still, nothing is committed before the signal.
    started = runs.parent / "started"
    customise(
        rig.SLOW.format(seconds=0.02).replace(
            "    time.sleep", f"    blocks[0] > 4 and open({str(started)!r}, 'w')\n    time.sleep"
        )
        + "time.monotonic = lambda: 0.0"
    )
    record = control.launch(rig.plan("blocks=9000"), runs, ONE)
    until(started.exists)
    os.kill(record.status().pid, signal.SIGHUP)
    os.kill(record.status().pid, signal.SIGTERM)
    status = stopped(record)
    assert (status.state, status.note, status.pid) == ("paused", "stopped by SIGTERM", None)
    assert 0 < status.done == rig.stored(record)


def test_sigterm_during_start_up_pauses_too(runs, customise):
    record = control.launch(rig.plan(), runs)
    os.kill(record.status().pid, signal.SIGTERM)
    assert stopped(record).note == "stopped by SIGTERM"


def test_a_live_run_has_one_writer_and_pauses_inside_a_long_unit(runs, customise):
    customise(rig.SLOW.format(seconds=3600))
    record = control.launch(rig.plan(), runs)
    until(lambda: "starting the workers" in record.status().note)
    for attempt in (control.resume, control.delete, lambda record: control.extend(record, 9)):
        with pytest.raises(RecordError, match="already running"):
            attempt(record)
    control.pause(record)
    assert stopped(record).state == "paused"

    with ThreadPoolExecutor(4) as pool:
        attempts = [pool.submit(control.resume, record) for _ in range(4)]
    refusals = [str(attempt.exception()) for attempt in attempts if attempt.exception()]
    assert len(refusals) == 3
    assert all("is already" in refusal for refusal in refusals)
    assert record.log().count("Z starting\n") == 2


def test_launches_in_one_instant_get_their_own_records(runs, monkeypatch):
    instant = control.now()
    monkeypatch.setattr(control, "now", lambda: instant)
    monkeypatch.setattr(control, "_supervise", lambda *_: None)
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda _: control.launch(rig.plan(), runs).id, range(8)))
    assert len(set(made)) == len(records(runs)) == 8


def test_a_supervisor_that_cannot_start_leaves_its_cause(runs, customise):
    customise("import sys; sys.modules['pyarrow'] = None")
    status = stopped(control.launch(rig.plan(), runs))
    assert status.state == "interrupted"
    assert "ModuleNotFoundError" in status.note
    assert "pyarrow" in status.note


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_limit_on_file_size_stops_the_run_with_that_cause(runs, customise, undisturbed):
    customise(rig.SLOW.format(seconds=0.01) + rig.QUICK_COMMITS)
    record = control.launch(rig.plan("blocks=400"), runs, ONE)
    until(lambda: record.status().done)
    resource.prlimit(record.status().pid, resource.RLIMIT_FSIZE, (1000, 1000))
    status = stopped(record)
    assert status.state == "failed"
    assert "File too large" in status.note
    assert status.done == rig.stored(record)
    customise("")
    control.resume(record)
    assert stopped(record).state == "completed"
    assert rig.rows(record) == undisturbed(400)


@pytest.mark.parametrize("spell", [1, 10**6], ids=["for a moment", "for good"])
def test_a_disk_that_fills_at_any_write_loses_and_repeats_nothing(runs, inline, undisturbed, monkeypatch, spell):
    for first in count(0, 3 if spell == 1 else 5):
        calls = count()

        def fsync(descriptor, calls=calls, first=first):
            if any(runs.glob(f"*/{layout.RESERVE}")) and first <= next(calls) < first + spell:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            record = control.launch(rig.plan("blocks=6"), runs)
            status = record.status()
            if status.state == "completed":
                break
            assert status.state == "failed"
            assert "No space left on device" in status.note
            assert status.done <= rig.stored(record)
            patch.setattr(os, "fsync", lambda descriptor: None)
            assert all(name.endswith(".parquet") for name in control.resume(record))  # that a merge has replaced
        assert rig.rows(record) == undisturbed(6)
    assert first > 30


def test_a_workers_exception_names_its_cell_and_seeds(runs, inline, monkeypatch):
    usual = ClosedLoop.run

    def run(self, cells, blocks, *rest):
        if 5 in blocks and any(cell.point["scale"] == 1 and cell.condition == "targets" for cell in cells):
            raise ZeroDivisionError("a made-up fault")
        return usual(self, cells, blocks, *rest)

    monkeypatch.setattr(ClosedLoop, "run", run)
    record = control.launch(rig.plan("seed=77"), runs)
    status, cell = record.status(), record.plan().cells[3]
    assert status.state == "failed"
    assert f"ZeroDivisionError: a made-up fault\nin cell ({cell}), block 5\nroot seed 77" in status.note
    assert f"{Seeds(77, 'development').seed('world', ClosedLoop().streams(cell, 5, 0)['world']):064x}" in status.note
    assert status.done == rig.stored(record) >= 5 * 8


def test_an_exception_in_a_preparation_names_its_cell(runs, inline, monkeypatch, tmp_path):
    monkeypatch.setenv("BRAINLESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(ClosedLoop, "prepare", lambda *_: 1 / 0)
    assert "in the calibration of cell (falandays, tracking" in control.launch(rig.plan(), runs).status().note


@pytest.mark.parametrize("event", ["taken over", "removed"])
def test_a_supervisor_that_has_lost_its_record_writes_no_more(runs, inline, monkeypatch, event):
    usual, left = work.compute, {}

    def compute(unit):
        if not left:
            (record,) = records(runs)
            until(lambda: "starting the workers" in record.status().note)
            rig.rewrite_status(record, host="elsewhere") if event == "taken over" else shutil.rmtree(record.path)
            left.update(record=record, files=rig.files(record))
        return usual(unit)

    monkeypatch.setattr(work, "compute", compute)
    with pytest.raises(RecordError, match=event):
        control.launch(rig.plan(), runs)
    assert rig.files(left["record"]) == left["files"]


def test_a_viewers_shared_lock_only_delays_a_resume(runs, inline, monkeypatch):
    record = control.launch(rig.plan(), runs)
    rig.rewrite_status(record, state="running")
    with (record.path / layout.LOCK).open() as viewer:
        fcntl.flock(viewer, fcntl.LOCK_SH)
        assert not locks.take(record.path / layout.LOCK)
        monkeypatch.setattr(control.time, "sleep", lambda seconds: viewer.close())
        control.resume(record)
    assert record.status().state == "completed"
