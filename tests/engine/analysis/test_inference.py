"""Bands, crossings, the stopping rule, power and variance, against closed forms and a known truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from brainless_engine.analysis.bootstrap import caution
from brainless_engine.analysis.crossings import describe, stretches
from brainless_engine.analysis.decisions import next_blocks
from brainless_engine.analysis.precision import blocks_to_detect, cautious_sd, components
from brainless_engine.analysis.spread import Spread
from brainless_engine.analysis.verdicts import Reading, judge
from brainless_engine.plan.schema import Precision
from tests.engine.analysis import simulated

UNGUARDED = Spread(-np.inf, np.inf, 0.0)


@pytest.mark.parametrize("blocks", [8, 32])
@pytest.mark.parametrize("method", [simulated.pointwise, simulated.band, simulated.crossing, simulated.stop])
def test_coverage(method, blocks):
    """With 600 repeats the figure is good to about 1%."""
    assert 0.92 <= simulated.coverage(method, blocks, 600, resamples=500) <= 0.975


def unguarded_stretches(levels, values, log):
    return stretches(levels, values, np.zeros(len(levels)), Reading(1), log)


def curve(means, sd=0.1, blocks=6):
    """Blocks with exactly these means."""
    noise = np.random.default_rng(2).standard_normal((len(means), blocks))
    return np.array(means)[:, None] + sd * (noise - noise.mean(axis=1, keepdims=True))


def test_a_crossing_is_fiellers_interval():
    values = curve([0.5, -1.0])
    (found,) = unguarded_stretches([0.0, 1.0], values, log=False)
    a, b = values[0], values[1] - values[0]
    form = np.outer([a.mean(), b.mean()], [a.mean(), b.mean()]) - stats.t.ppf(0.975, 5) ** 2 * np.cov(a, b) / 6
    assert [found.low, found.high] == pytest.approx(
        sorted(np.roots([form[1, 1], 2 * form[0, 1], form[0, 0]])), abs=1e-3
    )
    assert (found.crossing, found.before, found.estimate) == (True, 1, pytest.approx(1 / 3))
    assert unguarded_stretches([1.0, 1000.0], values, log=True)[0].estimate == pytest.approx(10)


@pytest.mark.parametrize(
    ("means", "kinds", "words"),
    [
        ([1, 2, 1], [], ""),
        ([0, 0.01, -0.01], [False], ""),
        ([1, -0.01, 1], [False], ""),
        ([1, -1, 1], [True, True], "A straight line between levels crosses at scale 1.5 ("),
        ([1, -0.01, 0.01, -1], [True], "A straight line between levels crosses in scale 1."),
        ([0, 1, -1], [False, True], "A straight line between levels crosses at scale 2.5 ("),
    ],
)
def test_no_crossing_or_several(means, kinds, words):
    found = unguarded_stretches([1.0, 2.0, 3.0, 4.0][: len(means)], curve(means), log=False)
    assert [each.crossing for each in found] == kinds
    assert describe(found, "scale").startswith(words)
    assert bool(describe(found, "scale")) == any(kinds)


def test_a_line_between_two_unclear_levels_is_not_taken_for_a_verdict():
    """Their noise cancels half-way, where the line alone would be clearly above 0."""
    noise = curve([0], sd=1)[0]
    values = np.array([curve([-1])[0], 0.1 + noise, 0.1 - noise])
    assert [each.crossing for each in unguarded_stretches([1.0, 2.0, 3.0], values, log=False)] == [False]


def test_a_crossing_with_no_noise_is_a_point():
    (found,) = unguarded_stretches([0.0, 1.0], curve([1, -2], sd=0), log=False)
    assert found[:2] == pytest.approx((1 / 3, 1 / 3))


@given(st.integers(1, 3000), st.floats(0, 100), st.floats(0.001, 10), st.integers(1, 2000))
def test_the_stopping_rule_moves_on_or_has_a_reason_to_stop(blocks, widest, width, cap):
    after = next_blocks(blocks, widest, Precision(width, cap, "raw"))
    assert blocks <= after <= max(blocks, cap)
    assert (after == blocks) == (blocks >= cap or (blocks >= 8 and widest <= width))


def test_blocks_needed_are_those_of_the_usual_power_table():
    assert [blocks_to_detect(effect, 1, UNGUARDED, 1) for effect in (0.2, -0.5, 0.8, 100)] == [199, 34, 15, 2]
    assert blocks_to_detect(0, 1, UNGUARDED, 1) is blocks_to_detect(1e-9, 1, UNGUARDED, 1) is None


@pytest.mark.parametrize(("jump", "among"), [(0.0, 44), (3.0, 1), (3.0, 44)])
def test_the_blocks_needed_give_a_verdict_four_times_in_five(jump, among):
    spread = Spread(-np.inf, np.inf, jump)
    blocks = blocks_to_detect(0.4, 1, spread, among)
    values = np.random.default_rng(0).normal(0.4, 1, (4000, blocks))
    found = np.mean([each.side == 1 for each in judge(values, [spread] * len(values), Reading(among))])
    assert found == pytest.approx(0.8, abs=0.03)


def test_a_pilot_that_misses_the_rare_blocks_does_not_understate_their_spread():
    """One block in twenty lies a whole jump away, and two pilots in three have none."""
    pilots = (np.random.default_rng(0).random((500, 8)) < 0.05).astype(float)
    assert min(cautious_sd(each, Spread(0, 1, 1)) for each in pilots) > (0.05 * 0.95) ** 0.5
    normal = np.random.default_rng(0).standard_normal((4000, 8))
    assert np.mean([cautious_sd(each, UNGUARDED) > 1 for each in normal]) == pytest.approx(0.9, abs=0.02)


def test_variance_components_recover_the_truth():
    rng = np.random.default_rng(3)
    trials = rng.normal(0, 1, (20_000, 1)) + rng.normal(0, 3**0.5, (20_000, 4))
    parts = components(trials.mean(axis=1), trials.var(axis=1, ddof=1).mean(), 4)
    assert (*parts, parts.between_share) == pytest.approx((1, 3, 0.25), rel=0.05)


def test_doubtful_intervals_are_labelled():
    assert caution(np.array([10.0] * 30 + [12, 3000])) == "skewed"
    assert caution(np.full(8, 0.1)) == "no spread"
    assert caution(np.arange(8.0)) == ""
