import math

import autograd
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainless_engine.systems.ping import adam, forward, network, neurons
from brainless_engine.systems.ping.learner import Example, Learner
from tests.engine.systems.ping import reference
from tests.engine.systems.ping.small import built, dense, matrices, stripes


def shown(settings, count, rate=200):
    images, labels = stripes(count)
    rng = np.random.default_rng(1)
    return [network.draw_spikes(rng, image.ravel(), rate, settings) for image in images], labels


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"ei_strength": 1.0},
        {
            "ei_strength": 0.6,
            "ei_ratio": 1.0,
            "loop_sparsity": 0.3,
            "tau_gaba": 9.0,
            "e_refractory": 1,
            "i_refractory": 15,
        },
        {"ei_strength": 12.0, "input_weight": 100.0, "dt": 0.5, "duration": 101},  # x is far above 1
        {"ei_strength": 1.0, "dt": 0.25, "readout_weight": 50.0},
        {"ei_strength": 1.0, "dt": 0.04, "readout_weight": 50.0},
        {"ei_strength": 1.0, "loop_at": 8, "loop_until": 17},
        {"classes": 37},
    ],
)
def test_a_trial_matches_plain_numpy_spike_for_spike(changes):
    net, settings = built(**changes)
    trials, _ = shown(settings, 2)
    logits, _, e, i = reference.run(dense(trials), *matrices(net), settings)
    assert e.sum() > 50
    assert i.any() == bool(settings["ei_strength"])
    now = forward.activity(net, len(e))
    for place, spikes in enumerate(trials):
        forward.run(net, spikes, now)
        np.testing.assert_array_equal(forward.raster(net.e, now.e), e[:, place])
        np.testing.assert_array_equal(forward.raster(net.i, now.i), i[:, place])
        np.testing.assert_allclose(now.logits, logits[place], rtol=1e-5)
        rates = [each[:, place].mean() * 1000 / settings["dt"] for each in (e, i)]
        assert forward.rates(net, now, settings["duration"]) == pytest.approx(rates)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"spike_budget": 1.0, "damping": 1.0},
        {"ei_strength": 1.0, "gradient": "exact", "damping": 10.0, "loop_sparsity": 0.5},
        {"ei_strength": 1.0, "gradient": "mean", "damping": 10.0, "loop_sparsity": 0.5},
        {"ei_strength": 12.0, "gradient": "exact", "input_weight": 100.0, "dt": 0.5},
        {"ei_strength": 1.0, "dt": 0.04, "damping": 10.0},
        {"classes": 3},
        {"classes": 37, "ei_strength": 1.0, "spike_budget": 1.0, "damping": 10.0},
    ],
)
def test_the_gradient_matches_automatic_differentiation(changes):
    net, settings = built(**{"duration": 12, "input_weight": 12.0} | changes)
    trials, labels = shown(settings, 3)
    w_in, w_out, *loop = matrices(net)
    loss, expected = autograd.value_and_grad(reference.loss)((w_in, w_out), dense(trials), labels, loop, settings)
    examples = [Example(lambda each=each: each, label) for each, label in zip(trials, labels, strict=True)]
    metrics, totals = Learner(net, settings).gradient(examples)
    assert metrics.loss == pytest.approx(loss, rel=1e-5)
    assert bool(metrics.i_rate) == bool(settings["ei_strength"])
    for total, wanted in zip(totals, expected, strict=True):
        total = total.reshape(len(wanted), -1) / 3
        assert np.linalg.norm(total[:, : wanted.shape[1]] - wanted) < 1e-4 * np.linalg.norm(wanted)
        assert not total[:, wanted.shape[1] :].any()  # or padding would count in the gradient's norm


@pytest.mark.parametrize(("most", "cells"), [(forward.MOST_TRACED, 70), (250 * 40, 32), (1, 16)])
def test_traced_potentials_and_conductances_match_plain_numpy(monkeypatch, most, cells):
    monkeypatch.setattr(forward, "MOST_TRACED", most)
    net, settings = built(ei_strength=1.0, loop_at=10)
    (spikes,), states = shown(settings, 1)[0], []
    reference.run(dense([spikes]), *matrices(net), settings, states)
    traced = forward.traced(net, spikes, forward.activity(net, 250))
    assert traced.keys() == states[0].keys()
    for name, values in traced.items():
        assert values.shape == (250, cells if name.startswith("e") else 13)
        np.testing.assert_allclose(values, [each[name][0, :cells] for each in states], rtol=1e-4, atol=1e-6)
    assert not traced["e_inhibition"][:100].any()
    assert traced["e_inhibition"][-1].all()


def test_the_readouts_gradient_is_the_same_without_that_of_the_input():
    net, settings = built(ei_strength=1.0)
    examples = [Example(lambda each=each: each, label) for each, label in zip(*shown(settings, 6), strict=True)]
    (metrics, both), (alone, readout) = (Learner(net, settings).gradient(examples, each) for each in (True, False))
    assert metrics == alone == Learner(net, settings).assess(examples)
    assert (both[0].any(), both[1].any(), readout[0].any()) == (True, True, False)
    np.testing.assert_array_equal(readout[1], both[1])


