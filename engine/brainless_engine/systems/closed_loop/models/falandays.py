"""The homeostatic reservoir of Falandays, Nguyen and Spivey (2021) and Falandays et al. (2024).

Each node has a membrane v and a target T. With p the spikes of the frame before:

    a = v (1 - leak) + sensory input + sum_j W[i, j] p[j]
    s = 1 if a >= threshold T, else 0
    v = a - threshold T s
    e = v - T
    W[i, j] -= e / c * weight_rate     for each of the c synapses onto i whose source has p = 1
    T = max(target_floor, T + e * target_rate)

With noise (the Oosawa drive), a gains Z (membrane_noise + noise_gain max(0, threshold T - a)), for a standard normal Z.
Under Dale's law, an inhibitory node's outgoing weights are held here as negative numbers, so the same update serves,
and each weight stops at 0.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats, Lanes, allocate, compiled, gated_add, load, some, store, where, zero
from brainless_engine.kernels.row_groups import RowGroups
from brainless_engine.systems.closed_loop.model import NODES, SWITCHES, WEIGHT_SCALE, Model
from brainless_engine.systems.closed_loop.models import falandays_wiring
from brainless_engine.systems.closed_loop.network import (
    ADAPT_TARGETS,
    ADAPT_WEIGHTS,
    OWN_RULES,
    SCALE,
    Links,
    NetworkCode,
    Wiring,
    all_finite,
    frozen_sums,
    parameter_table,
    start_weights,
)
from brainless_engine.systems.parameters import Parameter, Settings


def plastic(settings: Settings) -> bool:
    return bool(settings["adapt_weights"] and settings["weight_rate"])


def noisy(settings: Settings) -> bool:
    return bool(settings["membrane_noise"] or settings["noise_gain"])


PARAMETERS = (
    NODES,
    WEIGHT_SCALE,
    *SWITCHES,
    Parameter(
        "weight_rate", 1.0, "Share of a node's error taken off its weights", 0, 100, needs={"adapt_weights": True}
    ),
    Parameter(
        "target_rate", 0.01, "Share of a node's error added to its target", 0, 100, needs={"adapt_targets": True}
    ),
    Parameter("leak", 0.25, "Share of the membrane lost in each frame", 0, 1),
    Parameter("threshold", 2.0, "A node spikes at this multiple of its target", 0.001, 1000),
    Parameter("target_floor", 1.0, "The initial and lowest target", 0.001, 1000),
    Parameter("rectify", False, "Whether a negative membrane is raised to 0"),
    Parameter("membrane_noise", 0.0, "SD of the noise that a membrane gains in each frame", 0, 1000),
    Parameter("noise_gain", 0.0, "What that SD grows by, for each unit that the membrane is below threshold", 0, 1000),
    *falandays_wiring.PARAMETERS,
)

# This model's own rows of `rules`, in the order that `build` fills them. LOWEST is the lowest membrane.
RETAINED, THRESHOLD, FLOOR, LOWEST, WEIGHT_RATE, TARGET_RATE, NOISE, NOISE_GAIN = range(OWN_RULES, OWN_RULES + 8)


class Network(NamedTuple):
    """The state of a Falandays network in every lane."""

    synapses: Links
    shared: RowGroups  # the same synapses, for when every lane is frozen
    signs: Floats  # [node]: the sign of its outgoing weights; all 0 without Dale's law
    cells: Floats  # [cell, rule]
    rules: Floats  # [rule, lane]
    weights: Floats  # [synapse, lane], before the update that `change` holds
    change: Floats  # [node, lane]: what the last frame added to each of the node's active synapses
    membrane: Floats  # [node, lane]
    target: Floats  # [node, lane]
    scaled: Floats  # [node, lane]: scratch
    normals: Floats  # [node, lane]: this frame's noise. Empty if there is none


def build(wiring: Wiring, cells: Sequence[Settings], width: int) -> Network:
    rules = parameter_table(
        cells,
        lambda cell: (
            cell["scale"],
            1 - cell["leak"],
            cell["threshold"],
            cell["target_floor"],
            0.0 if cell["rectify"] else -math.inf,
            cell["weight_rate"] * cell["adapt_weights"],
            cell["target_rate"],
            cell["membrane_noise"],
            cell["noise_gain"],
        ),
    )
    synapses, nodes = Links.of(wiring.mask, wiring.weights), len(wiring.mask)
    rows = (rules.shape[1], len(synapses.weights), nodes, nodes, nodes, nodes, nodes * any(map(noisy, cells)))
    shared, signs = RowGroups.of(wiring.mask, wiring.weights), np.resize(wiring.signs, nodes)
    return Network(synapses, shared, signs, rules, *(allocate(count, width) for count in rows))


@compiled
def start(network: Network, lane: int, cell: int) -> None:
    start_weights(network, lane, cell)
    for node in range(len(network.membrane)):
        network.membrane[node, lane] = network.change[node, lane] = 0.0
        network.target[node, lane] = network.cells[cell, FLOOR]


@compiled
def set_noise(network: Network, lane: int, normals: Floats) -> None:
    for node in range(len(normals)):
        network.normals[node, lane] = normals[node]


@compiled
def _gather(network: Network, node: int, earlier: Floats, previous: Floats, dale: bool) -> tuple[Lanes, Lanes]:
    """Return a node's recurrent input and how many of its synapses brought a spike, after updating its weights."""
    (starts, sources, _), weights = network.synapses, network.weights
    change, recurrent, active = load(network.change, node), zero(weights), zero(weights)
    # The last frame's update is applied as each weight is read, which saves a second pass.
    for synapse in range(starts[node], starts[node + 1]):
        source = sources[synapse]
        weight = gated_add(load(weights, synapse), change, load(earlier, source))
        if dale:
            weight = where(weight * network.signs[source] < 0.0, 0.0, weight)
        spiked = load(previous, source)
        store(weights, synapse, weight)
        recurrent = gated_add(recurrent, weight, spiked)
        active = active + spiked
    return recurrent, active


