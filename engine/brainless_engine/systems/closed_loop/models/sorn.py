"""The self-organising recurrent network (SORN) of Lazar, Pipa and Triesch (2009), as BrainlessLab has it.

Excitatory nodes x come first, then inhibitory nodes y. Both are 0 or 1, and a prime marks the frame before:

    x = 1 if W_EE x' - W_EI y' + sensory input - T_E >= 0
    y = 1 if W_IE x' - T_I >= 0
    W_EE[i, j] += stdp_rate (x[i] x'[j] - x'[i] x[j])     a synapse at or below 0 is gone for good
    W_EE[i] *= scale / sum(W_EE[i])
    T_E += threshold_rate (x - firing_goal)
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import (
    Floats,
    Indices,
    allocate,
    compiled,
    gated_add,
    load,
    nonzero_rows,
    some,
    store,
    where,
    zero,
)
from brainless_engine.kernels.row_groups import RowGroups
from brainless_engine.systems.closed_loop.model import SWITCHES, Model
from brainless_engine.systems.closed_loop.network import (
    ADAPT_TARGETS,
    ADAPT_WEIGHTS,
    EFFECTORS,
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
    """Say whether the weights adapt. Rescaling goes on at an STDP rate of 0, but at scale 0 nothing can change."""
    return bool(settings["adapt_weights"] and settings["scale"] * settings["initial_scale"])


WIRING = (
    Parameter("inhibitory_ratio", 0.2, "Inhibitory nodes for each excitatory one", 0, 10),
    Parameter("ee_probability", 10 / 166, "Chance of each synapse between excitatory nodes", 0, 1),
    Parameter("ei_probability", 1.0, "Chance of each synapse onto an excitatory node from an inhibitory one", 0, 1),
    Parameter("ie_probability", 1.0, "Chance of each synapse onto an inhibitory node from an excitatory one", 0, 1),
    Parameter("input_share", 0.12, "Share of the excitatory nodes on each receptor", 0, 1),
    Parameter("output_share", 0.12, "Share of the excitatory nodes on each effector", 0, 1),
    Parameter("ei_sum", 1.0, "Sum of the inhibitory weights onto an excitatory node", 0, 1000),
    Parameter("ie_sum", 1.0, "Sum of the weights onto an inhibitory node", 0, 1000),
    Parameter("input_sum", 1.0, "Sum of the sensory weights onto a node that has any", 0, 1000),
)
PARAMETERS = (
    Parameter("nodes", 64, "Nodes in the reservoir, excitatory and inhibitory", 1, 5000),
    Parameter("scale", 1.0, "Sum of the E-E weights onto a node, both initial and maintained", 0, 1e6),
    Parameter("initial_scale", 1.0, "Multiplies the initial E-E weights, and not their maintained sum", 0, 1e6),
    *SWITCHES,
    Parameter("stdp_rate", 0.001, "What a pair of spikes adds to a synapse", 0, 100, needs={"adapt_weights": True}),
    Parameter("threshold_rate", 0.001, "How fast a threshold follows firing", 0, 100, needs={"adapt_targets": True}),
    Parameter("firing_goal", 0.1, "The firing rate that thresholds aim at", 0, 1, needs={"adapt_targets": True}),
    Parameter("threshold_range", 0.5, "Excitatory thresholds start between 0 and this", 0, 1000),
    Parameter("inhibitory_range", 1.0, "Inhibitory thresholds lie between 0 and this", 0, 1000),
    *WIRING,
)

# This model's own rows of `rules`, in the order that `build` fills them.
PLASTIC, ROW_SUM, STDP_RATE, THRESHOLD_RATE, GOAL, RANGE, INHIBITORY_RANGE = range(OWN_RULES, OWN_RULES + 7)
ROWS = 6  # how many rows of a fixed matrix are summed at once, which is enough to keep the adders busy


class Network(NamedTuple):
    """The state of a SORN in every lane. E is for excitatory, and I for inhibitory."""

    synapses: Links  # from E to E, which are the only ones that adapt
    shared: RowGroups  # the same synapses, for when no lane adapts
    ei: Floats  # onto E from I: [group of ROWS destinations, source, destination in the group]
    ie: Floats  # onto I from E, likewise
    thresholds: Floats  # [node], at a range of 1
    firing: Indices  # scratch
    cells: Floats  # [cell, rule]
    rules: Floats  # [rule, lane]
    weights: Floats  # [synapse, lane], before the rescaling that `factor` holds; 0 once a synapse is gone
    factor: Floats  # [excitatory node, lane]: it is applied as each weight is read, which saves a pass
    target: Floats  # [excitatory node, lane]: T_E
    sums: Floats  # [node, and a group more, lane]: scratch


def populations(settings: Settings) -> dict[str, int]:
    """Divide the nodes into excitatory and inhibitory ones."""
    excitatory = max(1, round(settings["nodes"] / (1 + settings["inhibitory_ratio"])))
    return {"excitatory": excitatory, "inhibitory": settings["nodes"] - excitatory}


def wire(rng: np.random.Generator, settings: Settings, receptors: int) -> Wiring:
    e, i = populations(settings).values()

    def synapses(allowed: NDArray[np.bool_], chance: float) -> NDArray[np.bool_]:
        """Draw a mask within `allowed`, and give one synapse to each row that could have some and drew none."""
        mask = (rng.random(allowed.shape) < chance) & allowed
        for row in np.flatnonzero(~mask.any(axis=1) & allowed.any(axis=1)):
            mask[row, rng.choice(np.flatnonzero(allowed[row]))] = True
        return mask

    def ports(count: int, share: float) -> NDArray[np.bool_]:
        """Draw a [node, port] mask that links each port to that share of the excitatory nodes."""
        mask = np.zeros((e + i, count), np.bool_)
        orders = rng.permuted(np.tile(np.arange(e), (count, 1)), axis=1)  # a `permutation(e)` for each port in turn
        mask[orders[:, : max(1, round(share * e))].T, np.arange(count)] = True
        return mask

    def weigh(mask: NDArray[np.bool_], row_sum: float) -> Floats:
        """Draw uniform weights on a mask, and scale each row to that sum."""
        # Drawn even at a sum of 0, so that no later draw shifts.
        weights = np.zeros(mask.shape)
        weights[mask] = rng.random(np.count_nonzero(mask))
        totals = weights.sum(axis=1, keepdims=True)
        return weights * (row_sum / np.where(totals > 0, totals, 1))

    ee = synapses(~np.eye(e, dtype=np.bool_), settings["ee_probability"])
    ei = synapses(np.ones((e, i), np.bool_), settings["ei_probability"])
    ie = synapses(np.ones((i, e), np.bool_), settings["ie_probability"])
    inputs, outputs = ports(receptors, settings["input_share"]), ports(EFFECTORS, settings["output_share"])
    weights = np.block(
        [[weigh(ee, 1.0), weigh(ei, settings["ei_sum"])], [weigh(ie, settings["ie_sum"]), np.zeros((i, i))]]
    )
    return Wiring(np.pad(ee, (0, i)), weights, weigh(inputs, settings["input_sum"]), outputs, rng.random(e + i))


def _grouped(matrix: Floats) -> Floats:
    """Lay out a dense matrix as [group of ROWS rows, column, row in the group], padded with zeros."""
    groups = -(-len(matrix) // ROWS)
    padded = np.zeros((groups * ROWS, matrix.shape[1]))
    padded[: len(matrix)] = matrix
    return padded.reshape(groups, ROWS, matrix.shape[1]).transpose(0, 2, 1).copy()


def build(wiring: Wiring, cells: Sequence[Settings], width: int) -> Network:
    own = ("scale", "stdp_rate", "threshold_rate", "firing_goal", "threshold_range", "inhibitory_range")
    rules = parameter_table(
        cells, lambda cell: (cell["scale"] * cell["initial_scale"], plastic(cell), *(cell[name] for name in own))
    )
    synapses, nodes, e = Links.of(wiring.mask, wiring.weights), len(wiring.mask), populations(cells[0])["excitatory"]
    ei, ie = _grouped(wiring.weights[:e, e:]), _grouped(wiring.weights[e:, :e])
    shared, room = RowGroups.of(wiring.mask[:e], wiring.weights), np.zeros(nodes, np.uint32)
    state = (allocate(rows, width) for rows in (rules.shape[1], len(synapses.weights), e, e, nodes + ROWS))
    network = Network(synapses, shared, ei, ie, wiring.thresholds, room, rules, *state)
    network.target[:] = network.rules[INHIBITORY_RANGE] = math.inf  # an unused lane is silent, so it costs nothing
    return network


@compiled
def start(network: Network, lane: int, cell: int) -> None:
    start_weights(network, lane, cell)
    for node in range(len(network.target)):
        network.factor[node, lane] = 1.0
        network.target[node, lane] = network.rules[RANGE, lane] * network.thresholds[node]


@compiled
def _fixed_input(groups: Floats, spikes: Floats, room: Indices, sums: Floats) -> None:
    """Put in `sums` what these spikes bring to each destination, through dense weights that all lanes share."""
    firing = room[: nonzero_rows(spikes, room)]
    for group in range(len(groups)):
        a = b = c = d = e = f = zero(spikes)
        for place in range(len(firing)):
            spiked, weights = load(spikes, firing[place]), groups[group, firing[place]]
            a, b = gated_add(a, weights[0], spiked), gated_add(b, weights[1], spiked)
            c, d = gated_add(c, weights[2], spiked), gated_add(d, weights[3], spiked)
            e, f = gated_add(e, weights[4], spiked), gated_add(f, weights[5], spiked)
        store(sums, ROWS * group, a)
        store(sums, ROWS * group + 1, b)
        store(sums, ROWS * group + 2, c)
        store(sums, ROWS * group + 3, d)
        store(sums, ROWS * group + 4, e)
        store(sums, ROWS * group + 5, f)


@compiled
def _learn(network: Network, previous: Floats, spikes: Floats) -> None:
    """Apply STDP to the weights, and find the factor that will restore each node's sum of weights."""
    (starts, sources, _), rules, weights = network.synapses, network.rules, network.weights
    adapting, row_sum = load(rules, ADAPT_WEIGHTS), load(rules, ROW_SUM)
    rate = load(rules, STDP_RATE) * adapting
    for node in range(len(network.target)):
        gain, loss = rate * load(spikes, node), (0.0 - rate) * load(previous, node)
        factor, total = load(network.factor, node), zero(spikes)
        for synapse in range(starts[node], starts[node + 1]):
            source, weight = sources[synapse], load(weights, synapse) * factor
            changed = weight + gated_add(gain * load(previous, source), loss, load(spikes, source))
            weight = where(weight <= 0.0, 0.0, where(changed < 0.0, 0.0, changed))  # lets a NaN through
            store(weights, synapse, weight)
            total = total + weight
        store(network.factor, node, where(total * adapting > 0.0, row_sum / total, 1.0))


