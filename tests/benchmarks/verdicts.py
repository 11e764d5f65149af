"""Error rates of verdicts and of what builds on them, on blocks drawn from real pools.

python -m tests.benchmarks.verdicts [RUN]    a large run's tasks take the place of the pool that the tests hold
"""

import sys

import numpy as np

from brainless_engine.analysis import bootstrap
from brainless_engine.analysis.decisions import next_blocks
from brainless_engine.analysis.midpoints import Level, midpoints
from brainless_engine.analysis.precision import blocks_to_detect, cautious_sd
from brainless_engine.analysis.verdicts import Reading, judge
from brainless_engine.plan.schema import MAIN, AnalysisSettings, Precision
from tests.benchmarks.coverage import pool as open_pool
from tests.engine.analysis import pools

EXPERIMENTS = 2000


def of_run(name):
    """For each task and model, its contrasts as [contrast, level, block]."""
    results, found = open_pool(name), {}
    for each in results.contrasts([MAIN]):
        task = f"{each.levels['task']} {each.levels['model']}"
        found.setdefault(task, {}).setdefault(each.name, []).append(results.series(each))
        pools.JUMPS[task] = results.spread(each).jump
    return {task: np.array(list(own.values())) for task, own in found.items()}


def false_sentences(contrasts, rng):
    print("runs with a false sentence: on the worst contrast, on one task's primary contrast alone, on any contrast")
    cases = {f"{blocks} blocks": [(blocks, False)] for blocks in (8, 32, 128)}
    cases |= {
        "watched to 128": pools.watched(128, 4),
        "watched to 512": pools.watched(512, 24),
        "watched to 32, extended to 256": pools.extended(32, 256, 8),
    }
    for name, looks in cases.items():
        together = (
            pools.false_runs({task: own[index] for task, own in contrasts.items()}, looks, EXPERIMENTS // 2, rng)
            for index in range(len(next(iter(contrasts.values()))))
        )
        alone = (pools.false_runs({task: own[0]}, looks, EXPERIMENTS, rng) for task, own in contrasts.items())
        every = pools.false_runs(contrasts, looks, EXPERIMENTS // 2, rng)
        print(f"  {name:32}{max(together):6.1%}{max(alone):8.1%}{every:8.1%}", flush=True)


def stopped_coverage(task, pool, target, rng):
    """For a single level, where the stop depends on nothing else. The width needs about `target` blocks."""
    spreads, held = pools.spreads(task, 1), 0
    width = 2 * np.hypot(2 * pool.std() / target**0.5, np.log(20) * spreads[0].jump / target)
    # A ratio's width is not that of its logarithm: it grows with the estimate.
    shown, width = (np.exp, width * np.exp(pool.mean())) if "cartpole" in task else (float, width)
    for seed in range(EXPERIMENTS // 2):
        values, blocks, settings = rng.choice(pool, (1, 1024)), 8, AnalysisSettings(500, seed, "guarded")
        while True:
            _, low, high = bootstrap.intervals(values[:, :blocks], spreads, settings)[0]
            before, blocks = blocks, next_blocks(blocks, shown(high) - shown(low), Precision(width, 1024, MAIN))
            if blocks == before:
                break
        held += low - 1e-9 <= pool.mean() <= high + 1e-9
    return held / (EXPERIMENTS // 2)


def precision_stop(contrasts, rng):
    print("coverage after the precision stop at the most skewed level, for widths that need 16, 48 and 128 blocks")
    for task, own in contrasts.items():
        centred = own[0] - own[0].mean(axis=1, keepdims=True)
        level = own[0][np.argmax(abs((centred**3).mean(axis=1)) / (centred.var(axis=1) + 1e-12))]
        print(f"  {task:32}", *(f"{stopped_coverage(task, level, n, rng):6.1%}" for n in (16, 48, 128)), flush=True)


def refined_coverage(contrasts, rng):
    print("coverage of a level that refinement chose, from every second level, at 8, 32 and 128 blocks")
    for task, own in contrasts.items():
        pool, shares = own[0], []
        grid, spreads = range(0, len(pool), 2), pools.spreads(task, len(pool))
        for blocks in (8, 32, 128):
            held = 0
            for seed in range(EXPERIMENTS):
                values = pool[:, rng.integers(pool.shape[1], size=blocks)]
                verdicts = judge(values, spreads, Reading(len(pool)))
                ((chosen, _),) = midpoints([[Level(2**i, values[i].mean(), verdicts[i].side) for i in grid]], 1)
                index, settings = int(np.log2(chosen)), AnalysisSettings(500, seed, "guarded")
                _, low, high = bootstrap.intervals(values[[index]], spreads[:1], settings)[0]
                held += low - 1e-9 <= pool[index].mean() <= high + 1e-9
            shares.append(held / EXPERIMENTS)
        print(f"  {task:32}", *(f"{share:6.1%}" for share in shares), flush=True)


def power(contrasts, rng):
    print("pilots of 8 and of 32 blocks that ask for enough, at the worst level; the median ask over the need")
    for task, own in contrasts.items():
        (spread,), figures = pools.spreads(task, 1), []
        for blocks in (8, 32):
            ratios = [
                np.array([cautious_sd(each, spread) for each in rng.choice(pool, (EXPERIMENTS, blocks))]) / pool.std()
                for pool in own[0]
                if pool.std()
            ]
            sd, effect = np.median([pool.std() for pool in own[0] if pool.std()]), spread.jump / 5
            needs = [blocks_to_detect(effect, each * sd, spread, len(own[0])) for each in (np.median(ratios), 1)]
            figures.append(f"{min(np.mean(each >= 1) for each in ratios):6.0%}{needs[0] / needs[1]:6.1f}")
        print(f"  {task:32}", *figures, flush=True)


if __name__ == "__main__":
    given = of_run(sys.argv[1]) if sys.argv[1:] else {task: pools.contrasts(task) for task in pools.JUMPS}
    for measure in (false_sentences, precision_stop, refined_coverage, power):
        measure(given, np.random.default_rng(0))
