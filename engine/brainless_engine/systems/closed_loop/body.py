"""The body: the receptors and effectors that connect a network to the worlds in its lanes."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from brainless_engine.kernels.feed import Feed, start_feed, sum_feed
from brainless_engine.kernels.lanes import Floats, Indices, allocate, compiled
from brainless_engine.kernels.spikes import Group, Rows, Spikes, clear_lane, total_activity
from brainless_engine.kernels.tiles import Reals, load_row, spread, store_row, zero_row
from brainless_engine.systems.closed_loop.network import Wiring


class Body(NamedTuple):
    """The state of the receptors and effectors in every lane, with their links to the nodes."""

    places: Indices  # [node]: its row
    fed: Group  # the nodes that can meet a receptor or an effector, which are the first population
    feed: Feed  # from the receptors to those nodes. Its sums are the sensory input
    receptors: Reals  # [receptor, lane]: the feed's values
    gain: Reals  # [1, lane]: multiplies every receptor
    outputs: tuple[Group, ...]  # the nodes of each effector
    effectors: Floats  # [effector, lane], summed over the frames of a tick
    targets: Reals  # [row]: the wiring's own initial targets; empty if it has none
    spikes: Spikes  # the latest frames, in rotation
    worlds: Floats  # [field, lane], and a row more: room for `worlds.py`

    @classmethod
    def of(cls, rows: Rows, drawn: Wiring, variants: Sequence[Wiring], spikes: Spikes, world_fields: int) -> Self:
        """Build the body of a wiring, given as it was drawn and with each variant of its weights."""
        fed, among, lanes = rows.of(0), rows.firsts[1], rows.layout.lanes
        feed = Feed.of(rows, drawn.inputs[: len(fed)] != 0, [each.inputs[: len(fed)] for each in variants])
        return cls(
            places=rows.places,
            fed=Group.of(fed, among),
            feed=feed,
            receptors=feed.values[: drawn.inputs.shape[1]],
            gain=np.zeros((1, lanes), rows.layout.real),
            outputs=tuple(Group.of(rows.places[members], among) for members in drawn.outputs.T),
            effectors=np.zeros((drawn.outputs.shape[1], lanes)),
            targets=rows.arranged(drawn.targets)[: len(fed)] if drawn.targets.size else np.zeros(0, rows.layout.real),
            spikes=spikes,
            worlds=allocate(world_fields + 1, lanes),
        )


@compiled
def start_body(body: Body, lane: int, variant: int, gain: float) -> None:
    """Prepare a lane for a new trial."""
    body.gain[0, lane] = gain
    start_feed(body.feed, lane, variant)
    for frame in range(len(body.spikes)):
        clear_lane(body.spikes[frame], lane)


@compiled
def feed_nodes(body: Body) -> None:
    """Turn the receptors into each node's input, and set the receptors back to 0."""
    sum_feed(body.feed, spread(body.gain, 0))


@compiled
def read_effectors(body: Body, spikes: Spikes) -> None:
    """Add to each effector the share of its nodes that fired in this frame."""
    _read_effector(body.effectors, 0, body.outputs[0], spikes)
    _read_effector(body.effectors, 1, body.outputs[1], spikes)
    for effector in range(2, len(body.outputs)):  # the usual two are quicker outside a loop
        _read_effector(body.effectors, effector, body.outputs[effector], spikes)


@compiled
def _read_effector(effectors: Floats, effector: int, nodes: Group, spikes: Spikes) -> None:
    share = total_activity(spikes, nodes, effectors) / max(1.0, float(len(nodes.rows)))
    store_row(effectors, effector, load_row(effectors, effector) + share)


@compiled
def clear_effectors(body: Body) -> None:
    for effector in range(len(body.outputs)):
        store_row(body.effectors, effector, zero_row(body.effectors))
