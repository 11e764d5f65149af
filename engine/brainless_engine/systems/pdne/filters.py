"""The unrelated control's targets: a filter of the stimulus for each channel, coupled to nothing else.

Each squares the stimulus and smooths it with a leaky integrator, which gives it a spectrum like that of E or I. A chain
of all-pass sections then shifts its phase, without changing that spectrum, until it hardly correlates with either.
"""

from itertools import cycle

import numpy as np

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne.channels import channels

# A longer chain is harder to predict. These lengths make the two channels about as hard as the default circuit's.
SECTIONS = (5, 3)  # which the channels take in turn
LAG = 1.4  # the sum of a chain's time constants, over tau_e or unrelated_tau
_USUAL_AMPLITUDE = 3.0  # only keeps the targets near the size of E and I


def _pole(tau: float) -> float:
    """Approximate exp(-1 / tau), by arithmetic that gives the same bits on every machine."""
    return (2 * tau - 1) / (2 * tau + 1)


def _section(signal: Floats, pole: float, now: float, before: float) -> Floats:
    """Filter a signal x [tick, stimulus] from rest: y[t] = pole y[t - 1] + now x[t] + before x[t - 1]."""
    filtered = now * signal
    filtered[1:] += before * signal[:-1]
    for tick in range(1, len(signal)):
        filtered[tick] += pole * filtered[tick - 1]
    return filtered


def filtered(stimuli: Floats, settings: Settings) -> Floats:
    """Filter stimuli [stimulus, input, tick] into targets [stimulus, channel, tick], from fast to slow."""
    tau, signals = settings["unrelated_tau" if "unrelated_tau" in settings else "tau_e"], []
    power = np.square(stimuli / _USUAL_AMPLITUDE).sum(axis=1).T
    factors = np.linspace(settings["fast_factor"], settings["slow_factor"], len(channels(settings)))
    for factor, sections in zip(factors.tolist(), cycle(SECTIONS)):
        pole = _pole(factor * tau)
        signal = _section(power, pole, 0, 1 - pole)
        pole = _pole(LAG * tau / sections)
        for _ in range(sections):
            signal = _section(signal, pole, -pole, 1)
        signals.append(signal.T)
    return np.stack(signals, axis=1)
