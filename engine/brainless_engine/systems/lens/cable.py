"""The cable: four branches of eight compartments that meet at a soma.

    C_i dv_i/dt = g sum_j (v_j - v_i) - l_i v_i + I_i(t) + a(v_i)

with j over the neighbours of node i. A compartment has C = E and l = 0.012 L, the soma has C = 2 and l = 0.024 L,
and g = 0.3 / E, for extent E and leak L. Amplification is a = 0.004 p^2 / (p^2 + 0.25^2) with p = max(v, 0), in the
compartments only. A tick is four forward Euler steps.

Node 8 b + k is compartment k of branch b, counted from the soma, and the soma comes last.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from math import nan
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.lens.scene import Four
from brainless_engine.systems.parameters import Settings

BRANCHES, LENGTH = 4, 8
SOMA = BRANCHES * LENGTH
TICKS, SUBSTEPS = 480, 4
INWARD = np.array([node - 1 if node % LENGTH else SOMA for node in range(SOMA)])  # each compartment's neighbour

INPUT = range(20, 150)  # the ticks in which some branch is fed
RETURN = range(260, 270)
WAITING = 200  # the tick at which what lingers is read
RETAINED = 250  # retention compares this tick with the end of the input


class Lens(NamedTuple):
    """The settings of the cable and its pulses. The defaults are the original lens."""

    extent: float = 1.0
    leak: float = 1.0
    context: bool = False
    delay: int = 24
    return_pulse: bool = False
    amplification: bool = False

    @classmethod
    def of(cls, settings: Settings) -> "Lens":
        return cls(*(settings[name] for name in cls._fields))

    @property
    def original(self) -> "Lens":
        """The original cable with this lens's switches and the default delay, so that no gap is due to a switch."""
        return Lens(context=self.context, return_pulse=self.return_pulse, amplification=self.amplification)

    @property
    def context_ticks(self) -> range:
        return range(100 + self.delay, 120 + self.delay)

    def phase(self, tick: int) -> str:
        """Name the part of the simulation that a tick belongs to."""
        if self.return_pulse and tick in RETURN:
            return "return"
        return "rest" if tick < INPUT.start else "input" if tick in INPUT else "waiting"


@dataclass(frozen=True, eq=False)
class Simulation:
    """The cable's response from rest. Arrays are [tick, node]. The currents of tick t give the voltages of t + 1."""

    lens: Lens
    currents: Floats
    voltages: Floats

    @property
    def soma(self) -> Floats:
        return self.voltages[:, SOMA]

    @cached_property
    def activity(self) -> Floats:
        """The activity A at each tick: the sum of squared voltages, without the soma."""
        return np.asarray(np.square(self.voltages[:, :SOMA]).sum(axis=1))

    @cached_property
    def slope(self) -> Floats:
        """The slope S at each tick: the largest voltage difference between neighbours, per unit of length."""
        steps = abs(self.voltages[:, :SOMA] - self.voltages[:, INWARD])
        return np.asarray(steps.max(axis=1) / (self.lens.extent / LENGTH))

    @property
    def retention(self) -> float:
        """The activity at tick RETAINED over that at the end of the input; NaN if there was none to retain."""
        return ratio(self.activity[RETAINED], self.activity[INPUT.stop])


def ratio(part: float, whole: float) -> float:
    """Divide `part` by `whole`, or return NaN if `whole` is 0."""
    return float(part / whole) if whole else nan


def currents(lens: Lens, x: Four, weights: Four) -> Floats:
    """Return the current that the inputs and pulses inject, as [tick, node]."""
    injected = np.zeros((TICKS + 1, SOMA + 1))
    for branch in range(BRANCHES):
        start = INPUT.start + 10 * branch
        injected[start : start + 100, LENGTH * branch + 6] = 0.1 * weights[branch] * x[branch]
    injected[lens.context_ticks, 4] = 0.04 * lens.context
    injected[RETURN, SOMA] = 0.15 * lens.return_pulse
    return injected


def _integrate(
    voltages: Floats, injected: Floats, net: Floats, extent: float, leak: float, gain: float, substeps: int
) -> None:
    """Fill `voltages` from its first row by Euler steps. `net` is scratch space for each node's net current."""
    conductance, step = 0.3 / extent, 1 / substeps
    for tick in range(TICKS):
        v = voltages[tick + 1]
        for node in range(SOMA + 1):
            v[node] = voltages[tick, node]
        for _ in range(substeps):
            net[SOMA] = injected[tick, SOMA] - 0.024 * leak * v[SOMA]
            for node in range(SOMA):
                inward = INWARD[node]
                axial, square = conductance * (v[inward] - v[node]), max(v[node], 0.0) ** 2
                net[node] = axial - 0.012 * leak * v[node] + injected[tick, node] + gain * square / (square + 0.25**2)
                net[inward] -= axial
            for node in range(SOMA):
                v[node] += step / extent * net[node]
            v[SOMA] += step / 2 * net[SOMA]


@cache
def _compiled() -> Callable[..., None]:
    return kernel(_integrate, "lens")


def simulate(lens: Lens, x: Four, weights: Four, substeps: int = SUBSTEPS) -> Simulation:
    """Simulate the cable with inputs `x` and these input weights.

    The first call in a process loads or compiles the kernel; later ones take a fraction of a millisecond.
    """
    injected = currents(lens, x, weights)
    voltages, gain = np.zeros_like(injected), 0.004 * lens.amplification
    _compiled()(voltages, injected, np.zeros(SOMA + 1), float(lens.extent), float(lens.leak), gain, substeps)
    return Simulation(lens, injected, voltages)


def departure(lens: Lens, x: Four, weights: Four, pulse: str) -> float:
    """Return how far the soma's response to a pulse with the other inputs exceeds its response to the pulse alone.

    `pulse` is `context`, read at tick 160 + delay, or `return_pulse`, read at tick 300.
    """
    without, alone = lens._replace(context=False), lens._replace(return_pulse=False)
    tick = 160 + lens.delay
    if pulse == "return_pulse":
        without, alone, tick = alone, without, 300
    runs = simulate(lens, x, weights), simulate(without, x, weights), simulate(alone, (0.0,) * BRANCHES, weights)
    together, rest, own = (float(run.soma[tick]) for run in runs)
    excess = together - rest - own
    return excess if abs(excess) > 1e-12 else 0.0  # a linear cable leaves only rounding, which must not get a sign
