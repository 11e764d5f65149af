"""The closed loop's speed, each entry a ratio timed in turns with its baseline.

python -m tests.benchmarks.matrix [headline] [sizes] [tasks] [sharing] [interfaces] [study] [estimates]

NODES=70,180 times the headline at other sizes. NUMBA_CPU_NAME=znver3 NUMBA_CPU_FEATURES= compiles for AVX2.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from unittest import mock

import numpy as np

import brainless_engine as brainless
from brainless_engine.kernels.instructions import available
from brainless_engine.plan.estimate import bundles
from brainless_engine.systems.closed_loop.tasks import TASKS
from tests.benchmarks import baseline, plain
from tests.benchmarks.console import terminal
from tests.benchmarks.timing import cpu, seconds
from tests.engine.systems.direct import prepared
from tests.support import command

MODELS = ("falandays", "sorn")
HEADLINE = list(product(MODELS, ("tracking", "pong"), map(int, os.environ.get("NODES", "64,200").split(","))))
SWITCHES = {
    f"c{number}": {"adapt_weights": weights, "adapt_targets": targets}
    for number, (weights, targets) in enumerate(product((True, False), repeat=2))
}
STUDY = {"sweep": {"scale": [0, 0.01, 0.03, 0.1, 0.3, 1, 3]}, "conditions": SWITCHES}
REPEATS = 3
SECONDS = 2  # of work in a long run
AVX512_TARGETS, AVX2_TARGETS = {"shared": 55, "float32": 100, "lone": 20}, {"shared": 42, "float32": 70, "lone": 16}
LOWEST = 12  # the least ratio that any entry should have
missed = []


def plan_of(model, task, nodes=64, settings=None, **more):
    return brainless.make_plan(name="bench", models={model: {"nodes": nodes}}, tasks={task: settings or {}}, **more)


def saved(file, folder):
    with tempfile.NamedTemporaryFile("w", suffix=".toml", dir=folder, delete=False) as copy:
        copy.write(file.effective())
    return copy.name


def target(what, figure, least):
    print(f"{what}: {figure:.1f}x, against a target of {least}x")
    missed.extend([what] * bool(figure < least))


def stated(*entry):
    """Nanoseconds for a tick of the stated baseline, by CPU time."""
    with mock.patch("time.perf_counter", time.process_time):
        return baseline.ns_per_tick(*entry, repeats=2)


def engine(plan):
    """Nanoseconds for a tick, with wirings, worlds and rows; the estimate over that; and the first block's scores."""
    nulls, began = prepared(plan.system, plan.cells), time.process_time()
    found = [plan.system.run(cells, range(plan.blocks), plan.trials, plan.seeds, nulls) for cells in bundles(plan)]
    spent = time.process_time() - began
    expected = plan.blocks * sum(plan.system.cost(cells, plan.trials).seconds for cells in bundles(plan))
    return 1e9 * spent / sum(rows["ticks"].sum() for rows in found), expected / spent, found[0]["raw"]


def row(label, file, sampled=2):
    """The baseline runs only the first few trials of the first block, since its cost for a tick hardly varies."""
    plan, times = file.plan(), []
    cells, count = bundles(plan)[0], min(sampled, plan.trials)
    for _ in range(REPEATS):
        ours, estimate, raw = engine(plan)
        scores, ticks, spent = plain.trials(plan, cells, 0, count)
        times.append((ours, 1e9 * spent / ticks.sum(), -estimate))
    same = np.isclose(raw.reshape(-1, len(cells), plan.trials)[0, :, :count], scores, 0, 1e-9).mean()
    ours, theirs, estimate = np.min(times, axis=0)
    print(f"{label:42} {ours:9.0f} {theirs:10.0f} {theirs / ours:6.1f}x {-estimate:8.2f} {same:6.0%}", flush=True)
    missed.extend([f"the estimate for {label}"] * (not 0.5 <= -estimate <= 2))
    missed.extend([label] * bool(theirs / ours < LOWEST))


