"""Intervals against plain NumPy and scipy."""

import numpy as np
import pytest
from scipy import stats

from brainless_engine.analysis import bootstrap
from brainless_engine.plan.schema import AnalysisSettings

RESAMPLES, SEED = 2000, 11


def interval(values, kind):
    margins = bootstrap.margins(values, np.zeros((len(values), RESAMPLES)), AnalysisSettings(RESAMPLES, SEED, kind))
    return values.mean(axis=1, keepdims=True) + margins


def skewed(blocks, series=3):
    return np.random.default_rng(blocks).lognormal(size=(series, blocks))


def resampled(values):
    """One draw of indices serves every series."""
    blocks = values.shape[1]
    return values[:, np.random.Generator(np.random.Philox(SEED)).integers(0, blocks, (RESAMPLES, blocks))].mean(axis=2)


@pytest.mark.parametrize("blocks", [2, 8, 33, 1501])  # the last is resampled in several parts
def test_percentile(blocks):
    values = skewed(blocks)
    expected = np.percentile(resampled(values), [2.5, 97.5], axis=1).T
    np.testing.assert_allclose(interval(values, "percentile"), expected, rtol=1e-12)


@pytest.mark.parametrize("blocks", [8, 33])
def test_expanded(blocks):
    values = skewed(blocks)
    tail = stats.norm.cdf(np.sqrt(blocks / (blocks - 1)) * stats.t.ppf(0.025, blocks - 1))
    expected = np.quantile(resampled(values), [tail, 1 - tail], axis=1).T
    np.testing.assert_allclose(interval(values, "expanded"), expected, rtol=1e-12)


@pytest.mark.parametrize("blocks", [2, 7])
def test_few_blocks_get_students_t(blocks):
    values = skewed(blocks)
    expected = np.transpose(stats.ttest_1samp(values, 0, axis=1).confidence_interval())
    np.testing.assert_allclose(interval(values, "expanded"), expected, rtol=1e-10)
    assert bootstrap.method(blocks, AnalysisSettings(RESAMPLES, SEED, "expanded")) == "student-t"


@pytest.mark.parametrize("kind", ["expanded", "percentile"])
def test_one_block_has_no_interval_and_equal_blocks_have_no_width(kind):
    assert np.isnan(interval(skewed(1), kind)).all()
    for blocks in (3, 30):
        ((low, high),) = interval(np.full((1, blocks), 0.1), kind)
        assert low == high


def test_at_eight_blocks_only_the_expanded_interval_nearly_covers_95_percent():
    values = np.random.default_rng(0).normal(size=(2000, 8))
    covered = {kind: np.mean(interval(values, kind).prod(axis=1) < 0) for kind in ("expanded", "percentile")}
    assert covered["percentile"] < 0.91 < 0.925 < covered["expanded"] < 0.965
