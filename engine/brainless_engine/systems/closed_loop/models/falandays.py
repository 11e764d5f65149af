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
from typing import Any, NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats, Indices, compiled, gated_add, load, some, store, where, zero
from brainless_engine.kernels.sparse import steps
from brainless_engine.kernels.spikes import Rows, bit
from brainless_engine.kernels.synapses import Synapses, arrived, back_and_forth, update_fixed_sums
from brainless_engine.kernels.tiles import Bits, Reals, load_row, spread, tile_count
from brainless_engine.systems.closed_loop.model import DTYPE, NODES, SWITCHES, WEIGHT_SCALE, Model
from brainless_engine.systems.closed_loop.models import falandays_wiring
from brainless_engine.systems.closed_loop.network import (
    ADAPT_TARGETS,
    ADAPT_WEIGHTS,
    OWN_RULES,
    SCALE,
    InsideCode,
    NetworkCode,
    Wiring,
    all_finite,
    fill_lane,
    start_weights,
)
from brainless_engine.systems.parameters import Parameter, Settings


def plastic(settings: Settings) -> bool:
    """Whether the weights adapt under these settings."""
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
    DTYPE,
)

# This model's own rows of `rules`, in the order that `own_rules` gives them. LOWEST is the lowest membrane.
RETAINED, THRESHOLD, FLOOR, LOWEST, WEIGHT_RATE, TARGET_RATE, NOISE, NOISE_GAIN = range(OWN_RULES, OWN_RULES + 8)


def own_rules(settings: Settings) -> Sequence[float]:
    """Return a cell's rows of `rules` from SCALE on: the numbers that its compiled network reads."""
    return (
        settings["scale"],
        1 - settings["leak"],
        settings["threshold"],
        settings["target_floor"],
        0.0 if settings["rectify"] else -math.inf,
        settings["weight_rate"] * settings["adapt_weights"],
        settings["target_rate"],
        settings["membrane_noise"],
        settings["noise_gain"],
    )


class Network(NamedTuple):
    """The state of a Falandays network in every lane. A field that is None leaves its code out of the kernel."""

    synapses: Synapses
    places: Indices  # [node]: its row
    signs: Reals | None  # [slot]: the sign that Dale's law gives its weight
    normals: Reals | None  # [row, lane]: this frame's noise
    cells: Reals  # [cell, rule]
    rules: Reals  # [rule, lane]
    weights: Reals  # [slot, lane], before the update that `change` holds
    change: Reals  # [row, lane]: what the last frame added to each of the node's active synapses
    recurrent: Reals  # [row, lane]: the last frame's recurrent input
    membrane: Reals  # [row, lane]
    target: Reals  # [row, lane]


def build(rows: Rows, variants: Sequence[Wiring], cells: Reals) -> Network:
    wiring, nodes = variants[0], len(rows.places)
    synapses = Synapses.of(rows, wiring.mask, [each.weights for each in variants], wiring.delays)
    normals, *state = rows.layout.allocate(nodes, cells.shape[1], len(synapses.sources), nodes, nodes, nodes, nodes)
    signs = rows.arranged(wiring.signs).take(synapses.sources, mode="clip") if wiring.signs.size else None
    network = Network(synapses, rows.places, signs, normals if cells[:, NOISE:].any() else None, cells, *state)
    network.rules[THRESHOLD] = network.rules[FLOOR] = network.target[:] = 1.0  # an unused lane is silent
    return network


@compiled
def start(network: Network, lane: int, cell: int) -> None:
    start_weights(network, lane, cell)
    fill_lane(network.change, lane, 0.0)
    fill_lane(network.recurrent, lane, 0.0)
    fill_lane(network.membrane, lane, 0.0)
    fill_lane(network.target, lane, network.cells[cell, FLOOR])


@compiled
def set_noise(network: Any, lane: int, normals: Floats) -> None:
    for node in range(len(normals)):
        network.normals[network.places[node], lane] = normals[node]


@compiled
def _with_noise(level: Reals, threshold: Reals, normals: Reals | None, rules: Reals, tile: int) -> Reals:
    """Return a tile's membrane levels with this frame's noise added, or unchanged if the model has none."""
    if normals is not None:
        deficit = where(level < threshold, threshold - level, 0.0)
        level = level + load(normals, tile) * (spread(rules, NOISE) + spread(rules, NOISE_GAIN) * deficit)
    return level


@compiled
def _with_sign(weight: Reals, signs: Reals | None, step: int) -> Reals:
    """Stop at 0 a weight that would change its sign."""
    if signs is not None:
        weight = where(weight * load(signs, step) < 0.0, 0.0, weight)
    return weight


@compiled
def _gather(network: Network, tile: int, earlier: Bits, previous: Bits) -> tuple[Reals, Reals]:
    """Return a tile's recurrent input, and how many of each node's synapses brought a spike.

    This also applies the last frame's pending update to the tile's weights.
    """
    synapses, weights = network.synapses, network.weights
    change, recurrent, active = load(network.change, tile), zero(weights), zero(weights)
    # The last frame's update is applied as each weight is read, which saves a second pass.
    for step in steps(synapses.starts, tile):
        weight = gated_add(load(weights, step), change, arrived(earlier, synapses, step))
        weight = _with_sign(weight, network.signs, step)
        store(weights, step, weight)
        spiked = arrived(previous, synapses, step)
        recurrent, active = gated_add(recurrent, weight, spiked), gated_add(active, 1.0, spiked)
    return recurrent, active


