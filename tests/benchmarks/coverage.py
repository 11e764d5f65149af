"""How often 95% intervals hold the truth, at the worst cell or contrast of each task and outcome.

    python -m tests.benchmarks.coverage PLAN_OR_RUN [--blocks 8 32 128] [--outcomes raw ...]

A large run is the pool, and its means stand for the truth. The plans in `pools/` make such runs. Each experiment draws
blocks from the pool, and a fresh null, and analyses them as any run would be. The worst of many noisy figures reads
low, so a first pass only finds the worst few estimates, and they are measured again in fresh experiments.
"""

import argparse
import tempfile
from collections import defaultdict
from copy import copy
from dataclasses import replace
from math import isnan
from pathlib import Path

import numpy as np

import brainless_engine as brainless
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.survey import survey
from brainless_engine.analysis.trajectories import quantities
from brainless_engine.runs.lookup import find, runs_folder

CANDIDATES = 4  # for each task and outcome


def pool(name):
    if name.endswith(".toml"):
        return Results(brainless.run(Path(name), runs=tempfile.mkdtemp()).record)
    return Results(find(name, runs_folder()))


def drawn(means, outcomes, picks, rng):
    """The block means of an experiment with those blocks of the pool, and with a calibration of its own."""
    sample = copy(means)
    sample.absent, sample.done, sample.failed = means.absent[:, picks], means.done[:, picks], means.failed[:, picks]
    sample.leading = np.full_like(means.leading, len(picks))
    sample.outcomes = {name: means.outcomes[name][:, picks] for name in outcomes}
    if "normalised" in sample.outcomes:
        fresh = {each.id: each for each in means.calibrations.values()}
        for key, each in fresh.items():
            if each.scores:
                scores = rng.choice(each.scores, len(each.scores))
                fresh[key] = each.model_copy(update={"scores": scores.tolist(), "null_mean": scores.mean()})
        sample.calibrations = {cell: fresh[each.id] for cell, each in means.calibrations.items()}
        nulls = np.array([(each.null_mean, each.span) for _, each in sorted(sample.calibrations.items())])
        sample.outcomes["normalised"] = (sample.outcomes["raw"] - nulls[:, :1]) / nulls[:, 1:]
    return sample


def experiment(estimates, picks, rng, interval="guarded"):
    """Those estimates of the pool, made again from some of its blocks."""
    families, again = defaultdict(list), {}
    for each in estimates:
        families[each.results].append(each)
    for results, own in families.items():
        outcomes = {each.outcome for each in own}
        outcomes |= {"raw"} if outcomes & {"normalised", "geometric"} else set()
        means = drawn(results.means, outcomes, picks, rng)
        settings = replace(results.settings, interval=interval, resamples=1000, seed=int(rng.integers(2**32)))
        sample = Results(
            results.record, settings, results.complete_blocks, means, sequential=False, parts=results.parts
        )
        sample.settings_for = lambda blocks, settings=settings: settings
        blank = [replace(each, results=sample, value=np.nan, low=np.nan, high=np.nan) for each in own]
        again |= zip(map(id, own), sample.fill(blank), strict=True)
    return [again[id(each)] for each in estimates]


def measure(estimates, blocks, experiments, rng, interval="guarded"):
    """For each estimate, its coverage among the experiments that gave it an interval, and its mean width."""
    size, truth = estimates[0].results.means.leading.min(), np.array([each.value for each in estimates])
    ends = [
        [(each.low, each.high) for each in experiment(estimates, rng.integers(size, size=blocks), rng, interval)]
        for _ in range(experiments)
    ]
    low, high = np.moveaxis(ends, 2, 0)
    slack, given = 1e-9 * abs(truth), ~np.isnan(low)
    held = (low - slack <= truth) & (truth <= high + slack)
    counts = np.maximum(given.sum(axis=0), 1)
    return (held.sum(axis=0) + ~given.any(axis=0)) / counts, np.nansum(high - low, axis=0) / counts


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("pool")
    parser.add_argument("--blocks", type=int, nargs="+", default=[8, 32, 128])
    parser.add_argument("--outcomes", nargs="+")
    parser.add_argument("--tasks", nargs="+")
    parser.add_argument("--experiments", type=int, default=2000, help="in the second pass; the first has a tenth")
    parser.add_argument("--interval", default="guarded")
    given = parser.parse_args()
    results, rng = pool(given.pool), np.random.default_rng(0)
    estimates = [
        each
        for outcome in given.outcomes or [*results.plan.reported, *quantities(results.plan)]
        for each in survey(results, [outcome])
        if not isnan(each.value) and (not given.tasks or each.levels.get("task") in given.tasks)
    ]
    groups = defaultdict(list)
    for index, each in enumerate(estimates):
        groups[each.levels.get("task", "between tasks"), each.outcome].append(index)
    print("task, outcome, blocks, worst coverage, median width over expanded's, and where the worst is")
    for blocks in given.blocks:
        first, _ = measure(estimates, blocks, given.experiments // 10, np.random.default_rng(blocks), given.interval)
        # The same seed draws the same blocks, so that the two widths are paired.
        _, widths = measure(estimates, blocks, 10, np.random.default_rng(blocks), given.interval)
        _, expanded = measure(estimates, blocks, 10, np.random.default_rng(blocks), "expanded")
        worst = [index for own in groups.values() for index in sorted(own, key=first.__getitem__)[:CANDIDATES]]
        second, _ = measure([estimates[index] for index in worst], blocks, given.experiments, rng, given.interval)
        coverage = dict(zip(worst, second, strict=True))
        for (task, outcome), own in groups.items():
            index = min((each for each in own if each in coverage), key=coverage.get)
            ratios = [widths[each] / expanded[each] for each in own if expanded[each] > 0] or [np.nan]
            place = [estimates[index].name, *(v for k, v in estimates[index].levels.items() if k != "task")]
            print(
                f"{task:22}{outcome:18}{blocks:4} {coverage[index]:7.1%} {np.median(ratios):7.2f} ",
                *place,
                flush=True,
            )


if __name__ == "__main__":
    main()
