"""A reservoir network: removing a node, adding one, and storing it in a record."""

import json
from typing import NamedTuple, Self

import numpy as np

from brainless_engine.kernels.lanes import Floats, Mask
from brainless_engine.systems.parameters import Settings


class Network(NamedTuple):
    weights: Floats  # [destination, source], unscaled
    gain: Floats
    driven: Mask  # [input, node]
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
        weights = self.weights.take(kept, 0).take(kept, 1)
        return Network(weights, self.gain[kept], self.driven.take(kept, 1), self.readout.take(kept, 1))

    def grown(self, rng: np.random.Generator, settings: Settings) -> "Network":
        """Return a copy with one more random node. Its edges may lead to itself, and a repeated edge overwrites."""
        new = self.nodes
        weights, gain = np.zeros((new + 1, new + 1)), np.empty(new + 1)
        inputs, channels = len(self.driven), len(self.readout)
        driven, readout = np.empty((inputs, new + 1), bool), np.empty((channels, new + 1), bool)
        weights[:new, :new], gain[:new], driven[:, :new], readout[:, :new] = self
        gain_draw, *draws, edges_draw = rng.random(2 + inputs + channels).tolist()
        gain[new] = settings["gain_low"] + (settings["gain_high"] - settings["gain_low"]) * gain_draw
        driven[:, new] = [draw < settings["driven_chance"] for draw in draws[:inputs]]
        readout[:, new] = [draw < settings["readout_chance"] for draw in draws[inputs:]]
        for weight_draw, direction_draw, other_draw in rng.random(
            (1 + int(edges_draw * settings["new_edges"]), 3)
        ).tolist():
            other = int(other_draw * (new + 1))
            edge = (new, other) if direction_draw < settings["inward_chance"] else (other, new)
            weights[edge] = (2 * weight_draw - 1) * settings["new_weight"]
        return Network(weights, gain, driven, readout)

    def encode(self) -> bytes:
        """Encode the network as JSON, with each edge as [source, destination, weight] and each set as its nodes.

        With one input, `driven` is its set. With several, it is a list of sets, as `readout` always is.
        """
        edges = [[*place, self.weights.T[*place]] for place in np.argwhere(self.weights.T).tolist()]
        driven, readout = ([np.flatnonzero(members).tolist() for members in sets] for sets in self[2:])
        parts = {"gain": self.gain.tolist(), "edges": edges, "driven": driven if driven[1:] else driven[0]}
        parts["readout"] = readout
        return json.dumps(parts, separators=(",", ":")).encode()

    @classmethod
    def decode(cls, data: bytes) -> Self:
        parts = json.loads(data)
        nodes = np.arange(len(parts["gain"]))
        weights = np.zeros((len(nodes), len(nodes)))
        for source, destination, weight in parts["edges"]:
            weights[destination, source] = weight
        several = parts["driven"] and isinstance(parts["driven"][0], list)
        sets = parts["driven"] if several else [parts["driven"]], parts["readout"]
        driven, readout = (np.array([np.isin(nodes, members) for members in each]) for each in sets)
        return cls(weights, np.array(parts["gain"]), driven, readout)
