"""Fits an author's model to the closed loop: it is run for one lane after another, on state of that lane's own."""

import math
from collections import namedtuple
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import WIDTH, Floats, allocate, compiled, frozen
from brainless_engine.plugins import interface
from brainless_engine.plugins.declarations import ModelDeclaration
from brainless_engine.plugins.roles import Role, absent, compiled_roles, repeatable, standard
from brainless_engine.plugins.source import Mistake, Only, PluginError, Source, line_of
from brainless_engine.systems.closed_loop import interventions, measures, streams
from brainless_engine.systems.closed_loop.model import (
    ADAPT_TARGETS,
    ADAPT_WEIGHTS,
    EFFECTORS,
    OWN_RULES,
    SWITCHES,
    Links,
    Model,
    Wiring,
    all_finite,
    parameter_table,
    start_weights,
)
from brainless_engine.systems.closed_loop.models.falandays import FALANDAYS
from brainless_engine.systems.closed_loop.task import WARMUP, input_gain, ticks
from brainless_engine.systems.parameters import Parameter, Settings

REHEARSED_FRAMES = 50
_USUAL = {parameter.name: parameter for parameter in FALANDAYS.parameters}
_WIRING = ("ports", "link_probability", "input_weight", "weight_init")
_UNUSED, _RUNNING, _OVERFLOWED = range(3)


class Network(NamedTuple):
    synapses: Links
    cells: Floats  # [cell, rule]
    rules: Floats  # [rule, lane]
    weights: Floats  # [synapse, lane], laid out so that each lane's are together
    target: Floats  # [node, lane], likewise
    by_node: Floats  # [lane, field, node]; the last field is the noise
    by_synapse: Floats  # [lane, field, synapse]
    lanes: NDArray[np.int64]  # [lane]: how it stands
    frame: Floats  # [sensory, previous or spikes, node]: of the lane in hand


def declare(model: interface.Model, **origin: str) -> ModelDeclaration:
    if model.wired_by is not None and not model.wire:
        raise PluginError("wired_by goes with wire")
    parameters = standard(model.parameters, (_USUAL["nodes"],))
    wired_by = [each.name for each in parameters] if model.wired_by is None else model.wired_by
    declared = ModelDeclaration.model_validate(
        vars(model)
        | origin
        | {
            "parameters": parameters,
            "wired_by": wired_by if model.wire else None,
            "plastic": bool(model.adapt_weights),
            "homeostatic": bool(model.adapt_targets),
        }
    )
    of_tasks = ticks(1), WARMUP, input_gain()
    for name in sorted({each.name for each in (*_given(declared), *of_tasks)} & {*declared.names}):
        raise PluginError(f"'{name}' is a parameter that the loop gives every model or task; choose another name")
    return declared


def _given(declared: ModelDeclaration) -> tuple[Parameter, ...]:
    """The parameters that the loop gives it, besides `nodes`."""
    weights, targets = SWITCHES
    return (
        _USUAL["scale"],
        replace(weights, wants=lambda settings: "" if declared.plastic else "a model with adapt_weights"),
        replace(targets, wants=lambda settings: "" if declared.homeostatic else "a model with adapt_targets"),
        *(_USUAL[name] for name in _WIRING if declared.wired_by is None),
        *interventions.parameters(
            lambda settings: declared.plastic and settings["adapt_weights"],
            lambda settings: declared.homeostatic and settings["adapt_targets"],
        ),
        *measures.PARAMETERS,
        *streams.parameters(lambda settings: declared.noisy),
    )


def outline(declared: ModelDeclaration) -> Model:
    """All that can be known without the code."""
    missing, borrows = absent(declared), declared.wired_by is None

    def synapses(settings: Settings) -> float:
        return float((settings["link_probability"] if borrows else 0.1) * settings["nodes"] ** 2)

    return Model(
        name=declared.key,
        seed_name=FALANDAYS.name if borrows else declared.name,  # with its draws too, the two are paired
        version=1,
        help=declared.help,
        parameters=(*(each.parameter for each in declared.parameters), *_given(declared)),
        wired_by=("nodes", *(_WIRING if declared.wired_by is None else declared.wired_by)),
        synapses=synapses,
        fixed=lambda settings: 40 * synapses(settings),  # for the estimate of time: its lanes run one by one
        plastic=lambda settings: declared.plastic and settings["adapt_weights"],
        noisy=lambda settings: declared.noisy,
        memory=1,
        wire=missing,
        build=missing,
        start=missing,
        step=missing,
        finite=finite,
        weight=weight,
    )


