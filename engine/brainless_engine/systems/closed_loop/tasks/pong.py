"""Pong: move a paddle to meet a ball that bounces around a 1000 x 500 court.

Sensors at -90, -86, ..., 90 degrees read 1 when the ball's bearing from the paddle is within 2 degrees.
The paddle moves by 100 (e1 - e2). The score is hits / (hits + misses), and 0 with neither.
"""

import math

import numpy as np

from brainless_engine.figures.shapes import Ball, Dots, Line, Picture
from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.task import (
    SENSORY_GAIN,
    WARMUP,
    Past,
    Task,
    World,
    input_gain,
    push,
    ticks,
    wrap,
)
from brainless_engine.systems.parameters import Settings

SENSORS = 46
PADDLE_X = 100.0
SPEED = 5.0
SHORTEST_RALLY = 200  # ticks from a serve to a miss
LONGEST_RALLY = 376  # ticks from a hit to a miss


def most_draws(settings: Settings) -> int:
    """Count a trial's draws, which are two for each serve that could happen."""
    return int(2 * (settings["ticks"] // SHORTEST_RALLY + 1))


def draw(rng: np.random.Generator, settings: Settings) -> Floats:
    return rng.random(most_draws(settings))


@compiled
def _serve(world: World, draws: Floats) -> None:
    """Put the ball at the far end, at the height and in the direction of the next two draws."""
    first = 2 * int(world.serves)
    world.x, world.y = 995.0, 1.0 + 498.0 * draws[first]
    world.vx, world.vy = -SPEED, SPEED if draws[first + 1] >= 0.5 else -SPEED
    world.past = 0.0
    world.serves += 1


@compiled
def rough_bearing(rise: float, run: float) -> float:
    """Return degrees(atan2(rise, run)) within 0.01, for run > 0, at a tenth of the cost."""
    t = (abs(rise) - run) / (abs(rise) + run)
    return math.copysign(45.0 + t * (57.246 - t * t * (18.365 - t * t * (8.307 - t * t * 2.192))), rise)


@compiled
def locate_ball(world: World) -> None:
    """Set `world.place` to the ball's rough bearing, counted in sensors.

    It is worked out ahead of `sense`, whose stores to the receptors would otherwise have to wait for it.
    """
    rise, run = world.y - world.paddle, world.x - PADDLE_X
    world.place = (rough_bearing(rise, run) + 92.0) / 4.0 if run > 0.0 else 0.0


@compiled
def start(world: World, draws: Floats) -> None:
    world.paddle = 250.0
    _serve(world, draws)
    locate_ball(world)


@compiled
def sense(world: World, frame: int, receptors: Floats) -> None:
    rise, run, place = world.y - world.paddle, world.x - PADDLE_X, world.place
    if run < 0.0:
        return
    if 0.005 < place - int(place) < 0.995:
        receptors[int(place)] = world.sensory_gain
        return
    # Near the edge between two sensors, the exact bearing is needed. Bearings of 0 and +-1e-15 are common,
    # and `wrap` rounds them alike, so that they light both neighbours.
    bearing = math.degrees(math.atan2(rise, run))
    below = min(int((bearing + 90.0) / 4.0), SENSORS - 2)
    for sensor in (below, below + 1):
        receptors[sensor] = world.sensory_gain if abs(wrap(bearing - (4.0 * sensor - 90.0), 180.0)) <= 2.0 else 0.0


@compiled
def act(world: World, e1: float, e2: float, draws: Floats) -> None:
    scored = world.tick >= world.warmup
    world.paddle = min(450.0, max(50.0, world.paddle + 100.0 * (e1 - e2)))
    world.x += world.vx
    world.y += world.vy
    if world.y <= 5.0:
        world.y, world.vy = 5.0, SPEED
    elif world.y >= 495.0:
        world.y, world.vy = 495.0, -SPEED
    if world.x >= 995.0:
        world.x, world.vx, world.past = 995.0, -SPEED, 0.0
    if world.x <= 115.0 and world.vx < 0 and not world.past:
        if abs(world.y - world.paddle) <= 65.0:
            world.x, world.vx = 115.0, SPEED
            world.hits += scored
        else:
            world.past = 1.0
    if world.x < 0:
        world.misses += scored
        _serve(world, draws)
    locate_ball(world)


@compiled
def score(world: World) -> float:
    return float(world.hits / max(1.0, world.hits + world.misses))


@compiled
def oracle(world: World) -> tuple[float, float]:
    """Keep the paddle level with the ball."""
    return push((world.y + world.vy - world.paddle) / 100.0)


def picture(past: Past, settings: Settings) -> Picture:
    """Show the court, the paddle, and the ball with its recent path."""
    shapes = (
        Line([0, 1000, 1000, 0], [0, 0, 500, 500], "faint"),
        Dots(past.x[-24:], past.y[-24:]),
        Line(PADDLE_X, [past.paddle[-1] - 50, past.paddle[-1] + 50]),
        Ball(past.x[-1], past.y[-1]),
    )
    return Picture(shapes, (0, 1000), (0, 500), [f"hits {past.hits[-1]:.0f}", f"misses {past.misses[-1]:.0f}"])


PONG = Task(
    name="pong",
    help="Move a paddle to meet a bouncing ball",
    score_help="share of balls hit",
    best=1.0,
    worst=0.0,
    jump=0.125,
    parameters=(ticks(7200), WARMUP, input_gain(), SENSORY_GAIN),
    signed_if_changed=("sensory_gain",),
    preset={"weight_init": "pong_mixed"},
    receptors=SENSORS,
    bearings=tuple(range(-90, 91, 4)),
    state=("x", "y", "vx", "vy", "paddle", "past", "hits", "misses", "serves", "place"),
    totals=("hits", "misses"),
    shortest_window=LONGEST_RALLY,
    draw=draw,
    drawn_by=("ticks",),
    draw_count=most_draws,
    start=start,
    sense=sense,
    act=act,
    score=score,
    oracle=oracle,
    side_by_side=True,
    picture=picture,
)
