"""Measures of what happens inside the nodes: their membranes, their inputs, and what one spike does to the next frame.

Each is read just after the nodes have fired, while the weights are still those that they fired by.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.kernels.spikes import activity
from brainless_engine.systems.base import Cost
from brainless_engine.systems.closed_loop.hooks import IDLE, Frame, Hooks, Setup
from brainless_engine.systems.closed_loop.interventions.lesion import LESION
from brainless_engine.systems.closed_loop.measures.measure import Measure, Workload
from brainless_engine.systems.closed_loop.measures.named import NamedMeasure
from brainless_engine.systems.closed_loop.network import NetworkCode
from brainless_engine.systems.closed_loop.task import WorldCode

STRIDE = 17  # scored frames between those in which spikes are flipped; a prime, so that it meets every frame of a tick
FRAMES, ERROR, RECURRENT, SENSORY, SAMPLES, CHANGED = range(6)  # the sums of a trial


class Insides(NamedTuple):
    """The running sums of these measures, and the working space that computing them needs."""

    sums: Floats  # [trial, sum]
    summing: bool  # whether membranes and inputs are wanted
    flipping: bool  # whether the effect of a spike is wanted
    unscored: NDArray[np.int64]  # [cell]: the frames of its warm-up
    begins: NDArray[np.int64]  # [lane]: its trial's first scored frame
    before: Floats  # [lane, number]: the state before a sampled frame, as the model keeps it
    # A lesioned node's spikes go nowhere, so flipping one changes nothing, and a change in one does not count.
    lesioned: Floats  # [cell, 2]: the ticks that pass before the lesion begins, and before it ends
    losses: NDArray[np.int64]  # [cell]: how many nodes it takes
    turns: NDArray[np.int64]  # [world, row]: the place of the row's node in the order that they are lost
    alive: Floats  # scratch: [row], 1 or 0
    # Scratch for a model whose step is run again.
    after: Floats
    frames: Floats  # [3, node]: the last frame with a spike flipped, and what follows without and with that


def _allocate(measures: Sequence[NamedMeasure], setup: Setup) -> Insides:
    trials, lanes, rows = len(setup.trials.worlds), len(setup.trials.lanes), setup.rows
    # Room for any model's state: a plug-in's arrays, or a membrane and a target for each row.
    own = sum(getattr(setup.network, name).size for name in ("by_node", "by_synapse") if rows.layout.graded)
    turns, losses, periods = np.zeros((len(setup.trials.draws), rows.firsts[-1]), np.int64), None, None
    if any(map(LESION.acts, setup.cells)):
        periods, (orders, losses) = LESION.state(setup)
        turns[:, rows.places] = np.argsort(orders)
    return Insides(
        sums=np.zeros((trials, 6)),
        summing=any(each is not CAUSAL_BRANCHING for each in measures),
        flipping=CAUSAL_BRANCHING in measures,
        unscored=np.array([cell.get("warmup", 0) * setup.task.frames for cell in setup.cells], np.int64),
        begins=np.zeros(lanes, np.int64),
        before=np.zeros((lanes, max(own + 1, 2 * rows.sizes[0]))),
        lesioned=np.zeros((len(setup.cells), 2)) if periods is None else periods,
        losses=np.zeros(len(setup.cells), np.int64) if losses is None else losses,
        turns=turns,
        alive=np.zeros(rows.sizes[0]),
        after=np.zeros(own + 1),
        frames=np.zeros((3, rows.sizes[0])),
    )


@compiled
def _start(state: Insides, now: Frame, lane: int) -> None:
    state.begins[lane] = now.clock + state.unscored[now.trials.cell[now.trials.lanes[lane]]]


@compiled
def _sampled(state: Insides, now: Frame, lane: int) -> bool:
    """Whether spikes are flipped in this frame. The first such is the second scored one, which has a scored past."""
    return state.flipping and now.clock > state.begins[lane] and (now.clock - state.begins[lane]) % STRIDE == 1


@compiled
def _mark_alive(state: Insides, now: Frame, trial: int) -> None:
    """Set `state.alive` to 0 for the nodes that a lesion has taken at this tick, and to 1 for the rest."""
    cell, tick = now.trials.cell[trial], now.trials.worlds[trial].tick
    lost = state.losses[cell] if state.lesioned[cell, 0] <= tick < state.lesioned[cell, 1] else 0
    for row in range(len(state.alive)):
        state.alive[row] = state.turns[now.trials.number[trial], row] >= lost


def _along_synapses(model: NetworkCode) -> Callable[[Insides, Frame, int], float]:
    """Make the count of changed spikes for a model in which a spike acts only through its synapses' weights."""
    would_fire = model.insides.would_fire

    @compiled
    def changes(state: Insides, now: Frame, lane: int) -> float:
        network, before, changed = now.network, state.before[lane], 0.0
        for synapse, slot in enumerate(network.synapses.slots):
            row, source = network.synapses.destinations[synapse], network.synapses.sources[slot]
            arrived = activity(now.previous, network.synapses.taps[slot], lane)
            more = network.weights[slot, lane] * (1.0 - 2.0 * arrived)
            sensory = now.body.feed.sums[row, lane]
            if would_fire(network, before, row, lane, sensory, more) != would_fire(
                network, before, row, lane, sensory, 0.0
            ):
                changed += state.alive[row] * state.alive[source]
        return changed

    return changes


