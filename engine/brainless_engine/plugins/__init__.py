"""Plug-ins: a closed-loop task, model or measure, or a PDNE target, in one file. docs/plugins.md describes them."""

from brainless_engine.figures.shapes import Ball, Box, Circle, Dots, Label, Line, Picture
from brainless_engine.kernels.lanes import Floats
from brainless_engine.plugins.loading import load
from brainless_engine.plugins.source import PluginError
from brainless_engine.plugins.targets import Target
from brainless_engine.systems.base import Column
from brainless_engine.systems.closed_loop.measures.named import NamedMeasure as Measure
from brainless_engine.systems.closed_loop.measures.trial import Trial
from brainless_engine.systems.closed_loop.model import Model, Net
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.task import WARMUP, Past, Task, World, input_gain, steer, ticks, wrap
from brainless_engine.systems.parameters import Parameter, Settings

__all__ = [
    "WARMUP",
    "Ball",
    "Box",
    "Circle",
    "Column",
    "Dots",
    "Floats",
    "Label",
    "Line",
    "Measure",
    "Model",
    "Net",
    "Parameter",
    "Past",
    "Picture",
    "PluginError",
    "Settings",
    "Target",
    "Task",
    "Trial",
    "Wiring",
    "World",
    "input_gain",
    "load",
    "steer",
    "ticks",
    "wrap",
]
