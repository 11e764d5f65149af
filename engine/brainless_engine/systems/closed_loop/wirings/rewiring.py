"""The degree-preserving rewiring of Maslov and Sneppen (2002): pairs of synapses exchange their sources."""

from collections.abc import Callable
from functools import cache

import numpy as np

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import Mask
from brainless_engine.systems.closed_loop.wirings.graph import Graph, Nodes

ROUNDS = 20  # in each, as many exchanges are tried as there are synapses
AT_ONCE = 2**18  # tries that are drawn together, which bounds the memory


def rewired(graph: Graph, rng: np.random.Generator) -> Graph:
    """Shuffle a graph's synapses, keeping each node's in-degree, out-degree and incoming weights.

    Only synapses of one kind exchange their sources: those with the same sign, from and to the same kinds of node. So
    Dale's law survives, and each node's degrees are kept within each kind. A synapse onto its own source stays.
    """
    kinds = np.zeros(len(graph.source), np.intp)
    if graph.weight is not None:
        kinds += graph.weight < 0
    if graph.inhibitory is not None:
        kinds += 2 * graph.inhibitory[graph.source] + 4 * graph.inhibitory[graph.target]
    mask, source = graph.matrix(), graph.source.copy()
    for kind in np.unique(kinds):
        own = np.flatnonzero((kinds == kind) & (source != graph.target))
        sources, targets, tries = source[own], graph.target[own], ROUNDS * len(own)
        for done in range(0, tries, AT_ONCE):
            _kernel()(mask, sources, targets, rng.integers(len(own), size=(min(AT_ONCE, tries - done), 2)))
        source[own] = sources
    return graph._replace(source=source)


def _exchange(mask: Mask, sources: Nodes, targets: Nodes, pairs: Nodes) -> None:
    """Exchange the sources of each pair of synapses, unless that would join a node to itself or repeat a synapse."""
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        a, b, c, d = sources[first], targets[first], sources[second], targets[second]
        if a != d and c != b and not mask[d, a] and not mask[b, c]:
            mask[b, a] = mask[d, c] = False
            mask[d, a] = mask[b, c] = True
            sources[first], sources[second] = c, a


@cache
def _kernel() -> Callable[..., None]:
    return kernel(_exchange, "rewiring")
