"""The state of a population's neurons, and how a step and arriving spikes change it. `forward.py` has the equations."""

from typing import Any

import numpy as np

from brainless_engine.kernels.lanes import Singles, compiled, load, some, store, where, zero
from brainless_engine.kernels.tiles import high_half, low_half
from brainless_engine.systems.ping.network import (
    EXCITATORY,
    INHIBITORY,
    THRESHOLD,
    Network,
    Population,
    Spikes,
    volley,
)

# A row of cells has these rows of state. FREE is the step at which its refractory period ends.
POTENTIAL, EXCITATION, INHIBITION, FREE, FIELDS = range(5)
# And these on the tape, for each step: u - threshold (infinite if refractory), then Δ's derivatives by v, g_e and g_i.
GAP, BY_POTENTIAL, BY_EXCITATION, BY_INHIBITION, TAPED = range(5)
SEGMENT = 32  # steps between two saved states, few enough that their tape stays in the cache
SMALL = -1  # in place of a number of halvings: x is below 1/8, where three terms are enough


@compiled
def place_of(row: Any) -> Any:
    """Return the index in the state of a row of cells. The state starts with each population's peak conductances."""
    return (row + 2) * FIELDS


@compiled
def live_rows(network: Network) -> Any:
    """Count the rows of the state that can change. Without the loop, those of the I cells never do."""
    return place_of(network.e.rows + (network.i.rows if network.ei else 0))


@compiled
def tape_stride(network: Network) -> int:
    """Count the rows of cells that a step takes on the tape. A spare one keeps the steps off the same cache sets."""
    return network.e.rows + network.i.rows + 1


@compiled
def opaque_one(cells: Population) -> Any:
    """Return a 1 whose value the compiler cannot see.

    The compiler loads a literal constant anew for each row, but keeps multiples of this in registers.
    """
    return np.float64(cells.h / cells.h)


@compiled
def _reciprocal_phi(x: Any, halvings: int, one: Any = 1.0) -> Any:
    """Return q = x/(1 - e^-x) to within a millionth, by its Bernoulli series, and the slope of q.

    `halvings` is how often x must be halved to bring it below 1, or `SMALL`.
    """
    if halvings == SMALL:
        shifted = x + 3 * one
        return shifted * shifted * (one / 12) + one / 4, shifted * (one / 6)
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
    state: Singles,
    firing: Any,
    step: int,
    tape: Singles,
    taped: bool,
    inhibited: bool,
    halvings: int,
) -> None:
    """Advance a population by one step. Write to the tape if `taped`, and otherwise mark the cells that fire.

    The last arguments are constants at each call, so each use compiles to a loop with no branch.
    """
    time, one = np.float32(step), opaque_one(cells)
    threshold, excitatory, inhibitory = THRESHOLD * one, EXCITATORY * one, INHIBITORY * one
    tape_row = step % SEGMENT * tape_stride(network)
    for row in range(cells.first, cells.first + cells.rows):
        at = place_of(row)
        v, excitation = load(state, at + POTENTIAL), load(state, at + EXCITATION)
        store(state, at + EXCITATION, excitation * network.ampa)
        x, current = excitation + cells.leak, excitation * excitatory
        if inhibited:
            inhibition = load(state, at + INHIBITION)
            store(state, at + INHIBITION, inhibition * network.gaba)
            x, current = x + inhibition, current + inhibition * inhibitory
        q, slope = _reciprocal_phi(x, halvings, one)
        change, free = (current - x * v) / q, load(state, at + FREE) <= time
        u = where(free, v + change, 0.0)
        store(state, at + POTENTIAL, u)
        if taped:
            at, phi = (tape_row + row) * TAPED, one / q
            by_excitation = (excitatory - v - change * slope) * phi
            store(tape, at + GAP, where(free, u - threshold, np.inf * one))
            store(tape, at + BY_POTENTIAL, x * phi)
            store(tape, at + BY_EXCITATION, by_excitation)
            if inhibited:
                store(tape, at + BY_INHIBITION, by_excitation + (inhibitory - excitatory) * phi)
        else:
            store(firing, row, u >= threshold)


@compiled
def integrate(
    network: Network,
    cells: Population,
    state: Singles,
    firing: Any,
    step: int,
    tape: Singles,
    taped: bool,
    inhibited: bool,
) -> None:
    """Advance a population by one step, with the cheapest form of φ that its highest conductances allow."""
    at = _peaks(cells)
    excitation, inhibition = load(state, at + EXCITATION), load(state, at + INHIBITION)
    store(state, at + EXCITATION, excitation * network.ampa)
    store(state, at + INHIBITION, inhibition * network.gaba)
    x, halvings = _higher_half(excitation) + _higher_half(inhibition) + cells.leak, 0
    if not some(x > 0.125):
        _sweep(network, cells, state, firing, step, tape, taped, inhibited, SMALL)
        return
    while some(x > 1.0):
        x, halvings = x * 0.5, halvings + 1
    _sweep(network, cells, state, firing, step, tape, taped, inhibited, halvings)


@compiled
def _higher_half(row: Any) -> Any:
    """Return half a row, with the higher value of the row's two halves in each lane."""
    first, second = low_half(row), high_half(row)
    return where(first > second, first, second)


@compiled
def _peaks(cells: Population) -> int:
    """Return the index in the state of a population's highest conductances, which say how many terms φ needs."""
    return FIELDS if cells.first else 0


@compiled
def _add(state: Singles, at: int, amount: Any, peak: Any) -> Any:
    """Add to one row of the state, and return the higher of its new value and `peak` in each lane."""
    value = load(state, at) + amount
    store(state, at, value)
    return where(value > peak, value, peak)


@compiled
def receive(
    state: Singles, cells: Population, field: int, weights: Singles, spikes: Spikes, step: int, gain: Any
) -> None:
    """Add the weights of one step's spikes, times `gain`, to a conductance of a population.

    Four rows are taken at a time, so that the sums over the spikes stay in registers.
    """
    if spikes.starts[step] == spikes.starts[step + 1]:
        return
    peak = zero(state)
    for row in range(0, cells.rows, 4):
        a = b = c = d = zero(state)
        for place in volley(spikes, step):
            at = spikes.sources[place] * cells.rows + row
            a, b = a + load(weights, at), b + load(weights, at + 1)
            c, d = c + load(weights, at + 2), d + load(weights, at + 3)
        at = place_of(cells.first + row) + field
        peak = _add(state, at + FIELDS, b * gain, _add(state, at, a * gain, peak))
        peak = _add(state, at + 3 * FIELDS, d * gain, _add(state, at + 2 * FIELDS, c * gain, peak))
    store(state, _peaks(cells) + field, peak)
