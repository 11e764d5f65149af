"""How often each kind of 95% interval holds a known truth.

python -m tests.benchmarks.coverage [RUN]    with a large run, its blocks stand in for the truth as well
"""

import sys

import numpy as np

from brainless_engine.analysis import bootstrap
from brainless_engine.analysis.bands import critical_value
from brainless_engine.analysis.curves import by_panel
from brainless_engine.analysis.results import Results
from brainless_engine.plan.schema import AnalysisSettings
from brainless_engine.runs.home import find, runs_folder
from tests.engine.analysis.simulated import band, coverage, crossing, pointwise, stop

REPEATS = 2000


def simulated():
    print("method, then coverage at 8 and 32 blocks for normal blocks, and for skewed ones")
    methods = [(each, "expanded") for each in (pointwise, band, crossing, stop)] + [(pointwise, "percentile")]
    for method, interval in methods:
        shares = [coverage(method, n, REPEATS, shape, interval, 2000) for shape in ("normal", "gamma") for n in (8, 32)]
        print(f"{method.__name__:10} {interval:11}", *(f"{share:.1%}" for share in shares))


def resampled(run):
    results, rng = Results(find(run, runs_folder())), np.random.default_rng(0)
    print("task, then pointwise and band coverage of the primary contrast at 8 and at 32 blocks")
    for curve in by_panel(results.contrasts(["raw"], dict([next(iter(results.plan.contrasts.items()))]))):
        blocks, shares = np.array([results.series(estimate) for estimate in curve.estimates]), []
        for n in (8, 32):
            held = []
            for seed in range(REPEATS):
                values, settings = (
                    blocks[:, rng.integers(blocks.shape[1], size=n)],
                    AnalysisSettings(2000, seed, "expanded"),
                )
                miss = blocks.mean(axis=1) - values.mean(axis=1)
                low, high = bootstrap.margins(values, np.zeros((len(values), 1)), settings).T
                reach = critical_value(values, settings) * values.std(axis=1, ddof=1) / n**0.5
                in_band = (np.minimum(low, -reach) <= miss) & (miss <= np.maximum(high, reach))
                held.append((np.mean((low <= miss) & (miss <= high)), in_band[np.ptp(values, axis=1) > 0].all()))
            shares += np.mean(held, axis=0).tolist()
        print(f"{curve.estimates[0].levels['task']:12}", *(f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    resampled(sys.argv[1]) if sys.argv[1:] else simulated()
