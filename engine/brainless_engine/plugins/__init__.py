"""Plug-ins: a closed-loop task or model of your own, in one file. docs/plugins.md is the tutorial and the reference."""

from brainless_engine.kernels.lanes import Floats
from brainless_engine.plugins.loading import load
from brainless_engine.plugins.source import PluginError
from brainless_engine.systems.base import Column
from brainless_engine.systems.closed_loop.model import Model, Net
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.task import WARMUP, Task, World, input_gain, steer, ticks, wrap
from brainless_engine.systems.parameters import Parameter, Settings

__all__ = [
    "WARMUP",
    "Column",
    "Floats",
    "Model",
    "Net",
    "Parameter",
    "PluginError",
    "Settings",
    "Task",
    "Wiring",
    "World",
    "input_gain",
    "load",
    "steer",
    "ticks",
    "wrap",
]
