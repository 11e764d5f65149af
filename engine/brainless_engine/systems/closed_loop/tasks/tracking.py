"""Tracking: turn to face a stimulus that circles the agent and reverses now and then.

Two eyes, at +30 and -30 degrees, each have sensors at -60, -56, ..., 60. A sensor that points d degrees
from the stimulus reads 1 if |d| <= 4, else exp(-d^2 / 10). The heading turns by turn_rate (e1 - e2).
The score is the mean of cos(heading - stimulus).
"""

import math

import numpy as np

from brainless_engine.systems.closed_loop.tasks.task import WARMUP, Task, World, input_gain, steer, ticks, wrap
from brainless_engine.systems.lanes import Floats, compiled
from brainless_engine.systems.parameters import Parameter, Settings

EYE = 31  # sensors in an eye
OVERLAP = 15  # the eyes share one grid of bearings, -90 + 4 k: the -30 eye starts at k = 0 and the +30 eye here
REACH = 6  # sensors on each side of the stimulus that are read; the next would be under 1e-25
FLIP_TICKS = 720
FALL = math.exp(-3.2)


def draw(rng: np.random.Generator, settings: Settings) -> Floats:
    return np.array([rng.random(), rng.random(), rng.integers(2)])


@compiled
def start(world: World, draws: Floats) -> None:
    world.heading, world.stimulus = 2 * math.pi * draws[0], 2 * math.pi * draws[1]
    world.direction = 1.0 if draws[2] == 1 else -1.0


@compiled
def _light(receptors: Floats, bearing: int, value: float) -> None:
    if 0 <= bearing - OVERLAP < EYE:
        receptors[bearing - OVERLAP] = value
    if 0 <= bearing < EYE:
        receptors[EYE + bearing] = value


@compiled
def sense(world: World, frame: int, receptors: Floats) -> None:
    offset = wrap(math.degrees(world.stimulus) - math.degrees(world.heading), 180.0) + 90.0
    below = math.floor(offset / 4.0)
    gap = offset - 4.0 * below  # from the sensor below the stimulus; the one above is 4 - gap away
    # Four degrees further out, exp(-d^2 / 10) falls by exp(-0.8 d - 1.6), and that factor by FALL.
    # So two exponentials give every sensor.
    slope = math.exp(-0.8 * gap)
    left, left_fall = math.exp(-gap * gap / 10.0), slope * math.exp(-1.6)
    right, right_fall = left * math.exp(-1.6) / slope, math.exp(-4.8) / slope
    for away in range(REACH):
        _light(receptors, below - away, 1.0 if gap + 4.0 * away <= 4.0 else left)
        _light(receptors, below + 1 + away, 1.0 if away == 0 else right)
        left, left_fall = left * left_fall, left_fall * FALL
        right, right_fall = right * right_fall, right_fall * FALL


@compiled
def act(world: World, e1: float, e2: float, draws: Floats) -> bool:
    world.heading = wrap(world.heading + math.radians(world.turn_rate * (e1 - e2)), math.pi)
    world.stimulus = wrap(world.stimulus + world.direction * math.radians(world.stimulus_speed), math.pi)
    if int(world.tick + 1) % FLIP_TICKS == 0:
        world.direction = -world.direction
    if world.tick >= world.warmup:
        world.alignment += math.cos(world.heading - world.stimulus)
    return bool(world.tick + 1 >= world.ticks)


@compiled
def score(world: World) -> float:
    return float(world.alignment / (world.ticks - world.warmup))


TRACKING = Task(
    name="tracking",
    version=1,
    help="Turn to face a stimulus that circles and reverses",
    score_help="mean cosine between heading and stimulus",
    parameters=(
        ticks(2000),
        WARMUP,
        input_gain(),
        Parameter("stimulus_speed", 1.0, "Degrees that the stimulus moves in a tick", 0, 180),
        Parameter("turn_rate", 10.0, "Degrees turned in a tick at full drive", 0, 180),
    ),
    receptors=2 * EYE,
    bearings=tuple(eye + sensor for eye in (30, -30) for sensor in range(-60, 61, 4)),
    state=("heading", "stimulus", "direction", "alignment"),
    draw=draw,
    start=start,
    sense=sense,
    act=act,
    score=score,
    null=steer,
)
