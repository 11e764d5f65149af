"""What the loop needs from a world. A task is written for one trial, and knows nothing of lanes."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.base import Column, Kind
from brainless_engine.systems.parameters import Parameter, Settings

World = Any  # one trial's record: `tick`, the task's state and its numeric parameters, as float attributes
Faults = Iterable[tuple[str, str]]  # (key, message)
MOST_TICKS = 1_000_000
WARMUP = Parameter("warmup", 0, "Ticks at the start that run and learn but are not scored", 0, MOST_TICKS)
SENSORY_GAIN = Parameter("sensory_gain", 1.0, "Multiplies every sensor, ahead of input_gain", 0, 1000)
SHORTCUTS = ("memoryless", "first", "last", "context_blind", "irrelevant", "bag", "fixed_mapping")
CONTROLLER = Parameter(
    "controller",
    "reservoir",
    "What acts: the network, or a yardstick in its place",
    choices=("reservoir", "null", "oracle", "constant_left", "constant_right", *SHORTCUTS),
)
MOMENTS = ("cue_end", "delay_end", "response")  # at which a probe's spikes can be kept for the decoder
LABEL = Column("label", int, "The right choice", drawn=True)


def ticks(default: int) -> Parameter:
    return Parameter("ticks", default, "World steps in a trial, at most, warm-up included", 1, MOST_TICKS)


def input_gain(default: float = 1.0) -> Parameter:
    return Parameter("input_gain", default, "Multiplies every receptor", 0, 1000)


@compiled
def _still(unused: Any) -> tuple[float, float]:
    """In place of a controller that a task does not offer."""
    return 0.0, 0.0


@compiled
def _no_shortcut(world: World, rule: int, memory: Floats) -> tuple[float, float]:
    return 0.0, 0.0


@compiled
def _no_moments(world: World) -> int:
    return 0


class Program(NamedTuple):
    """The compiled parts of a task. Tasks that have the same share their kernels."""

    name: str
    frames: int
    start: Callable[[World, Floats], None]
    sense: Callable[[World, int, Floats], None]
    act: Callable[[World, float, float, Floats], bool]
    score: Callable[[World], float]
    null: Callable[[float], tuple[float, float]]
    oracle: Callable[[World], tuple[float, float]]
    shortcut: Callable[[World, int, Floats], tuple[float, float]]
    moments: Callable[[World], int]


@dataclass(frozen=True, kw_only=True, eq=False)
class Task(Kind):
    receptors: int
    bearings: tuple[float, ...] = ()  # where each receptor points, in degrees, if they point
    frames: int = 1  # neural frames in one world step
    score_help: str
    state: tuple[str, ...]  # the world's changing fields, which start at 0
    kept: tuple[Column, ...] = ()  # those of them that go into the trial rows
    chance: float | None = None  # the null score, where it is known without a run
    best: Callable[[Settings], float] = lambda settings: 1.0
    worst: float = 0.0
    # The score's jumps, which `Column` explains. With none, intervals allow for its whole range.
    jump: float = 0.0
    trial_jump: float = 0.0
    log_jump: float = 0.0
    most_ticks: Callable[[Settings], int] = lambda settings: settings["ticks"]
    usual_ticks: Callable[[Settings], float] = lambda settings: settings["ticks"]
    draw: Callable[[np.random.Generator, Settings], Floats]  # all of a trial's randomness, from the world stream
    drawn_by: tuple[str, ...] = ()  # the parameters that `draw` reads
    draws: Callable[[Settings], int] = lambda settings: 4  # how many numbers it gives, for estimates of memory
    variety: Callable[[Settings], float] = lambda settings: math.inf  # how many different draws, for estimates of time
    faults: Callable[[Settings], Faults] = lambda settings: ()  # settings that are each allowed, but not together
    unsigned: tuple[str, ...] = ()  # parameters that a calibration's signature leaves out at their defaults
    # A world's fixed fields, if they are not just its numeric parameters. A tuple makes an array.
    constants: Callable[[Settings], Mapping[str, Any]] | None = None
    program: str = ""  # the name of its kernels, if other tasks have the same compiled parts and fields
    variant: Callable[[Settings], "Task | None"] = lambda settings: None  # where settings change its receptors
    null_ticks: Callable[[Settings], int] = lambda settings: 1  # for which a random action is held
    shortcuts: tuple[str, ...] = ()  # those of SHORTCUTS that it offers
    # The rest is compiled.
    start: Callable[[World, Floats], None]  # (world, draws)
    sense: Callable[[World, int, Floats], None]  # (world, frame, receptors): set those that are not 0
    act: Callable[[World, float, float, Floats], bool]  # (world, e1, e2, draws): whether the trial is over
    score: Callable[[World], float]
    null: Callable[[float], tuple[float, float]] | None = None  # a random action's effectors, from one uniform draw
    oracle: Callable[[World], tuple[float, float]] | None = None  # the effectors of a policy that knows the world
    shortcut: Callable[[World, int, Floats], tuple[float, float]] = _no_shortcut  # (world, which, its memory)
    moments: Callable[[World], int] = _no_moments  # a bit for each of MOMENTS that the present tick belongs to

    def __post_init__(self) -> None:
        if CONTROLLER not in self.parameters:
            object.__setattr__(self, "parameters", (*self.parameters, CONTROLLER))

    @cached_property
    def score_column(self) -> Column:
        """Its upper end is left to the calibration, which records it even where a plug-in's code is absent."""
        return Column(
            "raw",
            float,
            self.score_help,
            outcome=True,
            low=self.worst,
            jump=self.jump,
            trial_jump=self.trial_jump,
            log_jump=self.log_jump,
        )

    def shaped(self, settings: Settings) -> "Task":
        return self.variant(settings) or self

    @cached_property
    def compiled(self) -> Program:
        world = self.frames, self.start, self.sense, self.act, self.score
        controllers = self.null or _still, self.oracle or _still, self.shortcut
        return Program(self.program or self.name, *world, *controllers, self.moments)

    @cached_property
    def own(self) -> Callable[[Settings], tuple[Any, ...]]:
        """Gives the values of its parameters. Cells that differ only in their network have the same."""
        return itemgetter(*(parameter.name for parameter in self.parameters))

    @cached_property
    def _numeric(self) -> list[str]:
        return [parameter.name for parameter in self.parameters if isinstance(parameter.default, int | float)]

    def worlds(self, cells: Sequence[Settings]) -> NDArray[Any]:
        """One world for each of these settings, not yet started."""
        blank = dict.fromkeys(("tick", *self.state), 0.0)
        fixed = self.constants or (lambda cell: {name: cell[name] for name in self._numeric})
        firsts, places = distinct(map(self.own, cells))
        worlds = [{**blank, **fixed(cells[first])} for first in firsts]
        fields = tuple((name, len(value) if isinstance(value, tuple) else ()) for name, value in worlds[0].items())
        return np.array([tuple(world.values()) for world in worlds], _record(fields))[places]


