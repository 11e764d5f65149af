"""The unrelated control's targets: two filters of the stimulus, neither coupled to the other or to the circuit.

Each squares the stimulus and smooths it with a leaky integrator, which gives it a spectrum like that of E or I. A chain
of all-pass sections then shifts its phase, without changing that spectrum, until it hardly correlates with either.
"""

import numpy as np

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.parameters import Settings

# A longer chain is harder to predict. These lengths make the two channels about as hard as the default circuit's.
SECTIONS = {"fast_factor": 5, "slow_factor": 3}
LAG = 1.4  # the sum of a chain's time constants, over tau_e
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


def filtered(amplitudes: Floats, settings: Settings) -> Floats:
    """Filter stimuli [stimulus, tick] into the two targets, as [stimulus, channel, tick]."""
    channels = []
    for factor, sections in SECTIONS.items():
        pole = _pole(settings[factor] * settings["tau_e"])
        signal = _section(np.square(amplitudes.T / _USUAL_AMPLITUDE), pole, 0, 1 - pole)
        pole = _pole(LAG * settings["tau_e"] / sections)
        for _ in range(sections):
            signal = _section(signal, pole, -pole, 1)
        channels.append(signal.T)
    return np.stack(channels, axis=1)
