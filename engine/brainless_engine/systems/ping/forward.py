"""Simulates one trial of the network. In each step:

    g ← g·exp(-dt/τ) + the weights of the spikes that arrive: the input's at once, the loop's a step later
    u = v + h·J·φ(x),  J = g_L(E_L - v) + g_e(E_e - v) + g_i(E_i - v),  x = h(g_L + g_e + g_i),  φ(x) = (1 - e^-x)/x
    a cell that is not refractory fires if u reaches the threshold; v ← u if it is free and silent, and rest otherwise
    y = β·o + κ·s_E·W_out,  o ← y,  and then at each tick of 0.1 ms that ends in the step, o ← o - 1 where o ≥ 1

The logits are the mean of y. Only spikes touch the weights, and the cells advance sixteen at a time.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine import kernels
from brainless_engine.kernels.lanes import Singles, compiled, load, lowest, store, where, zero
from brainless_engine.kernels.tiles import Bits, popcount, tiled
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.ping.network import (
    LAYOUT,
    REST,
    WIDTH,
    WORD,
    Network,
    Population,
    Spikes,
    allocate,
    output_rows,
    steps_of,
    ticks_in,
    timed,
    volley,
)
from brainless_engine.systems.ping.neurons import (
    EXCITATION,
    FIELDS,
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
NOTHING = allocate(0)
MOST_TRACED = 2**19  # steps × cells of one quantity in a trace, which is 256 cells of a usual trial
AHEAD = 3  # the spikes of a word that are listed without asking whether it has that many


class Activity(NamedTuple):
    """The state, spikes and readout of a trial. Its arrays can be used again for the next trial."""

    state: Singles  # [(row + 2) × field, lane]
    firing: Bits  # a bit for each cell that fires in this step, E and then I
    e: Spikes
    i: Spikes
    readout: Singles  # [step × output row, lane]: y
    totals: Singles  # [output row, lane]: its sum
    classes: int

    @property
    def logits(self) -> NDArray[np.float64]:
        return self.totals.ravel()[: self.classes].astype(np.float64) / steps_in(self)


def activity(network: Network, steps: int) -> Activity:
    """Allocate the arrays for trials of that many steps."""
    rows, outputs = network.e.rows + network.i.rows, output_rows(network.classes)
    e, i = (  # with room for every cell to fire as often as it can
        Spikes(np.zeros(steps + 1, np.int64), np.zeros(cells.cells * -(-steps // cells.refractory) + AHEAD, np.uint16))
        for cells in (network.e, network.i)
    )
    state, readout, totals = map(allocate, (place_of(rows), steps * outputs, outputs))
    return Activity(state, np.zeros(rows * WIDTH // WORD, np.int64), e, i, readout, totals, network.classes)


@compiled
def steps_in(now: Activity) -> int:
    return len(now.e.starts) - 1


@compiled
def _list_spikes(cells: Population, now: Activity, own: Spikes, step: int) -> None:
    """Append the cells whose bits are set in `now.firing` to a population's spikes.

    The processor cannot foresee how many spikes a word has, and a wrong guess costs more than writing a few too many.
    """
    end, first = own.starts[step], cells.first * WIDTH // WORD
    for place in range(cells.rows * WIDTH // WORD):
        word, at = now.firing[np.uint64(first + place)], end
        end += popcount(word)
        while True:
            for _ in range(AHEAD):
                own.sources[np.uint64(at)] = place * WORD + lowest(word)
                word, at = word & (word - 1), at + 1
            if not word:
                break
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
    ticks, rows = ticks_in(network, step - 1), output_rows(network.classes)
    for row in range(rows):
        arriving = zero(now.readout)
        for place in volley(now.e, step):
            arriving = arriving + load(network.w_out, now.e.sources[place] * rows + row)
        y = load(now.readout, (step - 1) * rows + row) if step else zero(now.readout)
        for _ in range(ticks):
            y = where(y >= 1.0, y - 1.0, where(y > NEGLIGIBLE, y, 0.0))
        y = y * network.beta + arriving * network.kappa
        store(now.readout, step * rows + row, y)
        store(now.totals, row, load(now.totals, row) + y)


@compiled
def _watch(network: Network, state: Singles, watched: Singles, steps: int, step: int) -> None:
    """Copy the state of each population's first cells to `watched`: [step × population × row × field, lane]."""
    size = len(watched) // (2 * steps)
    for side, cells in enumerate((network.e, network.i)):
        for row in range(min(size, cells.rows * FIELDS)):
            store(watched, (2 * step + side) * size + row, load(state, place_of(cells.first) + row))


