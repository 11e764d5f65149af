"""Block values with a known truth, for measuring how often each kind of interval holds it."""

import numpy as np

from brainless_engine.analysis import bootstrap
from brainless_engine.analysis.crossings import stretches
from brainless_engine.analysis.decisions import next_blocks
from brainless_engine.analysis.spread import Spread
from brainless_engine.analysis.verdicts import Reading, judge
from brainless_engine.plan.schema import AnalysisSettings, Precision

LEVELS = [0.01, 0.03, 0.1, 0.3, 1.0, 3.0]
TRUTH = np.array([0.02, 0.05, 0.1, 0.2, -0.3, -0.4])
CROSSING = 0.3**0.6  # two fifths of the way from 0.3 to 1, on a log scale
SD = 0.2
SPREADS = [Spread(-np.inf, np.inf, 0.0)] * len(LEVELS)  # these blocks have no rare kind


def draw(rng, blocks, shape="normal"):
    """[level, block]. Half of the variance is shared by a block's levels."""
    size = (len(LEVELS) + 1, blocks)
    noise = rng.standard_normal(size) if shape == "normal" else (rng.gamma(4, size=size) - 4) / 2
    return TRUTH[:, None] + SD * (noise[0] + noise[1:]) / 2**0.5


def _ends(values, settings):
    return values.mean(axis=1)[:, None] + bootstrap.margins(values, np.zeros((len(values), 1)), settings)


def pointwise(rng, blocks, shape, settings):
    low, high = _ends(draw(rng, blocks, shape), settings).T
    return np.mean((low <= TRUTH) & (high >= TRUTH))


def band(rng, blocks, shape, settings):
    _, low, high = np.transpose(judge(draw(rng, blocks, shape), SPREADS, Reading(len(LEVELS))))
    return ((low <= TRUTH) & (high >= TRUTH)).all()


def crossing(rng, blocks, shape, settings):
    found = stretches(LEVELS, draw(rng, blocks, shape), np.zeros(len(LEVELS)), Reading(1), log=True)
    return any(each.low <= CROSSING <= each.high for each in found)


def stop(rng, blocks, shape, settings):
    """From `blocks`, towards a width that needs about twice as many."""
    precision = Precision(2 * 1.96 * SD / (2 * blocks) ** 0.5, 1024, "raw")
    values = draw(rng, precision.max_blocks, shape)
    while True:
        low, high = _ends(values[:, :blocks], settings).T
        before, blocks = blocks, next_blocks(blocks, max(high - low), precision)
        if blocks == before:
            return np.mean((low <= TRUTH) & (high >= TRUTH))


def coverage(method, blocks, repeats, shape="normal", interval="expanded", resamples=1000):
    rng = np.random.default_rng(0)
    return np.mean([method(rng, blocks, shape, AnalysisSettings(resamples, seed, interval)) for seed in range(repeats)])
