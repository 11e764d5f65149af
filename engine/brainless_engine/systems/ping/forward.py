"""One trial of the network. In each step:

    g ← g·exp(-dt/τ) + the weights of the spikes that arrive: the input's at once, the loop's a step later
    u = v + h·J·φ(x),  J = g_L(E_L - v) + g_e(E_e - v) + g_i(E_i - v),  x = h(g_L + g_e + g_i),  φ(x) = (1 - e^-x)/x
    a cell that is not refractory fires if u reaches the threshold; v ← u if it is free and silent, and rest otherwise
    y = β·o + κ·s_E·W_out,  o ← y - 1 where y ≥ 1, and y elsewhere

The logits are the mean of y. Only spikes touch the weights, and the cells advance eight at a time.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.systems import lanes
from brainless_engine.systems.lanes import WIDTH, Singles, aligned, compiled, load, lowest, store, where
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.ping.cells import (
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
from brainless_engine.systems.ping.network import (
    CLASSES,
    OUTPUT_ROWS,
    WORD,
    Network,
    Population,
    Spikes,
    steps_of,
)

NEGLIGIBLE = 1e-12  # what has decayed this far is set to 0 before it can become denormal, which is slow
NOTHING = aligned(0, np.float32)


class Activity(NamedTuple):
    """What a trial leaves behind. It can be used again for the next."""

    state: Singles  # [(row + 2) × field, lane]
    raster: NDArray[np.uint8]  # [step, row]: a bit for each cell, E and then I
    words: NDArray[np.uint64]  # the same memory
    fired: NDArray[np.int64]  # scratch: the cells of one step
    volleys: NDArray[np.int64]  # [step]: E spikes
    counts: NDArray[np.int64]  # [cell]: spikes
    readout: Singles  # [step × output row, lane]: y
    totals: Singles  # [output row, lane]: its sum

    @property
    def logits(self) -> NDArray[np.float64]:
        return self.totals.ravel()[:CLASSES].astype(np.float64) / len(self.volleys)


def activity(network: Network, steps: int) -> Activity:
    rows = network.e.rows + network.i.rows
    raster = np.zeros((steps, rows), np.uint8)
    fired, volleys, counts = (np.zeros(size, np.int64) for size in (rows * WIDTH, steps, rows * WIDTH))
    state, readout, totals = (aligned(size, np.float32) for size in (place_of(rows), steps * OUTPUT_ROWS, OUTPUT_ROWS))
    return Activity(state, raster, raster.view(np.uint64), fired, volleys, counts, readout, totals)


@compiled
def list_spikes(cells: Population, now: Activity, step: int) -> int:
    """Put in `now.fired` the cells of a population that fired in that step, and count them."""
    count, first = 0, cells.first * WIDTH // WORD
    for place in range(cells.rows * WIDTH // WORD):
        word = now.words[step, first + place]
        while word:
            now.fired[count] = place * WORD + lowest(word)
            word &= word - np.uint64(1)
            count += 1
    return count


@compiled
def _fire(cells: Population, now: Activity, step: int) -> int:
    count = list_spikes(cells, now, step)
    for cell in now.fired[:count]:
        at, lane = place_of(cells.first + cell // WIDTH), cell % WIDTH
        now.state[at + POTENTIAL, lane] = 0
        now.state[at + FREE, lane] = step + cells.refractory
    return count


@compiled
def _read_out(network: Network, now: Activity, step: int, count: int) -> None:
    low = high = lanes.singles(0.0)
    for cell in now.fired[:count]:
        low, high = low + load(network.w_out, 2 * cell), high + load(network.w_out, 2 * cell + 1)
        now.counts[cell] += 1
    for row in range(OUTPUT_ROWS):
        y = load(now.readout, (step - 1) * OUTPUT_ROWS + row) if step else lanes.singles(0.0)
        y = where(y >= 1.0, y - 1.0, where(y > NEGLIGIBLE, y, 0.0)) * network.beta
        y = y + (high if row else low) * network.kappa
        store(now.readout, step * OUTPUT_ROWS + row, y)
        store(now.totals, row, load(now.totals, row) + y)
    now.volleys[step] = count


@compiled
def advance(network: Network, spikes: Spikes, now: Activity, segment: int, tape: Singles, taped: bool) -> None:
    """Run one segment. A taped one is being run again, so its spikes are not counted."""
    e, i, state = network.e, network.i, now.state
    for step in range(segment * SEGMENT, min((segment + 1) * SEGMENT, len(now.volleys))):
        raster = now.raster[step]
        receive(state, e, EXCITATION, network.w_in, spikes.inputs[spikes.starts[step] : spikes.starts[step + 1]], e.h)
        if network.ei:
            integrate(network, e, state, raster, step, tape, taped, True)
            integrate(network, i, state, raster, step, tape, taped, False)
            fired = now.fired[: _fire(i, now, step)]
            receive(state, e, INHIBITION, network.w_ie, fired, e.h * network.ie)
            for cell in fired:
                now.counts[i.first * WIDTH + cell] += not taped
        else:
            integrate(network, e, state, raster, step, tape, taped, False)
        count = _fire(e, now, step)
        if network.ei:
            receive(state, i, EXCITATION, network.w_ei, now.fired[:count], i.h * network.ei)
        if not taped:
            _read_out(network, now, step, count)


def _run(network: Network, spikes: Spikes, now: Activity, saved: Singles) -> None:
    state = now.state
    for segment in range(-(-len(now.volleys) // SEGMENT)):
        for row in range(live_rows(network)):
            value = load(state, row)
            value = value - where(abs(value) < NEGLIGIBLE, value, 0.0)  # a plain choice becomes a slow masked store
            store(state, row, value)
            if len(saved):
                store(saved, segment * len(state) + row, value)
        advance(network, spikes, now, segment, saved, False)


@cache
def _kernel() -> Any:
    return lanes.kernel(_run, "ping-forward")


def run(network: Network, spikes: Spikes, now: Activity, saved: Singles = NOTHING) -> None:
    """Fill `now` with a trial from rest, and `saved`, if given, with the state before each segment."""
    for array in (now.state, now.raster, now.counts, now.totals):
        array.fill(0)
    for cells in (network.e, network.i):  # padding is refractory for ever, so that it takes no gradient
        padding = np.arange(cells.cells, cells.rows * WIDTH)
        now.state[place_of(cells.first + padding // WIDTH) + FREE, padding % WIDTH] = np.inf
    _kernel()(network, spikes, now, saved)


def rates(network: Network, now: Activity, duration: float) -> tuple[float, float]:
    """Of the E and the I cells, in Hz."""
    e = int(now.volleys.sum())
    return 1000 * e / (network.e.cells * duration), 1000 * (int(now.counts.sum()) - e) / (network.i.cells * duration)


def raster(cells: Population, now: Activity) -> NDArray[np.bool_]:
    """[step, cell]"""
    rows = now.raster[:, cells.first : cells.first + cells.rows]
    return np.unpackbits(rows, axis=1, count=cells.cells, bitorder="little").astype(np.bool_)


def seconds_of(settings: Settings) -> float:
    """Roughly, for one trial on a 3 GHz AVX2 core."""
    cells = settings["e_cells"] + (0.4 * settings["e_cells"] + settings["i_cells"]) * (settings["ei_strength"] > 0)
    return float(1.5e-4 + steps_of(settings) * (6e-8 + 5e-10 * cells))
