"""What the loop needs of a network that runs in lanes, and the helpers that all such networks share."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.kernels.spikes import Rows, Spikes
from brainless_engine.kernels.synapses import initial_row
from brainless_engine.kernels.tiles import Reals
from brainless_engine.systems.parameters import Settings

# The rows that every network's `rules` begin with: which variant of the wiring's weights it has, two switches, and
# what multiplies those weights at the start.
VARIANT, ADAPT_WEIGHTS, ADAPT_TARGETS, SCALE, OWN_RULES = range(5)


class Wiring(NamedTuple):
    """One block's network before any trial. Matrices are [destination, source]."""

    mask: NDArray[np.bool_]  # [node, node]; the synapses that can adapt, whatever their weight
    weights: Floats  # [node, node], at scale 1; those outside the mask are fixed
    inputs: Floats  # [node, receptor]
    outputs: NDArray[np.bool_]  # [node, effector]
    thresholds: Floats = np.zeros(0)  # [node], where the model draws them
    signs: Floats = np.zeros(0)  # [node], where Dale's law holds: the sign of each node's outgoing weights
    # The rest is filled in by `wirings/builder.py`.
    targets: Floats = np.zeros(0)  # [node of the first population]: what replaces the model's initial targets
    positions: Floats = np.zeros(0)  # [node, axis]
    delays: NDArray[np.uint8] = np.zeros(0, np.uint8)  # [node, node]: the frames that each synapse adds, if any does
    given: bool = False  # whether the weights are a file's, and not draws that have yet to be given their values


@compiled
def _nothing(network: Any, first: Any, second: Any) -> None:
    pass


class InsideCode(NamedTuple):
    """The compiled functions through which measures see into the first population, just after it has fired."""

    membrane: Any = None  # (network, row, lane, its sensory input)
    recurrent: Any = None  # (network, row, lane, spikes at t - 1): its recurrent input in this frame
    keep: Any = None  # (network, lane, room): before a step, copies what either of the next two will need
    # A model in lanes has the first of these, and a model for one trial the second.
    would_fire: Any = None  # (network, what was kept, row, lane, its sensory input, further recurrent input)
    restore: Any = None  # (network, what was kept): puts the state back, so that the step can be taken again


class NetworkCode(NamedTuple):
    """The code that runs a model in all lanes. The network that it builds is a named tuple of [row, lane] arrays.

    Every network has these fields:
    - `synapses`, which is `Synapses.of` the wiring, and their present `weights`;
    - `target`, for the nodes of its first population. Only they meet the receptors and effectors;
    - `cells`, with the rules of each cell, and `rules`, into which each lane copies those of its trial's cell.
    """

    name: str
    memory: int  # how many past frames of spikes `step` reads
    rules: Callable[[Settings], Sequence[float]]  # the numbers that govern a cell's network, from SCALE on
    # (the nodes' rows, the wiring with each variant of its weights, the rules as [cell, rule]): the network.
    build: Callable[[Rows, Sequence[Wiring], Reals], Any]
    # The rest is compiled.
    start: Callable[[Any, int, int], None]  # (network, lane, cell): puts a fresh trial in a lane
    step: Callable[[Any, Reals, Spikes, Spikes, Spikes], None]  # (network, input, spikes at t - 2, t - 1 and t)
    finite: Callable[[Any, int], bool]  # (network, lane): whether none of its state has overflowed
    # (network, lane, synapse, spikes at t - 1): a weight after frame t. Python passes an array of synapses.
    weight: Callable[[Any, int, Any, Spikes], Any]
    adapt: Callable[[Any, Spikes, Spikes], None] = _nothing  # (network, spikes at t - 1 and t), once they have arrived
    set_noise: Callable[[Any, int, Floats], None] = _nothing  # (network, lane, a standard normal for each node)
    graded: bool = False  # whether its nodes' activity is a number from 0 to 1. It then runs one trial at a time
    insides: InsideCode = InsideCode()
    side_by_side: "NetworkCode | None" = None  # for graded code: the same in all lanes, if it could be translated

    def table(self, cells: Sequence[Settings], variants: Sequence[int]) -> Floats:
        """Tabulate the rules of these cells, which have these variants of the weights, as [cell, rule]."""
        shared = (
            (variant, cell["adapt_weights"], cell["adapt_targets"])
            for cell, variant in zip(cells, variants, strict=True)
        )
        return np.array([(*first, *self.rules(cell)) for first, cell in zip(shared, cells, strict=True)], np.float64)


@compiled
def start_weights(network: Any, lane: int, cell: int) -> None:
    """Give a lane the rules of that cell, and the wiring's weights at the cell's scale."""
    rules = network.cells[cell]
    for rule in range(len(rules)):
        network.rules[rule, lane] = rules[rule]
    initial, scale = network.synapses.initial[initial_row(network.synapses, rules[VARIANT])], rules[SCALE]
    for slot in range(len(initial)):
        network.weights[slot, lane] = initial[slot] * scale


@compiled
def start_targets(network: Any, lane: int, targets: Reals) -> None:
    """Replace a lane's initial targets by a wiring's own, in the order of the rows. Most wirings have none."""
    for row in range(len(targets)):
        network.target[row, lane] = targets[row]


@compiled
def fill_lane(state: Reals, lane: int, value: float) -> None:
    for row in range(len(state)):
        state[row, lane] = value


@compiled
def all_finite(state: Reals, lane: int) -> bool:
    for row in range(len(state)):  # noqa: SIM110 - numba has no generator expressions
        if not math.isfinite(state[row, lane]):
            return False
    return True
