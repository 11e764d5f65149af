"""Delayed cue: see one of two cues, wait in silence, then say which it was.

Cue 1 or 2 lights receptor 0 or 1. After the delay, receptor 2 marks the response window. The choice is 2 if e2
sums to more than e1 over that window, else 1. The score is 1 if the choice is the cue, else 0.
"""

from statistics import fmean

import numpy as np

from brainless_engine.systems.base import Column
from brainless_engine.systems.closed_loop.tasks.task import MOST_TICKS, Task, World, input_gain
from brainless_engine.systems.lanes import Floats, compiled
from brainless_engine.systems.parameters import Parameter, Settings


def draw(rng: np.random.Generator, settings: Settings) -> Floats:
    return np.array([rng.integers(1, 3), rng.choice(settings["delays"])], np.float64)


@compiled
def start(world: World, draws: Floats) -> None:
    world.cue, world.delay = draws[0], draws[1]


@compiled
def _responding(world: World) -> bool:
    return bool(world.tick >= world.cue_ticks + world.delay)


@compiled
def sense(world: World, frame: int, receptors: Floats) -> None:
    if world.tick < world.cue_ticks:
        receptors[int(world.cue) - 1] = 1.0
    elif _responding(world):
        receptors[2] = 1.0


@compiled
def act(world: World, e1: float, e2: float, draws: Floats) -> bool:
    if _responding(world):
        world.first += e1
        world.second += e2
    return bool(world.tick + 1 >= world.cue_ticks + world.delay + world.response_ticks)


@compiled
def score(world: World) -> float:
    return 1.0 if world.cue == (2 if world.second > world.first else 1) else 0.0


DELAYED_CUE = Task(
    name="delayed_cue",
    version=1,
    help="Recall which of two cues was shown, after a silent delay",
    score_help="share of cues recalled",
    parameters=(
        Parameter("delays", (8, 32, 128), "Silent ticks before the response; each trial draws one", 0, MOST_TICKS),
        Parameter("cue_ticks", 8, "Ticks for which the cue is shown", 1, MOST_TICKS),
        Parameter("response_ticks", 8, "Ticks in the response window", 1, MOST_TICKS),
        input_gain(),
    ),
    receptors=3,
    state=("cue", "delay", "first", "second"),
    kept=(Column("delay", int, "The delay that the trial drew", drawn=True),),
    chance=0.5,
    most_ticks=lambda settings: settings["cue_ticks"] + max(settings["delays"]) + settings["response_ticks"],
    usual_ticks=lambda settings: settings["cue_ticks"] + fmean(settings["delays"]) + settings["response_ticks"],
    draw=draw,
    drawn_by=("delays",),
    start=start,
    sense=sense,
    act=act,
    score=score,
)
