"""The homeostatic reservoir of Falandays, Nguyen and Spivey (2021) and Falandays et al. (2024).

Each node has a membrane v and a target T. With p the spikes of the frame before:

    a = v (1 - leak) + sensory input + sum_j W[i, j] p[j]
    s = 1 if a >= threshold T, else 0
    v = a - threshold T s
    e = v - T
    W[i, j] -= e / c * weight_rate     for each of the c synapses onto i whose source has p = 1
    T = max(target_floor, T + e * target_rate)
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.systems.closed_loop import interventions, recording
from brainless_engine.systems.closed_loop.models.model import (
    ADAPT_TARGETS,
    ADAPT_WEIGHTS,
    EFFECTORS,
    OWN_RULES,
    SCALE,
    SWITCHES,
    Links,
    Model,
    Wiring,
    all_finite,
    rulebook,
    start_weights,
)
from brainless_engine.systems.lanes import Floats, allocate, compiled, gated_add, load, some, store, where, zero
from brainless_engine.systems.parameters import Parameter, Settings


def plastic(settings: Settings) -> bool:
    return bool(settings["adapt_weights"] and settings["weight_rate"])


PARAMETERS = (
    Parameter("nodes", 64, "Nodes in the reservoir", 1, 5000),
    Parameter("scale", 1.0, "Multiplies the initial recurrent weights", 0, 1e6),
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
    Parameter("ports", "fixed", "Nodes on each port: a fixed count, or each by chance", choices=("fixed", "bernoulli")),
    Parameter("link_probability", 0.1, "Chance of each synapse and of each link to a port", 0, 1),
    Parameter("input_weight", 1.875, "Weight of a sensory link, and the mean excitatory weight", 0, 1000),
    Parameter("weight_init", "excitatory", "How recurrent weights are drawn", choices=("excitatory", "pong_mixed")),
    *interventions.parameters(plastic, lambda settings: settings["adapt_targets"] and settings["target_rate"]),
    *recording.PARAMETERS,
)

RETAINED, THRESHOLD, FLOOR, LOWEST, WEIGHT_RATE, TARGET_RATE = range(OWN_RULES, OWN_RULES + 6)


class Network(NamedTuple):
    synapses: Links
    cells: Floats  # [cell, rule]
    rules: Floats  # [rule, lane]
    weights: Floats  # [synapse, lane], before the update that `change` holds
    change: Floats  # [node, lane]: what the last frame added to each of the node's active synapses
    membrane: Floats  # [node, lane]
    target: Floats  # [node, lane]
    scaled: Floats  # [node, lane]: scratch


def wire(rng: np.random.Generator, settings: Settings, receptors: int) -> Wiring:
    nodes, chance = settings["nodes"], settings["link_probability"]

    def ports(count: int) -> NDArray[np.bool_]:
        # Both policies make the same draws, so they share their recurrent matrix and form a pair.
        draws = rng.random((nodes, count))
        if settings["ports"] == "bernoulli":
            return np.asarray(draws < chance)
        return np.asarray(draws <= np.sort(draws, axis=0)[max(1, round(chance * nodes)) - 1])

    mask = rng.random((nodes, nodes)) < chance
    np.fill_diagonal(mask, False)
    inputs, outputs = ports(receptors), ports(EFFECTORS)
    if settings["weight_init"] == "excitatory":
        weights = settings["input_weight"] + 0.1 * rng.standard_normal(mask.shape)
    else:
        inhibitory = rng.random(mask.shape) < 0.25
        weights = np.where(
            inhibitory, -1 + 0.1 * rng.standard_normal(mask.shape), 0.2 * rng.standard_normal(mask.shape)
        )
    return Wiring(mask, weights * mask, settings["input_weight"] * inputs, outputs)


def build(wiring: Wiring, cells: Sequence[Settings]) -> Network:
    rules = rulebook(
        cells,
        lambda cell: (
            cell["scale"],
            1 - cell["leak"],
            cell["threshold"],
            cell["target_floor"],
            0.0 if cell["rectify"] else -math.inf,
            cell["weight_rate"] * cell["adapt_weights"],
            cell["target_rate"],
        ),
    )
    synapses, nodes = Links.of(wiring.mask, wiring.weights), len(wiring.mask)
    rows = (rules.shape[1], len(synapses.weights), nodes, nodes, nodes, nodes)
    return Network(synapses, rules, *map(allocate, rows))


@compiled
def start(network: Network, lane: int, cell: int) -> None:
    start_weights(network, lane, cell)
    for node in range(len(network.membrane)):
        network.membrane[node, lane] = network.change[node, lane] = 0.0
        network.target[node, lane] = network.cells[cell, FLOOR]


@compiled
def step(network: Network, sensory: Floats, earlier: Floats, previous: Floats, spikes: Floats) -> None:
    (starts, sources, initial), _, rules, weights, changes, membrane, targets, scaled = network
    retained, multiple, lowest = load(rules, RETAINED), load(rules, THRESHOLD), load(rules, LOWEST)
    weight_rate = load(rules, WEIGHT_RATE) * load(rules, ADAPT_WEIGHTS)
    target_rate, floor = load(rules, TARGET_RATE) * load(rules, ADAPT_TARGETS), load(rules, FLOOR)
    adapting = some(load(rules, WEIGHT_RATE) != 0.0)  # a lane that is frozen part-way keeps weights of its own
    if not adapting:
        # Frozen lanes differ only by their scale, so they share one copy of the weights, which stays in the cache.
        for node in range(len(membrane)):
            store(scaled, node, load(previous, node) * load(rules, SCALE))

    for node in range(len(membrane)):
        recurrent = active = zero()
        if adapting:
            # The last frame's update is applied as each weight is read, which saves a second pass.
            change = load(changes, node)
            for synapse in range(starts[node], starts[node + 1]):
                source = sources[synapse]
                weight = gated_add(load(weights, synapse), change, load(earlier, source))
                spiked = load(previous, source)
                store(weights, synapse, weight)
                recurrent = gated_add(recurrent, weight, spiked)
                active = active + spiked
        else:
            for synapse in range(starts[node], starts[node + 1]):
                recurrent = recurrent + initial[synapse] * load(scaled, sources[synapse])

        # Each `where` lets a NaN through, so that it is still there when the trial ends.
        target = load(targets, node)
        level = load(membrane, node) * retained + load(sensory, node) + recurrent
        level = where(level < lowest, lowest, level)
        threshold = multiple * target
        fired = level >= threshold
        level = level - where(fired, threshold, 0.0)
        if adapting:
            store(changes, node, where(active > 0.0, (target - level) / active * weight_rate, 0.0))
        target = target + (level - target) * target_rate
        store(targets, node, where(target < floor, floor, target))
        store(membrane, node, level)
        store(spikes, node, where(fired, 1.0, 0.0))


@compiled
def finite(network: Network, lane: int) -> bool:
    return all_finite(network.membrane, lane) and all_finite(network.target, lane) and all_finite(network.weights, lane)


@compiled
def weight(network: Network, lane: int, node: int, synapse: int, previous: Floats) -> float:
    """`step` leaves its update of the weights pending, so it is added here. In a frozen lane it is 0."""
    pending = network.change[node, lane] * previous[network.synapses.columns[synapse], lane]
    return network.weights[synapse, lane] + pending  # type: ignore[no-any-return]


FALANDAYS = Model(
    name="falandays",
    version=1,
    help="Leaky spiking nodes whose weights and targets adapt to hold the membrane at its target",
    parameters=PARAMETERS,
    wired_by=("nodes", "ports", "link_probability", "input_weight", "weight_init"),
    wire=wire,
    build=build,
    synapses=lambda settings: settings["link_probability"] * settings["nodes"] ** 2,
    plastic=plastic,
    memory=2,
    start=start,
    step=step,
    finite=finite,
    weight=weight,
)