@compiled
def _fire(network: Network, sensory: Reals, earlier: Bits, previous: Bits, spikes: Bits, adapting: bool) -> None:
    """Advance every node by one frame. Each call is inlined with `adapting` as a constant."""
    rules = network.rules
    retained, multiple, lowest = spread(rules, RETAINED), spread(rules, THRESHOLD), spread(rules, LOWEST)
    weight_rate = spread(rules, WEIGHT_RATE) * spread(rules, ADAPT_WEIGHTS)
    target_rate, floor = spread(rules, TARGET_RATE) * spread(rules, ADAPT_TARGETS), spread(rules, FLOOR)
    for tile in back_and_forth(network.synapses) if adapting else range(tile_count(network.membrane)):
        recurrent = active = load(network.recurrent, tile)
        if adapting:
            recurrent, active = _gather(network, tile, earlier, previous)
            store(network.recurrent, tile, recurrent)

        # Each `where` lets a NaN through, so that it is still there when the trial ends.
        target = load(network.target, tile)
        level = load(network.membrane, tile) * retained + load(sensory, tile) + recurrent
        threshold = multiple * target
        level = _with_noise(level, threshold, network.normals, rules, tile)
        level = where(level < lowest, lowest, level)
        fired = level >= threshold
        level = where(fired, level - threshold, level)
        if adapting:
            store(network.change, tile, where(active > 0.0, (target - level) / active * weight_rate, 0.0))
        target = target + (level - target) * target_rate
        store(network.target, tile, where(target < floor, floor, target))
        store(network.membrane, tile, level)
        store(spikes, tile, fired)


@compiled
def step(network: Network, sensory: Reals, earlier: Bits, previous: Bits, spikes: Bits) -> None:
    if some(load_row(network.rules, WEIGHT_RATE) != 0.0):  # a lane that is frozen part-way keeps weights of its own
        _fire(network, sensory, earlier, previous, spikes, True)
    else:
        scales = network.rules[SCALE:]
        update_fixed_sums(earlier, previous, network.synapses, network.weights, scales, network.recurrent)
        _fire(network, sensory, earlier, previous, spikes, False)


@compiled
def finite(network: Network, lane: int) -> bool:
    """Whether all of a lane's membranes, targets and weights are finite."""
    return all_finite(network.membrane, lane) and all_finite(network.target, lane) and all_finite(network.weights, lane)


@compiled
def weight(network: Network, lane: int, synapse: int, previous: Bits) -> Any:
    """Return a weight with the update that `step` has left pending, which in a frozen lane is 0."""
    synapses, slot = network.synapses, network.synapses.slots[synapse]
    spiked = bit(previous, np.int64(synapses.taps[slot]) * network.rules.shape[1] + lane) != 0
    updated = network.weights[slot, lane] + network.change[synapses.destinations[synapse], lane] * spiked
    return _signed(updated, network.signs, slot)


@compiled
def _signed(weight: Any, signs: Reals | None, slot: int) -> Any:
    """Return one weight, or 0 if Dale's law holds and the weight has the wrong sign."""
    return weight if signs is None else weight * (weight * signs[slot] >= 0.0)


@compiled
def _membrane(network: Network, row: int, lane: int, sensory: float) -> Any:
    return network.membrane[row, lane]


@compiled
def _recurrent(network: Network, row: int, lane: int, previous: Bits) -> Any:
    return network.recurrent[row, lane]


@compiled
def _keep(network: Network, lane: int, kept: Floats) -> None:
    for row in range(len(network.places)):
        kept[2 * row], kept[2 * row + 1] = network.membrane[row, lane], network.target[row, lane]


@compiled
def _normal(normals: Reals | None, row: int, lane: int) -> Any:
    return 0.0 if normals is None else normals[row, lane]


@compiled
def _would_fire(network: Network, kept: Floats, row: int, lane: int, sensory: float, more: float) -> Any:
    """Say whether a node would have fired in `_fire`, with that much more recurrent input."""
    rules = network.rules
    level = kept[2 * row] * rules[RETAINED, lane] + sensory + (network.recurrent[row, lane] + more)
    threshold = rules[THRESHOLD, lane] * kept[2 * row + 1]
    noise = rules[NOISE, lane] + rules[NOISE_GAIN, lane] * max(0.0, threshold - level)
    return level + _normal(network.normals, row, lane) * noise >= threshold


INSIDES = InsideCode(_membrane, _recurrent, _keep, _would_fire)
FALANDAYS = Model(
    name="falandays",
    help="Leaky spiking nodes whose weights and targets adapt to hold the membrane at its target",
    parameters=PARAMETERS,
    wire=falandays_wiring.wire,
    wired_by=falandays_wiring.WIRED_BY,
    weigh=falandays_wiring.weigh,
    weighed_by=falandays_wiring.WEIGHED_BY,
    adoption=falandays_wiring.ADOPTION,
    weight_change_jump=2.0,
    synapses=lambda settings: settings["link_probability"] * settings["nodes"] ** 2,
    plastic=plastic,
    homeostatic=lambda settings: settings["adapt_targets"] and settings["target_rate"],
    noisy=noisy,
    code=NetworkCode(
        "falandays", 2, own_rules, build, start, step, finite, weight, set_noise=set_noise, insides=INSIDES
    ),
)