def adapt(source: Source, model: interface.Model, declared: ModelDeclaration) -> Model:
    known = outline(declared)
    numeric = [each.name for each in declared.parameters if isinstance(each.default, int | float)]
    code = compiled_roles(
        source,
        model,
        start=Role(model.start or _unprepared, "net"),
        step=Role(model.step, "net, sensory, previous, spikes"),
        adapt_weights=Role(model.adapt_weights or _rigid, "net, previous, spikes"),
        adapt_targets=Role(model.adapt_targets or _rigid, "net, previous, spikes"),
    )
    fixed, for_weights, for_targets = _views(code, declared, numeric)
    digest, stepping = source.digest, line_of(model.step, model.line)

    def wire(rng: np.random.Generator, settings: Settings, receptors: int) -> Wiring:
        if not model.wire:
            usual = {name: each.default for name, each in _USUAL.items()}
            return FALANDAYS.wire(rng, usual | Only(settings, known.wired_by), receptors)
        with source.blamed(line_of(model.wire, model.line)):
            return _vetted(model.wire(rng, Only(settings, known.wired_by), receptors), settings["nodes"], receptors)

    def build(wiring: Wiring, cells: Sequence[Settings], width: int) -> Network:
        rules = parameter_table(cells, lambda cell: [cell[name] for name in ("scale", *numeric)])
        synapses, nodes = Links.of(wiring.mask, wiring.weights), len(wiring.mask)
        return Network(
            synapses=synapses,
            cells=rules,
            rules=allocate(rules.shape[1], width),
            weights=np.zeros((len(synapses.weights), width), order="F"),
            target=np.zeros((nodes, width), order="F"),
            by_node=np.zeros((width, len(declared.state) + 1, nodes)),
            by_synapse=np.zeros((width, len(declared.synapse_state), len(synapses.weights))),
            lanes=np.full(width, _UNUSED),
            frame=np.zeros((3, nodes)),
        )

    @compiled
    def start(network: Network, lane: int, cell: int) -> None:
        start_weights(network, lane, cell)
        network.target[:, lane] = 0.0
        network.by_node[lane] = 0.0
        network.by_synapse[lane] = 0.0
        network.lanes[lane] = _RUNNING
        code.start(for_targets(network, lane))

    @compiled
    def step(network: Network, sensory: Floats, earlier: Floats, previous: Floats, spikes: Floats) -> None:
        inputs, before, now = network.frame[0], network.frame[1], network.frame[2]
        for lane in range(len(network.lanes)):
            if network.lanes[lane] != _RUNNING:
                continue
            for node in range(len(now)):
                inputs[node], before[node], now[node] = sensory[node, lane], previous[node, lane], 0.0
            code.step(fixed(network, lane), frozen(inputs), frozen(before), now)
            for node in range(len(now)):
                if math.isnan(now[node]):
                    network.lanes[lane], now[node] = _OVERFLOWED, 0.0
                if not 0.0 <= now[node] <= 1.0:
                    raise Mistake(digest, stepping, "step must give each of spikes a value from 0 to 1")
                spikes[node, lane] = now[node]
            if network.rules[ADAPT_WEIGHTS, lane]:
                code.adapt_weights(for_weights(network, lane), frozen(before), frozen(now))
            if network.rules[ADAPT_TARGETS, lane]:
                code.adapt_targets(for_targets(network, lane), frozen(before), frozen(now))

    return replace(known, wire=wire, build=build, start=start, step=step, drive=drive)


def _unprepared(net: interface.Net) -> None:
    pass


