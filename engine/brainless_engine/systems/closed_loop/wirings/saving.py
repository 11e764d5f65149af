"""Saves a replayed trial's network, as it started and as it ended, in the form that `wiring` reads."""

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Arrays, Format
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.wirings import graphml
from brainless_engine.systems.closed_loop.wirings.builder import FileWiring
from brainless_engine.systems.closed_loop.wirings.files import SAVED
from brainless_engine.systems.closed_loop.wirings.graph import Graph
from brainless_engine.systems.parameters import Settings


def network_arrays(
    model: Model, settings: Settings, file: FileWiring | None, drawn: Wiring, weights: Floats, targets: Floats
) -> Arrays:
    """Return a replay's arrays of its network, given the final weights within the wiring's mask and the targets."""
    initial = model.weigh(drawn, settings).weights
    final, nodes = initial.copy(), len(initial)
    final[drawn.mask] = weights
    graph = Graph.of(drawn.mask | (initial != 0))
    inhibitory = drawn.signs < 0 if drawn.signs.size else np.arange(nodes) >= len(targets)
    # A second population's weights are held as sizes, and a file has them with their sign.
    signs, ends = np.where(graph.source >= len(targets), -1.0, 1.0), (graph.target, graph.source)
    if file:
        added = [f"inhibitory {number}" for number in range(nodes - len(file.graph.names))]
        graph = graph._replace(names=np.array([*file.graph.names, *added]))
    graph = graph._replace(
        weight=final[ends] * signs,
        initial_weight=initial[ends] * signs,
        inhibitory=inhibitory if drawn.signs.size or inhibitory.any() else None,
        positions=drawn.positions if drawn.positions.size else None,
        inputs=drawn.inputs,
        outputs=drawn.outputs,
        targets=np.pad(targets, (0, nodes - len(targets))),
        initial_targets=np.pad(drawn.targets, (0, nodes - len(targets))) if drawn.targets.size else None,
        thresholds=drawn.thresholds if drawn.thresholds.size else None,
    )
    return {
        SAVED + name: each for name, each in (graph.arrays | {"model": np.array(model.name.partition("@")[0])}).items()
    }


def _graphml(arrays: Arrays) -> bytes:
    if f"{SAVED}model" not in arrays:
        raise BrainlessError("no network acts in this trial, so there is none to save as GraphML")
    graph = Graph(**{name: arrays[SAVED + name] for name in Graph._fields if SAVED + name in arrays})
    return graphml.write(graph, model=str(arrays[f"{SAVED}model"]), about=str(arrays["about"]))


GRAPHML = Format(_graphml, "the network, before and after the trial")
