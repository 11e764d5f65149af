"""The body: the receptors and effectors that connect a network to the worlds in its lanes."""

from typing import NamedTuple, Self

import numpy as np

from brainless_engine.kernels.lanes import Floats, Indices, allocate, compiled, load, nonzero_rows, store, zero
from brainless_engine.kernels.row_groups import RowGroups, weighted_sums
from brainless_engine.systems.closed_loop.network import EFFECTORS, Links, Wiring


class Body(NamedTuple):
    """The state of the receptors and effectors in every lane, with their links to the nodes."""

    inputs: Links  # the input weights, by receptor
    by_node: RowGroups  # the same weights, by node
    outputs: Links  # the nodes of each effector
    gain: Floats  # [1, lane]: multiplies every receptor
    receptors: Floats  # [receptor, lane]
    active: Indices  # scratch, for listing the receptors that are not 0
    sensory: Floats  # [node, lane]: what the receptors feed to each node
    effectors: Floats  # [effector, lane], summed over the frames of a tick
    spikes: Floats  # [frame, node, lane]: the latest frames, in rotation

    @classmethod
    def of(cls, wiring: Wiring, fed: int, frames: int, width: int) -> Self:
        """Build a body whose receptors reach the first `fed` nodes, and which keeps that many frames of spikes."""
        inputs, outputs = wiring.inputs, wiring.outputs.T
        nodes, receptors = inputs.shape
        return cls(
            inputs=Links.of(inputs.T != 0, inputs.T),
            by_node=RowGroups.of(inputs[:fed] != 0, inputs[:fed]),
            outputs=Links.of(outputs, outputs.astype(np.float64)),
            gain=allocate(1, width),
            receptors=allocate(receptors, width),
            active=np.zeros(receptors, np.uint32),
            sensory=allocate(fed, width),
            effectors=allocate(EFFECTORS, width),
            spikes=allocate(frames * nodes, width).reshape(-1, nodes, width),
        )


@compiled
def start_body(body: Body, lane: int, gain: float) -> None:
    """Prepare a lane for a new trial."""
    body.gain[0, lane] = gain
    for frame in range(len(body.spikes)):
        for node in range(body.spikes.shape[1]):
            body.spikes[frame, node, lane] = 0.0


@compiled
def feed_nodes(body: Body) -> None:
    """Turn the receptors into each node's input, in ascending receptor order, and set the receptors back to 0."""
    starts, nodes, weights = body.inputs
    active, gain = body.active[: nonzero_rows(body.receptors, body.active)], load(body.gain, 0)
    for receptor in active:
        store(body.receptors, receptor, load(body.receptors, receptor) * gain)
    if 3 * len(active) > len(body.receptors):  # then it is quicker to add the others' zeros than to skip them
        weighted_sums(body.by_node, body.receptors, body.sensory)
    else:
        nothing = gain * 0.0  # a constant would become a call of memset, which is slow to start
        for node in range(len(body.sensory)):
            store(body.sensory, node, nothing)
        for receptor in active:
            value = load(body.receptors, receptor)
            for link in range(starts[receptor], starts[receptor + 1]):
                node = nodes[link]
                store(body.sensory, node, load(body.sensory, node) + weights[link] * value)
    for receptor in active:
        store(body.receptors, receptor, zero(body.receptors))


@compiled
def read_effectors(body: Body, spikes: Floats) -> None:
    """Add to each effector the share of its nodes that fired in this frame."""
    starts, nodes, _ = body.outputs
    for effector in range(EFFECTORS):
        fired = zero(spikes)
        for link in range(starts[effector], starts[effector + 1]):
            fired = fired + load(spikes, nodes[link])
        size = max(1.0, float(starts[effector + 1] - starts[effector]))
        store(body.effectors, effector, load(body.effectors, effector) + fired / size)


@compiled
def clear_effectors(body: Body) -> None:
    for effector in range(EFFECTORS):
        store(body.effectors, effector, zero(body.effectors))
