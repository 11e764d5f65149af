"""Measures what docs/search.md states of searches.

python -m tests.benchmarks.search [indices] [coverage] [tuning] [scaling] [kills] [evaluate]
"""

import asyncio
import os
import random
import resource
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from pandas.testing import assert_frame_equal

import brainless_engine as brainless
from brainless_console.app.app import ConsoleApp
from brainless_console.app.results.page import ResultsPage
from brainless_engine import PlanFile, plugins
from brainless_engine.runs import control
from brainless_engine.runs.record import layout
from brainless_engine.systems.closed_loop.loop import Loop
from tests.benchmarks.timing import cpu, seconds
from tests.engine.search import known
from tests.support import supervise_here, until


def here(plan, runs, **settings):
    """Run a plan to its end in this process."""
    with mock.patch.object(control, "_supervise", supervise_here):
        return brainless.run(brainless.load_plan(plan, settings), runs=runs, workers=2)


class KernelClock:
    """Adds up the processor time that is spent inside the closed loop's kernels."""

    def __enter__(self):
        self.spans, usual = [], Loop._run

        def timed(*arguments):
            began = time.thread_time()
            result = usual(*arguments)
            self.spans.append(time.thread_time() - began)
            return result

        self.patch = mock.patch.object(Loop, "_run", timed)
        self.patch.start()
        return self.spans

    def __exit__(self, *error):
        self.patch.stop()


def indices(runs):
    for noise in (0, 4):
        table = here(PlanFile(known.ISHIGAMI), runs, noise=noise, **{"search.points": 10240}).table("importance")
        print(f"Ishigami's function, 10,240 points of 2 blocks, noise {noise}")
        for row, *truths in zip(
            table.sort_values("parameter").to_dict("records"), known.FIRST, known.TOTAL, strict=True
        ):
            for name, truth in zip(("first", "total"), truths, strict=True):
                found = f"{row[name]:.3f} [{row[f'{name}_low']:.3f}, {row[f'{name}_high']:.3f}]"
                print(f"  {row['parameter']} {name} {found}, truly {truth:.3f}")


def coverage(runs, searches=200):
    """Each search has its own seed, and so its own candidates and its own fresh blocks."""
    covered = gains = 0
    shortfalls, flattery = [], []
    for seed in range(searches):
        run = here(PlanFile(known.BOWL), runs, seed=seed, noise=2, **{"search.points": 32, "search.fresh_blocks": 16})
        row, first = run.table("champion").iloc[0], run.table("ranking").iloc[0]
        covered += row.low <= known.bowl(row) <= row.high
        gains += row.gain_low <= known.bowl(row) + 5.25 <= row.gain_high
        shortfalls.append(row["mean"] - known.bowl(row))
        flattery.append(first["mean"] - known.bowl(first))
        run.delete()
    print(
        f"Of {searches} intervals, {covered / searches:.1%} cover the true score, and {gains / searches:.1%} the gain."
    )
    print(f"The score's bias is {statistics.mean(shortfalls):+.3f}; the top mean's {statistics.mean(flattery):+.3f}.")


def tuning(runs):
    for name in ("tune-pong", "tune-tracking"):
        here(name, runs, **{"search.points": 96, "search.population": 48})  # compiles
        began = time.process_time()
        with KernelClock() as spans:
            run = here(name, runs)
        used, row = time.process_time() - began, run.table("champion").iloc[0]
        wall = seconds("run", name, "--runs", runs, "--workers", 2)
        print(f"{name}: {row['mean']:.3f} [{row.low:.3f}, {row.high:.3f}] against {row.own:.3f}; {run!r}")
        print(
            f"  {wall:.1f} s by the command. In process {used:.1f} s of CPU, {sum(spans) / used:.0%} of it in kernels"
        )


async def _opening(run):
    """Return the wall and processor seconds until the Results page shows the champion."""
    app = ConsoleApp(run.path.parent)
    async with app.run_test(size=(80, 24)) as pilot:
        began = time.perf_counter(), time.process_time()
        app.open_run(run, "results")
        while not (isinstance(app.screen, ResultsPage) and getattr(app.screen.content, "shown", None)):
            await pilot.pause(0.02)
        return time.perf_counter() - began[0], time.process_time() - began[1]


def scaling(runs):
    """Trials are short here, so that any cost that grows with the record shows."""
    short = ["nodes=16", "tasks.tracking.ticks=200", "search.population=48"]
    for points in (96, 4800, 48000):
        before, began = resource.getrusage(resource.RUSAGE_SELF), time.perf_counter()
        run = here(PlanFile.open("tune-tracking", short), runs, **{"search.points": points})
        wall, used = time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_SELF)[:2]) - sum(before[:2])
        opening, began = asyncio.run(_opening(brainless.open_run(run.path))), time.process_time()
        run.table("ranking")
        print(f"{points:,} points: {wall:.1f} s ({used:.1f} of CPU), {len(run.record.ledger())} files")
        print(
            "  opens in {:.2f} s ({:.2f} of CPU);".format(*opening),
            f"ranked in {time.process_time() - began:.2f} of CPU",
        )


def kills(runs, count=10):
    """Each kill comes a random moment after a new generation has been stored."""
    small = {"nodes": 32, "search.points": 3200, "search.population": 16, "search.fresh_blocks": 8}
    plan = brainless.load_plan("tune-tracking", small)
    whole, run, stops = brainless.run(plan, runs=runs, workers=1), brainless.launch(plan, runs=runs, workers=2), []

    def stored():
        return layout.parts(run.record.ledger(), layout.CANDIDATES)

    while len(stops) < count:
        until(lambda before=stored(): stored() != before or not run.status().active)  # noqa: B008
        time.sleep(random.uniform(0, 0.5))
        if not (status := run.status()).active:
            break
        os.kill(status.pid, signal.SIGKILL)
        until(lambda: not run.status().active)
        stops.append(int(stored()[-1].removesuffix(".parquet").rpartition("-")[2]))
        run.resume(tell=lambda sentence: None, workers=random.choice([1, 2, 3]))
    assert_frame_equal(run.wait().trials(), whole.trials())
    assert_frame_equal(run.table("champion"), whole.table("champion"))
    assert not any(check.faults for check in run.verify())
    print(f"{len(stops)} kills, in generations {stops} of 200: the same trials and champion.")


def evaluate(runs):
    plan = brainless.make_plan(name="one", blocks=1, trials=1, models={"falandays": {}}, tasks={"pong": {}})
    system, added = type(plan.plan().system), []
    usual = system.run

    def timed(*arguments):
        began = time.process_time()
        rows = usual(*arguments)
        added[-1] -= time.process_time() - began
        return rows

    with mock.patch.object(system, "run", timed):
        for _ in range(60):
            settings = {name: random.random() for name in ("leak", "scale", "weight_rate", "target_rate")}
            added.append(-time.process_time())
            brainless.evaluate(plan, settings, input_weight=random.uniform(1, 5), threshold=random.uniform(1, 4))
            added[-1] += time.process_time()
    print(f"evaluate with six settings adds {1000 * statistics.median(added):.1f} ms of CPU to the trial's own time")


if __name__ == "__main__":
    print(cpu())
    plugins.load(known.PLUGIN)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder  # a queue of its own
        for part in (indices, coverage, tuning, scaling, kills, evaluate):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(folder) / part.__name__)
