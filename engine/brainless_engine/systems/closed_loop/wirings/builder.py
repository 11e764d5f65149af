"""Builds a block's wiring: the model draws its own, and a file or a topology then replaces the parts that it gives.

The model's draws come first and are always the same, so cells that differ only in their synapses share all the rest.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.closed_loop.model import SYNAPSES, Model
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.task import Task
from brainless_engine.systems.closed_loop.wirings import delays, files, topologies
from brainless_engine.systems.closed_loop.wirings.graph import Graph, unpack
from brainless_engine.systems.closed_loop.wirings.parameters import DRAWN, FILE, INITIAL, from_file, structured
from brainless_engine.systems.closed_loop.wirings.ports import NamedPorts
from brainless_engine.systems.closed_loop.wirings.rewiring import rewired
from brainless_engine.systems.parameters import Settings

Streams = Callable[..., np.random.Generator]  # the generator of the model's own draws, or that of a part with its name


class FileWiring(NamedTuple):
    """What a cell takes from its file."""

    graph: Graph  # with only the parts that the cell uses
    decided: Settings  # the settings that follow from the file, such as `nodes`
    receptors: NamedPorts | None
    effectors: NamedPorts | None


def file_wiring(model: Model, task: Task, settings: Settings, prepared: Mapping[str, bytes]) -> FileWiring | None:
    """Fit a cell's file to its model and task, or raise a BrainlessError. A cell without a file gives None."""
    if not from_file(settings):
        return None
    data = prepared[files.preparation(settings["wiring"]).file]
    try:
        return _fit(data, model, task.receptors, task.effectors, tuple((n, settings[n]) for n in model.wired_by or ()))
    except ValueError as error:
        kinds = " on ".join(kind.name.partition("@")[0] for kind in (model, task))
        raise BrainlessError(f"wiring: {settings['wiring']} does not fit {kinds}: {error}") from None


@lru_cache(maxsize=32)
def _fit(data: bytes, model: Model, receptors: int, effectors: int, wired: tuple[tuple[str, Any], ...]) -> FileWiring:
    """Fit a stored wiring file to the model and to the task's ports, or raise a ValueError that says why not."""
    assert model.adoption
    settings, (graph, about) = dict(wired), unpack(data)
    graph = _with_chosen_weights(graph, settings["wiring_weights"])
    if about["model"] not in ("", model.name.partition("@")[0]):  # each model's targets have a meaning of their own
        graph = graph._replace(targets=None, thresholds=None)
    for field, kind, count in (("inputs", "receptor", receptors), ("outputs", "effector", effectors)):
        if settings["wiring_ports"] == DRAWN or settings[f"{kind}_nodes"]:
            graph = graph._replace(**dict[str, Any]({field: None}))
        elif (links := graph.arrays.get(field)) is not None and links.shape[1] != count:
            raise ValueError(f'it has {links.shape[1]} {kind}s, and the task has {count}. Set wiring_ports = "drawn"')
    if _has_delays(model):
        delays.check_file(graph, settings)
    graph, decided = model.adoption.fit(graph, settings)
    decided = {**decided, SYNAPSES: len(graph.source)}
    names = graph.names[: _linked_nodes(model, settings | decided)].tolist()
    named = (
        NamedPorts.of(text, names, count, kind) if (text := settings[f"{kind}_nodes"]) else None
        for kind, count in (("receptor", receptors), ("effector", effectors))
    )
    return FileWiring(graph, decided, *named)


def _with_chosen_weights(graph: Graph, choice: str) -> Graph:
    """Return a graph with the weights and targets that `wiring_weights` chooses."""
    if choice == INITIAL and graph.initial_weight is None:
        raise ValueError('wiring_weights = "initial" needs a network that was saved from a trial')
    if choice == INITIAL:
        return graph._replace(weight=graph.initial_weight, targets=graph.initial_targets)
    return graph if choice == FILE else graph._replace(weight=None, targets=None, thresholds=None)


def _linked_nodes(model: Model, settings: Settings) -> int:
    """Count the nodes of the first population, which alone have ports and a topology."""
    return next(iter(model.groups(settings).values()))


def build(model: Model, task: Task, settings: Settings, file: FileWiring | None, streams: Streams) -> Wiring:
    """Build one wiring, whose weights `Model.weigh` has yet to give their values."""
    assert model.wire
    wiring = model.wire(streams(), settings, task.receptors, task.effectors)
    if not model.adoption:
        return wiring
    by_distance = _has_delays(model) and settings["distance_delay"]
    if not file and (by_distance or settings["topology"] == "spatial"):
        positions = topologies.place(streams("positions"), settings, settings["nodes"], _linked_nodes(model, settings))
        wiring = wiring._replace(positions=positions)
    if structured(settings):
        wiring = _restructured(wiring, model, settings, file, streams)
    if by_distance or (_has_delays(model) and settings["conduction_delay"]):
        wiring = wiring._replace(delays=delays.of(wiring, settings))
    return wiring


def _has_delays(model: Model) -> bool:
    """Say whether a model has the parameters for delays. A plug-in lacks them."""
    return not model.step


def _restructured(
    wiring: Wiring, model: Model, settings: Settings, file: FileWiring | None, streams: Streams
) -> Wiring:
    """Replace the parts of a drawn wiring that a file or a topology gives."""
    assert model.adoption
    nodes, linked = settings["nodes"], _linked_nodes(model, settings)
    if file:
        graph = file.graph
    else:
        topology, density = topologies.TOPOLOGIES[settings["topology"]], settings[model.adoption.density]
        graph = Graph.of(topology(streams("topology"), settings, linked, density, wiring.positions))
    if settings["rewire"]:
        graph = rewired(graph, streams("rewiring"))
    wiring = model.adoption.adopt(wiring, graph, settings, partial(streams, "weights"))
    inputs, outputs = graph.inputs, graph.outputs
    if file and file.receptors:
        inputs = file.receptors.links(wiring.inputs, linked, streams("receptors")).astype(np.float64)
    if file and file.effectors:
        outputs = file.effectors.links(wiring.outputs, linked, streams("effectors"))
    given = {"inputs": inputs, "outputs": outputs, "positions": graph.positions}
    parts: dict[str, Any] = {name: _padded(part, nodes) for name, part in given.items() if part is not None}
    return wiring._replace(**parts, targets=wiring.targets if graph.targets is None else graph.targets[:linked])


def _padded(part: Any, nodes: int) -> Any:
    """Add a row of zeros for each node that the model has drawn beside those of a file."""
    return np.vstack([part, np.zeros((nodes - len(part), part.shape[1]), part.dtype)])


def faults(model: Model, settings: Settings) -> Iterator[tuple[str, str]]:
    """Yield the settings of a topology, a file or the delays that do not fit the others."""
    if _has_delays(model):
        yield from delays.faults(settings)
    if model.adoption and structured(settings):
        if settings.get("repair_masks"):
            yield "repair_masks", "mends only a random wiring, so it cannot go with a file or another topology"
        if not from_file(settings):
            yield from topologies.faults(settings, _linked_nodes(model, settings), settings[model.adoption.density])
