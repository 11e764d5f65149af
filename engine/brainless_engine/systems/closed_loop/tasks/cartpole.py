"""CartPole: push a cart left or right to keep its pole up. The "easy" form of Plank et al. (2025).

Each of the four state values sends up to eight pulses, by its size, to one of two receptors, by its sign.
After 24 frames the cart is pushed right if e2 summed to more than e1, else left. The score is the number of steps.
"""

import math

import numpy as np

from brainless_engine.figures.shapes import Box, Label, Line, Picture
from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.task import Faults, Past, Task, World, choose, input_gain, ticks, toss
from brainless_engine.systems.parameters import Parameter, Settings

TRACK, TILT = 2.4, 0.2095  # the trial ends beyond either
RANGES = (TRACK, 2.0, TILT, 2.0)
STARTS = (-1.2, 1.2, -0.05, 0.05, -0.10475, 0.10475, -0.05, 0.05)
PULSES, PULSE_FRAMES = 8, 3
DT = 0.02


def draw(rng: np.random.Generator, settings: Settings) -> Floats:
    ends = settings["initial_ranges"]
    ranges = zip(ends[::2], ends[1::2], strict=True)
    return np.array([rng.uniform(low, high) if low < high else low for low, high in ranges])


def faults(settings: Settings) -> Faults:
    ends = settings["initial_ranges"]
    if len(ends) != len(STARTS) or any(low > high for low, high in zip(ends[::2], ends[1::2], strict=True)):
        yield "initial_ranges", "must be 8 numbers: the lowest and then the highest x, velocity, angle and spin"


@compiled
def start(world: World, draws: Floats) -> None:
    world.x, world.velocity, world.angle, world.spin = draws[0], draws[1], draws[2], draws[3]


@compiled
def sense(world: World, frame: int, receptors: Floats) -> None:
    if frame % PULSE_FRAMES == 0:
        for k, value in enumerate((world.x, world.velocity, world.angle, world.spin)):
            if frame // PULSE_FRAMES < PULSES * abs(value) / RANGES[k]:
                receptors[2 * k + (value > 0)] = 1.0


@compiled
def act(world: World, e1: float, e2: float, draws: Floats) -> bool:
    world.force = 10.0 if e2 > e1 else -10.0
    sin, cos = math.sin(world.angle), math.cos(world.angle)
    push = (world.force + 0.05 * world.spin**2 * sin) / 1.1
    angular = (9.8 * sin - push * cos) / (0.5 * (4 / 3 - 0.1 * cos**2 / 1.1))
    linear = push - 0.05 * angular * cos / 1.1
    world.x += DT * world.velocity
    world.angle += DT * world.spin
    world.velocity += DT * linear
    world.spin += DT * angular
    return bool(abs(world.x) > TRACK or abs(world.angle) > TILT)


@compiled
def score(world: World) -> float:
    return float(world.tick)


@compiled
def oracle(world: World) -> tuple[float, float]:
    """Push towards where the pole is falling, and lean it so that the cart comes back to the middle."""
    return choose(world.angle + 0.3 * world.spin + 0.03 * world.x + 0.06 * world.velocity > 0)


def picture(past: Past, settings: Settings) -> Picture:
    """Show the cart on its track, the pole, and an arrow for the push."""
    x, angle, force = past.x[-1], past.angle[-1], past.force[-1]
    lean = 3 * angle  # the pole falls at 12 degrees, which a few rows of a terminal could not show
    shapes = (
        Line([-TRACK, -TRACK, TRACK, TRACK], [0.2, 0, 0, 0.2], "faint"),
        Line([x, x + 2.5 * math.sin(lean)], [0.2, 0.2 + 2.5 * math.cos(lean)], "other"),
        Box(x, 0.12, 0.5, 0.2),
        Label(x - math.copysign(0.5, force), 0.12, "" if not force else "→" if force > 0 else "←"),
    )
    return Picture(shapes, (-3, 3), (0, 2.8), [f"tilt {math.degrees(angle):+z5.1f} deg (drawn ×3)", f"x {x:+z.2f}"])


CARTPOLE = Task(
    name="cartpole",
    seed_name="cartpole_plank_easy",
    help="Push a cart to keep its pole up",
    score_help="steps until the pole falls",
    worst=1.0,
    log_jump=1.2,  # a rare wiring lasts thousands of steps, so the plain mean has only wide intervals
    parameters=(
        ticks(15000),
        input_gain(8.0),
        Parameter("initial_ranges", STARTS, "The lowest and highest initial x, velocity, angle and spin", -100, 100),
    ),
    faults=faults,
    signed_if_changed=("initial_ranges",),
    receptors=2 * len(RANGES),
    frames=PULSES * PULSE_FRAMES,
    state=("x", "velocity", "angle", "spin", "force"),
    best=lambda settings: settings["ticks"],
    usual_ticks=lambda settings: min(settings["ticks"], 14),
    draw=draw,
    drawn_by=("initial_ranges",),
    start=start,
    sense=sense,
    act=act,
    score=score,
    null=toss,
    oracle=oracle,
    picture=picture,
)
