"""Plans, faults and small clusters for the tests and benchmarks of runs."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

from brainless_engine import locks
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.runs.options import Options
from brainless_engine.runs.record import layout
from tests.support import stopped, stored_table, until

TWO = Options(workers=2)  # so that a slowed run lasts as long on any machine
PLAN = """
name = "small"
blocks = 8
trials = 2
[models.falandays]
nodes = 16
[tasks.tracking]
ticks = 200
warmup = 50
[sweep]
scale = [0.3, 1]
[conditions]
both = {}
targets = { adapt_weights = false }
"""

# Code for `customised`. This makes a run last, whatever the machine's speed and without using its cores.
SLOW = """
import time
from brainless_engine.systems.closed_loop.system import ClosedLoop
usual = ClosedLoop.run
def run(self, cells, blocks, *rest):
    time.sleep({seconds} * len(blocks))
    return usual(self, cells, blocks, *rest)
ClosedLoop.run = run
"""
QUICK_COMMITS = """
import time
usual_clock = time.monotonic
time.monotonic = lambda: 30 * usual_clock()
"""
# This stops any attempt to listen on, or send to, an address beyond loopback, and leaves a note of it.
LOOPBACK_ONLY = """
import sys
def guard(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        if arguments[1][0] not in ("127.0.0.1", "::1"):
            with open(__file__ + ".breaches", "a") as notes:
                print(event, arguments[1], sys.orig_argv, file=notes)
            raise RuntimeError("beyond loopback")
sys.addaudithook(guard)
"""


def plan(*overrides):
    return PlanFile(PLAN, overrides=overrides)


def customised(folder, code):
    """A PYTHONPATH under which every new Python process runs this code first."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(code)
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))


def program(folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def rows(record, folder="trials"):
    """Every row, by its labels, with each number as its exact bits. A trial that is there twice is an error."""
    cells = {cell.id: cell for cell in record.plan().cells}
    found = {}
    for row in stored_table(record, folder).to_pylist():
        key = str(cells[row.pop("cell")]), row.pop("block"), row.pop("trial", None)
        assert key not in found
        found[key] = {name: v.hex() if isinstance(v, float) else v for name, v in row.items() if v is not None}
    return found


def stored(record):
    return len(stored_table(record))


def files(record):
    return {path: path.read_bytes() for path in record.path.rglob("*") if path.is_file()}


def rewrite_status(record, **changes):
    path = record.path / layout.STATUS
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def kill(record):
    """`kill -9` for the supervisor, if there is one."""
    if pid := record.status().pid:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        until(lambda: not locks.held(record.path / layout.LOCK))


def survive_kills(record, kills, window, seed=0):
    """Kill and resume a run at random moments. Returns how many trials were done at each kill."""
    rng, counts = random.Random(seed), []
    for _ in range(kills):
        before = record.status().done
        if rng.random() < 0.8:  # the others fall in its start-up
            until(lambda before=before: (status := record.status()).done > before or not status.active)
        time.sleep(rng.uniform(0, window))
        seen = record.status()
        assert seen.active, f"the run ended before its kills did: {seen.state} {seen.note}"
        kill(record)
        after = record.status()
        assert after.state == "interrupted"
        assert seen.done <= after.done <= stored(record)
        unlisted = layout.unlisted(record.path, record.ledger())  # of a commit that the kill cut short
        assert control.resume(record, TWO) == unlisted
        counts.append(after.done)
    assert stopped(record).state == "completed", record.log()
    return counts


class Dask:
    """A scheduler and its workers, each a process on loopback."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(file))
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def worker(self, code="", threads=1):
        return self._start("worker", self.address, "--no-nanny", "--nthreads", str(threads), code=code)

    def _start(self, role, *arguments, code=""):
        home = self.folder / f"{role}-{len(self.processes)}"
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        changes = {"PYTHONPATH": customised(home, LOOPBACK_ONLY + code), "DASK_TEMPORARY_DIRECTORY": str(home)}
        with (home / "log.txt").open("w") as log:
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *local]
            self.processes.append(subprocess.Popen(command, env=os.environ | changes, cwd=home, stderr=log))
        return self.processes[-1]


@contextmanager
def dask(folder):
    cluster = Dask(folder)
    try:
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
