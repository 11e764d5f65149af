"""The rule for a plug-in's parameter that has the name of one of its system's optional features.

The plug-in's parameter shadows the feature. In a plan and in a cell's `values`, the name means the plug-in's. The
system reads a cell's `settings`, where the feature is off. So a system can gain a parameter of any name, and every
plug-in and record keeps its meaning.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from brainless_engine.systems.parameters import Parameter, Settings

SHADOWED: dict[str, Settings] = {}  # by a plug-in's NAME@HASH: the features that it shadows, at their values when off


class _WithFeaturesOff(dict[str, Any]):
    """A cell's settings as its system reads them. `own` has them as its plug-ins do."""

    own: Settings


@dataclass(frozen=True)
class OwnParameter(Parameter):
    """A parameter that a plug-in declares, whose `needs` are about the plug-in's own values."""

    def lacks(self, settings: Settings) -> str:
        return super().lacks(for_plugin(settings))


def shadowed(kinds: Iterable[str]) -> dict[str, Any]:
    """Return the features that any of the named models and tasks shadows, at their values when off."""
    return {name: off for kind in kinds if kind in SHADOWED for name, off in SHADOWED[kind].items()}


def withheld(in_plan: Iterable[str], in_cell: Iterable[str]) -> set[str]:
    """Name the features that a plan cannot set for a cell, since the names belong to the plug-ins of other cells."""
    return shadowed(in_plan).keys() - shadowed(in_cell).keys()


def for_system(values: Settings, model: str, task: str) -> Settings:
    """Return the values of a cell with that model and task, with each feature that they shadow turned off."""
    if model not in SHADOWED and task not in SHADOWED:
        return values
    settings = _WithFeaturesOff(values, **shadowed((model, task)))
    settings.own = values
    return settings


def for_plugin(settings: Settings) -> Settings:
    """Undo `for_system`, for code that reads a plug-in's parameters."""
    return settings.own if isinstance(settings, _WithFeaturesOff) else settings
