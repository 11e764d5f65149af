"""Checks a plug-in's model: its declaration as it is loaded, and its functions whenever they run."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from brainless_engine.kernels.lanes import WIDTH, Floats, compiled
from brainless_engine.kernels.spikes import Rows
from brainless_engine.kernels.tiles import Layout
from brainless_engine.plugins.checks import compile_lazily, refuse_other_fields, repeatable
from brainless_engine.plugins.declarations import ModelDeclaration
from brainless_engine.plugins.roles import Role
from brainless_engine.plugins.source import Mistake, PluginError, ReadableSettings, Source, line_of
from brainless_engine.plugins.translation import translate
from brainless_engine.plugins.translation.expressions import Untranslatable
from brainless_engine.systems.closed_loop.model import NODES, Model, Net
from brainless_engine.systems.closed_loop.models import many_trials, one_trial
from brainless_engine.systems.closed_loop.models.defaults import essential_names, with_defaults
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.task import WARMUP, input_gain, numeric_names, ticks, with_standard
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.shadowing import for_plugin

TRIED_FRAMES, TRIED_RECEPTORS = 50, 8
_OPTIONAL = {"start": "net", "adapt_weights": "net, previous, spikes", "adapt_targets": "net, previous, spikes"}


def declare(model: Model, **origin: str) -> ModelDeclaration:
    """Check a model's fields, and return them as data. `origin` gives its file's name and hash."""
    rules = {"plastic": bool(model.adapt_weights), "homeostatic": bool(model.adapt_targets)}
    refuse_other_fields(model, {*ModelDeclaration.model_fields, "wire", "step", *_OPTIONAL} - rules.keys())
    if model.wired_by is not None and not model.wire:
        raise PluginError("wired_by goes with wire")
    parameters = with_standard(model.parameters, (NODES,))
    names = [each.name for each in parameters]
    taken = {*essential_names(model), *(each.name for each in (ticks(1), WARMUP, input_gain()))} - {NODES.name}
    if name := min(taken.intersection(names), default=None):
        raise PluginError(f"'{name}' is a parameter that the loop gives every model or task; choose another name")
    wired_by = names if model.wire and model.wired_by is None else model.wired_by
    as_data = {"parameters": parameters, "wired_by": wired_by}
    return ModelDeclaration.model_validate(vars(model) | origin | rules | as_data)


def guard(source: Source, line: int, model: Model, declared: ModelDeclaration) -> Model:
    """Return the model with checks around each of its functions. `line` is where the source declares it."""
    roles = {name: Role(getattr(model, name), takes) for name, takes in _OPTIONAL.items() if getattr(model, name)}
    code = compile_lazily(source, line, model, step=Role(model.step, "net, sensory, previous, spikes"), **roles)
    digest, step_line = source.digest, line_of(model.step, line)

    def wire(rng: np.random.Generator, settings: Settings, receptors: int, effectors: int) -> Wiring:
        assert model.wire
        readable = ReadableSettings(
            {"effectors": effectors, **for_plugin(settings)}, ("nodes", "effectors", *(declared.wired_by or ()))
        )
        with source.blamed(line_of(model.wire, line)):
            return _checked_wiring(model.wire(rng, readable, receptors), settings["nodes"], receptors, effectors)

    @compiled
    def step(net: Net, sensory: Floats, previous: Floats, spikes: Floats) -> None:
        code.step(net, sensory, previous, spikes)
        outside = False
        for node in range(len(spikes)):
            outside |= (spikes[node] < 0.0) | (spikes[node] > 1.0)  # a NaN passes, and fails only its own trial
        if outside:
            raise Mistake(digest, step_line, "step must give each of spikes a value from 0 to 1")

    # These only put off the compiling until a kernel needs them.
    optional = {
        "start": compiled(lambda net: code.start(net)),
        "adapt_weights": compiled(lambda net, previous, spikes: code.adapt_weights(net, previous, spikes)),
        "adapt_targets": compiled(lambda net, previous, spikes: code.adapt_targets(net, previous, spikes)),
    }
    # The rest comes from the data, so that the model is the same whether or not a record is opened with its code.
    guarded = replace(declared.bare(), code=None, step=step, wire=wire if model.wire else None)
    guarded = replace(guarded, **{name: optional[name] for name in roles})  # type: ignore[arg-type]
    return with_defaults(_with_code(source, model, guarded))


def _with_code(source: Source, model: Model, guarded: Model) -> Model:
    """Give a guarded model its code for one trial, and for all lanes too if the author's `model` can be translated."""
    alone = one_trial.network_code(guarded)
    try:
        translated = translate(source, model, numeric_names(guarded.parameters))
    except Untranslatable as error:
        place = f"line {error.args[0]} of {Path(source.path).name}" if error.args[0] else "its code"
        return replace(guarded, code=alone, slowed=f"{model.name} runs one trial at a time, because of {place}")
    return replace(guarded, code=alone._replace(side_by_side=many_trials.network_code(guarded, alone, translated)))


def _checked_wiring(wiring: Wiring, nodes: int, receptors: int, effectors: int) -> Wiring:
    """Check the shapes and values of what `wire` returned, and drop the weights outside its mask."""
    if not isinstance(wiring, Wiring) or wiring.given or any(np.size(part) for part in wiring[4:-1]):
        raise PluginError("wire must return Wiring(mask, weights, inputs, outputs)")
    mask, weights, inputs, outputs = arrays = [np.array(part, np.float64) for part in wiring[:4]]
    for name, array, columns in zip(Wiring._fields, arrays, (nodes, nodes, receptors, effectors), strict=False):
        if array.shape != (nodes, columns) or not np.isfinite(array).all():
            raise PluginError(f"{name} must be {nodes} by {columns} finite numbers, and its shape is {array.shape}")
    if not (np.isin(mask, (0, 1)).all() and np.isin(outputs, (0, 1)).all()):
        raise PluginError("mask and outputs say only where links are, so each entry is True or False")
    return Wiring(mask != 0, weights * mask, inputs, outputs != 0)


def try_out(source: Source, line: int, model: Model) -> None:
    """Run a few frames of random input at the defaults, which compiles every function and finds mistakes early."""
    settings: Settings = {parameter.name: parameter.default for parameter in model.parameters}
    wire, code = model.wire, model.code
    assert wire
    assert code
    wiring = model.weigh(
        repeatable(source, line, "wire", lambda rng: wire(rng, settings, TRIED_RECEPTORS, 2)), settings
    )
    rng, rows = np.random.default_rng(0), Rows(Layout(1, WIDTH, graded=True), [settings["nodes"]], wiring.mask)
    network, spikes = code.build(rows, [wiring], code.table([settings], [0])), np.zeros((2, settings["nodes"]))
    code.start(network, 0, 0)
    for frame in range(TRIED_FRAMES):
        previous, present = spikes[1 - frame % 2], spikes[frame % 2]
        code.set_noise(network, 0, rng.standard_normal(len(present)))
        code.step(network, wiring.inputs @ rng.random((TRIED_RECEPTORS, 1)), present, previous, present)
        code.adapt(network, previous, present)