def _by_stepping(model: NetworkCode) -> Callable[[Insides, Frame, int], float]:
    """Make the same count for any model of one trial, by taking its step again for each flipped spike."""
    step, keep, restore = model.step, model.insides.keep, model.insides.restore

    @compiled
    def changes(state: Insides, now: Frame, lane: int) -> float:
        network, flipped, usual, changed = now.network, state.frames[0], state.frames[1], 0.0
        keep(network, lane, state.after)
        for node in range(len(flipped)):
            flipped[node] = now.previous[node]
        for node in range(-1, len(flipped)):  # first with none flipped
            restore(network, state.before[lane])
            following = state.frames[1 if node < 0 else 2]
            flipped[node] = now.previous[node] if node < 0 else 1.0 - now.previous[node]
            step(network, now.body.feed.sums, flipped, flipped, following)
            flipped[node] = now.previous[node]
            for other in range(len(flipped)):
                changed += abs(following[other] - usual[other]) * state.alive[other] * state.alive[node]
        restore(network, state.after)
        return changed

    return changes


def _hooks(model: NetworkCode, task: WorldCode) -> Hooks:
    """Make the hooks that keep the state before a sampled frame, and add each scored frame to the sums."""
    membrane, recurrent, keep = model.insides.membrane, model.insides.recurrent, model.insides.keep
    changes = (_by_stepping if model.graded else _along_synapses)(model)

    @compiled
    def keep_state(state: Insides, now: Frame, lane: int) -> None:
        if _sampled(state, now, lane):
            keep(now.network, lane, state.before[lane])

    @compiled
    def add_frame(state: Insides, now: Frame) -> None:
        network, sensory = now.network, now.body.feed.sums
        for lane, trial in enumerate(now.trials.lanes):
            if trial == IDLE or now.clock < state.begins[lane]:
                continue
            sums, error, from_nodes, from_receptors = state.sums[trial], 0.0, 0.0, 0.0
            for row in range(len(state.alive) if state.summing else 0):
                error += abs(membrane(network, row, lane, sensory[row, lane]) - network.target[row, lane])
                from_nodes += abs(recurrent(network, row, lane, now.previous))
                from_receptors += abs(sensory[row, lane])
            sums[FRAMES], sums[ERROR] = sums[FRAMES] + 1, sums[ERROR] + error
            sums[RECURRENT], sums[SENSORY] = sums[RECURRENT] + from_nodes, sums[SENSORY] + from_receptors
            if _sampled(state, now, lane):
                _mark_alive(state, now, trial)
                sums[SAMPLES], sums[CHANGED] = sums[SAMPLES] + 1, sums[CHANGED] + changes(state, now, lane)

    return Hooks(started=_start, sensed=keep_state, fired=add_frame)


def _rows(measures: Sequence[NamedMeasure], state: Insides, setup: Setup) -> dict[str, Any]:
    """Turn the sums into each measure's value in every trial."""
    sums, nodes = state.sums.T, len(state.alive)
    with np.errstate(all="ignore"):  # with no frame, or no input, a measure is undefined
        found = {
            CAUSAL_BRANCHING: sums[CHANGED] / (sums[SAMPLES] * nodes),
            TARGET_ERROR: sums[ERROR] / (sums[FRAMES] * nodes),
            RECURRENT_SHARE: sums[RECURRENT] / (sums[RECURRENT] + sums[SENSORY]),
        }
    return {each.name: np.where(np.isfinite(found[each]), found[each], math.nan) for each in measures}


def _cost(measures: Sequence[NamedMeasure], work: Workload) -> Cost:
    """Estimate the time and the memory that these measures add to the work."""
    nodes, synapses = work.cells[0]["nodes"], work.model.synapses(work.cells[0])
    frames = work.task.frames * sum(map(work.task.usual_ticks, work.cells))
    # Nanoseconds for each frame. A plug-in's recurrent input is summed again, and its step is taken for each node.
    summing = 2.5 * nodes + (synapses if work.model.step else 0)
    flipping = (nodes * (synapses + 6 * nodes) if work.model.step else 7 * synapses) / STRIDE
    frame = max((summing for each in measures if each is not CAUSAL_BRANCHING), default=0)
    frame += flipping if CAUSAL_BRANCHING in measures else 0
    return Cost(1e-9 * work.computed * frames * frame, 8 * work.trials * (nodes + 6 * len(work.cells)))


def reading(measures: Sequence[NamedMeasure]) -> Measure:
    """Declare what the loop records for these of this file's measures."""
    return Measure(
        state=partial(_allocate, measures),
        hooks=_hooks,
        one_by_one=True,  # a model in translation has no `InsideCode`
        rows=partial(_rows, measures),
        cost=partial(_cost, measures),
    )


CAUSAL_BRANCHING = NamedMeasure(
    name="causal_branching",
    help="spikes of the next frame that one flipped spike changes",
    source="insides",
    low=0,
    jump=0.1,
    relative_jump=1,
)
TARGET_ERROR = NamedMeasure(
    name="target_error",
    help="mean distance of a membrane from its target",
    source="insides",
    fits=lambda model: model.has_membranes,
    low=0,
    jump=0.1,
    relative_jump=1,
    lower_is_better=True,
)
RECURRENT_SHARE = NamedMeasure(
    name="recurrent_share",
    help="share of the nodes' input that is recurrent",
    source="insides",
    low=0,
    high=1,
    jump=0.25,
)
MEASURES = CAUSAL_BRANCHING, TARGET_ERROR, RECURRENT_SHARE
