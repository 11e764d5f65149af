"""Times replays and movies, and what playing one sends to the terminal.

python -m tests.benchmarks.replay [engine] [movies] [screen]
"""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

from brainless_console.api import movie
from brainless_engine import Run
from brainless_engine.plan.files import PlanFile
from tests.benchmarks.console import terminal
from tests.support import finished

PLAN = """
name = "replay"
blocks = 1
trials = 1
[models.falandays]
nodes = {}
[tasks.{}]
ticks = {}
[conditions]
both = {{}}
targets = {{ adapt_weights = false }}
"""


def engine(folder):
    for nodes, ticks in ((64, 1), (64, 2000), (500, 7200), (64, 1_000_000), (5000, 200)):
        plan = PlanFile(PLAN.format(nodes, "tracking", ticks)).plan()
        began = time.perf_counter()
        plan.system.replay(plan.cells[0], {"block": 0, "trial": 0, "ticks": ticks}, plan.seeds, {}, lambda share: None)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{nodes} nodes, {ticks:,} ticks: {time.perf_counter() - began:.2f} s; peak so far {peak:.0f} MiB")


def movies(folder):
    for task, ticks in (("tracking", 2000), ("pong", 7200), ("pong", 72_000)):
        run = Run(finished(PLAN.format(64, task, ticks), folder))
        pair = [run.replay(at={"condition": name}) for name in ("both", "targets")]
        for shown in (pair[:1], pair):
            began = time.process_time()
            size = movie(folder / "movie", *shown, overwrite=True).stat().st_size
            print(f"{len(shown)} of {task}, {ticks:,} ticks: {time.process_time() - began:.1f} s, {size / 1e6:.1f} MB")


def screen(folder):
    finished(PLAN.format(64, "pong", 7200), folder)
    for size in ((80, 24), (200, 50)):
        with terminal(folder, *size) as user:
            user.wait_for("replay")
            user.press("\r")
            user.watch(1.5)
            user.press("5")
            print(f"{size[0]}x{size[1]}: first picture after {user.wait_for('equals the recorded'):.2f} s")
            steps = {
                "paused": [],
                "playing": " ",
                "with a twin": "t\r ",
                "at 480 frames/s": ["\x1b[A" * 4],
                "paused again": " ",
            }
            for state, keys in steps.items():
                for key in keys:
                    user.press(key)
                    user.watch(1)
                user.watch(0.5)
                sent, share = user.watch(3)
                print(f"  {state}: {sent / 1000:.1f} KB/s, {share:.0%} of a core")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("engine", "movies", "screen"):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = folder
            globals()[name](Path(folder, "runs"))
