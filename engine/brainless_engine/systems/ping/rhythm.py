"""Measures how rhythmic the E cells' firing is, and its frequency. `volleys` counts E spikes, as [trial, step]."""

from math import nan

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, Singles

BAND = (5, 150)  # Hz, in which a peak is looked for
HIGHEST = 250  # Hz, up to which a spectrum is kept
LAGS = 100  # the longest lag of the autocorrelation, in ms
FEWEST_SPIKES = 20  # in a trial; with fewer, one chance pair and an empty trough would make a perfect rhythm
CLEAR = 0.7  # the contrast from which a spectrum's peak is taken for a rhythm


def spectrum(volleys: NDArray[np.int64], cells: int, duration: float) -> Singles:
    """Return the mean power density of the population's rate, in Hz²/Hz, at multiples of 1000/duration Hz."""
    steps = volleys.shape[1]
    window = np.hanning(steps + 1)[:-1]
    centred = volleys - volleys.mean(axis=1, keepdims=True)
    waves = np.fft.rfft(centred * window)[:, : int(HIGHEST * duration / 1000) + 1]
    scale = 2000 * steps / (cells**2 * duration * (window * window).sum())
    # In float32, which hides the last digits of the window's cosines, and they depend on the CPU.
    return np.asarray((waves.real**2 + waves.imag**2).mean(axis=0) * scale, np.float32)


def frequencies(power: Singles | Floats, duration: float) -> Floats:
    """Return the frequency of each bin of a spectrum, in Hz."""
    return np.arange(len(power)) * 1000.0 / duration


def peak(power: Singles | Floats, duration: float) -> float:
    """Find the frequency of the highest bin in `BAND`, refined by a parabola through it and its neighbours."""
    hz = frequencies(power, duration)
    top = int(np.where((hz >= BAND[0]) & (hz <= BAND[1]), power, -1).argmax())
    before, at, after = power[top - 1 : top + 2].tolist()
    bend = before - 2 * at + after
    return float((top + (min(0.5, max(-0.5, (before - after) / (2 * bend))) if bend else 0)) * 1000 / duration)


def contrasts(volleys: NDArray[np.int64], duration: int) -> Floats:
    """Return each trial's rhythm contrast: (lobe - trough)/(lobe + trough) of its autocorrelation.

    It is NaN if the autocorrelation has no trough, or if the trial has too few spikes.
    """
    counts = volleys.reshape(len(volleys), duration, -1).sum(axis=2)
    lags = range(1, min(LAGS, duration - 1) + 1)
    products = np.array([np.einsum("tb,tb->t", counts[:, lag:], counts[:, :-lag]) / (duration - lag) for lag in lags])
    products = np.vstack([products[:1], products])  # dividing by the squared mean would cancel in the contrast
    smooth = products[:-2] / 4 + products[1:-1] / 2 + products[2:] / 4  # [lag - 1, trial]
    troughs = (smooth[1:-1] < smooth[:-2]) & (smooth[1:-1] <= smooth[2:])
    place = troughs.argmax(axis=0) + 1, np.arange(len(volleys))
    trough, lobe = smooth[place], np.maximum.accumulate(smooth)[place]
    defined = troughs.any(axis=0) & (counts.sum(axis=1) >= FEWEST_SPIKES)
    return np.where(defined, lobe - trough, nan) / np.where(defined, lobe + trough, 1)


def measure(volleys: NDArray[np.int64], cells: int, duration: int) -> tuple[float, float, Singles]:
    """Return the trials' median contrast, their gamma frequency (NaN without a clear rhythm), and their spectrum."""
    each, power = contrasts(volleys, duration), spectrum(volleys, cells, duration)
    known = each[~np.isnan(each)]
    contrast = float(np.median(known)) if len(known) else nan
    clear = contrast >= CLEAR and 2 * len(known) > len(each)
    return contrast, peak(power, duration) if clear else nan, power
