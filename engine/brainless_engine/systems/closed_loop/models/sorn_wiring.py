"""Draws a SORN's wiring in BrainlessLab's order: synapses, ports, weights, thresholds."""

import numpy as np
from numpy.typing import NDArray

from brainless_engine.systems.closed_loop.network import EFFECTORS, Wiring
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


def wire(rng: np.random.Generator, settings: Settings, receptors: int) -> Wiring:
    """Draw a wiring, whose weights `weigh` has yet to give their sums."""
    e, i = populations(settings).values()

    def synapses(allowed: NDArray[np.bool_], chance: float) -> NDArray[np.bool_]:
        """Draw a mask within `allowed`, and give one synapse to each row that could have some and drew none."""
        mask = (rng.random(allowed.shape) < chance) & allowed
        for row in np.flatnonzero(~mask.any(axis=1) & allowed.any(axis=1)):
            mask[row, rng.choice(np.flatnonzero(allowed[row]))] = True
        return mask

    def ports(count: int, share: float) -> NDArray[np.bool_]:
        """Draw a [node, port] mask that links each port to that share of the excitatory nodes."""
        mask = np.zeros((e + i, count), np.bool_)
        orders = rng.permuted(np.tile(np.arange(e), (count, 1)), axis=1)  # a `permutation(e)` for each port in turn
        mask[orders[:, : max(1, round(share * e))].T, np.arange(count)] = True
        return mask

    ee = synapses(~np.eye(e, dtype=np.bool_), settings["ee_probability"])
    ei = synapses(np.ones((e, i), np.bool_), settings["ei_probability"])
    ie = synapses(np.ones((i, e), np.bool_), settings["ie_probability"])
    inputs, outputs = ports(receptors, settings["input_share"]), ports(EFFECTORS, settings["output_share"])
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
        part *= row_sum / np.where(totals > 0, totals, 1)
    return drawn._replace(weights=weights, inputs=inputs)
