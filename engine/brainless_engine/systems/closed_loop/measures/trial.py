"""A finished trial, as a measure that is written in plain Python sees it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, read_only
from brainless_engine.systems.parameters import Settings


class Trial:
    """What one trial's network did. It has only the nodes that meet the body: in a SORN, the excitatory ones.

    Each array is made when it is first read, and cannot be changed.
    """

    def __init__(
        self,
        settings: Settings,
        draws: Floats,
        trains: Callable[[], NDArray[Any]],
        ends: tuple[NDArray[np.intp], NDArray[np.intp]],
        weights: Floats,
        targets: Floats,
    ) -> None:
        """`ends` has each synapse's destination and source, and `weights` its weight. `trains` builds the activity."""
        self.settings = settings  # every parameter of its cell
        self.draws = read_only(draws)  # the random numbers that made its world
        self.targets = read_only(targets)  # [node]: each node's homeostatic target at the end
        self._trains, self._ends, self._weights = trains, ends, weights

    @cached_property
    def trains(self) -> NDArray[Any]:
        """The activity as [node, scored frame], in the smallest type that holds it."""
        return read_only(self._trains())

    @cached_property
    def spikes(self) -> Floats:
        """1 where a node spiked and 0 where it did not, or its graded activity, as [scored frame, node]."""
        return read_only(np.ascontiguousarray(self.trains.T, np.float64))

    @cached_property
    def synapses(self) -> NDArray[np.bool_]:
        """Whether the wiring has each synapse, whatever its weight, as [destination, source]."""
        return self._matrix(np.ones(len(self._weights), np.bool_))

    @cached_property
    def weights(self) -> Floats:
        """The recurrent weights at the end, as [destination, source]."""
        return self._matrix(self._weights)

    def _matrix(self, values: NDArray[Any]) -> NDArray[Any]:
        matrix = np.zeros((len(self.targets), len(self.targets)), values.dtype)
        matrix[self._ends] = values
        return read_only(matrix)
