"""Backpropagates the surrogate gradient of one trial through all its steps.

With the surrogate S(w) = 1/(1 + |w|)² and damping D:

    λ_y ← (∂L/∂z)/T + β·(1 - S(y - 1))·λ_y                      ∂L/∂W_out += κ·s_E ⊗ λ_y
    λ_s = κ·W_out·λ_y + W_EI·λ_ge^I for E, and W_IE·λ_gi^E for I
    λ_u = λ_s·S(u - threshold) + λ_v if silent; 0 if refractory   λ_v ← λ_u·(1 + (∂Δ/∂v)/D)
    λ_g ← λ_g·exp(-dt/τ) + λ_u·(∂Δ/∂g)/D                         ∂L/∂W_in += s_in ⊗ λ_ge^E

That is for steps of one tick, 0.1 ms. At another `dt`, the readout has a factor 1 - S for each tick that ends in the
step, and a cell's S is weighted by the step's length in ticks, so that the gradient does not grow as steps shrink.

The tape holds the values that the backward pass needs from each step, and λ_x is the loss's derivative by x.
A whole trial's tape would outgrow the cache many times, so each segment is run again from its saved state, taped,
and at once read backwards. That is quicker than fetching it from memory.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Singles, compiled, load, singles, store, store_at, where, zero
from brainless_engine.kernels.tiles import flattened, high_half, low_half
from brainless_engine.systems.ping import forward
from brainless_engine.systems.ping.forward import Activity, advance, clear, steps_in
from brainless_engine.systems.ping.network import (
    HALF,
    TICKS_PER_MS,
    WIDTH,
    Network,
    Population,
    Spikes,
    allocate,
    output_rows,
    pack,
    ticks_in,
    unpack,
    volley,
)
from brainless_engine.systems.ping.neurons import (
    BY_EXCITATION,
    BY_INHIBITION,
    BY_POTENTIAL,
    EXCITATION,
    FIELDS,
    GAP,
    INHIBITION,
    POTENTIAL,
    SEGMENT,
    TAPED,
    live_rows,
    opaque_one,
    place_of,
    tape_stride,
)

GROUP = 10  # the classes whose weights onto a row of cells are held in registers together


class Feedback(NamedTuple):
    """The weights and constants through which the error reaches the cells' spikes."""

    w_out: Singles  # transposed, like the next two, and padded to whole groups of classes
    w_ei: Singles  # empty if the loop's matrices are replaced by their means
    w_ie: Singles
    mean_ei: np.float32
    mean_ie: np.float32
    undamped: np.float32  # 1/D
    pressure: Singles  # [row, lane]: the loss's own derivative by each spike of an E cell


class Workspace(NamedTuple):
    """Working memory for the backward pass of one trial at a time."""

    error: Singles  # [output row, lane]: (∂L/∂z)/T
    saved: Singles  # [segment × row × field, lane]
    tape: Singles  # [step of a segment × (row + 1) × taped, lane]
    by_spike: Singles  # [step of a segment × (row + 1), lane]: λ_s
    by_readout: Singles  # [step of a segment × (output row + 1), lane]: λ_y. The spare row pads the last group
    adjoint: Singles  # [row × field, lane]: λ_v, λ_ge and λ_gi
    sums: Singles  # [1, lane]: half a row for each population, of the λ_g through which the loop reaches it


class Gradient(NamedTuple):
    """Where a trial's gradient is added up. Only the inputs that fired have any, so only they have rows."""

    places: NDArray[np.int64]  # for each input spike, which input's rows of `w_in` it goes to
    w_in: Singles  # empty if W_in is not trained, which spares most of the work
    w_out: Singles


def loop_feedback(network: Network, damping: float, exact: bool) -> Feedback:
    """Make the part of the feedback that training does not change. `with_readout` completes it."""
    e, i = network.e, network.i
    w_ei, w_ie = unpack(network.w_ei, i.rows, i.cells), unpack(network.w_ie, e.rows, e.cells)
    transposed = (pack(w_ei.T, e.rows), pack(w_ie.T, i.rows)) if exact else (forward.NOTHING,) * 2
    mean_ei, mean_ie = (np.float32(each.mean(dtype=np.float64)) for each in (w_ei, w_ie))
    return Feedback(forward.NOTHING, *transposed, mean_ei, mean_ie, np.float32(1 / damping), forward.NOTHING)


