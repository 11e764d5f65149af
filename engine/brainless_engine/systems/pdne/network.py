"""A reservoir network: removing a node, adding one, and storing it in a record."""

import json
from typing import NamedTuple, Self

import numpy as np

from brainless_engine.kernels.lanes import Floats, Mask
from brainless_engine.systems.parameters import Settings


class Network(NamedTuple):
    weights: Floats  # [destination, source], unscaled
    gain: Floats
    driven: Mask  # the nodes that receive the stimulus
    readout: Mask  # [channel, node]

    @property
    def nodes(self) -> int:
        return len(self.gain)

    @property
    def edges(self) -> int:
        return int(np.count_nonzero(self.weights))

    def without(self, node: int) -> "Network":
        """Return a copy without one node."""
        kept = np.arange(self.nodes - 1)
        kept[node:] += 1
        return Network(
            self.weights.take(kept, 0).take(kept, 1), self.gain[kept], self.driven[kept], self.readout.take(kept, 1)
        )

    def grown(self, rng: np.random.Generator, settings: Settings) -> "Network":
        """Return a copy with one more random node. Its edges may lead to itself, and a repeated edge overwrites."""
        new = self.nodes
        weights, gain = np.zeros((new + 1, new + 1)), np.empty(new + 1)
        driven, readout = np.empty(new + 1, bool), np.empty((2, new + 1), bool)
        weights[:new, :new], gain[:new], driven[:new], readout[:, :new] = self
        gain_draw, driven_draw, e_draw, i_draw, edges_draw = rng.random(5).tolist()
        gain[new] = settings["gain_low"] + (settings["gain_high"] - settings["gain_low"]) * gain_draw
        driven[new] = driven_draw < settings["driven_chance"]
        readout[0, new], readout[1, new] = e_draw < settings["readout_chance"], i_draw < settings["readout_chance"]
        for weight_draw, direction_draw, other_draw in rng.random(
            (1 + int(edges_draw * settings["new_edges"]), 3)
        ).tolist():
            other = int(other_draw * (new + 1))
            edge = (new, other) if direction_draw < settings["inward_chance"] else (other, new)
            weights[edge] = (2 * weight_draw - 1) * settings["new_weight"]
        return Network(weights, gain, driven, readout)

    def encode(self) -> bytes:
        """Encode the network as JSON, with each edge as [source, destination, weight] and each set as its nodes."""
        edges = [[*place, self.weights.T[*place]] for place in np.argwhere(self.weights.T).tolist()]
        driven, *readout = (np.flatnonzero(members).tolist() for members in (self.driven, *self.readout))
        parts = {"gain": self.gain.tolist(), "edges": edges, "driven": driven, "readout": readout}
        return json.dumps(parts, separators=(",", ":")).encode()

    @classmethod
    def decode(cls, data: bytes) -> Self:
        parts = json.loads(data)
        nodes = np.arange(len(parts["gain"]))
        weights = np.zeros((len(nodes), len(nodes)))
        for source, destination, weight in parts["edges"]:
            weights[destination, source] = weight
        readout = np.array([np.isin(nodes, members) for members in parts["readout"]])
        return cls(weights, np.array(parts["gain"]), np.isin(nodes, parts["driven"]), readout)
