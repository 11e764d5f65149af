"""The declaration of a named measure: one number for each trial, which a plan asks for in its `measures`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from typing import Literal

from brainless_engine.systems.base import Column, Kind
from brainless_engine.systems.closed_loop.measures.trial import Trial
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.parameters import Parameter, Settings


@dataclass(frozen=True, kw_only=True, eq=False)
class NamedMeasure(Kind):
    """A number that describes a trial's network over its scored frames. It is NaN where it is undefined."""

    version: int = 1
    parameters: tuple[Parameter, ...] = field(init=False, default=())
    preset: Settings = field(init=False, default_factory=dict)
    compute: Callable[[Trial], float] | None = None  # plain Python, called when a trial has ended
    # `Column` explains the range and the jumps. A nearly silent network has a small mean and rare blocks far above it,
    # so a measure that can be near 0 needs a `jump` beside any relative one.
    low: float = -inf
    high: float = inf
    jump: float = 0.0
    relative_jump: float = 0.0
    lower_is_better: bool = False  # as for an error; rankings and searches then look for the lowest

    # Only built-in measures may set the rest.
    # What it is made from. `compute` gets the spikes, or only the final weights. The other two have compiled code, in
    # `tally.py` and `insides.py`.
    source: Literal["spikes", "weights", "tally", "insides"] = "spikes"
    fits: Callable[[Model], bool] = lambda model: True  # whether a model has what it reads
    # For estimates of time: what it adds to a trial, from the numbers of frames, nodes and synapses.
    nanoseconds: Callable[[float, float, float], float] = lambda frames, nodes, synapses: 1e5 + 4 * frames * nodes

    @property
    def column(self) -> Column:
        name = self.name.partition("@")[0]  # a plug-in's name has its hash
        limits = {"low": self.low, "high": self.high, "jump": self.jump, "relative_jump": self.relative_jump}
        column = Column(name, float, self.help, outcome=True, lower_is_better=self.lower_is_better)
        return column._replace(**limits)  # type: ignore[arg-type]
