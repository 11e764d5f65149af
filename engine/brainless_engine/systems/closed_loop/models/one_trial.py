"""Runs a model that is written for one trial, in a graded layout of a single lane."""

import math
import sys
from collections import namedtuple
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled, read_only
from brainless_engine.kernels.spikes import Rows
from brainless_engine.kernels.synapses import Synapses
from brainless_engine.kernels.tiles import flattened, load_row
from brainless_engine.systems.closed_loop.model import Model, Net
from brainless_engine.systems.closed_loop.network import (
    ADAPT_TARGETS,
    ADAPT_WEIGHTS,
    OWN_RULES,
    InsideCode,
    NetworkCode,
    Wiring,
    all_finite,
    fill_lane,
    start_weights,
)
from brainless_engine.systems.closed_loop.task import numeric_names
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.shadowing import for_plugin


class Network(NamedTuple):
    synapses: Synapses
    cells: Floats  # [cell, rule]
    rules: Floats  # [rule, 1]
    weights: Floats  # [synapse, 1]
    target: Floats  # [node, 1]
    by_node: Floats  # [field, node]; the last field is the noise
    by_synapse: Floats  # [field, synapse]
    overflowed: NDArray[np.bool_]  # [1]: whether a spike has been NaN. The model's functions are then left alone


def network_code(model: Model) -> NetworkCode:
    """Make the code that the loop runs from a model's functions for one trial."""
    assert model.step
    start_one, step_one = model.start or _do_nothing, model.step
    adapt_weights, adapt_targets = model.adapt_weights or _do_nothing, model.adapt_targets or _do_nothing
    numeric = numeric_names(model.parameters)
    net_for_step, net_for_weights, net_for_targets = net_makers(model)

    def own_rules(settings: Settings) -> Sequence[float]:
        return [for_plugin(settings)[name] for name in ("scale", *numeric)]

    def build(rows: Rows, variants: Sequence[Wiring], cells: Floats) -> Network:
        synapses = Synapses.of(rows, variants[0].mask, [each.weights for each in variants])
        nodes, count = len(rows.places), len(synapses.slots)
        shapes = (
            (cells.shape[1], 1),
            (count, 1),
            (nodes, 1),
            (len(model.state) + 1, nodes),
            (len(model.synapse_state), count),
        )
        return Network(synapses, cells, *map(np.zeros, shapes), np.zeros(1, np.bool_))  # type: ignore[call-arg, arg-type]

    @compiled
    def start(network: Network, lane: int, cell: int) -> None:
        start_weights(network, lane, cell)
        fill_lane(network.target, lane, 0.0)
        network.by_node[:] = network.by_synapse[:] = 0.0
        network.overflowed[0] = False
        start_one(net_for_targets(network))

    @compiled
    def step(network: Network, sensory: Floats, earlier: Floats, previous: Floats, spikes: Floats) -> None:
        for node in range(len(spikes)):
            spikes[node] = 0.0
        if not network.overflowed[0]:
            inputs = read_only(flattened(sensory)[: len(spikes)])
            step_one(net_for_step(network), inputs, read_only(flattened(previous)), flattened(spikes))
            lost = False
            for node in range(len(spikes)):
                lost |= math.isnan(spikes[node])
            if lost:
                network.overflowed[0] = True
                for node in range(len(spikes)):
                    spikes[node] = 0.0 if math.isnan(spikes[node]) else spikes[node]

    @compiled
    def adapt(network: Network, previous: Floats, spikes: Floats) -> None:
        before, now = read_only(flattened(previous)), read_only(flattened(spikes))
        if network.rules[ADAPT_WEIGHTS, 0] and not network.overflowed[0]:
            adapt_weights(net_for_weights(network), before, now)
        if network.rules[ADAPT_TARGETS, 0] and not network.overflowed[0]:
            adapt_targets(net_for_targets(network), before, now)

    field = list(model.state).index("membrane") if "membrane" in model.state else -1

    @compiled
    def membrane(network: Network, row: int, lane: int, sensory: float) -> Any:
        return network.by_node[field, row]  # if the model has none, no measure uses this

    insides = InsideCode(membrane, _recurrent, _keep, restore=_restore)
    return NetworkCode(model.name, 1, own_rules, build, start, step, finite, weight, adapt, set_noise, True, insides)