@given(st.integers(1, 100), st.integers(1, 1000))
def test_a_refractory_period_is_the_nearest_whole_number_of_steps(steps_per_ms, tenths):
    dt = 1 / steps_per_ms
    net, _ = built(e_cells=1, i_cells=1, dt=dt, e_refractory=tenths, i_refractory=tenths)
    for population in (net.e, net.i):
        assert population.refractory * dt == pytest.approx(max(dt, tenths / 10), abs=0.5001 * dt)


def test_rates_logits_and_gradients_settle_as_the_step_shrinks():
    """Every step length is given the same input spikes, at the same times."""
    found = []
    for parts in (1, 2, 4):
        net, settings = built(dt=0.1 / parts, readout_weight=30.0)
        (coarse,), (label,) = shown(settings | {"dt": 0.1}, 1)
        spikes = network.Spikes(np.append(0, coarse.starts[1:].repeat(parts)), coarse.sources)
        metrics, totals = Learner(net, settings).gradient([Example(lambda spikes=spikes: spikes, label)])
        forward.run(net, spikes, now := forward.activity(net, len(spikes.starts) - 1))
        found.append([metrics.e_rate, now.logits.mean(), *map(np.linalg.norm, totals)])
    assert found[0][0] > 200  # so the refractory period matters
    assert found[1:] == [pytest.approx(found[0], rel=0.25)] * 2  # what is counted in steps changes severalfold


@given(st.floats(1e-4, 300))
def test_phi_and_the_decay_match_their_closed_forms(x):
    halvings = neurons.SMALL if x <= 1 / 8 else max(0, math.ceil(math.log2(x)))
    assert neurons._reciprocal_phi(x, halvings)[0] == pytest.approx(x / -math.expm1(-x), rel=1e-6)
    assert network.decay(x) == pytest.approx(math.exp(-x), rel=1e-12, abs=1e-13)


def test_inputs_fire_independently_in_proportion_to_their_grey_level():
    levels, settings = np.array([0, 51, 255, 255], np.uint8), {"dt": 0.1, "duration": 5000}
    spikes = dense([network.draw_spikes(np.random.default_rng(0), levels, 1000, settings)], 4)[:, 0]
    assert spikes.max() == 1
    assert spikes.mean(axis=0) == pytest.approx([0, 0.02, 0.1, 0.1], rel=0.08)
    together = np.mean(spikes[:, 2] * spikes[:, 3]), np.mean(spikes[1:, 2] * spikes[:-1, 2])
    assert together == pytest.approx((0.01, 0.01), rel=0.15)


@pytest.mark.parametrize(("level", "rate", "count"), [(0, 25, 0), (255, 0, 0), (255, 1e-300, 0), (255, 1000, 30)])
def test_inputs_that_never_or_always_fire(level, rate, count):
    levels = np.full(3, level, np.uint8)
    spikes = network.draw_spikes(np.random.default_rng(0), levels, rate, {"dt": 1, "duration": 10})
    assert (len(spikes.starts), spikes.starts[-1], len(spikes.sources)) == (11, count, count)


def test_weights_have_the_stated_means_and_sparsity():
    net, _ = built(e_cells=512, i_cells=128, input_weight=0.3, readout_weight=100.0, ei_strength=0.5)
    w_in, w_out, w_ei, w_ie = matrices(net)
    rectified = 5.1 * 0.9102 + 3.8 * 0.1621  # the mean of max(0, Normal(5.1, 3.8))
    sums = [each.sum(axis=0).mean() for each in (w_in, w_out, w_ei, w_ie)]
    assert sums == pytest.approx([0.3, 100 * rectified, 0.5, 1.0], rel=0.03)
    assert (w_in == 0).mean() == pytest.approx(0.95, abs=0.002)
    assert w_ie.std() / w_ie.mean() == pytest.approx(0.1, rel=0.02)


def test_adam_matches_its_textbook_form_with_clipping_and_dales_law():
    rng = np.random.default_rng(0)
    weights = [(0.02 * rng.random(shape)).astype(np.float32) for shape in ((5, 8), (2, 8))]
    moments = [np.zeros((2, *each.shape), np.float32) for each in weights]
    expected, first, second = np.vstack(weights).astype(float), 0, 0
    for done, size in enumerate([10, 0.01, 3, 0.1]):
        totals = [(size * rng.normal(size=each.shape)).astype(np.float32) for each in weights]
        assert adam.update(weights, moments, totals, 4, done, 0.01)
        gradient = np.vstack(totals) / 4
        gradient = gradient / max(1, np.linalg.norm(gradient))
        first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
        step = first / (1 - 0.9 ** (done + 1)) / (np.sqrt(second / (1 - 0.999 ** (done + 1))) + 1e-8)
        expected = np.maximum(0, expected - 0.01 * step)
    assert (expected == 0).any()
    totals[1][0, 0] = np.nan
    assert not adam.update(weights, moments, totals, 4, 4, 0.01)
    np.testing.assert_allclose(np.vstack(weights), expected, atol=1e-7)