def heading(title):
    print(f"{title:42} {'engine ns':>9} {'baseline':>10} {'ratio':>7} {'estimate':>8} {'equal':>6}")


def through_run(file, folder):
    """Nanoseconds for a tick on one worker: a long run's time less a one-block run's, which is only the start-up."""
    plan = file.plan()
    ticks = plan.total * plan.cells[0].settings["ticks"]
    blocks = round(SECONDS * 1e9 / ticks / min(engine(plan)[0] for _ in range(2)))
    run = ["run", saved(file, folder), "--workers", 1, "--json", "--set"]
    turns = [(seconds(*run, "blocks=1"), seconds(*run, f"blocks={1 + blocks}")) for _ in range(2)]
    short, long = np.min(turns, axis=0)
    return 1e9 * (long - short) / (blocks * ticks)


def designs(model, *rest):
    """The plan behind each column of the headline."""
    plan = partial(plan_of, model, *rest, blocks=1)
    in_float32 = {name: switches | {"dtype": "float32"} for name, switches in SWITCHES.items()}
    unshared = {key: each | {"construction_key": key, "construction_scope": "trial"} for key, each in SWITCHES.items()}
    weights = {"input_weight" if model == "falandays" else "input_sum": [0.5, 0.7, 1, 1.4, 2, 2.8, 4]}
    return {
        "shared": plan(**STUDY),
        "float32": plan(**STUDY | {"conditions": in_float32}),
        "weights": plan(**STUDY | {"sweep": weights}),
        "lone": plan(trials=8, conditions=unshared),
    }


def headline(folder):
    """The study's cells; the same in float32; with an input weight for the scale; and one trial on each wiring."""
    ratios = defaultdict(list)
    print(f"{'Through run, in ns and as a ratio':34} baseline", *(f"{name:>13}" for name in designs(*HEADLINE[0])))
    for entry in HEADLINE:
        turns = {name: (through_run(file, folder), stated(*entry)) for name, file in designs(*entry).items()}
        theirs = min(each for _, each in turns.values())
        for name, (ours, _) in turns.items():
            ratios[name].append(theirs / ours)
        columns = (f"{ours:6.0f} {theirs / ours:5.1f}x" for ours, _ in turns.values())
        print(f"{' '.join(map(str, entry)):34} {theirs:8.0f}", *columns, flush=True)
    means = {name: geometric_mean(each) for name, each in ratios.items()}
    least = (AVX512_TARGETS if available().masks else AVX2_TARGETS) | {"weights": round(0.8 * means["shared"], 1)}
    for name, figure in least.items():
        target(f"The geometric mean of {name}", means[name], figure)


