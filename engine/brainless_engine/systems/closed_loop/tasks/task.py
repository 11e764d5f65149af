"""What the loop needs from a world. A task is written for one trial, and knows nothing of lanes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainless_engine.systems.base import Column, Kind
from brainless_engine.systems.lanes import Floats, compiled
from brainless_engine.systems.parameters import Parameter, Settings

World = Any  # one trial's record: `tick`, the task's state and its numeric parameters, as float attributes
MOST_TICKS = 1_000_000
WARMUP = Parameter("warmup", 0, "Ticks at the start that run and learn but are not scored", 0, MOST_TICKS)


def ticks(default: int) -> Parameter:
    return Parameter("ticks", default, "World steps in a trial, at most, warm-up included", 1, MOST_TICKS)


def input_gain(default: float = 1.0) -> Parameter:
    return Parameter("input_gain", default, "Multiplies every receptor", 0, 1000)


@dataclass(frozen=True, kw_only=True, eq=False)
class Task(Kind):
    receptors: int
    bearings: tuple[float, ...] = ()  # where each receptor points, in degrees, if they point
    frames: int = 1  # neural frames in one world step
    score_help: str
    state: tuple[str, ...]  # the world's changing fields, which start at 0
    kept: tuple[Column, ...] = ()  # those of them that go into the trial rows
    seed_name: str = ""  # its name in seeds, where BrainlessLab's is not ours
    chance: float | None = None  # the null score, where it is known without a run
    best: Callable[[Settings], float] = lambda settings: 1.0
    most_ticks: Callable[[Settings], int] = lambda settings: settings["ticks"]
    usual_ticks: Callable[[Settings], float] = lambda settings: settings["ticks"]
    draw: Callable[[np.random.Generator, Settings], Floats]  # all of a trial's randomness, from the world stream
    drawn_by: tuple[str, ...] = ()  # the parameters that `draw` reads
    draws: Callable[[Settings], int] = lambda settings: 4  # how many numbers it gives, for estimates of memory
    # The rest is compiled.
    start: Callable[[World, Floats], None]  # (world, draws)
    sense: Callable[[World, int, Floats], None]  # (world, frame, receptors): set those that are not 0
    act: Callable[[World, float, float, Floats], bool]  # (world, e1, e2, draws): whether the trial is over
    score: Callable[[World], float]
    null: Callable[[float], tuple[float, float]] | None = None  # a random action's effectors, from one uniform draw

    @property
    def stream_name(self) -> str:
        return self.seed_name or self.name

    def world_keys(self, block: int, trial: int) -> tuple[str | int, ...]:
        return "paired-worlds", self.stream_name, block, trial

    @cached_property
    def _numeric(self) -> list[str]:
        return [parameter.name for parameter in self.parameters if isinstance(parameter.default, int | float)]

    @cached_property
    def _record(self) -> np.dtype[Any]:
        return np.dtype((np.record, [(name, np.float64) for name in ("tick", *self.state, *self._numeric)]), align=True)

    def worlds(self, cells: Sequence[Settings]) -> NDArray[Any]:
        """One world for each of these settings, not yet started."""
        blank = (0.0,) * (1 + len(self.state))
        return np.array([(*blank, *(cell[name] for name in self._numeric)) for cell in cells], self._record)


@compiled
def wrap(angle: float, half: float) -> float:
    """(angle + half) % (2 half) - half, to the bit, without the slow division in the usual case."""
    shifted = angle + half
    return (shifted if 0.0 <= shifted < 2.0 * half else shifted % (2.0 * half)) - half


@compiled
def steer(draw: float) -> tuple[float, float]:
    """A random action for a body that is driven by e1 - e2."""
    push = 2.0 * draw - 1.0
    return max(0.0, push), max(0.0, -push)
