"""What an author writes. Both are for one trial, and know nothing of lanes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brainless_engine.kernels.lanes import Floats
from brainless_engine.plugins.source import current_line
from brainless_engine.systems.base import Column
from brainless_engine.systems.closed_loop.model import Wiring
from brainless_engine.systems.closed_loop.task import World, steer
from brainless_engine.systems.parameters import Parameter, Settings

# One trial's network. The synapses onto a node are numbered from starts[node] to starts[node + 1], and each has one of
# `sources` and of `weights`. It also has each node's `targets`, the model's state, and its numeric parameters.
Net = Any


@dataclass(frozen=True, kw_only=True)
class Task:
    """A world. It is given `ticks` and `input_gain` if it does not list them, and a trial ends by `ticks`."""

    name: str
    help: str
    parameters: Sequence[Parameter] = ()
    preset: Settings = field(default_factory=dict)  # its own defaults for a model's parameters
    receptors: int
    frames: int = 1  # neural frames in one world step
    state: Sequence[str]  # the world's changing fields, which start at 0
    kept: Sequence[Column] = ()  # those of them that go into the trial rows
    score_help: str
    best: float | Callable[[Settings], float]  # the highest possible score
    worst: float | None = None  # the lowest possible score
    jump: float | None = None  # how far a rare block's mean may lie from the rest; by default, the whole range
    chance: float | None = None  # the score of random actions, where it is known without a run
    draw: Callable[[np.random.Generator, Settings], ArrayLike]  # all of a trial's randomness
    drawn_by: Sequence[str] | None = None  # the parameters that `draw` reads; by default it may read any
    # The rest is compiled.
    start: Callable[[World, Floats], None]  # (world, draws)
    sense: Callable[[World, int, Floats], None]  # (world, frame, receptors): set those that are not 0
    act: Callable[[World, float, float, Floats], bool | None]  # (world, e1, e2, draws): True ends the trial early
    score: Callable[[World], float]
    null: Callable[[float], tuple[float, float]] = steer  # a random action's effectors, from one uniform draw
    oracle: Callable[[World], tuple[float, float]] | None = None  # the effectors of a policy that knows the world
    line: int = field(init=False, repr=False, default_factory=current_line)


@dataclass(frozen=True, kw_only=True)
class Model:
    """A network. Only `adapt_weights` and `adapt_targets` may change those two, so that a plan can freeze them."""

    name: str
    help: str
    parameters: Sequence[Parameter] = ()
    state: Sequence[str] = ()  # arrays with a value for each node, which start at 0
    synapse_state: Sequence[str] = ()  # and with one for each synapse
    noisy: bool = False  # whether `net.noise` has a fresh standard normal for each node in each frame
    wire: Callable[[np.random.Generator, Settings, int], Wiring] | None = None  # by default, that of falandays
    wired_by: Sequence[str] | None = None  # the parameters that `wire` reads; by default it may read any of these
    # The rest is compiled.
    start: Callable[[Net], None] | None = None
    step: Callable[[Net, Floats, Floats, Floats], None]  # (net, sensory, previous, spikes): set those that are not 0
    adapt_weights: Callable[[Net, Floats, Floats], None] | None = None  # (net, previous, spikes), after `step`
    adapt_targets: Callable[[Net, Floats, Floats], None] | None = None  # the same, after `adapt_weights`
    line: int = field(init=False, repr=False, default_factory=current_line)
