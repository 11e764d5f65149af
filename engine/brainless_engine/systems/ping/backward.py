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

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine import kernels
from brainless_engine.kernels.lanes import WIDTH, Singles, aligned, compiled, load, singles, store, where
from brainless_engine.systems.ping import forward
from brainless_engine.systems.ping.forward import Activity, advance, steps_in
from brainless_engine.systems.ping.network import (
    CLASSES,
    OUTPUT_ROWS,
    TICKS_PER_MS,
    Network,
    Population,
    Spikes,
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
)


class Feedback(NamedTuple):
    """The weights and constants through which the error reaches the cells' spikes."""

    w_out: Singles  # transposed, like the next two
    w_ei: Singles  # empty if the loop's matrices are replaced by their means
    w_ie: Singles
    mean_ei: np.float32
    mean_ie: np.float32
    undamped: np.float32  # 1/D
    pressure: Singles  # [row, lane]: the loss's own derivative by each spike of an E cell


class Workspace(NamedTuple):
    """Working memory for the backward pass of one trial at a time."""

    saved: Singles  # [segment × row × field, lane]
    tape: Singles  # [step of a segment × (row + 1) × taped, lane]; the spare row keeps steps off the same cache sets
    by_spike: Singles  # [step of a segment × (row + 1), lane]: λ_s
    by_readout: Singles  # [output row, lane]: λ_y
    by_class: Singles  # [step of a segment × class, lane]: λ_y again, in every lane
    adjoint: Singles  # [row × field, lane]: λ_v, λ_ge and λ_gi
    sums: Singles  # [population, lane]: of the λ_g through which the loop reaches it


class Gradient(NamedTuple):
    sources: NDArray[np.int64]  # the inputs that fired; the rest have no gradient
    w_in: Singles  # for those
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
    w_out = unpack(network.w_out, OUTPUT_ROWS, CLASSES).T * network.kappa
    return feedback._replace(w_out=pack(w_out, network.e.rows), pressure=pack(pressure[None], network.e.rows))


