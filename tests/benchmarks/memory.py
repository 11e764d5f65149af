"""Peak memory of a run and of its readers, on two large records and on a tenth of each. Linux only.

python -m tests.benchmarks.memory [recordings] [trials]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from brainless_engine.plan.estimate import estimate
from brainless_engine.plan.files import PlanFile
from tests.support import COMMAND

MOST_MEGABYTES = 600
COMMON = """name = "large"
conditions = { a = {}, b = { adapt_weights = false } }
contrasts.p = "b - a"
models.falandays.nodes = 16
"""
PLANS = {  # with their blocks
    "recordings": (
        COMMON + "models.falandays.samples = 2000\ntasks.tracking.ticks = 2000\ntrials = 4\n"
        "sweep.scale = { from = 0.1, to = 1, points = 7 }\n",
        380,
    ),
    "trials": (COMMON + "tasks.tracking.ticks = 20\ntrials = 100\nsweep.scale = [0.1, 1]\n", 10_000),
}
READERS = {
    "verify": "verify latest --workers 2",
    "trace": "trace latest --condition a --at scale=1 --block 30 --force -o trial.npz",
    "--table trials": "results latest --table trials",
    "trials CSV": "results latest --table trials --csv",
    "report": "report latest --force -o report.html",
}
# The supervisor's work, done in a process whose peak the kernel reports.
RUN = """
import sys
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.runs import lookup
from brainless_engine.runs import options
from tests.support import supervise_here
control._supervise = supervise_here
assert control.launch(PlanFile(sys.argv[1]), lookup.runs_folder(None), options.Options(workers=2)).status().done
"""


def peak(command, folder):
    """In MB, and the CPU seconds."""
    paths = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
    places = {"BRAINLESS_RUNS": f"{folder}/runs", "XDG_STATE_HOME": folder, "PYTHONPATH": paths}
    process = subprocess.Popen(command, cwd=folder, env=os.environ | places, stdout=subprocess.DEVNULL)
    _, failed, usage = os.wait4(process.pid, 0)
    assert not failed, command
    return usage.ru_maxrss // 1024, usage.ru_utime + usage.ru_stime


def main(names):
    met = True
    for name in names:
        text, blocks = PLANS[name]
        for plan in (f"{text}blocks = {count}\n" for count in (blocks // 10, blocks)):
            expected, size = estimate(PlanFile(plan).plan(), 2).memory // 2**20, PlanFile(plan).plan().total
            commands = {"run": [sys.executable, "-c", RUN, plan]}
            commands |= {label: [*COMMAND, *words.split()] for label, words in READERS.items()}
            with tempfile.TemporaryDirectory() as folder:
                for label, command in commands.items():
                    (used, seconds), most = peak(command, folder), 2 * expected if label == "run" else MOST_MEGABYTES
                    print(f"{name}, {size:,} trials, {label}: {used} MB of {most}, {seconds:.1f} CPU s", flush=True)
                    met &= used <= most
    return met


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:] or PLANS))
