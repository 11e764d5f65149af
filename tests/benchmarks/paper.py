"""Times the report and the figure of the weight-scale study, and a search of 1,000 runs, through the command.

python -m tests.benchmarks.paper [RUN]
"""

import os
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

import brainless_engine as brainless
from tests.support import command, finished

RUNS = 1000


def timed(label, *arguments):
    """Print the best of three times of a command."""
    times = []
    for _ in range(3):
        before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = command(*arguments)
        assert done.returncode == 0, done.stderr
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append((time.perf_counter() - began, sum(after[:2]) - sum(before[:2])))
    print(f"{label}: {min(wall for wall, _ in times):.2f} s, {min(cpu for _, cpu in times):.2f} s of CPU", flush=True)


def main(folder):
    study = brainless.open_run(sys.argv[1]).record if sys.argv[1:] else finished("weight-scale", folder / "study")
    timed("report", "report", study.path, "-o", folder / "study.html", "--force")
    timed("figure", "figure", study.path, "-o", folder / "study.pdf", "--force")
    small = brainless.Run(finished("lens", folder / "one")).note("A note of ordinary length on this run.", "pilot")
    for number in range(RUNS):
        shutil.copytree(small.path, folder / "runs" / f"{small.id}-{number:04}", copy_function=os.link)
    timed("search, 10 found", "status", "--runs", folder / "runs", "--find", f"{small.id}-012 leak=0.25")
    timed("search, all found", "status", "--runs", folder / "runs", "--find", "ordinary")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