def with_readout(feedback: Feedback, network: Network, pressure: NDArray[Any]) -> Feedback:
    """Add the current readout weights and the spike budget's `pressure` to the feedback."""
    w_out = unpack(network.w_out, output_rows(network.classes), network.classes).T * network.kappa
    w_out = np.pad(w_out, [(0, -len(w_out) % GROUP), (0, 0)])
    return feedback._replace(w_out=pack(w_out, network.e.rows), pressure=pack(pressure[None], network.e.rows))


def workspace(network: Network, steps: int) -> Workspace:
    """Allocate the backward pass's working memory, for trials of that many steps."""
    rows = network.e.rows + network.i.rows
    saved, taped = -(-steps // SEGMENT) * place_of(rows), SEGMENT * tape_stride(network)
    outputs = output_rows(network.classes)
    return Workspace(*map(allocate, (outputs, saved, taped * TAPED, taped, SEGMENT * (outputs + 1), rows * FIELDS, 1)))


@compiled
def _surrogate(gap: Any, weight: Any, one: Any) -> Any:
    """Return `weight` times the surrogate derivative S at this distance from the threshold."""
    distance = one + abs(gap)
    return weight / (distance * distance)


@compiled
def _readout_back(network: Network, now: Activity, work: Workspace, w_out: Singles, first: int, last: int) -> None:
    """Compute λ_y for the steps from `first` up to `last`, and add the readout's gradient to `w_out`."""
    by_y, rows = work.by_readout, output_rows(network.classes)
    for step in range(last - 1, first - 1, -1):
        ticks = ticks_in(network, step)
        for row in range(rows):
            later = load(by_y, (step + 1) % SEGMENT * (rows + 1) + row) * network.beta
            total, gap = load(work.error, row) + later, load(now.readout, step * rows + row) - 1.0
            for _ in range(ticks):
                lost = _surrogate(gap, later, 1.0)
                total, later, gap = total - lost, later - lost, where(gap >= 0.0, gap - 1.0, gap)
            store(by_y, step % SEGMENT * (rows + 1) + row, total)
            for place in volley(now.e, step):
                at = now.e.sources[place] * rows + row
                store(w_out, at, load(w_out, at) + total * network.kappa)


@compiled
def _readout_to_spikes(network: Network, feedback: Feedback, work: Workspace, group: int, opening: bool) -> None:
    """Add a group of classes' part to λ_s, for a segment. The `opening` group starts from the spike budget's part."""
    rows, stride, y = network.e.rows, tape_stride(network), flattened(work.by_readout)
    w, outputs = feedback.w_out, (output_rows(network.classes) + 1) * WIDTH
    for row in range(rows):
        at = group * GROUP * rows + row
        w0, w1, w2, w3 = load(w, at), load(w, at + rows), load(w, at + 2 * rows), load(w, at + 3 * rows)
        w4, w5, w6 = load(w, at + 4 * rows), load(w, at + 5 * rows), load(w, at + 6 * rows)
        w7, w8, w9 = load(w, at + 7 * rows), load(w, at + 8 * rows), load(w, at + 9 * rows)
        pressure = load(feedback.pressure, row)
        for step in range(SEGMENT):
            z = y[np.uint64(step * outputs + group * GROUP) :]
            first = (w0 * z[0] + w1 * z[1]) + (w2 * z[2] + w3 * z[3])
            second = (w4 * z[4] + w5 * z[5]) + (w6 * z[6] + w7 * z[7])
            third = w8 * z[8] + w9 * z[9] + (pressure if opening else load(work.by_spike, step * stride + row))
            store(work.by_spike, step * stride + row, first + second + third)


@compiled
def _through_loop(
    cells: Population, targets: Population, field: int, weights: Singles, gain: Any, work: Workspace, tape_row: int
) -> None:
    """Add to the λ_s of `cells` what their targets send back, synapse by synapse."""
    for target in range(targets.cells):
        sent = work.adjoint[(targets.first + target // WIDTH) * FIELDS + field, target % WIDTH] * gain
        for row in range(cells.rows):
            at = tape_row + cells.first + row
            store(work.by_spike, at, load(work.by_spike, at) + load(weights, target * cells.rows + row) * sent)


@compiled
def _total(sums: Singles, half: int) -> Any:
    """Sum the lanes of one half of a row, in order."""
    total = np.float32(0)
    for lane in range(HALF):
        total += sums[0, half * HALF + lane]
    return total


@compiled
def _step_back(
    network: Network, cells: Population, work: Workspace, tape_row: int, shared: Any, undamped: Any, inhibited: bool
) -> Any:
    """Take a population one step back, with `shared` added to every λ_s.

    Return half a row of sums: of λ_gi if the population is `inhibited`, and otherwise of λ_ge.
    """
    tape, adjoint, total = work.tape, work.adjoint, singles(0.0)
    # Every term of λ_u has one factor S, so the weight of S is applied where λ_u passes to the conductances.
    gain = cells.h * undamped * np.float32(TICKS_PER_MS / network.steps_per_ms)
    for row in range(cells.first, cells.first + cells.rows):
        at, taped = row * FIELDS, (tape_row + row) * TAPED
        gap = load(tape, taped + GAP)
        by_u = _surrogate(gap, load(work.by_spike, tape_row + row) + shared, opaque_one(cells))
        by_u = by_u + where(gap < 0.0, load(adjoint, at + POTENTIAL), 0.0)
        store(adjoint, at + POTENTIAL, by_u - by_u * undamped * load(tape, taped + BY_POTENTIAL))
        by_u = by_u * gain
        by_g = load(adjoint, at + EXCITATION) * network.ampa + by_u * load(tape, taped + BY_EXCITATION)
        store(adjoint, at + EXCITATION, by_g)
        if inhibited:
            by_g = load(adjoint, at + INHIBITION) * network.gaba + by_u * load(tape, taped + BY_INHIBITION)
            store(adjoint, at + INHIBITION, by_g)
        total = total + low_half(by_g) + high_half(by_g)
    return total


@compiled
def _step_back_with_loop(network: Network, feedback: Feedback, work: Workspace, tape_row: int) -> None:
    """Take both populations one step back, passing the error through the loop's matrices or their means."""
    e, i, to_e, to_i = network.e, network.i, np.float32(0), np.float32(0)
    if len(feedback.w_ei):
        for row in range(i.first, i.first + i.rows):
            store(work.by_spike, tape_row + row, zero(work.by_spike))
        _through_loop(e, i, EXCITATION, feedback.w_ei, network.ei, work, tape_row)
        _through_loop(i, e, INHIBITION, feedback.w_ie, network.ie, work, tape_row)
    else:
        to_e = _total(work.sums, 1) * feedback.mean_ei * network.ei
        to_i = _total(work.sums, 0) * feedback.mean_ie * network.ie
    store_at(flattened(work.sums), 0, _step_back(network, e, work, tape_row, to_e, feedback.undamped, True))
    store_at(flattened(work.sums), HALF, _step_back(network, i, work, tape_row, to_i, feedback.undamped, False))


@compiled
def backpropagate(
    network: Network, feedback: Feedback, spikes: Spikes, now: Activity, work: Workspace, into: Gradient
) -> None:
    """Go from last to first through the segments of the trial in `now` and `work`, and add its gradient to `into`."""
    e, state, steps, stride = network.e, now.state, steps_in(now), tape_stride(network)
    for array in (work.by_spike, work.by_readout, work.adjoint, work.sums):
        clear(array)
    for segment in range((steps - 1) // SEGMENT, -1, -1):
        first, last = segment * SEGMENT, min((segment + 1) * SEGMENT, steps)
        _readout_back(network, now, work, into.w_out, first, last)
        if not len(into.w_in):
            continue
        for row in range(live_rows(network)):
            store(state, row, load(work.saved, segment * len(state) + row))
        advance(network, spikes, now, segment, work.tape, True)
        _readout_to_spikes(network, feedback, work, 0, True)
        for group in range(1, -(-network.classes // GROUP)):
            _readout_to_spikes(network, feedback, work, group, False)
        for step in range(last - 1, first - 1, -1):
            if network.ei:
                _step_back_with_loop(network, feedback, work, (step - first) * stride)
            else:
                _step_back(network, e, work, (step - first) * stride, np.float32(0), feedback.undamped, False)
            for place in volley(spikes, step):
                start = into.places[place] * e.rows
                for row in range(e.rows):
                    at = start + row
                    store(into.w_in, at, load(into.w_in, at) + load(work.adjoint, row * FIELDS + EXCITATION))
