import numpy as np
import pytest
from scipy import signal

from brainless_engine.systems.ping import rhythm


def volleys(hz, depth, trials=20, mean=2.0):
    rng = np.random.default_rng(0)
    phase = 2 * np.pi * (hz * np.arange(2000) / 10_000 + rng.random((trials, 1)))
    return rng.poisson(mean * (1 + depth * np.cos(phase)))


def plain_contrast(steps):
    counts = steps.reshape(-1, 10).sum(axis=1)
    lagged = [np.mean(counts[lag:] * counts[:-lag]) / counts.mean() ** 2 for lag in (1, *range(1, 101))]
    smooth = {lag: np.dot(lagged[lag - 1 : lag + 2], [0.25, 0.5, 0.25]) for lag in range(1, 100)}
    trough = next(lag for lag in range(2, 99) if smooth[lag - 1] > smooth[lag] <= smooth[lag + 1])
    lobe = max(smooth[lag] for lag in range(1, trough + 1))
    return (lobe - smooth[trough]) / (lobe + smooth[trough])


@pytest.mark.parametrize("depth", [0, 0.5, 1])
def test_the_contrast_follows_its_definition(depth):
    given = volleys(43, depth, mean=20.0)
    found = rhythm.contrasts(given, 200)
    assert found == pytest.approx([plain_contrast(each) for each in given])
    assert np.median(found) == pytest.approx(depth**2 / 2, abs=0.03)  # a sinusoid's autocorrelation


def test_the_spectrum_is_a_hann_periodogram_of_the_rate_and_its_peak_falls_between_bins():
    given = volleys(43, 1)
    hz, expected = signal.periodogram(given / (64 * 1e-4), 10_000, "hann")
    power = rhythm.spectrum(given, 64, 200)
    np.testing.assert_allclose(power[1:], expected.mean(axis=0)[1:51], rtol=1e-6)
    np.testing.assert_allclose(rhythm.frequencies(power, 200), hz[:51])
    assert rhythm.peak(power, 200) == pytest.approx(43, abs=0.7)


def test_a_frequency_is_given_only_for_a_clear_rhythm():
    pulses = np.tile(np.r_[np.full(40, 3), np.zeros(210, int)], (5, 8))
    assert rhythm.measure(pulses, 64, 200)[:2] == pytest.approx((1, 40), abs=0.1)
    lone_pair = np.zeros((5, 2000), int)
    lone_pair[:, [100, 110]] = 1
    for given in (volleys(43, 0.5), 0 * pulses, lone_pair, np.vstack([pulses[:1], lone_pair])):
        assert np.isnan(rhythm.measure(given, 64, 200)[1])
