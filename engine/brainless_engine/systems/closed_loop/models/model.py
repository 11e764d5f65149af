"""What the loop needs from a reservoir."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.systems.base import Kind
from brainless_engine.systems.lanes import Floats, Indices
from brainless_engine.systems.parameters import Settings

EFFECTORS = 2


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

    mask: NDArray[np.bool_]  # [node, node]; a synapse exists by its mask, whatever its weight
    weights: Floats  # [node, node], at scale 1
    inputs: Floats  # [node, receptor]
    outputs: NDArray[np.bool_]  # [node, effector]


@dataclass(frozen=True, kw_only=True, eq=False)
class Model(Kind):
    """A reservoir. Its network is a named tuple of arrays, with the state as [row, lane]."""

    wired_by: tuple[str, ...]  # the parameters that `wire` reads; trials that differ only in others share lanes
    wire: Callable[[np.random.Generator, Settings, int], Wiring]  # (construction stream, settings, receptors)
    build: Callable[[Wiring, Sequence[Settings]], Any]  # the network, for trials of these cells
    synapses: Callable[[Settings], float]  # how many to expect, for estimates of time and memory
    plastic: Callable[[Settings], bool]  # whether the weights adapt
    # For a replay: (network, synapses, spikes at t - 1) to the weights and the targets of lane 0 after frame t.
    # Synapses are numbered as in `Links.of(wiring.mask, ...)`.
    observe: Callable[[Any, Indices, Floats], tuple[Floats, Floats]]
    groups: Callable[[Settings], Mapping[str, int]] = lambda settings: {"all": settings["nodes"]}  # in node order
    # The rest is compiled.
    start: Callable[[Any, int, int], None]  # (network, lane, cell): put a fresh trial in a lane
    step: Callable[[Any, Floats, Floats, Floats, Floats], None]  # (network, input, spikes at t - 2, t - 1 and t)
    finite: Callable[[Any, int], bool]  # (network, lane)