@compiled
def _fire(
    network: Network, sensory: Floats, earlier: Floats, previous: Floats, spikes: Floats, adapting: bool, usual: bool
) -> None:
    """Update every node's membrane, spike and target, and the pending change to its weights.

    `usual` means that there is no noise and no Dale's law. Each call is inlined with its two flags, so that the usual
    loops hold no tests.
    """
    _, _, signs, _, rules, _, changes, membrane, targets, _, normals = network
    retained, multiple, lowest = load(rules, RETAINED), load(rules, THRESHOLD), load(rules, LOWEST)
    weight_rate = load(rules, WEIGHT_RATE) * load(rules, ADAPT_WEIGHTS)
    target_rate, floor = load(rules, TARGET_RATE) * load(rules, ADAPT_TARGETS), load(rules, FLOOR)
    for node in range(len(membrane)):
        recurrent = active = load(spikes, node)  # where `step` leaves the sums of frozen lanes
        if adapting:
            recurrent, active = _gather(network, node, earlier, previous, not usual and signs[0] != 0.0)

        # Each `where` lets a NaN through, so that it is still there when the trial ends.
        target = load(targets, node)
        level = load(membrane, node) * retained + load(sensory, node) + recurrent
        threshold = multiple * target
        if not usual and len(normals):
            deficit = where(level < threshold, threshold - level, 0.0)
            level = level + load(normals, node) * (load(rules, NOISE) + load(rules, NOISE_GAIN) * deficit)
        level = where(level < lowest, lowest, level)
        fired = level >= threshold
        level = level - where(fired, threshold, 0.0)
        if adapting:
            store(changes, node, where(active > 0.0, (target - level) / active * weight_rate, 0.0))
        target = target + (level - target) * target_rate
        store(targets, node, where(target < floor, floor, target))
        store(membrane, node, level)
        store(spikes, node, where(fired, 1.0, 0.0))


@compiled
def step(network: Network, sensory: Floats, earlier: Floats, previous: Floats, spikes: Floats) -> None:
    adapting = some(load(network.rules, WEIGHT_RATE) != 0.0)  # a lane that is frozen part-way keeps weights of its own
    if not adapting:
        frozen_sums(network.shared, load(network.rules, SCALE), previous, network.scaled, spikes)
    if network.signs[0] != 0.0 or len(network.normals):
        _fire(network, sensory, earlier, previous, spikes, adapting, False)
    elif adapting:
        _fire(network, sensory, earlier, previous, spikes, True, True)
    else:
        _fire(network, sensory, earlier, previous, spikes, False, True)


@compiled
def finite(network: Network, lane: int) -> bool:
    return all_finite(network.membrane, lane) and all_finite(network.target, lane) and all_finite(network.weights, lane)


@compiled
def weight(network: Network, lane: int, node: int, synapse: int, previous: Floats) -> float:
    """Return a weight with the update that `step` has left pending, which in a frozen lane is 0."""
    source = network.synapses.columns[synapse]
    updated = network.weights[synapse, lane] + network.change[node, lane] * previous[source, lane]
    return updated * (updated * network.signs[source] >= 0.0)  # type: ignore[no-any-return]


FALANDAYS = Model(
    name="falandays",
    help="Leaky spiking nodes whose weights and targets adapt to hold the membrane at its target",
    parameters=PARAMETERS,
    wired_by=tuple(parameter.name for parameter in falandays_wiring.PARAMETERS),
    wire=falandays_wiring.wire,
    weight_change_jump=2.0,
    synapses=lambda settings: settings["link_probability"] * settings["nodes"] ** 2,
    plastic=plastic,
    homeostatic=lambda settings: settings["adapt_targets"] and settings["target_rate"],
    noisy=noisy,
    code=NetworkCode("falandays", 2, build, start, step, finite, weight, set_noise),
)
