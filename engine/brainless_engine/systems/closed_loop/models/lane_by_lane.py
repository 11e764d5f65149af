"""Runs a model that is written for one trial: for one lane after another, each on state of its own."""

import math
import sys
from collections import namedtuple
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, allocate, compiled, read_only
from brainless_engine.systems.closed_loop.model import Model, Net
from brainless_engine.systems.closed_loop.network import (
    ADAPT_TARGETS,
    ADAPT_WEIGHTS,
    OWN_RULES,
    Links,
    NetworkCode,
    Wiring,
    all_finite,
    parameter_table,
    start_weights,
)
from brainless_engine.systems.closed_loop.task import numeric_names
from brainless_engine.systems.parameters import Settings

_UNUSED, _RUNNING, _OVERFLOWED = range(3)


class Network(NamedTuple):
    synapses: Links
    cells: Floats  # [cell, rule]
    rules: Floats  # [rule, lane]
    weights: Floats  # [synapse, lane], laid out so that each lane's are together
    target: Floats  # [node, lane], likewise
    by_node: Floats  # [lane, field, node]; the last field is the noise
    by_synapse: Floats  # [lane, field, synapse]
    status: NDArray[np.int64]  # [lane]: unused, running or overflowed
    frame: Floats  # [sensory, previous or spikes, node]: a copy for the lane that is being stepped


def network_code(model: Model) -> NetworkCode:
    """Make the code for all lanes from a model's functions for one trial."""
    assert model.step
    start_one, step_one = model.start or _do_nothing, model.step
    adapt_weights, adapt_targets = model.adapt_weights or _do_nothing, model.adapt_targets or _do_nothing
    numeric = numeric_names(model.parameters)
    net_for_step, net_for_weights, net_for_targets = _net_makers(model, numeric)

    def build(wiring: Wiring, cells: Sequence[Settings], width: int) -> Network:
        rules = parameter_table(cells, lambda cell: [cell[name] for name in ("scale", *numeric)])
        synapses, nodes = Links.of(wiring.mask, wiring.weights), len(wiring.mask)
        return Network(
            synapses=synapses,
            cells=rules,
            rules=allocate(rules.shape[1], width),
            weights=np.zeros((len(synapses.weights), width), order="F"),
            target=np.zeros((nodes, width), order="F"),
            by_node=np.zeros((width, len(model.state) + 1, nodes)),
            by_synapse=np.zeros((width, len(model.synapse_state), len(synapses.weights))),
            status=np.full(width, _UNUSED),
            frame=np.zeros((3, nodes)),
        )

    @compiled
    def start(network: Network, lane: int, cell: int) -> None:
        start_weights(network, lane, cell)
        network.target[:, lane] = 0.0
        network.by_node[lane] = 0.0
        network.by_synapse[lane] = 0.0
        network.status[lane] = _RUNNING
        start_one(net_for_targets(network, lane))

    @compiled
    def step(network: Network, sensory: Floats, earlier: Floats, previous: Floats, spikes: Floats) -> None:
        inputs, before, now = network.frame[0], network.frame[1], network.frame[2]
        for lane in range(len(network.status)):
            if network.status[lane] != _RUNNING:
                continue
            for node in range(len(now)):
                inputs[node], before[node], now[node] = sensory[node, lane], previous[node, lane], 0.0
            step_one(net_for_step(network, lane), read_only(inputs), read_only(before), now)
            for node in range(len(now)):
                if math.isnan(now[node]):
                    network.status[lane], now[node] = _OVERFLOWED, 0.0
                spikes[node, lane] = now[node]
            if network.rules[ADAPT_WEIGHTS, lane]:
                adapt_weights(net_for_weights(network, lane), read_only(before), read_only(now))
            if network.rules[ADAPT_TARGETS, lane]:
                adapt_targets(net_for_targets(network, lane), read_only(before), read_only(now))

    return NetworkCode(model.name, 1, build, start, step, finite, weight, set_noise)


@compiled
def _do_nothing(net: Net, previous: Any = None, spikes: Any = None) -> None:
    pass


def _net_makers(model: Model, numeric: Sequence[str]) -> list[Callable[[Network, int], Net]]:
    """Make three functions that present one lane as a `Net`.

    In the first, weights and targets are read-only. The second lets the weights change, and the third the targets.
    They are written out as text, since numba has no loop that builds a tuple of unlike things.
    """
    fields = {
        "starts": "read_only(network.synapses.starts)",
        "sources": "read_only(network.synapses.columns)",
        "weights": "read_only(network.weights[:, lane])",
        "targets": "read_only(network.target[:, lane])",
        **({"noise": "read_only(network.by_node[lane, -1])"} if model.noisy else {}),
        **{name: f"network.by_node[lane, {row}]" for row, name in enumerate(model.state)},
        **{name: f"network.by_synapse[lane, {row}]" for row, name in enumerate(model.synapse_state)},
        **{name: f"network.rules[{row}, lane]" for row, name in enumerate(numeric, OWN_RULES)},
    }
    # The kernel cache knows these by their module's name, which is the same in every process.
    module = f"brainless_net_{model.name.replace('@', '_')}"
    sys.modules[module] = ModuleType(module)
    space = vars(sys.modules[module])
    space |= {"read_only": read_only, "Net": namedtuple("Net", fields, module=module)}
    for number, writable in enumerate((None, "weights", "targets")):
        parts = (part.removeprefix("read_only") if field == writable else part for field, part in fields.items())
        exec(f"def net_{number}(network, lane): return Net({', '.join(parts)})", space)
    return [compiled(space[f"net_{number}"]) for number in range(3)]


@compiled
def set_noise(network: Network, lane: int, normals: Floats) -> None:
    for node in range(len(normals)):
        network.by_node[lane, -1, node] = normals[node]


@compiled
def finite(network: Network, lane: int) -> bool:
    """Say whether a lane's state is finite, and stop stepping the lane, since the loop asks this as a trial ends."""
    sound, network.status[lane] = network.status[lane] == _RUNNING, _UNUSED
    for state in (network.by_node[lane], network.by_synapse[lane]):
        for value in state.flat:
            sound &= math.isfinite(value)
    return bool(sound) and all_finite(network.weights, lane) and all_finite(network.target, lane)


@compiled
def weight(network: Network, lane: int, node: int, synapse: int, previous: Floats) -> float:
    return network.weights[synapse, lane]  # type: ignore[no-any-return]
