"""How often the recovery table's intervals and words are right, where the true course of the gaps is known.

    python -m tests.benchmarks.recovery [RUN]

Without a run, the gaps are simulated. With one, such as of the plan `recovery`, each of its pairs is taken as the whole
population, and smaller runs are drawn from its blocks.
"""

import sys
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from brainless_engine import open_run
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.spread import Spread
from brainless_engine.analysis.verdicts import Reading, judge
from brainless_engine.systems.closed_loop.lineup import task_of
from brainless_engine.systems.closed_loop.measures import score_course
from brainless_engine.systems.closed_loop.recovery.pairs import courses, pairs
from brainless_engine.systems.closed_loop.recovery.timing import Family, recovery

WINDOWS = 24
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
BORDERLINE = {"just under half never do": Shape(0.8, 0.49, "recovered"), "just over": Shape(0.8, 0.5, "not recovered")}


def score(true, draw, jump, runs):
    """Return the share of runs in which no interval and no word is wrong, and the share that gave each word.

    Each run is a table of one row, which has the narrowest bounds.
    """

    def bound(values, among):
        verdicts = judge(values.T, [Spread(-np.inf, np.inf, jump)] * values.shape[1], Reading(among))
        return np.vstack([values.mean(axis=0), np.transpose(verdicts)[1:]])

    elapsed, drop, final = np.arange(1.0, len(true) + 1), true.max(), true[-len(true) // 4 :].mean()
    time = elapsed[true > drop / 2].max(initial=0)
    holds = {"recovered": final < drop / 2, "not recovered": true[-len(true) // 4 :].max() > drop / 2}
    right, words = 0, Counter()
    for _ in range(runs):
        found = recovery(elapsed, draw(), bound, Family(1, len(true) + 1))
        timely = not (found.time_low > time or found.time_high < time)
        covered = found.drop_low <= drop <= found.drop_high and found.final_low <= final <= found.final_high
        right += covered and timely and holds.get(found.recovery, True)
        words[found.recovery] += 1 / runs
    return right / runs, words


def simulate(name, blocks, runs):
    drop, stuck, _ = (SHAPES | BORDERLINE)[name]
    rng, fading = np.random.default_rng(0), np.exp(-np.arange(WINDOWS) / 4)

    def draw():
        noise = lfilter([np.sqrt(1 - MEMORY**2)], [1, -MEMORY], rng.normal(0, NOISE, (blocks, WINDOWS + 8)))
        return drop * np.where(rng.random((blocks, 1)) < stuck, 1, fading) + noise[:, 8:]

    return score(drop * (stuck + (1 - stuck) * fading), draw, 0.5, runs)


def resample(gaps, jump, blocks, runs):
    rng = np.random.default_rng(0)
    return score(gaps.mean(axis=0), lambda: rng.choice(gaps, blocks), jump, runs)


def real_gaps(run):
    """Yield each pair's name, its gaps [block, window] from the intervention on, and their jump."""
    evidence = Evidence(Results(open_run(run).record))
    paired = pairs(evidence.cells)
    for (cell, _, periods), (own, intact) in zip(paired, courses(evidence, paired), strict=True):
        gaps = (intact.means - own.means)[:, np.searchsorted(own.ticks, periods[0].start) :]
        yield f"{cell.task}, {cell.condition}", gaps, score_course.column(task_of(cell)).jump


def show(name, blocks, covered, words):
    print(f"{name:25} {blocks:5} {covered:6.1%}", {word: f"{share:.0%}" for word, share in words.items()})


if __name__ == "__main__":
    sizes = 8, 32, 128, 1024
    for name, gaps, jump in real_gaps(sys.argv[1]) if sys.argv[1:] else ():
        for blocks in sizes:
            show(name, blocks, *resample(gaps, jump, blocks, 2000))
    for name in () if sys.argv[1:] else SHAPES | BORDERLINE:
        for blocks in sizes:
            show(name, blocks, *simulate(name, blocks, 2000))
