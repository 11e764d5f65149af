"""The Wilson-Cowan circuit that networks predict.

With S(x) = 1 / (1 + exp(-slope (x - threshold))), and a stimulus s that is constant within each tick:

    tau_e dE/dt = -E + S_e(weight_e_to_e E + weight_i_to_e I + s)
    tau_i dI/dt = -I + S_i(weight_e_to_i E + weight_i_to_i I)
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import WIDTH, Floats, Lanes, compiled, load, store, zero
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne.channels import CIRCUIT
from brainless_engine.systems.pdne.tanh import tanh

Population = tuple[float, float, float, float, float]  # from E, from I, slope, threshold, time constant


@compiled
def _rate(population: Population, own: Lanes, e: Lanes, i: Lanes, amplitude: Lanes) -> Lanes:
    """Return the time derivative of a population's activity `own`."""
    from_e, from_i, slope, threshold, tau = population
    return (0.5 + 0.5 * tanh(0.5 * slope * (from_e * e + from_i * i + amplitude - threshold)) - own) / tau


def _integrate(amplitude: Floats, of_e: Population, of_i: Population, substeps: int, es: Floats, is_: Floats) -> None:
    """Fill `es` and `is_` from their first rows by Runge-Kutta 4. They are [tick, lane], like `amplitude`."""
    step, e, i = 1.0 / substeps, load(es, 0), load(is_, 0)
    for tick in range(len(amplitude) - 1):
        for _ in range(substeps):
            rate_e, rate_i, sum_e, sum_i = zero(), zero(), zero(), zero()
            for ahead, weight in ((0.0, 1.0), (0.5, 2.0), (0.5, 2.0), (1.0, 1.0)):
                at_e, at_i = e + ahead * step * rate_e, i + ahead * step * rate_i
                rate_e = _rate(of_e, at_e, at_e, at_i, load(amplitude, tick))
                rate_i = _rate(of_i, at_i, at_e, at_i, zero())
                sum_e, sum_i = sum_e + weight * rate_e, sum_i + weight * rate_i
            e, i = e + step / 6.0 * sum_e, i + step / 6.0 * sum_i
        store(es, tick + 1, e)
        store(is_, tick + 1, i)


@cache
def _kernel() -> Callable[..., None]:
    return kernel(_integrate, "wilson-cowan")


def circuit(amplitudes: Floats, settings: Settings, slowing: float = 1.0) -> Floats:
    """Simulate E and I as [stimulus, channel, tick], with both time constants multiplied by `slowing`."""
    names = ("weight_e_to_", "weight_i_to_", "slope_", "threshold_")
    of_e, of_i = ((*(settings[name + own] for name in names), slowing * settings[f"tau_{own}"]) for own in CIRCUIT)
    parts = []
    for first in range(0, len(amplitudes), WIDTH):
        amplitude = np.resize(amplitudes[first:], (WIDTH, amplitudes.shape[1])).T.copy()
        activity = np.full((2, *amplitude.shape), settings["start_activity"])
        _kernel()(amplitude, of_e, of_i, settings["substeps"], *activity)
        parts.append(activity.transpose(2, 0, 1))
    return np.concatenate(parts)[: len(amplitudes)]