@compiled
def step(network: Network, sensory: Floats, earlier: Floats, previous: Floats, spikes: Floats) -> None:
    (starts, sources, _), shared, ei, ie, thresholds, room, _, rules, weights, factors, targets, sums = network
    e, excitation = len(targets), spikes
    if some(load(rules, PLASTIC) != 0.0):
        for node in range(e):
            total, factor = zero(spikes), load(factors, node)
            for synapse in range(starts[node], starts[node + 1]):
                total = gated_add(total, load(weights, synapse) * factor, load(previous, sources[synapse]))
            store(excitation, node, total)
    else:
        frozen_sums(shared, load(rules, SCALE), previous[:e], sums, excitation)
    _fixed_input(ei, previous[e:], room, sums)
    rate, goal = load(rules, THRESHOLD_RATE) * load(rules, ADAPT_TARGETS), load(rules, GOAL)
    for node in range(e):
        target = load(targets, node)
        fired = where(load(excitation, node) - load(sums, node) + load(sensory, node) >= target, 1.0, 0.0)
        store(spikes, node, fired)
        store(targets, node, target + rate * (fired - goal))
    _fixed_input(ie, previous[:e], room, sums)
    reach = load(rules, INHIBITORY_RANGE)
    for node in range(e, len(spikes)):
        store(spikes, node, where(load(sums, node - e) >= reach * thresholds[node], 1.0, 0.0))
    if some(load(rules, ADAPT_WEIGHTS) * load(rules, PLASTIC) != 0.0):
        _learn(network, previous, spikes)


@compiled
def finite(network: Network, lane: int) -> bool:
    return all_finite(network.weights, lane) and all_finite(network.factor, lane)


@compiled
def weight(network: Network, lane: int, node: int, synapse: int, previous: Floats) -> float:
    return network.weights[synapse, lane] * network.factor[node, lane]  # type: ignore[no-any-return]


def _synapses(settings: Settings) -> float:
    """Estimate how many synapses join excitatory nodes."""
    e = populations(settings)["excitatory"]
    return float(e * max(1.0, settings["ee_probability"] * (e - 1)))


SORN = Model(
    name="sorn",
    help="Binary excitatory and inhibitory nodes, with spike-timing plasticity and adapting thresholds",
    parameters=PARAMETERS,
    wired_by=tuple(parameter.name for parameter in WIRING),
    wire=wire,
    synapses=_synapses,
    fixed_weights=lambda settings: 2 * math.prod(populations(settings).values()),
    plastic=plastic,
    homeostatic=lambda settings: settings["adapt_targets"] and settings["threshold_rate"],
    groups=populations,
    code=NetworkCode("sorn", 1, build, start, step, finite, weight),
)
