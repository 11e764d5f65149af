"""The declaration of a task: a world that a network senses and acts in. Built-in tasks and plug-ins both use it.

A task is written for one trial, and knows nothing of lanes.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brainless_engine.errors import BrainlessError
from brainless_engine.figures.shapes import Picture
from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.kernels.records import multiply_add
from brainless_engine.systems.base import Column, Kind
from brainless_engine.systems.parameters import Parameter, Settings
from brainless_engine.systems.shadowing import for_plugin

World = Any  # one trial's record: `tick`, the task's state and its numeric parameters, as float attributes
Past = Any  # each field of a world's state as an attribute: an array of its values from the start until now
Action = Any  # a tuple with a float for each effector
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
MOMENTS = ("cue_end", "delay_end", "response")  # the times in a probe at which the decoder can keep the spikes
LABEL = Column("label", int, "The right choice", drawn=True)


def ticks(default: int) -> Parameter:
    """Declare a task's `ticks` parameter, with this default."""
    return Parameter("ticks", default, "World steps in a trial, at most, warm-up included", 1, MOST_TICKS)


def input_gain(default: float = 1.0) -> Parameter:
    """Declare a task's `input_gain` parameter, with this default."""
    return Parameter("input_gain", default, "Multiplies every receptor", 0, 1000)


def networked(settings: Settings) -> bool:
    """Say whether the network acts in a cell, rather than another controller in its place."""
    return bool(settings.get("controller", "reservoir") == "reservoir")


def with_standard(own: Sequence[Parameter], needed: Sequence[Parameter], *optional: Parameter) -> list[Parameter]:
    """Return a task's or model's own parameters, preceded by those of `needed` that it does not list.

    The loop relies on the type and range of the needed and optional parameters, so only their defaults can be changed.
    """
    if not isinstance(own, tuple | list) or not all(isinstance(each, Parameter) for each in own):
        raise BrainlessError("parameters must be a list of Parameter")
    standard = {each.name: each for each in (*needed, *optional)}
    found = [each for each in needed if each.name not in (other.name for other in own)]
    for each in own:
        try:
            known = standard.get(each.name)
            found.append(replace(known, default=known.read(each.default)) if known else each)
        except ValueError as error:
            raise BrainlessError(f"the default of {each.name} {error}") from None
    return found


@compiled
def wrap(angle: float, half: float) -> float:
    """Wrap an angle into ±half. It equals (angle + half) % (2 half) - half to the bit, but can run in lanes."""
    shifted, turn = angle + half, 2.0 * half
    if not 0.0 <= shifted < turn:
        turns = np.floor(shifted / turn)  # one too many, if the division rounds up to a whole number
        rest = multiply_add(-turns, turn, shifted)
        shifted = multiply_add(1.0 - turns, turn, shifted) if rest < 0.0 else rest
    return float(shifted - half)


@compiled
def push(amount: float) -> tuple[float, float]:
    """Return the effectors whose difference, e1 - e2, is nearest to `amount`."""
    return min(1.0, max(0.0, amount)), min(1.0, max(0.0, -amount))


@compiled
def steer(draw: float) -> tuple[float, float]:
    """Turn a uniform draw into a random action, for a body that moves by e1 - e2."""
    return push(2.0 * draw - 1.0)


@compiled
def choose(second: bool) -> tuple[float, float]:
    """Return the effectors that make the first of two choices, or the second."""
    return (0.0, 1.0) if second else (1.0, 0.0)


@compiled
def toss(draw: float) -> tuple[float, float]:
    """Turn a uniform draw into a random action, for a body that makes one of two choices."""
    return choose(draw >= 0.5)


def lone_actions(effectors: int) -> tuple[Action, ...]:
    """Return, for each effector, the action in which it is 1 and the others are 0."""
    return tuple(map(tuple, np.eye(effectors).tolist()))


@compiled
def _pair(values: Any) -> Action:
    return float(values[0]), float(values[1])


@cache
def as_action(effectors: int) -> Callable[[Any], Action]:
    """Make the compiled function that turns that many numbers into an action. numba cannot build a tuple in a loop."""
    if effectors == 2:
        return _pair
    earlier, last = as_action(effectors - 1), effectors - 1
    return compiled(lambda values: earlier(values) + (float(values[last]),))  # noqa: RUF005


@cache
def _no_controller(effectors: int) -> Callable[..., Action]:
    """Make a stand-in for an oracle or a shortcut that a task does not offer, since its kernel must call something."""
    still = (0.0,) * effectors
    return compiled(lambda world, rule=0, memory=None: still)


@compiled
def _no_moments(world: World) -> int:
    return 0


