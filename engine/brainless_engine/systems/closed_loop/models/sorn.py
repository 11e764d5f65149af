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
from typing import Any, NamedTuple

from brainless_engine.kernels.dense import Dense, update_dense_sums
from brainless_engine.kernels.lanes import compiled, gated_add, load, some, store, where, zero
from brainless_engine.kernels.sparse import start_variant, steps
from brainless_engine.kernels.spikes import Rows
from brainless_engine.kernels.synapses import Synapses, arrived, back_and_forth, update_fixed_sums
from brainless_engine.kernels.tiles import Bits, Reals, load_row, spread, tile_count
from brainless_engine.systems.closed_loop.model import DTYPE, SWITCHES, Model
from brainless_engine.systems.closed_loop.models import sorn_wiring
from brainless_engine.systems.closed_loop.network import (
    ADAPT_TARGETS,
    ADAPT_WEIGHTS,
    OWN_RULES,
    SCALE,
    VARIANT,
    InsideCode,
    NetworkCode,
    Wiring,
    all_finite,
    fill_lane,
    start_weights,
)
from brainless_engine.systems.parameters import Parameter, Settings


def plastic(settings: Settings) -> bool:
    """Say whether the weights adapt. Rescaling goes on at an STDP rate of 0, but at scale 0 nothing can change."""
    return bool(settings["adapt_weights"] and settings["scale"] * settings["initial_scale"])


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
    *sorn_wiring.PARAMETERS,
    DTYPE,
)

# This model's own rows of `rules`, in the order that `own_rules` gives them.
PLASTIC, ROW_SUM, STDP_RATE, THRESHOLD_RATE, GOAL, RANGE, INHIBITORY_RANGE = range(OWN_RULES, OWN_RULES + 7)


def own_rules(settings: Settings) -> Sequence[float]:
    """Return a cell's rows of `rules` from SCALE on: the numbers that its compiled network reads."""
    own = "scale", "stdp_rate", "threshold_rate", "firing_goal", "threshold_range", "inhibitory_range"
    return settings["scale"] * settings["initial_scale"], plastic(settings), *(settings[name] for name in own)


class Network(NamedTuple):
    """The state of a SORN in every lane. E is for excitatory, and I for inhibitory."""

    synapses: Synapses  # from E to E, which are the only ones that adapt
    ei: Dense  # onto E from I
    ie: Dense  # onto I from E
    e_thresholds: Reals  # [row], at a range of 1
    i_thresholds: Reals  # likewise
    i_tile: int  # the first tile of I in a frame of spikes
    cells: Reals  # [cell, rule]
    rules: Reals  # [rule, lane]
    weights: Reals  # [slot, lane]; 0 once a synapse is gone
    excitation: Reals  # [row, lane]: what the last frame's spikes bring from E to E
    target: Reals  # [row, lane]: T_E


def build(rows: Rows, variants: Sequence[Wiring], cells: Reals) -> Network:
    wiring, e, weights = variants[0], rows.sizes[0], [each.weights for each in variants]
    synapses = Synapses.of(rows, wiring.mask[:e, :e], [each[:e, :e] for each in weights], wiring.delays)
    network = Network(
        synapses,
        Dense.of(rows, 1, 0, [each[:e, e:] for each in weights]),
        Dense.of(rows, 0, 1, [each[e:, :e] for each in weights]),
        # No input reaches a threshold of NaN, so the rows that pad a tile never fire.
        rows.arranged(wiring.thresholds[:e], 0, math.nan),
        rows.arranged(wiring.thresholds[e:], 1, math.nan),
        rows.firsts[1] // rows.layout.abreast,
        cells,
        *rows.layout.allocate(cells.shape[1], len(synapses.sources), e, e),
    )
    network.target[:] = network.rules[INHIBITORY_RANGE] = math.inf  # an unused lane is silent
    return network


@compiled
def start(network: Network, lane: int, cell: int) -> None:
    start_weights(network, lane, cell)
    start_variant(network.ei.weights, lane, int(network.cells[cell, VARIANT]))
    start_variant(network.ie.weights, lane, int(network.cells[cell, VARIANT]))
    fill_lane(network.excitation, lane, 0.0)
    fill_lane(network.ei.sums, lane, 0.0)
    fill_lane(network.ie.sums, lane, 0.0)
    for row in range(len(network.target)):
        network.target[row, lane] = network.rules[RANGE, lane] * network.e_thresholds[row]


