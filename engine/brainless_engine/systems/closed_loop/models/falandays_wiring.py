"""Draws a Falandays network in BrainlessLab's order: inhibitory nodes, masks, repairs, weights."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.closed_loop.model import Adoption
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.wirings.graph import Graph
from brainless_engine.systems.parameters import Parameter, Settings

PARAMETERS = (
    Parameter("ports", "fixed", "Nodes on each port: a fixed count, or each by chance", choices=("fixed", "bernoulli")),
    Parameter("link_probability", 0.1, "Chance of each synapse and of each link to a port", 0, 1),
    Parameter("input_probabilities", (), "Each receptor's own chance of a link, in place of that one", 0, 1),
    Parameter("repair_masks", False, "Whether a node with no input gains a receptor, and an empty effector a node"),
    Parameter("input_weight", 1.875, "Weight of a sensory link, and the mean excitatory weight", 0, 1000),
    Parameter(
        "weight_init",
        "excitatory",
        "How recurrent weights are drawn",
        choices=("excitatory", "pong_mixed", "legacy_normal"),
        needs={"dale": False},
    ),
    Parameter(
        "weight_sd", 1.0, "SD of the initial weights", 0, 1000, needs={"weight_init": "legacy_normal", "dale": False}
    ),
    Parameter("dale", False, "Whether each node only excites or only inhibits"),
    Parameter("inhibitory_share", 0.25, "Chance that a node is inhibitory", 0, 1, needs={"dale": True}),
)
WEIGHED_BY = ("input_weight", "weight_sd")
WIRED_BY = tuple(parameter.name for parameter in PARAMETERS if parameter.name not in WEIGHED_BY)


def wire(rng: np.random.Generator, settings: Settings, receptors: int, effectors: int) -> Wiring:
    """Draw a wiring, whose weights `weigh` has yet to give their values."""
    nodes, chance = settings["nodes"], settings["link_probability"]

    def ports(chances: Floats) -> NDArray[np.bool_]:
        """Draw a [node, port] mask, given each port's chance of a link."""
        # Both policies make the same draws, so they share their recurrent matrix and form a pair.
        draws = rng.random((nodes, len(chances)))
        if settings["ports"] == "bernoulli":
            return np.asarray(draws < chances)
        links = np.maximum(1, np.round(chances * nodes).astype(np.intp))
        return np.asarray(draws <= np.sort(draws, axis=0)[links - 1, np.arange(len(chances))])

    signs = np.where(rng.random(nodes) < settings["inhibitory_share"], -1.0, 1.0) if settings["dale"] else np.zeros(0)
    mask = rng.random((nodes, nodes)) < chance
    np.fill_diagonal(mask, False)
    chances = np.full(receptors, settings["input_probabilities"] or chance)
    inputs, outputs = ports(chances), ports(np.full(effectors, chance))
    if settings["repair_masks"]:
        if chances.any() and not settings["dale"]:
            for node in np.flatnonzero(~mask.any(axis=1) & ~inputs.any(axis=1)):
                inputs[node, rng.choice(np.flatnonzero(chances))] = True
        for effector in np.flatnonzero(~outputs.any(axis=0)):
            outputs[rng.integers(nodes), effector] = True
    return Wiring(mask, _weights(rng, settings, signs), inputs.astype(np.float64), outputs, signs=signs)


def weigh(drawn: Wiring, settings: Settings) -> Wiring:
    """Return the wiring with its final weights, made from the random draws, `input_weight` and `weight_sd`."""
    weights = drawn.weights
    follows_init = not (drawn.signs.size or drawn.given)  # Dale's law and a file's weights override `weight_init`
    if follows_init and settings["weight_init"] == "excitatory":
        weights = float(settings["input_weight"]) + weights
    if follows_init and settings["weight_init"] == "legacy_normal":
        weights = float(settings["weight_sd"]) * weights
    return drawn._replace(weights=weights * drawn.mask, inputs=settings["input_weight"] * drawn.inputs)


def _weights(rng: np.random.Generator, settings: Settings, signs: Floats) -> Floats:
    """Draw the random part of the initial weight of every pair of nodes, whether or not it has a synapse."""
    shape = settings["nodes"], settings["nodes"]
    if settings["dale"]:
        return np.maximum(0, 1 + 0.2 * rng.standard_normal(shape)) * signs
    if settings["weight_init"] == "excitatory":
        return 0.1 * rng.standard_normal(shape)
    if settings["weight_init"] == "legacy_normal":
        return rng.standard_normal(shape)
    inhibitory = rng.random(shape) < 0.25
    return np.where(inhibitory, -1 + 0.1 * rng.standard_normal(shape), 0.2 * rng.standard_normal(shape))


def _fit(graph: Graph, settings: Settings) -> tuple[Graph, Settings]:
    """Check a file's graph against Dale's law, and return it with the one setting that it decides, `nodes`.

    If the law holds and the file does not say which nodes are inhibitory, they are the sources of negative weights.
    """
    if graph.inhibitory is not None and graph.inhibitory.any() and settings.get("dale") is False:
        raise ValueError("it marks some nodes as inhibitory, which needs dale = true")
    if settings.get("dale") and graph.inhibitory is None and graph.weight is not None and (graph.weight < 0).any():
        inhibitory = np.isin(np.arange(len(graph.names)), graph.source[graph.weight < 0])
        mixed = graph.source[inhibitory[graph.source] & (graph.weight > 0)]
        if mixed.size:
            raise ValueError(f"node {graph.names[mixed[0]]} has weights of both signs, which Dale's law forbids")
        graph = graph._replace(inhibitory=inhibitory)
    return graph, {"nodes": len(graph.names)}


def _adopt(drawn: Wiring, graph: Graph, settings: Settings, generator: Callable[[], np.random.Generator]) -> Wiring:
    """Take a graph's synapses, with its weights or else those that have been drawn for every pair of nodes."""
    signs, weights = drawn.signs, drawn.weights if graph.weight is None else graph.matrix(graph.weight)
    if graph.inhibitory is not None and (signs.size or graph.inhibitory.any()):
        signs = np.where(graph.inhibitory, -1.0, 1.0)
        # A plug-in has no `dale` setting, so its weights were drawn without signs. They are drawn again under the law.
        if graph.weight is None and not drawn.signs.size:
            weights = _weights(generator(), {**settings, "dale": True}, signs)
    weights = abs(weights) * signs if signs.size else weights
    return drawn._replace(mask=graph.matrix(), weights=weights, signs=signs, given=graph.weight is not None)


ADOPTION = Adoption("link_probability", _fit, _adopt)