class WorldCode(NamedTuple):
    """The compiled parts of a task. Tasks whose code is equal share their kernels."""

    name: str
    frames: int
    effectors: int
    start: Callable[[World, Floats], None]
    sense: Callable[[World, int, Floats], None]
    advance: Callable[[World, Action, Floats], bool]  # acts, counts the tick, and says whether the trial is over
    score: Callable[[World], float]
    null: Callable[[float], Action]
    oracle: Callable[[World], Action]
    shortcut: Callable[[World, int, Floats], Action]
    moments: Callable[[World], int]
    side_by_side: bool


@cache
def _advancing(act: Callable[..., bool | None], effectors: int) -> Callable[[World, Action, Floats], bool]:
    """Wrap a task's `act` as a whole tick. Tasks with the same `act` get the same function, and so share kernels."""

    @compiled
    def act_on_two(world: World, action: Action, draws: Floats) -> bool | None:
        return act(world, action[0], action[1], draws)

    take = act if effectors > 2 else act_on_two

    @compiled
    def advance(world: World, action: Action, draws: Floats) -> bool:
        over = bool(take(world, action, draws))
        world.tick += 1
        return over or bool(world.tick >= world.ticks)

    return advance


_TICKS = itemgetter("ticks")


@dataclass(frozen=True, kw_only=True, eq=False)
class Task(Kind):
    """A world. It is given `ticks` and `input_gain` if it does not list them, and a trial ends by `ticks`."""

    version: int = 1
    parameters: Sequence[Parameter] = ()  # type: ignore[assignment]
    receptors: int
    effectors: int = 2
    frames: int = 1  # neural frames in one world step
    state: Sequence[str]  # the world's changing fields, which start at 0
    arrays: Mapping[str, int | tuple[int, ...]] = field(default_factory=dict)  # more of them, by their shapes
    noise: int = 0  # how many standard normals a plug-in's `sense` is given in each frame, as a last argument
    kept: Sequence[Column] = ()  # the fields that go into the trial rows
    # The fields that start at 0 and only add up what `score` counts. With them, the score is recorded over time.
    totals: Sequence[str] = ()
    score_help: str
    best: float | Callable[[Settings], float]  # the highest possible score
    worst: float | None = None  # the lowest possible score
    jump: float | None = None  # how far a rare block's mean may lie from the rest; by default, the whole range
    chance: float | None = None  # the score of random actions, where it is known without a run
    draw: Callable[[np.random.Generator, Settings], ArrayLike]  # gives all of a trial's random numbers
    drawn_by: Sequence[str] | None = None  # the parameters that `draw` reads; by default, all but `input_gain`

    # These functions are compiled.
    start: Callable[[World, Floats], None]  # (world, draws)
    sense: Callable[..., None]  # (world, frame, receptors): sets the receptors that are not 0
    # (world, e1, e2, draws), or (world, effectors, draws) if there are more than two. True ends the trial early.
    act: Callable[..., bool | None]
    score: Callable[[World], float]
    null: Callable[[float], Action] = steer  # a random action's effectors, from one uniform draw
    oracle: Callable[[World], Action] | None = None  # the effectors of a policy that knows the world

    picture: Callable[[Past, Settings], Picture] | None = None  # plain Python: the world, for replays and movies

    # Only built-in tasks may set the rest, since a record could not describe it without a plug-in's code.
    bearings: tuple[float, ...] = ()  # where each receptor points, in degrees, if they point
    shortest_window: int = 1  # the fewest ticks that are sure to have something to score
    trial_jump: float = 0.0  # `Column` explains these two jumps of the score
    log_jump: float = 0.0
    # The length of the longest trial. A task that gives it is not given `ticks`, so its `constants` must have that.
    most_ticks: Callable[[Settings], int] = _TICKS
    usual_ticks: Callable[[Settings], float] = _TICKS  # for estimates of time
    draw_count: Callable[[Settings], int] = lambda settings: 4  # how many numbers `draw` gives, for estimates of memory
    distinct_worlds: Callable[[Settings], float] = lambda settings: math.inf  # for estimates of time
    faults: Callable[[Settings], Faults] = lambda settings: ()  # settings that are each allowed, but not together
    signed_if_changed: tuple[str, ...] = ()  # parameters that a calibration's signature leaves out at their defaults
    # A world's fixed fields, if they are not just its numeric parameters. A tuple makes an array.
    constants: Callable[[Settings], Mapping[str, Any]] | None = None
    side_by_side: bool = False  # whether `act` is simple enough to run in all lanes at once; it changes no number
    code_name: str = ""  # the name of its kernels, if other tasks have the same compiled parts and fields
    # The task to run in its place, for settings that change its receptors or its compiled code.
    stand_in: Callable[[Settings], "Task | None"] = lambda settings: None
    null_ticks: Callable[[Settings], int] = lambda settings: 1  # how long a random action is held
    shortcuts: tuple[str, ...] = ()  # which of SHORTCUTS it offers
    shortcut: Callable[[World, int, Floats], Action] | None = None  # compiled: (world, which, memory)
    moments: Callable[[World], int] = _no_moments  # compiled: a bit for each of MOMENTS that the present tick is in
    read_out: Callable[[Any], float] | None = None  # gives a network's score from its `Trial`, in place of `score`

    def __post_init__(self) -> None:
        needed = (ticks(1000), input_gain()) if self.most_ticks is _TICKS else (input_gain(),)
        own = [each for each in with_standard(self.parameters, needed, WARMUP) if each is not CONTROLLER]
        if self.parameters != (*own, CONTROLLER):  # a stand-in keeps its original's tuple, by which the docs know it
            object.__setattr__(self, "parameters", (*own, CONTROLLER))
        if self.drawn_by is None:
            object.__setattr__(self, "drawn_by", tuple(each.name for each in own if each.name != "input_gain"))

    @cached_property
    def score_column(self) -> Column:
        """The column `raw`. Its upper end is left to the calibration, which a record has without a plug-in's code."""
        low = -math.inf if self.worst is None else self.worst
        column = Column("raw", float, self.score_help, outcome=True, low=low)
        return column._replace(jump=self.jump or 0.0, trial_jump=self.trial_jump, log_jump=self.log_jump)

    @cached_property
    def shapes(self) -> dict[str, Any]:
        """The shape of each array in a world, with those that hold the seed of its noise and a frame's draws."""
        return {**self.arrays, **({"_noise_seed": 1, "_noise": self.noise} if self.noise else {})}

    @cached_property
    def array_size(self) -> int:
        """How many numbers a world's arrays hold."""
        return sum(int(np.prod(shape)) for shape in self.shapes.values())

    @property
    def controllers(self) -> list[str]:
        """The choices of `controller` that this task offers."""
        oracle = ["oracle"] if self.oracle else []
        return ["reservoir", "null", *oracle, "constant_left", "constant_right", *self.shortcuts]

    def best_score(self, settings: Settings) -> float:
        return self.best(settings) if callable(self.best) else self.best

    @cached_property
    def code(self) -> WorldCode:
        world = self.frames, self.effectors, self.start, self.sense, _advancing(self.act, self.effectors), self.score
        absent = _no_controller(self.effectors)
        controllers = self.null, self.oracle or absent, self.shortcut or absent
        return WorldCode(self.code_name or self.name, *world, *controllers, self.moments, self.side_by_side)

    @cached_property
    def own_values(self) -> Callable[[Settings], tuple[Any, ...]]:
        """A function that picks the values of this task's parameters from a cell's settings."""
        pick = itemgetter(*(parameter.name for parameter in self.parameters))
        return lambda settings: pick(for_plugin(settings))

    def worlds(self, cells: Sequence[Settings]) -> NDArray[Any]:
        """Make one world for each of these settings, not yet started."""
        blank, numeric = dict.fromkeys(("tick", *self.state), 0.0), numeric_names(self.parameters)
        constants = self.constants or (lambda cell: {name: for_plugin(cell)[name] for name in numeric})
        blank |= dict.fromkeys(self.shapes, 0.0)
        firsts, places = distinct(map(self.own_values, cells))
        worlds = [{**blank, **constants(cells[first])} for first in firsts]
        shapes = {name: len(value) if isinstance(value, tuple) else () for name, value in worlds[0].items()}
        fields = tuple((shapes | self.shapes).items())
        return np.array([tuple(world.values()) for world in worlds], _record_type(fields))[places]


def numeric_names(parameters: Iterable[Parameter]) -> list[str]:
    """Name the parameters that compiled code can read, which are the numbers and the switches."""
    return [each.name for each in parameters if isinstance(each.default, int | float)]


def distinct(keys: Iterable[Hashable]) -> tuple[list[int], list[int]]:
    """Return the position at which each distinct key first occurs, and for every key, the number of its group.

    For the keys a, a, b, a that is [0, 2] and [0, 0, 1, 0].
    """
    seen: dict[Hashable, tuple[int, int]] = {}
    places = [seen.setdefault(key, (position, len(seen)))[1] for position, key in enumerate(keys)]
    return [first for first, _ in seen.values()], places


@cache
def _record_type(fields: tuple[tuple[str, Any], ...]) -> np.dtype[Any]:
    return np.dtype((np.record, [(name, np.float64, shape) for name, shape in fields]), align=True)