@compiled
def step(network: Network, sensory: Reals, earlier: Bits, previous: Bits, spikes: Bits) -> None:
    """Fire the nodes, from the sums that `adapt` left in the frame before, and adapt the excitatory thresholds."""
    rules, inhibition, drive = network.rules, network.ei.sums, network.ie.sums
    rate, goal = spread(rules, THRESHOLD_RATE) * spread(rules, ADAPT_TARGETS), spread(rules, GOAL)
    rise, fall = rate * (1.0 - goal), rate * (0.0 - goal)
    for tile in range(tile_count(network.target)):
        target = load(network.target, tile)
        fired = load(network.excitation, tile) - load(inhibition, tile) + load(sensory, tile) >= target
        store(spikes, tile, fired)
        store(network.target, tile, target + where(fired, rise, fall))
    reach = spread(rules, INHIBITORY_RANGE)
    for tile in range(tile_count(drive)):
        store(spikes, network.i_tile + tile, load(drive, tile) >= reach * load(network.i_thresholds, tile))


@compiled
def _learn(network: Network, previous: Bits, spikes: Bits) -> None:
    """Apply STDP, restore each node's sum of weights, and sum the excitation that these spikes will bring."""
    synapses, rules, weights, nothing = network.synapses, network.rules, network.weights, zero(network.weights)
    adapting, row_sum = spread(rules, ADAPT_WEIGHTS), spread(rules, ROW_SUM)
    rate = spread(rules, STDP_RATE) * adapting
    for tile in back_and_forth(synapses):
        gain, loss = rate * load(spikes, tile), (0.0 - rate) * load(previous, tile)
        total = nothing
        for step in steps(synapses.starts, tile):
            timing = gain * arrived(previous, synapses, step)
            weight = load(weights, step)
            changed = weight + gated_add(timing, loss, arrived(spikes, synapses, step))
            weight = where(weight <= 0.0, 0.0, where(changed < nothing, nothing, changed))  # lets a NaN through
            store(weights, step, weight)
            total = total + weight
        factor, excitation = where(total * adapting > 0.0, row_sum / total, 1.0), nothing
        for step in steps(synapses.starts, tile):
            weight = load(weights, step) * factor
            store(weights, step, weight)
            excitation = gated_add(excitation, weight, arrived(spikes, synapses, step))
        store(network.excitation, tile, excitation)


@compiled
def adapt(network: Network, previous: Bits, spikes: Bits) -> None:
    """Change the weights, and sum what this frame's spikes will bring to each node in the next."""
    if some(load_row(network.rules, PLASTIC) != 0.0):
        _learn(network, previous, spikes)
    else:
        update_fixed_sums(
            previous, spikes, network.synapses, network.weights, network.rules[SCALE:], network.excitation
        )
    update_dense_sums(network.ei, previous, spikes)
    update_dense_sums(network.ie, previous, spikes)


@compiled
def finite(network: Network, lane: int) -> bool:
    return all_finite(network.weights, lane)


@compiled
def weight(network: Network, lane: int, synapse: int, previous: Bits) -> Any:
    return network.weights[network.synapses.slots[synapse], lane]


@compiled
def _recurrent(network: Network, row: int, lane: int, previous: Any) -> Any:
    return network.excitation[row, lane] - network.ei.sums[row, lane]


@compiled
def _membrane(network: Network, row: int, lane: int, sensory: float) -> Any:
    """Return a node's summed input, which is all the membrane that it has."""
    return _recurrent(network, row, lane, None) + sensory


@compiled
def _keep(network: Network, lane: int, kept: Any) -> None:
    for row in range(len(kept) // 2):
        kept[row] = network.target[row, lane]


@compiled
def _would_fire(network: Network, kept: Any, row: int, lane: int, sensory: float, more: float) -> Any:
    return _membrane(network, row, lane, sensory) + more >= kept[row]


INSIDES = InsideCode(_membrane, _recurrent, _keep, _would_fire)


def _synapses(settings: Settings) -> float:
    """Estimate how many synapses join excitatory nodes."""
    e = sorn_wiring.populations(settings)["excitatory"]
    return float(e * max(1.0, settings["ee_probability"] * (e - 1)))


SORN = Model(
    name="sorn",
    help="Binary excitatory and inhibitory nodes, with spike-timing plasticity and adapting thresholds",
    parameters=PARAMETERS,
    wire=sorn_wiring.wire,
    wired_by=sorn_wiring.WIRED_BY,
    weigh=sorn_wiring.weigh,
    weighed_by=sorn_wiring.WEIGHED_BY,
    adoption=sorn_wiring.ADOPTION,
    synapses=_synapses,
    fixed_weights=lambda settings: 2 * math.prod(sorn_wiring.populations(settings).values()),
    plastic=plastic,
    homeostatic=lambda settings: settings["adapt_targets"] and settings["threshold_rate"],
    groups=sorn_wiring.populations,
    code=NetworkCode("sorn", 1, own_rules, build, start, step, finite, weight, adapt, insides=INSIDES),
)
