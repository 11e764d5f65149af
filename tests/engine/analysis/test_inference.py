"""Bands, crossings, the stopping rule, power and variance, against closed forms and a known truth."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from brainless_engine.analysis.bands import critical_value
from brainless_engine.analysis.bootstrap import caution
from brainless_engine.analysis.crossings import describe, stretches
from brainless_engine.analysis.decisions import next_blocks
from brainless_engine.analysis.precision import blocks_to_detect, components
from brainless_engine.plan.schema import AnalysisSettings, Precision
from tests.engine.analysis import simulated

SETTINGS = AnalysisSettings(5000, 0, "expanded")


@pytest.mark.parametrize("blocks", [8, 32])
@pytest.mark.parametrize("method", [simulated.pointwise, simulated.band, simulated.crossing, simulated.stop])
def test_coverage(method, blocks):
    """With 600 repeats the figure is good to about 1%; tests/benchmarks/coverage.py measures it closely."""
    assert 0.92 <= simulated.coverage(method, blocks, 600, resamples=500) <= 0.975


def test_a_band_over_independent_points_is_sidaks_and_over_one_repeated_is_pointwise():
    values = np.random.default_rng(1).standard_normal((10, 2000))
    assert critical_value(values, SETTINGS) == pytest.approx(stats.norm.ppf(0.5 + 0.95**0.1 / 2), abs=0.06)
    assert critical_value(np.outer([1, -2, 3], values[0]), SETTINGS) == pytest.approx(1.96, abs=0.06)
    assert critical_value(values[:, :5], SETTINGS) == pytest.approx(stats.t.ppf(1 - 0.025 / 10, 4))


def curve(means, sd=0.1, blocks=6):
    """Blocks with exactly these means. Six of them get Student's t, which has a closed form."""
    noise = np.random.default_rng(2).standard_normal((len(means), blocks))
    return np.array(means)[:, None] + sd * (noise - noise.mean(axis=1, keepdims=True))


def test_a_crossing_is_fiellers_interval():
    values = curve([0.5, -1.0])
    (found,) = stretches([0.0, 1.0], values, SETTINGS, log=False)
    a, b = values[0], values[1] - values[0]
    form = np.outer([a.mean(), b.mean()], [a.mean(), b.mean()]) - stats.t.ppf(0.975, 5) ** 2 * np.cov(a, b) / 6
    assert [found.low, found.high] == pytest.approx(
        sorted(np.roots([form[1, 1], 2 * form[0, 1], form[0, 0]])), abs=1e-3
    )
    assert (found.crossing, found.before, found.estimate) == (True, 1, pytest.approx(1 / 3))
    assert stretches([1.0, 1000.0], values, SETTINGS, log=True)[0].estimate == pytest.approx(10)


@pytest.mark.parametrize(
    ("means", "kinds", "words"),
    [
        ([1, 2, 1], [], "never changes"),
        ([0, 0.01, -0.01], [False], "No crossing is established; one is possible in scale 1 to 3"),
        ([1, -0.01, 1], [False], "No crossing is established"),
        ([1, -1, 1], [True, True], "It crosses at scale 1.5 "),
        ([1, -0.01, 0.01, -1], [True], "perhaps more than once"),
        ([0, 1, -1], [False, True], "Another is possible in 1 to"),
    ],
)
def test_no_crossing_or_several(means, kinds, words):
    found = stretches([1.0, 2.0, 3.0, 4.0][: len(means)], curve(means), SETTINGS, log=False)
    assert [each.crossing for each in found] == kinds
    assert words in describe(found, "scale")


def test_a_crossing_with_no_noise_is_a_point():
    (found,) = stretches([0.0, 1.0], curve([1, -2], sd=0), SETTINGS, log=False)
    assert found[:2] == pytest.approx((1 / 3, 1 / 3))


@given(st.integers(1, 3000), st.floats(0, 100), st.floats(0.001, 10), st.integers(1, 2000))
def test_the_stopping_rule_moves_on_or_has_a_reason_to_stop(blocks, widest, width, cap):
    after = next_blocks(blocks, widest, Precision(width, cap, "raw"))
    assert blocks <= after <= max(blocks, cap)
    assert (after == blocks) == (blocks >= cap or (blocks >= 8 and widest <= width))


def test_blocks_needed_are_those_of_the_usual_power_table():
    assert [blocks_to_detect(effect, 1) for effect in (0.2, -0.5, 0.8, 100)] == [199, 34, 15, 2]
    assert blocks_to_detect(0, 1) is blocks_to_detect(1e-9, 1) is None


def test_variance_components_recover_the_truth():
    rng = np.random.default_rng(3)
    parts = components(rng.normal(0, 1, (20_000, 1)) + rng.normal(0, 3**0.5, (20_000, 4)))
    assert (*parts, parts.between_share) == pytest.approx((1, 3, 0.25), rel=0.05)
    assert math.isnan(components(np.ones((5, 1))).between)


def test_doubtful_intervals_are_labelled():
    assert caution(np.array([10.0] * 30 + [12, 3000])) == "skewed"
    assert caution(np.full(8, 0.1)) == "no spread"
    assert caution(np.arange(8.0)) == ""