@compiled
def advance(network: Network, spikes: Spikes, now: Activity, segment: int, tape: Singles, taped: bool) -> None:
    """Run one segment of steps. A `taped` one is being run again for the backward pass, so its spikes are known.

    For one that is not, `tape` is empty, or else takes the states of the cells that a trace watches.
    """
    e, i, state = network.e, network.i, now.state
    for step in range(segment * SEGMENT, min((segment + 1) * SEGMENT, steps_in(now))):
        receive(state, e, EXCITATION, network.w_in, spikes, step, e.h)
        if not taped and len(tape):
            _watch(network, state, tape, steps_in(now), step)
        if network.ei:
            integrate(network, e, state, now.firing, step, tape, taped, True)
            integrate(network, i, state, now.firing, step, tape, taped, False)
            _fire(i, now, now.i, step, taped)
        else:
            integrate(network, e, state, now.firing, step, tape, taped, False)
        _fire(e, now, now.e, step, taped)
        if network.ei and network.loop_at <= step < network.loop_until:
            receive(state, e, INHIBITION, network.w_ie, now.i, step, e.h * network.ie)
            receive(state, i, EXCITATION, network.w_ei, now.e, step, i.h * network.ei)
        if not taped:
            _read_out(network, now, step)


@compiled
def clear(array: Singles) -> None:
    """Set every row of an array to 0."""
    for row in range(len(array)):
        store(array, row, zero(array))


@compiled
def simulate(network: Network, spikes: Spikes, now: Activity, saved: Singles, watched: Singles) -> None:
    """Run a trial from rest. Before each segment, set negligible state to 0, and copy it to `saved` unless empty."""
    state = now.state
    clear(state)
    clear(now.totals)
    for cells in (network.e, network.i):  # padding is refractory for ever, so that it takes no gradient
        for cell in range(cells.cells, cells.rows * WIDTH):
            state[place_of(cells.first + cell // WIDTH) + FREE, cell % WIDTH] = np.inf
    for segment in range(-(-steps_in(now) // SEGMENT)):
        for row in range(live_rows(network)):
            value = load(state, row)
            value = value - where(abs(value) < NEGLIGIBLE, value, 0.0)  # a plain choice becomes a slow masked store
            store(state, row, value)
            if len(saved):
                store(saved, segment * len(state) + row, value)
        advance(network, spikes, now, segment, watched, False)


def _run(*arguments: Any) -> None:
    simulate(*tiled(arguments, LAYOUT))


@cache
def _kernel() -> Any:
    return kernels.kernel(_run, "ping-forward")


def run(network: Network, spikes: Spikes, now: Activity, watched: Singles = NOTHING) -> None:
    """Fill `now` with a trial from rest, and `watched`, if given, with the state of some cells in every step."""
    _kernel()(network, spikes, now, NOTHING, watched)


def rates(network: Network, now: Activity, duration: float) -> tuple[float, float]:
    """Return the mean firing rates of the E and of the I cells, in Hz."""
    e, i = int(now.e.starts[-1]), int(now.i.starts[-1])
    return 1000 * e / (network.e.cells * duration), 1000 * i / (network.i.cells * duration)


def raster(cells: Population, spikes: Spikes) -> NDArray[np.bool_]:
    """Return whether each cell fired in each step, as [step, cell]."""
    fired = np.zeros((len(spikes.starts) - 1, cells.cells), np.bool_)
    fired[timed(spikes)] = True
    return fired


def traced(network: Network, spikes: Spikes, now: Activity) -> dict[str, Singles]:
    """Run a trial, and return the potentials in mV and conductances in µS of its first cells, as [step, cell].

    A potential is that at the start of a step, and a conductance is that which acts during it.
    """
    steps = steps_in(now)
    rows = min(max(1, MOST_TRACED // (steps * WIDTH)), max(network.e.rows, network.i.rows))
    run(network, spikes, now, watched := allocate(steps * 2 * rows * FIELDS))
    e, i = watched.reshape(steps, 2, rows, FIELDS, WIDTH).transpose(1, 3, 0, 2, 4).reshape(2, FIELDS, steps, -1)
    e, i = e[..., : network.e.cells], i[..., : network.i.cells]
    return {
        "e_voltage": e[POTENTIAL] + np.float32(REST),
        "e_excitation": e[EXCITATION] / network.e.h,
        "e_inhibition": e[INHIBITION] / network.e.h,
        "i_voltage": i[POTENTIAL] + np.float32(REST),
        "i_excitation": i[EXCITATION] / network.i.h,
    }


def seconds_of(settings: Settings) -> float:
    """Estimate roughly how long one trial takes on an AVX-512 core."""
    cells = settings["e_cells"] + (0.4 * settings["e_cells"] + settings["i_cells"]) * (settings["ei_strength"] > 0)
    return float(1e-4 + steps_of(settings) * (4e-8 + 2.5e-10 * cells))