def _rigid(net: interface.Net, previous: Floats, spikes: Floats) -> None:
    pass


def _views(code: Any, declared: ModelDeclaration, numeric: Sequence[str]) -> list[Callable[[Network, int], Any]]:
    """Functions that give one lane as a `Net`: with weights and targets read-only, and with one or the other not.

    They are written out as text, since numba has no loop that builds a tuple of unlike things.
    """
    fields = {
        "starts": "frozen(network.synapses.starts)",
        "sources": "frozen(network.synapses.columns)",
        "weights": "frozen(network.weights[:, lane])",
        "targets": "frozen(network.target[:, lane])",
        **({"noise": "frozen(network.by_node[lane, -1])"} if declared.noisy else {}),
        **{name: f"network.by_node[lane, {row}]" for row, name in enumerate(declared.state)},
        **{name: f"network.by_synapse[lane, {row}]" for row, name in enumerate(declared.synapse_state)},
        **{name: f"network.rules[{row}, lane]" for row, name in enumerate(numeric, OWN_RULES)},
    }
    space = vars(code)
    space |= {"frozen": frozen, "Net": namedtuple("Net", fields, module=code.__name__)}
    for name in ("fixed", "weights", "targets"):
        parts = (part.removeprefix("frozen" * (field == name)) for field, part in fields.items())
        exec(f"def {name}(network, lane): return Net({', '.join(parts)})", space)
    return [compiled(space[name]) for name in ("fixed", "weights", "targets")]


def _vetted(wiring: Wiring, nodes: int, receptors: int) -> Wiring:
    if not isinstance(wiring, Wiring) or any(map(np.size, wiring[4:])):
        raise PluginError("wire must return Wiring(mask, weights, inputs, outputs)")
    mask, weights, inputs, outputs = arrays = [np.array(part, np.float64) for part in wiring[:4]]
    for name, array, columns in zip(Wiring._fields, arrays, (nodes, nodes, receptors, EFFECTORS), strict=False):
        if array.shape != (nodes, columns) or not np.isfinite(array).all():
            raise PluginError(f"{name} must be {nodes} by {columns} finite numbers, and its shape is {array.shape}")
    if not (np.isin(mask, (0, 1)).all() and np.isin(outputs, (0, 1)).all()):
        raise PluginError("mask and outputs say only where links are, so each entry is True or False")
    return Wiring(mask != 0, weights * mask, inputs, outputs != 0)


@compiled
def drive(network: Network, lane: int, normals: Floats) -> None:
    for node in range(len(normals)):
        network.by_node[lane, -1, node] = normals[node]


@compiled
def finite(network: Network, lane: int) -> bool:
    """The loop asks this as a trial ends, which is also when its lane must stop running the author's code."""
    sound, network.lanes[lane] = network.lanes[lane] == _RUNNING, _UNUSED
    for state in (network.by_node[lane], network.by_synapse[lane]):
        for value in state.flat:
            sound &= math.isfinite(value)
    return bool(sound) and all_finite(network.weights, lane) and all_finite(network.target, lane)


@compiled
def weight(network: Network, lane: int, node: int, synapse: int, previous: Floats) -> float:
    return network.weights[synapse, lane]  # type: ignore[no-any-return]


def rehearse(source: Source, line: int, model: Model) -> None:
    """A few frames of random input at the defaults, which compiles every function."""
    settings: Settings = {parameter.name: parameter.default for parameter in model.parameters}
    wiring = repeatable(source, line, "wire", lambda rng: model.wire(rng, settings, 8))
    rng, network = np.random.default_rng(0), model.build(wiring, [settings], WIDTH)
    model.start(network, 0, 0)
    spikes = np.zeros((2, settings["nodes"], WIDTH))
    for frame in range(REHEARSED_FRAMES):
        sensory = wiring.inputs @ rng.random((8, WIDTH))
        model.drive(network, 0, rng.standard_normal(len(sensory)))
        model.step(network, sensory, spikes[frame % 2], spikes[1 - frame % 2], spikes[frame % 2])