@compiled
def _recurrent(network: Network, row: int, lane: int, previous: Floats) -> float:
    """Sum the last frame's activity through a node's synapses, whatever the model itself makes of them."""
    total = 0.0
    for synapse in range(network.synapses.starts[row], network.synapses.starts[row + 1]):
        total += network.weights[synapse, lane] * previous[network.synapses.sources[synapse]]
    return total


@compiled
def _keep(network: Network, lane: int, kept: Floats) -> None:
    """Copy all that `step` can change."""
    kept[0], place = network.overflowed[0], 1
    for state in (flattened(network.by_node), flattened(network.by_synapse)):
        for number in range(len(state)):
            kept[place + number] = state[number]
        place += len(state)


@compiled
def _restore(network: Network, kept: Floats) -> None:
    network.overflowed[0], place = kept[0] != 0.0, 1
    for state in (flattened(network.by_node), flattened(network.by_synapse)):
        for number in range(len(state)):
            state[number] = kept[place + number]
        place += len(state)


@compiled
def _do_nothing(net: Net, previous: Any = None, spikes: Any = None) -> None:
    pass


def net_makers(model: Model, across_trials: bool = False) -> list[Callable[[Any], Net]]:
    """Make three functions that present the network as a `Net`.

    In the first, weights and targets are read-only. The second lets the weights change, and the third the targets.
    They are written out as text, since numba has no loop that builds a tuple of unlike things.
    Across trials, its arrays are [row × lane], and each parameter has a value in each lane.
    """
    numeric, rule = (
        numeric_names(model.parameters),
        "load_row(network.rules, {})" if across_trials else "network.rules[{}, 0]",
    )
    fields = {
        "starts": "read_only(network.synapses.starts)",
        "sources": "read_only(network.synapses.sources)",
        "weights": "read_only(flattened(network.weights))",
        "targets": "read_only(flattened(network.target))",
        **({"noise": "read_only(flattened(network.by_node[-1]))"} if model.noisy else {}),
        **{name: f"flattened(network.by_node[{row}])" for row, name in enumerate(model.state)},
        **{name: f"flattened(network.by_synapse[{row}])" for row, name in enumerate(model.synapse_state)},
        **{name: rule.format(row) for row, name in enumerate(numeric, OWN_RULES)},
    }
    # The kernel cache knows these by their module's name, which is the same in every process.
    module = f"brainless_{'nets' if across_trials else 'net'}_{model.name.replace('@', '_')}"
    sys.modules[module] = ModuleType(module)
    space = vars(sys.modules[module])
    space |= {"read_only": read_only, "flattened": flattened, "load_row": load_row}
    space["Net"] = namedtuple("Net", fields, module=module)
    space["Net"]._by_synapse = "sources", "weights", *model.synapse_state  # for `plugins/bounds.py`
    for number, writable in enumerate((None, "weights", "targets")):
        parts = (part.removeprefix("read_only") if field == writable else part for field, part in fields.items())
        exec(f"def net_{number}(network): return Net({', '.join(parts)})", space)
    return [compiled(space[f"net_{number}"]) for number in range(3)]


@compiled
def set_noise(network: Network, lane: int, normals: Floats) -> None:
    for node in range(len(normals)):
        network.by_node[-1, node] = normals[node]


@compiled
def finite(network: Network, lane: int) -> bool:
    """Whether no spike has been NaN, and all of the trial's state, weights and targets are finite."""
    sound = not network.overflowed[0]
    for state in (flattened(network.by_node), flattened(network.by_synapse)):
        for value in state:
            sound &= math.isfinite(value)
    return sound and all_finite(network.weights, lane) and all_finite(network.target, lane)


@compiled
def weight(network: Network, lane: int, synapse: int, previous: Floats) -> Any:
    return network.weights[synapse, lane]
