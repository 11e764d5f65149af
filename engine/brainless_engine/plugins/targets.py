"""Checks a plug-in's PDNE target: its declaration as it is loaded, and what its function returns for each stimulus."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from brainless_engine.kernels.lanes import Floats
from brainless_engine.plugins.declarations import TargetDeclaration
from brainless_engine.plugins.source import PluginError, ReadableSettings, Source, line_of
from brainless_engine.systems.parameters import Parameter, Settings
from brainless_engine.systems.pdne.kinds import FunctionTask
from brainless_engine.systems.pdne.recordings import LARGEST
from brainless_engine.systems.pdne.stimuli import stimuli


@dataclass(frozen=True, kw_only=True, eq=False)
class Target:
    """A system for PDNE's networks to predict, given as a plain Python function of a stimulus."""

    name: str
    help: str
    channels: Sequence[str]
    # From a stimulus as [tick], and the values of `parameters`, to each channel's signal as [tick], by name.
    respond: Callable[[Floats, Settings], Mapping[str, ArrayLike]]
    parameters: Sequence[Parameter] = ()
    excitatory: Sequence[str] = ()  # the flows that are expected to be positive, such as "e_to_i"
    inhibitory: Sequence[str] = ()


def declare(target: Target, **origin: str) -> TargetDeclaration:
    """Check a target's fields, and return them as data. `origin` gives its file's name and hash."""
    if not callable(target.respond):
        raise PluginError("respond must be a function of (stimulus, settings)")
    return TargetDeclaration.model_validate(vars(target) | origin)


def guard(source: Source, line: int, target: Target, declared: TargetDeclaration) -> FunctionTask:
    """Return the target as a task, with checks around its function. `line` is where the source declares it."""

    def response(stimulus: Floats, settings: Settings) -> list[Floats]:
        """Return the plug-in's signal for each wanted channel, after checking its shape and size."""
        with source.blamed(line_of(target.respond, line)):
            found = target.respond(stimulus.copy(), ReadableSettings(settings, tuple(declared.names)))
            if not isinstance(found, Mapping) or set(found) != set(declared.channels):
                raise PluginError(f"respond must return a dict with the keys {', '.join(declared.channels)}")
            signals = {name: np.array(found[name], np.float64) for name in settings["channels"]}
            for name, signal in signals.items():
                if signal.shape != stimulus.shape:
                    raise PluginError(f"respond gave {name} the shape {signal.shape}, for {len(stimulus)} ticks")
                if not (abs(signal) <= LARGEST).all():
                    raise PluginError(
                        f"respond gave {name} a value that is NaN or beyond ±{LARGEST:g}, for a stimulus that reaches"
                        f" {abs(stimulus).max():g}"
                    )
        return list(signals.values())

    def responses(amplitudes: Floats, settings: Settings) -> Floats:
        return np.array([response(stimulus, settings) for stimulus in amplitudes])

    return replace(declared.kind(), responses=responses)


def try_out(source: Source, line: int, task: FunctionTask) -> None:
    """Call the function twice on the default training stimuli, and check that it gives the same numbers."""
    settings = {parameter.name: parameter.default for parameter in task.parameters}
    first, second = (task.responses(stimuli(str(settings["train"]), settings), settings) for _ in range(2))
    if not np.array_equal(first, second):
        source.refuse(line, "respond gives other numbers when it is called again; seed any noise from a parameter")