def workspace(network: Network, steps: int) -> Workspace:
    """Allocate the backward pass's working memory, for trials of that many steps."""
    rows = network.e.rows + network.i.rows
    tape_row = SEGMENT * (rows + 1)
    sizes = (
        -(-steps // SEGMENT) * place_of(rows),
        tape_row * TAPED,
        tape_row,
        OUTPUT_ROWS,
        SEGMENT * CLASSES,
        rows * FIELDS,
        2,
    )
    return Workspace(*(aligned(size, np.float32) for size in sizes))


@compiled
def _surrogate(gap: Any, weight: Any, one: Any) -> Any:
    """Return `weight` times the surrogate derivative S at this distance from the threshold."""
    distance = one + abs(gap)
    return weight / (distance * distance)


@compiled
def _readout_back(
    network: Network, now: Activity, work: Workspace, error: Singles, w_out: Singles, first: int, last: int
) -> None:
    """Compute λ_y for the steps from `first` up to `last`, and add the readout's gradient to `w_out`."""
    by_y = work.by_readout
    for step in range(last - 1, first - 1, -1):
        ticks = ticks_in(network, step)
        for row in range(OUTPUT_ROWS):
            later, gap = load(by_y, row) * network.beta, load(now.readout, step * OUTPUT_ROWS + row) - 1.0
            total = load(error, row) + later
            for _ in range(ticks):
                lost = _surrogate(gap, later, 1.0)
                total, later, gap = total - lost, later - lost, where(gap >= 0.0, gap - 1.0, gap)
            store(by_y, row, total)
        for each in range(CLASSES):
            store(work.by_class, (step - first) * CLASSES + each, singles(by_y[each // WIDTH, each % WIDTH]))
        low, high = load(by_y, 0) * network.kappa, load(by_y, 1) * network.kappa
        for place in volley(now.e, step):
            cell = now.e.sources[place]
            store(w_out, 2 * cell, load(w_out, 2 * cell) + low)
            store(w_out, 2 * cell + 1, load(w_out, 2 * cell + 1) + high)


@compiled
def _readout_to_spikes(rows: int, stride: int, feedback: Feedback, work: Workspace) -> None:
    """Compute the readout's part of λ_s for a segment. A row's ten weights stay in registers meanwhile."""
    w, y = feedback.w_out, work.by_class
    for row in range(rows):
        w0, w1, w2, w3 = load(w, row), load(w, rows + row), load(w, 2 * rows + row), load(w, 3 * rows + row)
        w4, w5, w6 = load(w, 4 * rows + row), load(w, 5 * rows + row), load(w, 6 * rows + row)
        w7, w8, w9 = load(w, 7 * rows + row), load(w, 8 * rows + row), load(w, 9 * rows + row)
        pressure = load(feedback.pressure, row)
        for step in range(SEGMENT):
            at = step * CLASSES
            first = (w0 * load(y, at) + w1 * load(y, at + 1)) + (w2 * load(y, at + 2) + w3 * load(y, at + 3))
            second = (w4 * load(y, at + 4) + w5 * load(y, at + 5)) + (w6 * load(y, at + 6) + w7 * load(y, at + 7))
            third = w8 * load(y, at + 8) + w9 * load(y, at + 9) + pressure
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
def _total(sums: Singles, row: int) -> Any:
    """Sum the lanes of one row, in order."""
    total = np.float32(0)
    for lane in range(WIDTH):
        total += sums[row, lane]
    return total


@compiled
def _step_back(
    network: Network, cells: Population, work: Workspace, tape_row: int, shared: Any, undamped: Any, inhibited: bool
) -> Any:
    """Take a population one step back, with `shared` added to every λ_s.

    Return each lane's sum of λ_gi if the population is `inhibited`, and otherwise of λ_ge.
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
        total = total + by_g
    return total


@compiled
def _step_back_with_loop(network: Network, feedback: Feedback, work: Workspace, tape_row: int) -> None:
    """Take both populations one step back, passing the error through the loop's matrices or their means."""
    e, i, to_e, to_i = network.e, network.i, np.float32(0), np.float32(0)
    if len(feedback.w_ei):
        for row in range(i.first, i.first + i.rows):
            store(work.by_spike, tape_row + row, singles(0.0))
        _through_loop(e, i, EXCITATION, feedback.w_ei, network.ei, work, tape_row)
        _through_loop(i, e, INHIBITION, feedback.w_ie, network.ie, work, tape_row)
    else:
        to_e = _total(work.sums, 1) * feedback.mean_ei * network.ei
        to_i = _total(work.sums, 0) * feedback.mean_ie * network.ie
    store(work.sums, 0, _step_back(network, e, work, tape_row, to_e, feedback.undamped, True))
    store(work.sums, 1, _step_back(network, i, work, tape_row, to_i, feedback.undamped, False))


def _run(
    network: Network, feedback: Feedback, spikes: Spikes, now: Activity, work: Workspace, error: Singles, into: Gradient
) -> None:
    """Go through a trial's segments from last to first, and add up the gradient in `into`."""
    e, state, steps, stride = network.e, now.state, steps_in(now), network.e.rows + network.i.rows + 1
    for segment in range((steps - 1) // SEGMENT, -1, -1):
        first, last = segment * SEGMENT, min((segment + 1) * SEGMENT, steps)
        for row in range(live_rows(network)):
            store(state, row, load(work.saved, segment * len(state) + row))
        advance(network, spikes, now, segment, work.tape, True)
        _readout_back(network, now, work, error, into.w_out, first, last)
        _readout_to_spikes(e.rows, stride, feedback, work)
        for step in range(last - 1, first - 1, -1):
            if network.ei:
                _step_back_with_loop(network, feedback, work, (step - first) * stride)
            else:
                _step_back(network, e, work, (step - first) * stride, np.float32(0), feedback.undamped, False)
            for place in volley(spikes, step):
                start = into.sources[place] * e.rows
                for row in range(e.rows):
                    at = start + row
                    store(into.w_in, at, load(into.w_in, at) + load(work.adjoint, row * FIELDS + EXCITATION))


@cache
def _kernel() -> Any:
    return kernels.kernel(_run, "ping-backward")


def run(
    network: Network, feedback: Feedback, spikes: Spikes, now: Activity, work: Workspace, error: NDArray[Any]
) -> Gradient:
    """Return the gradient of the trial that `forward.run` has just left in `now` and `work.saved`. `error` is ∂L/∂z."""
    for array in (work.by_readout, work.adjoint, work.sums):
        array.fill(0)
    fired = np.bincount(spikes.sources) > 0
    sources, places = np.flatnonzero(fired), (fired.cumsum() - 1)[spikes.sources]
    w_in, w_out = aligned(len(sources) * network.e.rows, np.float32), aligned(len(network.w_out), np.float32)
    per_step = pack(error[None] / steps_in(now), OUTPUT_ROWS)
    # The kernel is given each spike's place among the sources.
    _kernel()(network, feedback, spikes, now, work, per_step, Gradient(places, w_in, w_out))
    return Gradient(sources, w_in, w_out)
