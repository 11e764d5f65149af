"""The engine's speed on one thread, worlds and wiring included, and how soon the command answers."""

import os
import platform
import re
import runpy
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path
from unittest import mock

import numpy as np

from brainless_engine.plan.estimate import bundles
from brainless_engine.plan.expand import resolve
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs.work import prepare
from brainless_engine.systems.closed_loop.models import MODELS
from tests.support import SHARED, command

BASELINE = SHARED / "baseline" / "plain.py"
REPEATS = 5
BLOCKS = 3
TARGET = 30  # times the baseline, at 64 nodes


def cpu():
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    vectors = next((flag for flag in ("avx512f", "avx2", "asimd") if flag in text.split()), platform.machine())
    return f"{name[1] if name else platform.processor()} ({vectors})"


def study(model, task, nodes):
    """The weight-scale study's scales and conditions, for one model and task."""
    plan = PlanFile.open("weight-scale").plan()
    return resolve(
        {
            "name": "benchmark",
            "trials": plan.trials,
            "models": {model: {"nodes": nodes}},
            "tasks": {task: {}},
            "sweep": {"scale": list(plan.axes["scale"])},
            "conditions": {
                cell.condition: {name: cell.values[name] for name in ("adapt_weights", "adapt_targets")}
                for cell in plan.cells
            },
        }
    )


def ns_per_tick(plan, prepared):
    began = time.process_time()
    ticks = sum(
        np.sum(plan.system.run(cells, range(BLOCKS), plan.trials, plan.seeds, prepared)["ticks"])
        for cells in bundles(plan)
    )
    return (time.process_time() - began) / ticks * 1e9


def baseline_ns_per_tick(baseline, *arguments):
    """By CPU time as well, so that other work on the machine counts against neither."""
    with mock.patch("time.perf_counter", time.process_time):
        return baseline["ns_per_tick"](*arguments, repeats=1)


def engine():
    baseline = runpy.run_path(BASELINE) if BASELINE.exists() else None
    print(f"CPU nanoseconds per trial-tick on one thread of {cpu()}; the best of {REPEATS}")
    print(f"{'model':10} {'task':9} {'nodes':>5} {'engine':>8}" + f" {'baseline':>9} {'ratio':>6}" * bool(baseline))
    models = [name for name in MODELS if not baseline or f"{name}_trial" in baseline]
    for model, task, nodes in product(models, ("tracking", "pong"), (64, 200)):
        plan = study(model, task, nodes)
        timers = [partial(ns_per_tick, plan, dict([prepare(model, plan.calibrations[0], {}, 1)]))]
        if baseline:
            timers.append(partial(baseline_ns_per_tick, baseline, model, task, nodes))
        # Taking turns, so that both meet the same load. The best of each leaves out compiling.
        ours, *plain = np.min([[timer() for timer in timers] for _ in range(REPEATS)], axis=0)
        line = f"{model:10} {task:9} {nodes:5} {ours:8.0f}"
        if baseline:
            short = nodes == 64 and plain[0] / ours < TARGET
            line += f" {plain[0]:9.0f} {plain[0] / ours:5.1f}x" + f"  below the target of {TARGET}x" * bool(short)
        print(line, flush=True)


def seconds(*arguments, **options):
    began = time.perf_counter()
    command(*arguments, check=True, **options)
    return time.perf_counter() - began


def commands():
    print(f"\n--help: {min(seconds('--help') for _ in range(REPEATS)):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"BRAINLESS_CACHE": f"{folder}/cache", "BRAINLESS_RUNS": f"{folder}/runs"}
        for turn in ("first, compiling", "second"):
            print(f"run smoke ({turn}): {seconds('run', 'smoke', env=environment):.1f} s", flush=True)


if __name__ == "__main__":
    engine()
    commands()
