"""Fills in what a model's declaration leaves out. Every model passes through here, whether built in or a plug-in."""

from dataclasses import replace

import numpy as np

from brainless_engine.systems.closed_loop import interventions, measures, streams
from brainless_engine.systems.closed_loop.model import DTYPE, NODES, SWITCHES, SYNAPSES, WEIGHT_SCALE, Model
from brainless_engine.systems.closed_loop.models import falandays_wiring, one_trial
from brainless_engine.systems.closed_loop.models.falandays import FALANDAYS
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.wirings import parameters as wirings
from brainless_engine.systems.parameters import Parameter, Settings

_BORROWED = ("ports", "link_probability", "input_weight", "weight_init")  # by a model with no `wire` of its own
_USUAL = {each.name: each.default for each in falandays_wiring.PARAMETERS}


def given_parameters(model: Model) -> list[Parameter]:
    """List the parameters that a model is given, unless it has its own of the same name."""
    weights, targets = SWITCHES
    borrowed = [each for each in falandays_wiring.PARAMETERS if each.name in _BORROWED and not model.wire]
    return [
        NODES,
        WEIGHT_SCALE,
        replace(weights, wants=lambda settings: "" if model.adapt_weights else "a model with adapt_weights"),
        replace(targets, wants=lambda settings: "" if model.adapt_targets else "a model with adapt_targets"),
        *(replace(each, needs={}) for each in borrowed),  # they need only that `dale` is off, and it is not borrowed
        *(wirings.PARAMETERS if model.adoption or not model.wire else ()),
        *(wirings.DELAYS if model.adoption else ()),
        *(parameter for each in interventions.INTERVENTIONS for parameter in each.parameters(model)),
        *measures.PARAMETERS,
        *streams.parameters(model),
    ]


def essential_names(model: Model) -> set[str]:
    """Name the parameters that the loop cannot run this model without, which a plug-in may therefore not declare."""
    borrowed = () if model.wire else _BORROWED
    return {NODES.name, WEIGHT_SCALE.name, *(each.name for each in SWITCHES), *streams.NAMES, *borrowed}


# The loop's optional features, at their values when off. A plug-in's parameter of the same name shadows one.
FEATURES = {
    each.name: each.default if each.formerly is None else each.formerly
    for each in (DTYPE, *given_parameters(FALANDAYS))
    if each.name not in essential_names(FALANDAYS)
}


def with_defaults(model: Model) -> Model:
    """Return a model as the loop runs it: with the parameters that all models have, a wiring, and code for lanes."""
    own = [each.name for each in model.parameters]
    whole = replace(
        model,
        parameters=(*model.parameters, *(each for each in given_parameters(model) if each.name not in own)),
        wired_by=("nodes", *(own if model.wired_by is None else model.wired_by)),
        code=model.code or one_trial.network_code(model),
    )
    if not model.wire:
        # With the draws of falandays as well as its method, the two models are paired.
        wired_by = "nodes", *(name for name in _BORROWED if name in falandays_wiring.WIRED_BY)
        whole = replace(whole, wire=_wire_as_falandays, wired_by=wired_by, seed_name=FALANDAYS.name)
        whole = replace(whole, weigh=_weigh_as_falandays, weighed_by=("input_weight",), synapses=FALANDAYS.synapses)
        whole = replace(whole, adoption=FALANDAYS.adoption)
    if whole.adoption:
        expected, given = whole.synapses, (*wirings.PARAMETERS, *(wirings.DELAYS if model.adoption else ()))
        whole = replace(whole, wired_by=(*(whole.wired_by or ()), *(each.name for each in given)))
        whole = replace(whole, synapses=lambda settings: settings.get(SYNAPSES) or expected(settings))
    # A model's own functions take about as long for each synapse as 12 shared weights would.
    return replace(whole, fixed_weights=lambda settings: 12 * whole.synapses(settings)) if model.step else whole


def _as_falandays(settings: Settings) -> Settings:
    """Return falandays' default wiring settings, with this cell's number of nodes and borrowed parameters."""
    return _USUAL | {name: settings[name] for name in ("nodes", *_BORROWED)}


def _wire_as_falandays(rng: np.random.Generator, settings: Settings, *ports: int) -> Wiring:
    return falandays_wiring.wire(rng, _as_falandays(settings), *ports)


def _weigh_as_falandays(drawn: Wiring, settings: Settings) -> Wiring:
    return falandays_wiring.weigh(drawn, _as_falandays(settings))
