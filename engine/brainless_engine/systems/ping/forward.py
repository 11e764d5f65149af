"""Simulates one trial of the network. In each step:

    g ← g·exp(-dt/τ) + the weights of the spikes that arrive: the input's at once, the loop's a step later
    u = v + h·J·φ(x),  J = g_L(E_L - v) + g_e(E_e - v) + g_i(E_i - v),  x = h(g_L + g_e + g_i),  φ(x) = (1 - e^-x)/x
    a cell that is not refractory fires if u reaches the threshold; v ← u if it is free and silent, and rest otherwise
    y = β·o + κ·s_E·W_out,  o ← y,  and then at each tick of 0.1 ms that ends in the step, o ← o - 1 where o ≥ 1

The logits are the mean of y. Only spikes touch the weights, and the cells advance eight at a time.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine import kernels
from brainless_engine.kernels import lanes
from brainless_engine.kernels.lanes import WIDTH, Singles, aligned, compiled, load, lowest, store, where
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.ping.network import (
    CLASSES,
    OUTPUT_ROWS,
    WORD,
    Network,
    Population,
    Spikes,
    steps_of,
    ticks_in,
    timed,
    volley,
)
from brainless_engine.systems.ping.neurons import (
    EXCITATION,
    FREE,
    INHIBITION,
    POTENTIAL,
    SEGMENT,
    integrate,
    live_rows,
    place_of,
    receive,
)

NEGLIGIBLE = 1e-12  # what has decayed this far is set to 0 before it can become denormal, which is slow
NOTHING = aligned(0, np.float32)


class Activity(NamedTuple):
    """The state, spikes and readout of a trial. Its arrays can be used again for the next trial."""

    state: Singles  # [(row + 2) × field, lane]
    firing: NDArray[np.uint8]  # [row]: a bit for each cell that fires in this step, E and then I
    words: NDArray[np.uint64]  # the same memory
    e: Spikes
    i: Spikes
    readout: Singles  # [step × output row, lane]: y
    totals: Singles  # [output row, lane]: its sum

    @property
    def logits(self) -> NDArray[np.float64]:
        return self.totals.ravel()[:CLASSES].astype(np.float64) / steps_in(self)


def activity(network: Network, steps: int) -> Activity:
    """Allocate the arrays for trials of that many steps."""
    rows = network.e.rows + network.i.rows
    firing = np.zeros(rows, np.uint8)
    e, i = (  # with room for every cell to fire as often as it can
        Spikes(np.zeros(steps + 1, np.int64), np.zeros(cells.cells * -(-steps // cells.refractory), np.uint16))
        for cells in (network.e, network.i)
    )
    state, readout, totals = (aligned(size, np.float32) for size in (place_of(rows), steps * OUTPUT_ROWS, OUTPUT_ROWS))
    return Activity(state, firing, firing.view(np.uint64), e, i, readout, totals)


@compiled
def steps_in(now: Activity) -> int:
    return len(now.e.starts) - 1


@compiled
def _list_spikes(cells: Population, now: Activity, own: Spikes, step: int) -> None:
    """Append the cells whose bits are set in `now.firing` to a population's spikes."""
    end, first = np.uint64(own.starts[step]), cells.first * WIDTH // WORD
    for place in range(cells.rows * WIDTH // WORD):
        word = now.words[np.uint64(first + place)]
        while word:
            own.sources[end] = place * WORD + lowest(word)
            word &= word - np.uint64(1)
            end += np.uint64(1)
    own.starts[step + 1] = end


@compiled
def _fire(cells: Population, now: Activity, own: Spikes, step: int, listed: bool) -> None:
    """Reset the cells that fire in this step and make them refractory. Record their spikes unless already `listed`."""
    if not listed:
        _list_spikes(cells, now, own, step)
    for place in volley(own, step):
        cell = own.sources[place]
        at, lane = place_of(cells.first + cell // WIDTH), cell % WIDTH
        now.state[np.uint64(at + POTENTIAL), lane] = 0
        now.state[np.uint64(at + FREE), lane] = step + cells.refractory


@compiled
def _read_out(network: Network, now: Activity, step: int) -> None:
    """Advance the readout units by one step, with the E spikes of that step."""
    ticks = ticks_in(network, step - 1)
    low = high = lanes.singles(0.0)
    for place in volley(now.e, step):
        cell = now.e.sources[place]
        low, high = low + load(network.w_out, 2 * cell), high + load(network.w_out, 2 * cell + 1)
    for row in range(OUTPUT_ROWS):
        y = load(now.readout, (step - 1) * OUTPUT_ROWS + row) if step else lanes.singles(0.0)
        for _ in range(ticks):
            y = where(y >= 1.0, y - 1.0, where(y > NEGLIGIBLE, y, 0.0))
        y = y * network.beta + (high if row else low) * network.kappa
        store(now.readout, step * OUTPUT_ROWS + row, y)
        store(now.totals, row, load(now.totals, row) + y)


@compiled
def advance(network: Network, spikes: Spikes, now: Activity, segment: int, tape: Singles, taped: bool) -> None:
    """Run one segment of steps. A `taped` one is being run again for the backward pass, so its spikes are known."""
    e, i, state = network.e, network.i, now.state
    for step in range(segment * SEGMENT, min((segment + 1) * SEGMENT, steps_in(now))):
        receive(state, e, EXCITATION, network.w_in, spikes, step, e.h)
        if network.ei:
            integrate(network, e, state, now.firing, step, tape, taped, True)
            integrate(network, i, state, now.firing, step, tape, taped, False)
            _fire(i, now, now.i, step, taped)
            receive(state, e, INHIBITION, network.w_ie, now.i, step, e.h * network.ie)
        else:
            integrate(network, e, state, now.firing, step, tape, taped, False)
        _fire(e, now, now.e, step, taped)
        if network.ei:
            receive(state, i, EXCITATION, network.w_ei, now.e, step, i.h * network.ei)
        if not taped:
            _read_out(network, now, step)


def _run(network: Network, spikes: Spikes, now: Activity, saved: Singles) -> None:
    """Run every segment of a trial. Before each, set negligible state to 0, and copy it to `saved` unless empty."""
    state = now.state
    for segment in range(-(-steps_in(now) // SEGMENT)):
        for row in range(live_rows(network)):
            value = load(state, row)
            value = value - where(abs(value) < NEGLIGIBLE, value, 0.0)  # a plain choice becomes a slow masked store
            store(state, row, value)
            if len(saved):
                store(saved, segment * len(state) + row, value)
        advance(network, spikes, now, segment, saved, False)


@cache
def _kernel() -> Any:
    return kernels.kernel(_run, "ping-forward")


def run(network: Network, spikes: Spikes, now: Activity, saved: Singles = NOTHING) -> None:
    """Fill `now` with a trial from rest, and `saved`, if given, with the state before each segment."""
    for array in (now.state, now.totals):
        array.fill(0)
    for cells in (network.e, network.i):  # padding is refractory for ever, so that it takes no gradient
        padding = np.arange(cells.cells, cells.rows * WIDTH)
        now.state[place_of(cells.first + padding // WIDTH) + FREE, padding % WIDTH] = np.inf
    _kernel()(network, spikes, now, saved)


def rates(network: Network, now: Activity, duration: float) -> tuple[float, float]:
    """Return the mean firing rates of the E and of the I cells, in Hz."""
    e, i = int(now.e.starts[-1]), int(now.i.starts[-1])
    return 1000 * e / (network.e.cells * duration), 1000 * i / (network.i.cells * duration)


def raster(cells: Population, spikes: Spikes) -> NDArray[np.bool_]:
    """Return whether each cell fired in each step, as [step, cell]."""
    fired = np.zeros((len(spikes.starts) - 1, cells.cells), np.bool_)
    fired[timed(spikes)] = True
    return fired


def seconds_of(settings: Settings) -> float:
    """Estimate roughly how long one trial takes on a 3 GHz AVX2 core."""
    cells = settings["e_cells"] + (0.4 * settings["e_cells"] + settings["i_cells"]) * (settings["ei_strength"] > 0)
    return float(1.5e-4 + steps_of(settings) * (6e-8 + 5e-10 * cells))
