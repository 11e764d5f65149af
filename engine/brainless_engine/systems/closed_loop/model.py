"""What the loop needs from a reservoir."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, Indices, Lanes, compiled, load, some, store
from brainless_engine.kernels.row_groups import RowGroups, weighted_sums
from brainless_engine.systems.base import Kind
from brainless_engine.systems.parameters import Parameter, Settings

EFFECTORS = 2
SWITCHES = (
    Parameter("adapt_weights", True, "Whether the recurrent weights adapt"),
    Parameter("adapt_targets", True, "Whether the targets adapt; SORN's are its excitatory thresholds"),
)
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
    signs: Floats = np.zeros(0)  # [node], where Dale's law holds: the sign of each one's outgoing weights


@compiled
def _undriven(network: Any, lane: int, normals: Floats) -> None:
    """For a model that is never noisy."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(Kind):
    """A reservoir. Its network is a named tuple of arrays, with the state as [row, lane].

    Every network has `synapses`, which is `Links.of(wiring.mask, wiring.weights)`, and their `weights`; the `target`
    of each node that has one, which come first and alone meet the ports; and `rules`, which each lane copies from a
    row of `cells`.
    """

    wired_by: tuple[str, ...]  # the parameters that `wire` reads; trials that differ only in others share lanes
    wire: Callable[[np.random.Generator, Settings, int], Wiring]  # (construction stream, settings, receptors)
    build: Callable[[Wiring, Sequence[Settings], int], Any]  # the network, for trials of these cells in so many lanes
    synapses: Callable[[Settings], float]  # how many to expect, for estimates of time and memory
    fixed: Callable[[Settings], float] = lambda settings: 0  # and how many weights that all lanes share
    plastic: Callable[[Settings], bool]  # whether the weights adapt
    noisy: Callable[[Settings], bool] = lambda settings: False  # whether each frame needs `drive`
    memory: int  # how many past frames `step` reads; keeping no more saves room in the cache
    groups: Callable[[Settings], Mapping[str, int]] = lambda settings: {"all": settings["nodes"]}  # in node order
    weight_change_jump: float = 8.0  # relative; it is large where a rare network learns while the rest are silent
    # The rest is compiled.
    start: Callable[[Any, int, int], None]  # (network, lane, cell): put a fresh trial in a lane
    step: Callable[[Any, Floats, Floats, Floats, Floats], None]  # (network, input, spikes at t - 2, t - 1 and t)
    drive: Callable[[Any, int, Floats], None] = _undriven  # (network, lane, a standard normal for each node)
    finite: Callable[[Any, int], bool]  # (network, lane)
    # (network, lane, its destination, synapse, spikes at t - 1): a weight after frame t. Python passes arrays of them.
    weight: Callable[[Any, int, Any, Any, Floats], Any]


def parameter_table(cells: Sequence[Settings], own: Callable[[Settings], Sequence[float]]) -> Floats:
    """[cell, rule], where `own` gives the rules from SCALE on."""
    return np.array([(cell["adapt_weights"], cell["adapt_targets"], *own(cell)) for cell in cells], np.float64)


@compiled
def start_weights(network: Any, lane: int, cell: int) -> None:
    for rule in range(len(network.rules)):
        network.rules[rule, lane] = network.cells[cell, rule]
    for synapse in range(len(network.weights)):
        network.weights[synapse, lane] = network.synapses.weights[synapse] * network.cells[cell, SCALE]


@compiled
def frozen_sums(shared: RowGroups, scale: Lanes, spikes: Floats, scaled: Floats, sums: Floats) -> None:
    """Each node's recurrent input, when no lane adapts. `scaled` is scratch.

    Such lanes differ only by their scale, so they share one copy of the weights, which stays in the cache.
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