def distinct(keys: Iterable[Hashable]) -> tuple[list[int], list[int]]:
    """Where each different key first comes; and for every key, which of those it is."""
    seen: dict[Hashable, tuple[int, int]] = {}
    places = [seen.setdefault(key, (position, len(seen)))[1] for position, key in enumerate(keys)]
    return [first for first, _ in seen.values()], places


@cache
def _record(fields: tuple[tuple[str, Any], ...]) -> np.dtype[Any]:
    return np.dtype((np.record, [(name, np.float64, shape) for name, shape in fields]), align=True)


@compiled
def wrap(angle: float, half: float) -> float:
    """(angle + half) % (2 half) - half, to the bit, without the slow division in the usual case."""
    shifted = angle + half
    return (shifted if 0.0 <= shifted < 2.0 * half else shifted % (2.0 * half)) - half


@compiled
def drive(push: float) -> tuple[float, float]:
    """The effectors whose e1 - e2 is nearest to `push`."""
    return min(1.0, max(0.0, push)), min(1.0, max(0.0, -push))


@compiled
def steer(draw: float) -> tuple[float, float]:
    """A random action for a body that is driven by e1 - e2."""
    return drive(2.0 * draw - 1.0)


@compiled
def choose(second: bool) -> tuple[float, float]:
    return (0.0, 1.0) if second else (1.0, 0.0)


@compiled
def toss(draw: float) -> tuple[float, float]:
    """A random action for a body that makes one of two choices."""
    return choose(draw >= 0.5)
