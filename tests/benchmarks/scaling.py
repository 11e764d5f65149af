"""How runs scale: with workers, on Dask, and with their size.

python -m tests.benchmarks.scaling [workers] [dask] [size] [recording] [--short]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil
import pyarrow as pa

from brainless_engine.environment import cores
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control, work
from brainless_engine.runs.options import Options, Order
from brainless_engine.runs.record.writer import Writer
from brainless_engine.runs.supervisor import Supervisor
from tests.engine.runs import rig
from tests.support import until


def timed(file, folder, options):
    """From launch to completion: the seconds, the supervisor's peak memory in MB, and the record."""
    began, peak = time.perf_counter(), 0
    record = control.launch(file, folder, options)
    process = psutil.Process(record.status().pid)
    while (status := record.status()).active:
        try:
            peak = max(peak, process.memory_info().rss)
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    assert status.state == "completed", record.log()
    return time.perf_counter() - began, peak / 1e6, record


def study(blocks):
    return PlanFile.open("weight-scale", [f"blocks={blocks}", "refine.rounds=0"])


def sized(folder, seconds, workers):
    """The weight-scale study, with the blocks that take these workers about that long."""
    options = Options(workers=workers)
    timed(study(1), folder, options)  # compiles and calibrates
    start, sample = (timed(study(blocks), folder, options)[0] for blocks in (1, 33))
    return study(max(8, round((seconds - start) * 32 / (sample - start))))


def workers(folder, short):
    file = sized(folder, 10 if short else 60, 1)
    one, two = (timed(file, folder, Options(workers=count))[0] for count in (1, 2))
    print(f"{file.plan().total:,} trials: one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}x (aim: 1.8x)")


def dask(folder, short):
    count = min(2, len(cores()))
    file = sized(folder, 10 if short else 60, count)
    threads, _, local = timed(file, folder, Options(workers=count))
    with rig.dask(folder) as cluster:
        for _ in range(count):
            cluster.worker()
        until(lambda: sum("Registered to" in log.read_text() for log in folder.glob("worker-*/log.txt")) == count)
        seconds, _, remote = timed(file, folder, Options(scheduler=cluster.address))
    assert rig.rows(local) == rig.rows(remote)
    print(f"{count} threads {threads:.1f} s, on Dask {seconds:.1f} s: {seconds / threads - 1:+.1%} (aim: 15%)")


def size(folder, short):
    start = min(timed(rig.plan(), folder, Options())[0] for _ in range(2))
    for trials in (20_000, 200_000) if short else (100_000, 300_000, 1_000_000):
        seconds, peak, record = timed(rig.plan("trials=25", f"blocks={trials // 100}"), folder, Options())
        each = 1e6 * (seconds - start) / trials
        print(f"{trials:>9,} trials: {each:.1f} us each, {peak:.0f} MB (aim: 500), {len(rig.files(record))} files")


def recording(folder, short):
    """The real supervisor with workers that cost nothing, in units of 0.1 s of the weight-scale study."""
    file = study(5_000 if short else 40_000)
    usual, made, rng = work.compute, {}, np.random.default_rng(0)

    def compute(unit):
        """A unit's real rows, made once and moved to its blocks. New scores keep them from compressing too well."""
        key = unit.cells[0].id, len(unit.blocks)
        if key not in made:
            made[key] = unit.blocks[0], usual(unit)
        first, tables = made[key]

        def moved(table):
            new = {"block": table["block"].to_numpy() + (unit.blocks[0] - first)}
            new |= {name: rng.random(len(table)) for name in ("raw", "normalised")}
            return pa.table({name: new.get(name, table[name]) for name in table.column_names}, table.schema)

        return work.Batch(*map(moved, tables))

    def supervise(path, lock, status, options):
        Writer(path, {}).publish(status)
        Supervisor(Order(record=path, options=Options(workers=1), ticket=None)).supervise()

    sample = study(40)
    timed(study(1), folder, Options(workers=1))
    start, seconds = (timed(each, folder, Options(workers=1))[0] for each in (study(1), sample))
    per_core = (sample.plan().total - study(1).plan().total) / (seconds - start)
    with patch.object(work, "compute", compute), patch.object(control, "_supervise", supervise):
        control.launch(study(200), folder)
        began = time.perf_counter()
        record = control.launch(file, folder)
        rate = file.plan().total / (time.perf_counter() - began)
    assert record.status().done == file.plan().total
    print(f"records {rate:,.0f} trials a second; a core makes {per_core:,.0f}, so it feeds {rate / per_core:,.0f}")


BENCHMARKS = {each.__name__: each for each in (workers, dask, size, recording)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="|".join(BENCHMARKS))
    parser.add_argument("--short", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XDG_STATE_HOME"] = folder  # a queue of its own
            BENCHMARKS[name](Path(folder), arguments.short)
