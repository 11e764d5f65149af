"""How often the recovery table's intervals and words are right, on simulated gaps whose true course is known.

python -m tests.benchmarks.recovery
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from brainless_engine.analysis.spread import Spread
from brainless_engine.analysis.verdicts import Reading, judge
from brainless_engine.systems.closed_loop.recovery.timing import recovery

ELAPSED = np.arange(1.0, 25)
NOISE, MEMORY = 0.3, 0.5  # a block's SD in one window, and its correlation with the window before


class Shape(NamedTuple):
    drop: float
    stuck: float  # the share of blocks that never recover; the rest do so with a time constant of 4 windows
    word: str  # the true one


SHAPES = {
    "no drop": Shape(0, 0, "no clear drop"),
    "all recover": Shape(0.8, 0, "recovered"),
    "a tenth never do": Shape(0.8, 0.1, "recovered"),
    "none does": Shape(0.8, 1, "not recovered"),
}
BORDERLINE = {"just under half never do": Shape(0.8, 0.45, "recovered"), "just over": Shape(0.8, 0.5, "not recovered")}


def simulate(name, blocks, runs):
    """Return the share of runs in which no interval and no word is wrong, and the share that gave each word."""
    drop, stuck, word = (SHAPES | BORDERLINE)[name]
    rng, fading, right, words = np.random.default_rng(0), np.exp(-(ELAPSED - 1) / 4), 0, Counter()
    true = drop * (stuck + (1 - stuck) * fading)
    time = ELAPSED[true > drop / 2].max(initial=0)
    for _ in range(runs):
        noise = lfilter([np.sqrt(1 - MEMORY**2)], [1, -MEMORY], rng.normal(0, NOISE, (blocks, len(ELAPSED) + 8)))
        gaps = (drop * np.where(rng.random((blocks, 1)) < stuck, 1, fading) + noise[:, 8:]).T
        _, lows, highs = np.transpose(judge(gaps, [Spread(-2, 2, 0.5)] * len(gaps), Reading(len(gaps) + 1)))
        found = recovery(ELAPSED, gaps.mean(axis=1), lows, highs)
        timely = not (found.time_low > time or found.time_high < time)
        right += (
            found.drop_low <= drop <= found.drop_high
            and timely
            and found.recovery in (word, "unclear", "no clear drop")
        )
        words[found.recovery] += 1 / runs
    return right / runs, words


if __name__ == "__main__":
    for name in SHAPES | BORDERLINE:
        for blocks in (8, 32, 128, 1024):
            covered, words = simulate(name, blocks, 1000)
            print(f"{name:25} {blocks:5} {covered:6.1%}", {word: f"{share:.0%}" for word, share in words.items()})
