"""Times the console as a user meets it: the real program, in a pseudo-terminal.

python -m tests.benchmarks.console [idle] [busy] [keys] [many] [large]
"""

import fcntl
import os
import pty
import select
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from tests.support import COMMAND, finished, stopped, until


class Terminal:
    def __init__(self, folder, columns, rows, arguments):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.began = time.perf_counter()
        environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.process = subprocess.Popen(
            [*COMMAND, "--runs", folder, *arguments], stdin=slave, stdout=slave, stderr=slave, env=environment
        )
        os.close(slave)

    def read(self, seconds):
        return os.read(self.master, 1 << 20) if select.select([self.master], [], [], seconds)[0] else b""

    def wait_for(self, text):
        """Seconds from the start, or from the last key, until this text is drawn."""
        seen = b""
        while text.encode() not in seen:
            assert time.perf_counter() - self.began < 120, f"never saw {text}"
            seen = seen[-200:] + self.read(1)
        return time.perf_counter() - self.began

    def press(self, key):
        self.began = time.perf_counter()
        os.write(self.master, key.encode())

    def watch(self, seconds):
        """Bytes a second, and the share of a core."""
        cpu, end, sent = self.cpu(), time.perf_counter() + seconds, 0
        while (left := end - time.perf_counter()) > 0:
            sent += len(self.read(left))
        return sent / seconds, (self.cpu() - cpu) / seconds

    def cpu(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def terminal(folder, columns=80, rows=24, arguments=()):
    opened = Terminal(folder, columns, rows, arguments)
    try:
        yield opened
    finally:
        opened.process.kill()
        opened.process.wait()


def idle(folder):
    finished("weight-scale-published", folder)
    with terminal(folder) as screen:
        print(f"first paint, with the list: {screen.wait_for('weight-scale'):.2f} s")
        for key, page in enumerate(("runs", "plans", "monitor", "results", "replay"), 1):
            screen.press(str(key))
            screen.watch(5)
            sent, share = screen.watch(5)
            print(f"idle on {page}: {share:.1%} of a core, {sent:.0f} bytes/s")


def busy(folder):
    record = control.launch(PlanFile.open("weight-scale", ["blocks=100000"]), folder)
    try:
        until(lambda: record.status().done)
        for size in ((80, 24), (200, 50)):
            with terminal(folder, *size) as screen:
                screen.wait_for("weight-scale")
                screen.press("3")
                screen.wait_for("intervals")
                screen.watch(2)
                sent, share = screen.watch(12)
                delays = []
                for name in ["conditions", "targets_with", "targets_alone", "interaction", "primary"] * 8:
                    screen.press("c")
                    delays.append(1000 * screen.wait_for(name))
                    screen.watch(0.3)
                print(
                    f"monitoring at {size[0]}x{size[1]}: {sent / 1000:.1f} KB/s, {share:.0%} of a core; "
                    "a key that redraws "
                    f"every curve takes {statistics.median(delays):.0f} ms (median), {max(delays):.0f} ms (worst of 40)"
                )
    finally:
        control.pause(record)
        stopped(record)


def keys(folder):
    """Each key of the Results page during a run: the time to its paint, and the CPU time of all that it starts."""
    record = control.launch(PlanFile.open("weight-scale", ["blocks=100000"]), folder)
    steps = [("c", "conditions"), (".", "3 more"), (",", "frozen"), ("C", "primary"), ("v", "mean"), ("V", "interval")]
    steps += [("t", "pong"), ("T", "tracking"), ("w", "In words"), ("q", "Results"), ("m", "More"), ("\r", "Results")]
    steps += [("v", "interval")]
    try:
        until(lambda: record.status().done)
        for size in ((80, 24), (200, 50)):
            with terminal(folder, *size) as screen:
                screen.wait_for("weight-scale")
                screen.press("4")
                screen.wait_for("intervals")
                screen.watch(2)
                delays, costs = defaultdict(list), defaultdict(list)
                for key, text in steps * 5:
                    cpu = screen.cpu()
                    screen.press(key)
                    delays[key].append(1000 * screen.wait_for(text))
                    screen.watch(0.4)
                    costs[key].append(1000 * (screen.cpu() - cpu))
                for key, own in delays.items():
                    print(
                        f"results at {size[0]}x{size[1]}, {key!r}: {statistics.median(own):.0f} ms (median), "
                        f"{max(own):.0f} ms (worst); at least {min(costs[key]):.0f} ms of CPU"
                    )
    finally:
        control.pause(record)
        stopped(record)


def many(folder):
    record = finished("smoke", folder)
    for number in range(999):
        shutil.copytree(record.path, f"{record.path}-{number}", copy_function=os.link)
    with terminal(folder) as screen:
        print(f"from the command to a list of 1,000 records: {screen.wait_for('1,000 runs'):.2f} s")
        screen.watch(3)
        print(f"idle on that list: {screen.watch(10)[1]:.1%} of a core")


def large(folder):
    """The study's 112 coarse cells, with short trials so that a million of them take half a minute."""
    record = finished(
        "weight-scale",
        folder,
        "blocks=2233",
        "refine.rounds=0",
        "nodes=16",
        *(f"tasks.{task}.ticks=20" for task in ("tracking", "pong", "cartpole")),
    )
    with terminal(folder) as screen:
        screen.wait_for("weight-scale")
        screen.press("\r")
        print(f"from Enter to the curves of {record.status().total:,} trials: {screen.wait_for('intervals'):.2f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("idle", "busy", "keys", "many", "large"):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = scratch
            globals()[name](Path(scratch, "runs"))
