"""The supervisor's process, which `run` starts before it has read the plan."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from brainless_engine import lazy_pandas, locks
from brainless_engine.runs import control, supervisor_process
from brainless_engine.runs.record import layout
from tests.engine.runs import rig
from tests.support import stopped, until


def waiting():
    return supervisor_process._early[-1].process


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux")
def test_an_early_process_is_detached_and_holds_only_its_runs_files(runs, customise, tmp_path):
    customise(rig.SLOW.format(seconds=3600))
    with locks.take(tmp_path / "other.lock"), supervisor_process.started_early("small"):
        early = waiting().pid
        record = control.launch(rig.plan(), runs)
    until(lambda: "starting the workers" in record.status().note)
    assert record.status().pid == early == os.getsid(early)
    assert locks.held(record.path / layout.LOCK)
    assert not locks.held(tmp_path / "other.lock")
    streams = [Path(f"/proc/{early}/fd/{number}").readlink() for number in range(3)]
    assert str(streams[0]).startswith("socket:")
    assert streams[1:] == [record.path / layout.LOG] * 2
    os.kill(early, signal.SIGHUP)
    control.pause(record)
    assert stopped(record).note == "paused on request"


def test_an_early_process_ends_if_nothing_is_launched():
    with supervisor_process.started_early("faulty"):
        process = waiting()
    assert process.wait(60) == -signal.SIGKILL


def test_an_early_process_ends_if_its_launcher_dies():
    process = supervisor_process.SupervisorProcess("orphan")
    process.close()  # as the kernel does when the launcher is killed
    assert process.process.wait(120) == 1


def test_an_early_process_that_has_died_is_replaced(runs):
    with supervisor_process.started_early("small"):
        waiting().kill()
        waiting().wait()
        record = control.launch(rig.plan(), runs)
    assert stopped(record).state == "completed"


def test_starting_a_process_needs_no_slow_library():
    code = f"import sys, {supervisor_process.__name__}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pydantic", "pyarrow", "numba"} & set(loaded)


def test_pyarrow_still_makes_data_frames_after_it_was_kept_from_pandas():
    code = f"""
import sys, pyarrow, {lazy_pandas.__name__} as lazy
lazy.keep_pyarrow_from_pandas()
table = pyarrow.table({{"score": [0.5]}})
print("pandas" in sys.modules, table.to_pandas().score[0])
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False 0.5\n"