def sizes(folder):
    heading("Tracking, 16 trials on a wiring")
    for model, nodes, adapt in product(MODELS, (16, 64, 200, 600, 2000), (True, False)):
        more = {"blocks": 1 + 200 // nodes, "trials": 16, "conditions": {"c": {"adapt_weights": adapt}}}
        file = plan_of(model, "tracking", nodes, {"ticks": 2000 if nodes < 2000 else 300}, **more)
        row(f"{model} {nodes} {'adapting' if adapt else 'frozen'}", file, 1)
    print()


def tasks(folder):
    """A short trial's time goes mostly on its block's wiring, so those are timed with few trials and with many."""
    heading("The study's 28 cells, 64 nodes")
    for model, (name, task) in product(MODELS, TASKS.items()):
        if name.endswith("_2024") or name == "memory_capacity":  # presets of others; a readout that the baseline lacks
            continue
        # A run gives a worker a tenth of a second's blocks at a time, which for a short probe is over 32.
        row(f"{model} {name}", plan_of(model, name, **STUDY, blocks=4 if task.chance is None else 32))
        if name == "cartpole" or task.chance is not None:
            row(f"{model} {name}, 32 trials", plan_of(model, name, **STUDY, blocks=2, trials=32))
    print()


def sharing(folder):
    heading("Pong, 64 nodes, adapting")
    for model, trials in product(MODELS, (1, 2, 4, 8, 12, 64, 2000)):
        file = plan_of(model, "pong", blocks=1 + 32 // trials, trials=trials)
        row(f"{model}, {trials} on a wiring", file, 1)
    print()


def interfaces(folder):
    print(f"{'Seconds from a new process to results':42} {'command':>9} {'console':>10} {'Python':>7}")
    script = "import sys, brainless_engine as brainless; brainless.run(sys.argv[1]).contrasts()"
    for label, file in {
        "smoke": brainless.load_plan("smoke"),
        "weight-scale-published": brainless.load_plan("weight-scale-published"),
        "sorn-comparison at 200 nodes": brainless.load_plan("sorn-comparison", nodes=200, blocks=8),
    }.items():
        path = saved(file, folder)
        by_command, began = min(seconds("run", path) for _ in range(2)), time.perf_counter()
        subprocess.run([sys.executable, "-c", script, path], check=True)
        by_python = time.perf_counter() - began
        with terminal(folder, arguments=["run", path, "--console"]) as console:
            by_console = console.wait_for("completed")
        print(f"{label:42} {by_command:9.1f} {by_console:10.1f} {by_python:7.1f}", flush=True)
    print(f"--help: {min(seconds('--help') for _ in range(5)):.2f} s\n")


def study(folder):
    fresh = os.environ | {"BRAINLESS_CACHE": f"{folder}/cache"}
    first, *later = (seconds("run", "weight-scale-published", "--workers", 2, env=fresh) for _ in range(4))
    print(f"The study takes {min(later):.2f} s on two workers, and {first - min(later):.1f} s more to compile at first")
    missed.extend(["compiling"] * (first - min(later) > 30))
    ticks = brainless.open_run().trials().groupby("task")["ticks"].sum()
    theirs = sum(1e-9 * ticks[task] * stated("falandays", task, 64) for task in ("tracking", "pong"))
    target(f"Against the baseline's {theirs:.0f} s for its Tracking and Pong trials", theirs / min(later), 20)


def estimates(folder):
    print(f"{'What check says, and what a run takes':42} {'seconds':>15} {'MB':>13}")
    files = {
        f"{model} {nodes}": plan_of(model, "tracking", nodes, blocks=2, trials=8)
        for model in MODELS
        for nodes in (16, 2000)
    }
    files |= {"2,000 trials on a wiring": plan_of("falandays", "delayed_xor", trials=2000, **STUDY, blocks=16)}
    files |= {"cartpole": plan_of("falandays", "cartpole", **STUDY, blocks=256)}
    files |= {
        name: brainless.load_plan(name)
        for name in ("weight-scale-published", "probe-library", "ping-drive", "pdne", "lens")
    }
    for label, file in files.items():
        path = saved(file, folder)
        said = json.loads(command("check", path, "--json").stdout)
        took, memory = min(_supervised(path) for _ in range(2))
        print(
            f"{label:42} {said['seconds']:7.1f} {took:7.1f} {said['memory_bytes'] / 2**20:6.0f} {memory / 2**20:6.0f}"
        )
        ratios = said["seconds"] / took, said["memory_bytes"] / memory
        missed.extend([f"check on {label}"] * (not all(0.5 <= ratio <= 2 for ratio in ratios)))
    print()


def _supervised(path):
    """A run's seconds, and its supervisor's peak memory."""
    began, peak = time.perf_counter(), 0
    pid = json.loads(command("run", path, "--detach", "--json").stdout)["pid"]
    run = brainless.open_run()
    while run.status().active:
        with suppress(OSError, TypeError):  # it has just ended
            peak = 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        time.sleep(0.1)
    return time.perf_counter() - began, peak


if __name__ == "__main__":
    parts = {part.__name__: part for part in (headline, sizes, tasks, sharing, interfaces, study, estimates)}
    print(f"On {cpu()}. Nanoseconds are for one tick of one trial on one thread, at best.")
    print("`estimate` is what `check` expects over what it took; `equal` is the share of scores that agree.\n")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BRAINLESS_RUNS"] = scratch
        for name in sys.argv[1:] or parts:
            parts[name](scratch)
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)
