"""What the named measures add to a run's processor time, and what `check` expects them to add.

    python -m tests.benchmarks.measures [--nodes 64] [--tasks tracking pong] [--models falandays sorn] [--each]
    python -m tests.benchmarks.measures --adding 160 1600

Each figure is the least of five runs of a few blocks, with eight cells of four trials, in this process. `--adding`
instead times the real `measure` command on runs with those numbers of blocks, and gives its supervisor's peak memory.
"""

import argparse
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from itertools import product

import psutil

import brainless_engine as brainless
from brainless_engine.systems.closed_loop.measures import NAMED, tally
from tests.engine.systems.direct import plan_of, rows
from tests.support import command

CONDITIONS = [{"scale": scale, "adapt_weights": adapts} for scale in (0.1, 0.3, 1, 3) for adapts in (True, False)]
BLOCKS, TRIALS = 4, 4


def seconds(plan, names):
    """The time that a block takes with these measures, and the time that is expected."""
    cells, times = [replace(cell, measures=tuple(names)) for cell in plan.cells], []
    for _ in range(6):  # the first may compile
        began = time.process_time()
        rows(plan, range(BLOCKS), TRIALS, cells=cells)
        times.append((time.process_time() - began) / BLOCKS)
    return min(times), plan.system.cost(cells, TRIALS).seconds


def adding(blocks, names):
    """Print what it takes to add these measures to a finished run on Tracking."""
    conditions = {f"c{number}": each for number, each in enumerate(CONDITIONS)}
    plan = brainless.make_plan(
        name="adding", blocks=blocks, models={"falandays": {}}, tasks={"tracking": {}}, conditions=conditions
    )
    with tempfile.TemporaryDirectory() as runs:
        brainless.run(brainless.load_plan(plan, blocks=2), runs=runs).measure(*names).wait()  # to compile
        run, began, peak = brainless.run(plan, runs=runs), time.perf_counter(), (0, 0.0)
        command("measure", str(run.path), *names, "--detach", check=True)
        supervisor = psutil.Process(run.status().pid)
        for _ in run.follow():
            with suppress(psutil.NoSuchProcess):
                peak = max(peak[0], supervisor.memory_info().rss), sum(supervisor.cpu_times()[:2])
        print(
            f"{run.wait().status().total:,} trials: {time.perf_counter() - began:.1f} s; its supervisor took"
            f" {peak[1]:.1f} s of processor time and {peak[0] / 1e6:.0f} MB",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--nodes", type=int, nargs="+", default=[64])
    parser.add_argument("--tasks", nargs="+", default=["tracking", "pong"])
    parser.add_argument("--models", nargs="+", default=["falandays", "sorn"])
    parser.add_argument("--each", action="store_true", help="also time each of the dearer measures")
    parser.add_argument("--adding", type=int, nargs="+", default=[], metavar="BLOCKS")
    given, cheap = parser.parse_args(), [each.name for each in tally.MEASURES]
    if given.adding:
        for blocks in given.adding:
            adding(blocks, cheap)
        return
    sets = {"the cheap ones": cheap} | {name: [name] for name in NAMED if given.each and name not in cheap}
    for model, task, nodes in product(given.models, given.tasks, given.nodes):
        plan = plan_of(task, CONDITIONS, model, nodes=nodes)
        bare, expected = seconds(plan, ())
        print(f"{model}, {task}, {nodes} nodes: {1e3 * bare:.1f} ms a block, and {1e3 * expected:.1f} expected")
        for label, names in sets.items():
            taken, priced = seconds(plan, names)
            print(f"  {label:20} x {taken / bare:5.2f}, and x {priced / expected:5.2f} expected", flush=True)


if __name__ == "__main__":
    main()
