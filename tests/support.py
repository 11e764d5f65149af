"""Ways to run plans and commands in tests."""

import os
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.runs.options import Options, Order
from brainless_engine.runs.record import layout
from brainless_engine.runs.record.snapshot import Snapshot
from brainless_engine.runs.record.writer import Writer
from brainless_engine.runs.supervisor import Supervisor

SHARED = Path(__file__).parents[2] / "shared"
COMMAND = [sys.executable, "-m", "brainless_console"]


def command(*arguments, **options):
    """Run the real command in a new process."""
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def until(condition, seconds=180):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def stopped(record):
    until(lambda: not record.status().active)
    return record.status()


def supervise_here(path, lock, status, options):
    """In place of `control._supervise`: run to the end in this process, which has its libraries and kernels loaded."""
    Writer(path, {}).publish(status)
    Supervisor(Order(record=path, options=options or Options(workers=1), ticket=None)).supervise()


def finished(plan, folder, *overrides, workers=None):
    """The completed record of a plan, given as TOML text or by a shipped plan's name."""
    file = PlanFile(plan, overrides=overrides) if "\n" in plan else PlanFile.open(plan, overrides)
    testing = "PYTEST_CURRENT_TEST" in os.environ  # a benchmark times the real process
    with mock.patch.object(control, "_supervise", supervise_here) if testing else nullcontext():
        record = control.launch(file, folder, Options(workers=workers))
    assert stopped(record).state == "completed", record.log()
    return record


def stored_table(record, folder="trials"):
    """All of a record's trial rows or block means, in every column."""
    found = Snapshot(record, folder)
    return found.table(found.types)


def reseal(record, *added):
    """Bring the checksums into line, so that only the content can tell."""
    names = [name for name in (*record.ledger(), *added) if (record.path / name).exists()]
    ledger = {name: layout.checksum(record.path / name) for name in names}
    (record.path / layout.LEDGER).write_bytes(layout.format_ledger(ledger))
