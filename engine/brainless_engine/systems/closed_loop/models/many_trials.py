"""Runs a model that is written for one trial in all lanes, given its functions as `plugins/translation/` makes them.

A lane that meets anything unusual only notes a doubt, and gives its trial no score. The batch is then run again by
`one_trial.py`, which alone decides what is a mistake and what is an overflow.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from brainless_engine.kernels.lanes import WIDTH, Floats, allocate, compiled, load_at, some, store_at, where, zero
from brainless_engine.kernels.spikes import Rows
from brainless_engine.kernels.synapses import Synapses
from brainless_engine.kernels.tiles import flattened, load_row, store_row
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.models import one_trial
from brainless_engine.systems.closed_loop.network import ADAPT_TARGETS, ADAPT_WEIGHTS, InsideCode, NetworkCode, Wiring


class Network(NamedTuple):
    synapses: Synapses
    cells: Floats  # [cell, rule]
    rules: Floats  # [rule, lane]
    weights: Floats  # [synapse, lane]
    target: Floats  # [node, lane]
    by_node: Floats  # [field, node × lane]; the last field is the noise
    by_synapse: Floats  # [field, synapse × lane]
    doubts: Floats  # [1, lane]: 1 once the trial has divided by zero, or has had a spike that is not from 0 to 1
    alone: one_trial.Network  # where the model's own `start` sets up each trial


def network_code(model: Model, alone: NetworkCode, translated: Mapping[str, Callable[..., Any]]) -> NetworkCode:
    """Make the code for all lanes from that for one trial, and the model's `step` and rules in translation."""
    step_all, start_alone = translated["step"], alone.start
    adapt_weights: Any = translated.get("adapt_weights", _do_nothing)
    adapt_targets: Any = translated.get("adapt_targets", _do_nothing)
    net_of = one_trial.net_makers(model, across_trials=True)[0]

    def build(rows: Rows, variants: Sequence[Wiring], cells: Floats) -> Network:
        one = alone.build(rows, variants, cells)
        rules, weights, target = (allocate(len(each)) for each in (one.rules, one.weights, one.target))
        by_node, by_synapse = (
            allocate(each.size).reshape(len(each), each.shape[1] * WIDTH) for each in (one.by_node, one.by_synapse)
        )
        return Network(one.synapses, cells, rules, weights, target, by_node, by_synapse, allocate(1), one)

    @compiled
    def start(network: Network, lane: int, cell: int) -> None:
        one = network.alone
        start_alone(one, 0, cell)
        _copy_into(network.rules, lane, one.rules)
        _copy_into(network.weights, lane, one.weights)
        _copy_into(network.target, lane, one.target)
        _copy_into(network.by_node, lane, one.by_node)
        _copy_into(network.by_synapse, lane, one.by_synapse)
        network.doubts[0, lane] = 0.0

    @compiled
    def step(network: Network, sensory: Floats, earlier: Floats, previous: Floats, frame: Floats) -> None:
        spikes = flattened(frame)
        for first in range(0, len(spikes), WIDTH):
            store_at(spikes, first, zero())
        doubts = step_all(net_of(network), flattened(sensory), flattened(previous), spikes)
        for first in range(0, len(spikes), WIDTH):
            spike = load_at(spikes, first)
            doubts = doubts | ~((spike >= 0.0) & (spike <= 1.0))
        if some(doubts):
            _note(network, doubts)
            for first in range(0, len(spikes), WIDTH):  # the worlds must not meet such spikes
                store_at(spikes, first, where(doubts, 0.0, load_at(spikes, first)))

    @compiled
    def adapt(network: Network, previous: Floats, spikes: Floats) -> None:
        net, before, now = net_of(network), flattened(previous), flattened(spikes)
        plastic = load_row(network.rules, ADAPT_WEIGHTS) != 0.0
        if some(plastic):
            _note(network, adapt_weights(net, before, now, plastic))
        homeostatic = load_row(network.rules, ADAPT_TARGETS) != 0.0
        if some(homeostatic):
            _note(network, adapt_targets(net, before, now, homeostatic))

    return alone._replace(
        build=build, start=start, step=step, adapt=adapt, finite=_finite, set_noise=_set_noise, insides=InsideCode()
    )


@compiled
def _do_nothing(net: Any, previous: Floats, spikes: Floats, adapting: Any) -> Any:
    return adapting & ~adapting


@compiled
def _note(network: Network, doubts: Any) -> None:
    store_row(network.doubts, 0, where(doubts, 1.0, load_row(network.doubts, 0)))


@compiled
def _copy_into(state: Floats, lane: int, own: Floats) -> None:
    """Put one trial's numbers in a lane."""
    numbers, lanes = flattened(own), flattened(state)
    for place in range(len(numbers)):
        lanes[WIDTH * place + lane] = numbers[place]


@compiled
def _set_noise(network: Network, lane: int, normals: Floats) -> None:
    _copy_into(network.by_node[-1], lane, normals)


@compiled
def _finite(network: Network, lane: int) -> bool:
    """Whether a lane has had no doubt, and all of its state, weights and targets are finite."""
    sound = not network.doubts[0, lane]
    for state in (
        flattened(network.by_node),
        flattened(network.by_synapse),
        flattened(network.weights),
        flattened(network.target),
    ):
        for place in range(lane, len(state), WIDTH):
            sound &= math.isfinite(state[place])
    return sound
