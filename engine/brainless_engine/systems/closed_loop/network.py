"""What the loop needs of a network that runs in lanes, and the helpers that all such networks share."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, Indices, Lanes, compiled, load, some, store
from brainless_engine.kernels.row_groups import RowGroups, weighted_sums
from brainless_engine.systems.parameters import Settings

EFFECTORS = 2
# The rows that every network's `rules` begin with: two switches, and what multiplies the wiring's weights at the start.
ADAPT_WEIGHTS, ADAPT_TARGETS, SCALE, OWN_RULES = range(4)


class Links(NamedTuple):
    """A sparse matrix by rows: row i holds entries starts[i] to starts[i + 1], in ascending column order."""

    starts: Indices
    columns: Indices
    weights: Floats

    @classmethod
    def of(cls, mask: NDArray[np.bool_], weights: Floats) -> Self:
        rows, columns = np.nonzero(mask)
        starts = np.searchsorted(rows, np.arange(len(mask) + 1))
        return cls(starts.astype(np.uint32), columns.astype(np.uint32), weights[rows, columns])


class Wiring(NamedTuple):
    """One block's network before any trial. Matrices are [destination, source]."""

    mask: NDArray[np.bool_]  # [node, node]; the synapses that can adapt, whatever their weight
    weights: Floats  # [node, node], at scale 1; those outside the mask are fixed
    inputs: Floats  # [node, receptor]
    outputs: NDArray[np.bool_]  # [node, effector]
    thresholds: Floats = np.zeros(0)  # [node], where the model draws them
    signs: Floats = np.zeros(0)  # [node], where Dale's law holds: the sign of each node's outgoing weights


@compiled
def _ignore_noise(network: Any, lane: int, normals: Floats) -> None:
    pass


class NetworkCode(NamedTuple):
    """The code that runs a model in all lanes. The network that it builds is a named tuple of [row, lane] arrays.

    Every network has these fields:
    - `synapses`, which is `Links.of(wiring.mask, wiring.weights)`, and their present `weights`;
    - `target`, for the nodes that have one. They come first, and only they meet the receptors and effectors;
    - `cells`, from `parameter_table`, and `rules`, into which each lane copies the row of its trial's cell.
    """

    name: str
    memory: int  # how many past frames of spikes `step` reads; keeping no more saves room in the CPU's cache
    build: Callable[[Wiring, Sequence[Settings], int], Any]  # (wiring, the cells' settings, lanes): the network
    # The rest is compiled.
    start: Callable[[Any, int, int], None]  # (network, lane, cell): puts a fresh trial in a lane
    step: Callable[[Any, Floats, Floats, Floats, Floats], None]  # (network, input, spikes at t - 2, t - 1 and t)
    finite: Callable[[Any, int], bool]  # (network, lane): as a trial ends, whether none of its state has overflowed
    # (network, lane, destination, synapse, spikes at t - 1): a weight after frame t. Python passes arrays of synapses.
    weight: Callable[[Any, int, Any, Any, Floats], Any]
    set_noise: Callable[[Any, int, Floats], None] = _ignore_noise  # (network, lane, a standard normal for each node)


def parameter_table(cells: Sequence[Settings], own: Callable[[Settings], Sequence[float]]) -> Floats:
    """Tabulate the numbers that govern each cell's network, as [cell, rule]. `own` gives those from SCALE on."""
    return np.array([(cell["adapt_weights"], cell["adapt_targets"], *own(cell)) for cell in cells], np.float64)


@compiled
def start_weights(network: Any, lane: int, cell: int) -> None:
    """Give a lane the rules of that cell, and the wiring's weights at the cell's scale."""
    for rule in range(len(network.rules)):
        network.rules[rule, lane] = network.cells[cell, rule]
    for synapse in range(len(network.weights)):
        network.weights[synapse, lane] = network.synapses.weights[synapse] * network.cells[cell, SCALE]


@compiled
def frozen_sums(shared: RowGroups, scale: Lanes, spikes: Floats, scaled: Floats, sums: Floats) -> None:
    """Put each node's recurrent input in `sums`, when the weights of every lane are frozen. `scaled` is scratch.

    Such lanes differ only by their scale, so they share one copy of the weights, which stays in the CPU's cache.
    """
    connected = some(scale != 0.0)
    into = scaled if connected else sums
    for node in range(len(spikes)):
        store(into, node, load(spikes, node) * scale)
    if connected:
        weighted_sums(shared, scaled, sums)


@compiled
def all_finite(state: Floats, lane: int) -> bool:
    for row in range(len(state)):  # noqa: SIM110 - numba has no generator expressions
        if not math.isfinite(state[row, lane]):
            return False
    return True
