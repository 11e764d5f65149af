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
from brainless_engine.systems.lanes import WIDTH, Singles, aligned, bits, compiled, load, lowest, some, store, where
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.ping.network import (
    CLASSES,
    EXCITATORY,
    INHIBITORY,
    OUTPUT_ROWS,
    THRESHOLD,
    WORD,
    Network,
    Population,
    Spikes,
    steps_of,
)

# A row of cells has these rows of state. FREE is the step at which its refractory period ends.
POTENTIAL, EXCITATION, INHIBITION, FREE, FIELDS = range(5)
# And these on the tape, for each step: u - threshold (infinite if refractory), then Δ's derivatives by v, g_e and g_i.
GAP, BY_POTENTIAL, BY_EXCITATION, BY_INHIBITION, TAPED = range(5)
SEGMENT = 32  # steps between two saved states, few enough that their tape stays in the cache
NEGLIGIBLE = 1e-12  # what has decayed this far is set to 0 before it can become denormal, which is slow
SMALL = -1  # in place of a number of halvings: x is below 1/8, where three terms are enough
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
def place_of(row: Any) -> Any:
    """Where the state has a row of cells. It starts with the two populations' peaks."""
    return (row + 2) * FIELDS


@compiled
def live_rows(network: Network) -> Any:
    """Of the state. Without the loop, those of the I cells never change."""
    return place_of(network.e.rows + (network.i.rows if network.ei else 0))


@compiled
def _reciprocal_phi(x: Any, halvings: int) -> Any:
    """q = x/(1 - e^-x), to a millionth, by its Bernoulli series, and its slope. That many halvings bring x below 1."""
    if halvings == SMALL:
        return (x + 3.0) * (x + 3.0) * (1 / 12) + 0.25, (x + 3.0) * (1 / 6)
    for _ in range(halvings):
        x = x * 0.5
    square = x * x
    q = 1.0 + 0.5 * x + square * (1 / 12 - square * (1 / 720 - square * (1 / 30240)))
    for _ in range(halvings):
        q, x = q * q / (q - 0.5 * x), x + x
    return q, q * (1.0 + x - q) / x


@compiled
def _sweep(
    network: Network,
    cells: Population,
    now: Activity,
    step: int,
    tape: Singles,
    taped: bool,
    inhibited: bool,
    halvings: int,
) -> None:
    """The last arguments are constants at each call, so each use compiles to a loop with no branch."""
    state, raster, time = now.state, now.raster[step], np.float32(step)
    reel = step % SEGMENT * (len(raster) + 1)
    for row in range(cells.first, cells.first + cells.rows):
        at = place_of(row)
        v, excitation = load(state, at + POTENTIAL), load(state, at + EXCITATION)
        store(state, at + EXCITATION, excitation * network.ampa)
        x, current = excitation + cells.leak, excitation * EXCITATORY
        if inhibited:
            inhibition = load(state, at + INHIBITION)
            store(state, at + INHIBITION, inhibition * network.gaba)
            x, current = x + inhibition, current + inhibition * INHIBITORY
        q, slope = _reciprocal_phi(x, halvings)
        change, free = (current - x * v) / q, load(state, at + FREE) <= time
        u = where(free, v + change, 0.0)
        store(state, at + POTENTIAL, u)
        raster[np.uint64(row)] = bits(u >= THRESHOLD)
        if taped:
            at, phi = (reel + row) * TAPED, 1.0 / q
            by_excitation = (EXCITATORY - v - change * slope) * phi
            store(tape, at + GAP, where(free, u - THRESHOLD, np.inf))
            store(tape, at + BY_POTENTIAL, x * phi)
            store(tape, at + BY_EXCITATION, by_excitation)
            if inhibited:
                store(tape, at + BY_INHIBITION, by_excitation + (INHIBITORY - EXCITATORY) * phi)


@compiled
def _integrate(
    network: Network, cells: Population, now: Activity, step: int, tape: Singles, taped: bool, inhibited: bool
) -> None:
    at = _peaks(cells)
    excitation, inhibition = load(now.state, at + EXCITATION), load(now.state, at + INHIBITION)
    store(now.state, at + EXCITATION, excitation * network.ampa)
    store(now.state, at + INHIBITION, inhibition * network.gaba)
    x, halvings = excitation + inhibition + cells.leak, 0
    if not some(x > 0.125):
        _sweep(network, cells, now, step, tape, taped, inhibited, SMALL)
        return
    while some(x > 1.0):
        x, halvings = x * 0.5, halvings + 1
    _sweep(network, cells, now, step, tape, taped, inhibited, halvings)


@compiled
def _peaks(cells: Population) -> int:
    """Where the state keeps a population's highest conductances, which say how many terms φ needs."""
    return FIELDS if cells.first else 0


@compiled
def _add(state: Singles, at: int, amount: Any, peak: Any) -> Any:
    value = load(state, at) + amount
    store(state, at, value)
    return where(value > peak, value, peak)


@compiled
def _receive(now: Activity, cells: Population, field: int, weights: Singles, sources: Any, gain: Any) -> None:
    """Four rows at a time, so that the sums over a volley stay in registers."""
    if not len(sources):
        return
    state, peak = now.state, lanes.singles(0.0)
    for row in range(0, cells.rows, 4):
        a = b = c = d = lanes.singles(0.0)
        for source in sources:
            at = source * cells.rows + row
            a, b = a + load(weights, at), b + load(weights, at + 1)
            c, d = c + load(weights, at + 2), d + load(weights, at + 3)
        at = place_of(cells.first + row) + field
        peak = _add(state, at + FIELDS, b * gain, _add(state, at, a * gain, peak))
        peak = _add(state, at + 3 * FIELDS, d * gain, _add(state, at + 2 * FIELDS, c * gain, peak))
    store(state, _peaks(cells) + field, peak)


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
    e, i = network.e, network.i
    for step in range(segment * SEGMENT, min((segment + 1) * SEGMENT, len(now.volleys))):
        _receive(now, e, EXCITATION, network.w_in, spikes.inputs[spikes.starts[step] : spikes.starts[step + 1]], e.h)
        if network.ei:
            _integrate(network, e, now, step, tape, taped, True)
            _integrate(network, i, now, step, tape, taped, False)
            fired = now.fired[: _fire(i, now, step)]
            _receive(now, e, INHIBITION, network.w_ie, fired, e.h * network.ie)
            for cell in fired:
                now.counts[i.first * WIDTH + cell] += not taped
        else:
            _integrate(network, e, now, step, tape, taped, False)
        count = _fire(e, now, step)
        if network.ei:
            _receive(now, i, EXCITATION, network.w_ei, now.fired[:count], i.h * network.ei)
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
