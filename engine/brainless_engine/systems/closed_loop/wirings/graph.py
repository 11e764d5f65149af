"""A graph: the nodes and synapses of a wiring, with whatever else its file gave. A record stores it in this form."""

import io
import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, Mask
from brainless_engine.systems.npz import npz_bytes

Nodes = NDArray[np.intp]
BY_SYNAPSE = ("weight", "initial_weight")
BY_NODE = ("inhibitory", "positions", "inputs", "outputs", "targets", "initial_targets", "thresholds")


class Graph(NamedTuple):
    """No two synapses have the same source and target. A field that is None is left to the model to draw."""

    names: NDArray[np.str_]  # [node]
    source: Nodes  # [synapse]
    target: Nodes  # [synapse]
    weight: Floats | None = None  # [synapse]
    initial_weight: Floats | None = None  # [synapse], before `scale`, in a network that was saved from a trial
    inhibitory: Mask | None = None  # [node]
    positions: Floats | None = None  # [node, axis]
    inputs: Floats | None = None  # [node, receptor], before the model scales them
    outputs: Mask | None = None  # [node, effector]
    targets: Floats | None = None  # [node]: the homeostatic targets that a trial starts from
    initial_targets: Floats | None = None  # [node]: those that the saved trial itself was given
    thresholds: Floats | None = None  # [node]: SORN's, before their ranges multiply them

    @classmethod
    def of(cls, mask: Mask) -> Self:
        """Make the graph of a [destination, source] mask. Its nodes are named by their numbers."""
        target, source = np.divmod(np.flatnonzero(mask), len(mask))
        return cls(_numbers(len(mask)), source, target)

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """The fields that it has, by name."""
        return {name: array for name, array in self._asdict().items() if array is not None}

    def matrix(self, values: Any = True) -> NDArray[Any]:
        """Spread a value for each synapse over a [destination, source] matrix. By default, that gives the mask."""
        matrix = np.zeros((len(self.names), len(self.names)), np.asarray(values).dtype)
        matrix[self.target, self.source] = values
        return matrix

    def reordered(self, order: Nodes) -> Self:
        """Return the same graph with its nodes in this order."""
        places = np.argsort(order)
        moved: dict[str, Any] = {name: each[order] for name, each in self.arrays.items() if name in ("names", *BY_NODE)}
        return self._replace(source=places[self.source], target=places[self.target], **moved)


class Stored(NamedTuple):
    """A user's file, as a record keeps it."""

    graph: Graph
    about: Mapping[str, Any]  # the file's `name` and `checksum`, the `model` that saved it, and `notes` on reading it


def pack(stored: Stored) -> bytes:
    return npz_bytes({"about": json.dumps(stored.about), **stored.graph.arrays}, compressed=True)


@lru_cache(maxsize=8)
def unpack(data: bytes) -> Stored:
    with np.load(io.BytesIO(data)) as arrays:
        graph = Graph(**{name: arrays[name] for name in Graph._fields if name in arrays})
        return Stored(graph, json.loads(str(arrays["about"])))


@lru_cache(maxsize=8)
def _numbers(count: int) -> NDArray[np.str_]:
    return np.array(list(map(str, range(count))))
