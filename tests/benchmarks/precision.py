"""Checks that float32's cell means agree with float64's, for both models on every task.

python -m tests.benchmarks.precision [TASK ...]

Both precisions meet the same wirings and worlds, so their difference has far less sampling error than either mean.
"""

import sys
from itertools import product

import numpy as np
from scipy import stats

from brainless_engine.systems.closed_loop.tasks import TASKS
from tests.benchmarks.matrix import MODELS, SWITCHES
from tests.engine.systems.direct import plan_of, rows

BLOCKS, TRIALS = 1024, 2
CELLS = [switches | {"scale": scale} for scale in (0, 0.1, 1, 3) for switches in SWITCHES.values()]


def block_means(model, task, dtype):
    """As [block, cell]."""
    return rows(plan_of(task, CELLS, model, dtype=dtype), range(BLOCKS), TRIALS)["raw"].mean(axis=2)


def largest(gaps, errors):
    """The largest of the cells' gaps in standard errors. No gap is none, even in a cell that never varies."""
    return np.max(abs(gaps) / np.where(gaps == 0, 1, errors))


def main(tasks):
    pairs = list(product(tasks, MODELS))
    limit = stats.norm.isf(0.025 / (len(pairs) * len(CELLS)))
    print(f"The largest gap among {len(CELLS)} cells of {BLOCKS:,} blocks, in standard errors of the float64 mean, and")
    print(f"of the paired difference. With no bias, all of the latter stay under {limit:.1f} in 95% of such checks.")
    print(f"{'':36} {'mean':>6} {'paired':>6} {'blocks that differ':>19}")
    apart = []
    for task, model in pairs:
        exact, rough = (block_means(model, task, dtype) for dtype in ("float64", "float32"))
        changes = np.where(np.isclose(rough, exact, 1e-6, 1e-6), 0, rough - exact)  # the same spikes, scored roughly
        of_mean, paired = (largest(changes.mean(axis=0), stats.sem(each)) for each in (exact, changes))
        print(f"{model + ' ' + task:36} {of_mean:6.2f} {paired:6.2f} {np.mean(changes != 0):19.1%}", flush=True)
        if not paired < limit:
            apart.append(f"{model} on {task}")
    sys.exit(f"The means differ for {', '.join(apart)}" if apart else 0)


if __name__ == "__main__":
    main(sys.argv[1:] or list(TASKS))
