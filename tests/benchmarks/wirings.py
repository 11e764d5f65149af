"""The time of a trial-tick on each topology, on a file and with delays, beside a random network with as many synapses.

Each figure includes building the block's wiring. Nodes fire more or less on another wiring, which also shows here.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from brainless_engine.runs.local_files import fitted
from tests.benchmarks.timing import cpu
from tests.engine.systems.direct import plan_of, prepared

REPEATS, TICKS = 7, 2000
STUDY = [{"scale": scale, "adapt_weights": on} for scale in (0.03, 0.1, 0.3, 1) for on in (False, True)]
SHAPES = {"study": (STUDY, 4), "alone": ([{}], 1)}  # a block's conditions, and the trials of each


def variants(folder, nodes):
    path = Path(folder, f"{nodes}.npz")
    np.savez(path, mask=np.random.default_rng(0).random((nodes, nodes)) < 0.1 * (1 - np.eye(nodes)))
    return {
        "random": {},
        **{name: {"topology": name} for name in ("small_world", "modular", "spatial")},
        "file": {"wiring": str(path)},
        "file, rewired": {"wiring": str(path), "rewire": True},
        "conduction_delay = 5": {"conduction_delay": 5},
        "distance_delay = 10": {"distance_delay": 10},
    }


def runner(conditions, trials, **settings):
    plan = fitted(plan_of("tracking", conditions, **settings))
    return partial(plan.system.run, plan.cells, range(4), trials, plan.seeds, prepared(plan.system, plan.cells))


def nanoseconds(run):
    began = time.process_time()
    count = len(run()["raw"])
    return (time.process_time() - began) / (count * TICKS) * 1e9


def main(sizes):
    print(f"CPU nanoseconds per trial-tick of falandays on Tracking, on one thread of {cpu()}; the best of {REPEATS}")
    with tempfile.TemporaryDirectory() as folder:
        for nodes in sizes:
            for shape, block in SHAPES.items():
                runs = {name: runner(*block, nodes=nodes, **own) for name, own in variants(folder, nodes).items()}
                best = np.min([list(map(nanoseconds, runs.values())) for _ in range(REPEATS)], axis=0)
                print(f"\n{nodes} nodes, {shape}")
                for name, each in zip(runs, best, strict=True):
                    print(f"  {name:22}{each:8,.0f}  {each / best[0]:.2f}")


if __name__ == "__main__":
    main(map(int, sys.argv[1:] or (64, 200)))
