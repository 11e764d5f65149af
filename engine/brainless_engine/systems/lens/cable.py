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

INPUT_END = 150  # the first tick without input. It is fixed, so that the read-outs below keep their meaning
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
    input_size: float = 0.1
    input_duration: int = 100
    input_stagger: int = 10
    context_size: float = 0.04
    context_duration: int = 20
    return_at: int = 260
    return_size: float = 0.15
    return_duration: int = 10

    @classmethod
    def of(cls, settings: Settings) -> "Lens":
        return cls(*(settings[name] for name in cls._fields))

    @property
    def original(self) -> "Lens":
        """The original cable and delay with this lens's pulses, so that no gap is due to a pulse being on or larger."""
        return self._replace(**{name: self._field_defaults[name] for name in ("extent", "leak", "delay")})

    @property
    def input_ticks(self) -> range:
        """The ticks from the start of the first branch's input to the end of the last one's."""
        return range(INPUT_END - self.input_duration - (BRANCHES - 1) * self.input_stagger, INPUT_END)

    @property
    def context_ticks(self) -> range:
        return range(100 + self.delay, 100 + self.delay + self.context_duration)

    @property
    def return_ticks(self) -> range:
        return range(self.return_at, self.return_at + self.return_duration)

    @property
    def fault(self) -> str:
        """Say what is wrong with `input_duration`, if the input would have to start before the run does."""
        return f"plus three times input_stagger must be at most {INPUT_END}" if self.input_ticks.start < 0 else ""

    def phase(self, tick: int) -> str:
        """Name the part of the simulation that a tick belongs to."""
        if self.return_pulse and tick in self.return_ticks:
            return "return"
        return "rest" if tick < self.input_ticks.start else "input" if tick < INPUT_END else "waiting"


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
        return ratio(self.activity[RETAINED], self.activity[INPUT_END])


def ratio(part: float, whole: float) -> float:
    """Divide `part` by `whole`, or return NaN if `whole` is 0."""
    return float(part / whole) if whole else nan


def currents(lens: Lens, x: Four, weights: Four) -> Floats:
    """Return the current that the inputs and pulses inject, as [tick, node]."""
    injected = np.zeros((TICKS + 1, SOMA + 1))
    for branch in range(BRANCHES):
        start = lens.input_ticks.start + lens.input_stagger * branch
        injected[start : start + lens.input_duration, LENGTH * branch + 6] = (
            lens.input_size * weights[branch] * x[branch]
        )
    injected[lens.context_ticks, 4] = lens.context_size * lens.context
    injected[lens.return_ticks, SOMA] = lens.return_size * lens.return_pulse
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

    `pulse` is `context`, read 40 ticks after its end, or `return_pulse`, read 30 ticks after its end.
    """
    without, alone = lens._replace(context=False), lens._replace(return_pulse=False)
    tick = lens.context_ticks.stop + 40
    if pulse == "return_pulse":
        without, alone, tick = alone, without, lens.return_ticks.stop + 30
    runs = simulate(lens, x, weights), simulate(without, x, weights), simulate(alone, (0.0,) * BRANCHES, weights)
    together, rest, own = (float(run.soma[tick]) for run in runs)
    excess = together - rest - own
    return excess if abs(excess) > 1e-12 else 0.0  # a linear cable leaves only rounding, which must not get a sign
