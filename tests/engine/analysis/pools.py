"""Experiments drawn from real block means, whose own mean stands for the truth.

`pool.npz` holds large runs of Falandays networks on five tasks, as [condition, scale, block].
"""

from pathlib import Path

import numpy as np

from brainless_engine.analysis.spread import Spread
from brainless_engine.analysis.verdicts import Reading, judge
from brainless_engine.systems.closed_loop.tasks import TASKS

JUMPS = {
    "tracking": TASKS["tracking"].jump,
    "pong": TASKS["pong"].jump,
    "cue": TASKS["delayed_cue"].jump,
    "wall": TASKS["wall"].jump,
    "cartpole_log": TASKS["cartpole"].log_jump,
}
# Over both, targets, weights and frozen: the weight-scale study's four contrasts.
CONTRASTS = np.array([[-1, 1, 0, 0], [1, 0, -1, 0], [0, 1, 0, -1], [1, -1, -1, 1]])


def cells(task):
    with np.load(Path(__file__).parent / "pool.npz") as file:
        return file[task].astype(float)


def contrasts(task):
    """As [contrast, scale, block]."""
    return np.tensordot(CONTRASTS, cells(task), 1)


def spreads(task, count):
    return [Spread(-np.inf, np.inf, JUMPS[task])] * count


def false_runs(pools, looks, experiments, rng):
    """The share of runs in which any bound misses the truth, at any look.

    `pools` holds each task's block values as [level, block], or as [contrast, level, block] for several contrasts.

    A look is a number of blocks, and whether the run is still going. Bounds that all hold make no sentence false,
    whether it claims a side or denies a difference.
    """
    among, wrong = sum(each.shape[-2] for each in pools.values()), np.zeros(experiments, bool)
    for task, given in pools.items():
        pool = given.reshape(-1, given.shape[-1])
        picks = rng.integers(pool.shape[1], size=(experiments, max(blocks for blocks, _ in looks)))
        null = (pool - pool.mean(axis=1, keepdims=True))[:, picks].reshape(-1, picks.shape[1])
        for blocks, sequential in looks:
            verdicts = judge(null[:, :blocks], spreads(task, len(null)), Reading(among, sequential))
            wrong |= np.array([each.side for each in verdicts]).reshape(len(pool), -1).any(axis=0)
    return wrong.mean()


def watched(blocks, step=1):
    """Looks from the eighth block on, and the finished run's."""
    return [*((count, True) for count in range(8, blocks + 1, step)), (blocks, False)]


def extended(blocks, to, step=1):
    return [*watched(blocks, step), *((count, True) for count in range(blocks, to + 1, step))]
