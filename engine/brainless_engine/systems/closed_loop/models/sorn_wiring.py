"""Draws a SORN's wiring in BrainlessLab's order: synapses, ports, weights, thresholds."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from brainless_engine.systems.closed_loop.model import NODES, Adoption
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.wirings.graph import Graph
from brainless_engine.systems.parameters import Parameter, Settings

PARAMETERS = (
    Parameter("inhibitory_ratio", 0.2, "Inhibitory nodes for each excitatory one", 0, 10),
    Parameter("ee_probability", 10 / 166, "Chance of each synapse between excitatory nodes", 0, 1),
    Parameter("ei_probability", 1.0, "Chance of each synapse onto an excitatory node from an inhibitory one", 0, 1),
    Parameter("ie_probability", 1.0, "Chance of each synapse onto an inhibitory node from an excitatory one", 0, 1),
    Parameter("input_share", 0.12, "Share of the excitatory nodes on each receptor", 0, 1),
    Parameter("output_share", 0.12, "Share of the excitatory nodes on each effector", 0, 1),
    Parameter("ei_sum", 1.0, "Sum of the inhibitory weights onto an excitatory node", 0, 1000),
    Parameter("ie_sum", 1.0, "Sum of the weights onto an inhibitory node", 0, 1000),
    Parameter("input_sum", 1.0, "Sum of the sensory weights onto a node that has any", 0, 1000),
)
WEIGHED_BY = ("ei_sum", "ie_sum", "input_sum")
WIRED_BY = tuple(parameter.name for parameter in PARAMETERS if parameter.name not in WEIGHED_BY)


def populations(settings: Settings) -> dict[str, int]:
    """Divide the nodes into excitatory and inhibitory ones."""
    excitatory = max(1, round(settings["nodes"] / (1 + settings["inhibitory_ratio"])))
    return {"excitatory": excitatory, "inhibitory": settings["nodes"] - excitatory}


def wire(rng: np.random.Generator, settings: Settings, receptors: int, effectors: int) -> Wiring:
    """Draw a wiring, whose weights `weigh` has yet to give their sums."""
    e, i = populations(settings).values()

    def synapses(allowed: NDArray[np.bool_], chance: float) -> NDArray[np.bool_]:
        """Draw a mask within `allowed`, and give one synapse to each row that could have some and drew none."""
        mask = (rng.random(allowed.shape) < chance) & allowed
        for row in np.nonzero(~mask.any(axis=1))[0].tolist():
            if len(sources := allowed[row].nonzero()[0]):
                mask[row, sources[rng.integers(len(sources))]] = True
        return mask

    def ports(count: int, share: float) -> NDArray[np.bool_]:
        """Draw a [node, port] mask that links each port to that share of the excitatory nodes."""
        mask = np.zeros((e + i, count), np.bool_)
        orders = rng.permuted(np.arange(e)[None].repeat(count, 0), axis=1)  # a `permutation(e)` for each port in turn
        mask[orders[:, : max(1, round(share * e))].T, np.arange(count)] = True
        return mask

    ee = synapses(~np.eye(e, dtype=np.bool_), settings["ee_probability"])
    ei = synapses(np.ones((e, i), np.bool_), settings["ei_probability"])
    ie = synapses(np.ones((i, e), np.bool_), settings["ie_probability"])
    inputs, outputs = ports(receptors, settings["input_share"]), ports(effectors, settings["output_share"])
    mask, weights, sensory = np.zeros((e + i, e + i), np.bool_), np.zeros((e + i, e + i)), np.zeros(inputs.shape)
    mask[:e, :e] = ee
    for part, links in ((weights[:e, :e], ee), (weights[:e, e:], ei), (weights[e:, :e], ie), (sensory, inputs)):
        part[links] = rng.random(np.count_nonzero(links))  # even for a sum of 0, so that no later draw shifts
    return Wiring(mask, weights, sensory, outputs, rng.random(e + i))


def weigh(drawn: Wiring, settings: Settings) -> Wiring:
    """Scale each node's weights of each kind to their sum."""
    e, weights, inputs = populations(settings)["excitatory"], drawn.weights.copy(), drawn.inputs.copy()
    parts = weights[:e, :e], weights[:e, e:], weights[e:, :e], inputs
    for part, row_sum in zip(parts, (1.0, *(settings[name] for name in WEIGHED_BY)), strict=True):
        totals = part.sum(axis=1, keepdims=True)
        if drawn.given:  # scaling a saved row again would change its last digits
            totals[np.isclose(totals, row_sum, rtol=1e-12, atol=0)] = row_sum
        part *= row_sum / np.where(totals > 0, totals, 1)
    return drawn._replace(weights=weights, inputs=inputs)


def _fit(graph: Graph, settings: Settings) -> tuple[Graph, Settings]:
    """Put a file's excitatory nodes first. If it marks none as inhibitory, such nodes are drawn beside its own."""
    size = len(graph.names)
    if graph.inhibitory is None or not graph.inhibitory.any():
        if graph.weight is not None and (graph.weight < 0).any():
            raise ValueError("it has negative weights, and marks no node as inhibitory")
        if (nodes := size + round(size * settings["inhibitory_ratio"])) > NODES.high:
            raise ValueError(f"with the inhibitory ones it would have {nodes:,} nodes, and the limit is {NODES.high:,}")
        return graph if nodes == size else graph._replace(thresholds=None), {"nodes": nodes}
    i, graph = int(graph.inhibitory.sum()), graph.reordered(np.argsort(graph.inhibitory, kind="stable"))
    if i > 10 * (e := size - i):
        raise ValueError("it has more than ten inhibitory nodes for each excitatory one")
    if ((graph.source >= e) & (graph.target >= e)).any():
        raise ValueError("it has synapses between inhibitory nodes, which SORN lacks")
    if any(links is not None and links[e:].any() for links in (graph.inputs, graph.outputs)):
        raise ValueError('it has ports on inhibitory nodes, which SORN lacks. Set wiring_ports = "drawn"')
    return graph, {"nodes": size, "inhibitory_ratio": i / e}


def _adopt(drawn: Wiring, graph: Graph, settings: Settings, generator: Callable[[], np.random.Generator]) -> Wiring:
    """Take a graph's synapses among the nodes that it has, which are either all or the excitatory ones."""
    e, size, links = populations(settings)["excitatory"], len(graph.names), graph.matrix()
    mask, weights = drawn.mask.copy(), drawn.weights.copy()
    mask[:e, :e] = links[:e, :e]
    sizes = generator().random(len(graph.source)) if graph.weight is None else abs(graph.weight)
    weights[:size, :size] = graph.matrix(sizes)
    thresholds = drawn.thresholds if graph.thresholds is None else graph.thresholds
    return drawn._replace(mask=mask, weights=weights, thresholds=thresholds, given=graph.weight is not None)


ADOPTION = Adoption("ee_probability", _fit, _adopt)
