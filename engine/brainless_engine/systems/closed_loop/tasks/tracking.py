"""Tracking: turn to face a stimulus that circles the agent and reverses now and then.

Two eyes, at +30 and -30 degrees, each have sensors at -60, -56, ..., 60. A sensor that points d degrees
from the stimulus reads 1 if |d| <= 4, else exp(-d^2 / 10). The heading turns by turn_rate (e1 - e2).
The score is the mean of cos(heading - stimulus).
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from brainless_engine.figures.shapes import Ball, Circle, Line, Picture
from brainless_engine.kernels import rough
from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.task import (
    SENSORY_GAIN,
    WARMUP,
    Faults,
    Past,
    Task,
    World,
    input_gain,
    networked,
    push,
    ticks,
    wrap,
)
from brainless_engine.systems.parameters import Parameter, Settings

EYE = 31  # sensors in an eye
OVERLAP = 15  # the eyes share one grid of bearings, -90 + 4 k: the -30 eye starts at k = 0 and the +30 eye here
REACH = 6  # sensors on each side of the stimulus that are read; the next would be under 1e-25
ROUGH_REACH = 4  # the same for a network in float32, where the next would be under 1e-11
EYE_OFFSET, SENSOR_OFFSETS = 30.0, tuple(map(float, range(-60, 61, 4)))
FLIP_TICKS = 720
FALL = math.exp(-3.2)  # `look` explains it
SEEN = ("below", "gap", "left", "left_fall", "right", "right_fall")  # the fields in which `look` leaves what it finds


def draw(rng: np.random.Generator, settings: Settings) -> Floats:
    """Draw the starting heading, stimulus and direction. One that the settings fix takes no draw."""
    heading, stimulus, direction = _starts(settings)
    turns = [rng.random() if math.isnan(angle) else 0.0 for angle in (heading, stimulus)]
    return np.array([*turns, direction > 0 if direction else rng.integers(2)], np.float64)


def _starts(settings: Settings) -> tuple[float, float, int]:
    """Return the first heading, stimulus and direction; NaN, NaN or 0 for each that is left to be drawn."""
    heading, stimulus, direction = (math.nan, math.nan, 0) if settings["randomize_start"] else (math.pi / 2, 0.0, 1)
    return (*settings["theta0"], heading)[0], (*settings["phi0"], stimulus)[0], settings["direction0"] or direction


def faults(settings: Settings) -> Faults:
    return [(name, "must be one angle") for name in ("theta0", "phi0") if len(settings[name]) > 1]


def constants(settings: Settings) -> dict[str, Any]:
    names = ("ticks", "warmup", "input_gain", "sensory_gain", "stimulus_speed", "turn_rate")
    heading, stimulus, _ = _starts(settings)
    return {name: settings[name] for name in names} | {"theta0": heading, "phi0": stimulus} | dict.fromkeys(SEEN, 0.0)


def dynamics(exp: Callable[[float], float], cos: Callable[[float], float], reach: int) -> dict[str, Any]:
    """Make the task's `start`, `sense` and `act` with these versions of exp and cos, and this `REACH`."""

    @compiled
    def look(world: World) -> None:
        """Find the two sensors on either side of the stimulus, and how the readings fall away from them."""
        offset = wrap(math.degrees(world.stimulus) - math.degrees(world.heading), 180.0) + 90.0
        world.below = np.floor(offset / 4.0)
        world.gap = gap = offset - 4.0 * world.below  # from the sensor below the stimulus; the next is 4 - gap away
        # Four degrees further out, exp(-d^2 / 10) falls by exp(-0.8 d - 1.6), and that factor by FALL.
        # So two exponentials give every sensor.
        slope = exp(-0.8 * gap)
        world.left, world.left_fall = exp(-gap * gap / 10.0), slope * math.exp(-1.6)
        world.right, world.right_fall = world.left * math.exp(-1.6) / slope, math.exp(-4.8) / slope

    @compiled
    def start(world: World, draws: Floats) -> None:
        world.heading = 2 * math.pi * draws[0] if math.isnan(world.theta0) else world.theta0
        world.stimulus = 2 * math.pi * draws[1] if math.isnan(world.phi0) else world.phi0
        world.direction = 1.0 if draws[2] == 1 else -1.0
        look(world)

    @compiled
    def act(world: World, e1: float, e2: float, draws: Floats) -> None:
        world.heading = wrap(world.heading + math.radians(world.turn_rate * (e1 - e2)), math.pi)
        world.stimulus = wrap(world.stimulus + world.direction * math.radians(world.stimulus_speed), math.pi)
        if np.floor((world.tick + 1) / FLIP_TICKS) * FLIP_TICKS == world.tick + 1:
            world.direction = -world.direction
        if world.tick >= world.warmup:
            world.alignment += cos(world.heading - world.stimulus)
        look(world)

    @compiled
    def sense(world: World, frame: int, receptors: Floats) -> None:
        below, gap = int(world.below), world.gap
        left, left_fall, right, right_fall = world.left, world.left_fall, world.right, world.right_fall
        for away in range(reach):
            _light(receptors, below - away, world.sensory_gain * (1.0 if gap + 4.0 * away <= 4.0 else left))
            _light(receptors, below + 1 + away, world.sensory_gain * (1.0 if away == 0 else right))
            left, left_fall = left * left_fall, left_fall * FALL
            right, right_fall = right * right_fall, right_fall * FALL

    return {"start": start, "sense": sense, "act": act}


@compiled
def _light(receptors: Floats, bearing: int, value: float) -> None:
    """Set the sensor of each eye that points at this bearing of the shared grid."""
    if 0 <= bearing - OVERLAP < EYE:
        receptors[bearing - OVERLAP] = value
    if 0 <= bearing < EYE:
        receptors[EYE + bearing] = value


@compiled
def sense_anywhere(world: World, frame: int, receptors: Floats) -> None:
    """Set the receptors one by one, for sensors that are not on the usual grid."""
    heading, stimulus = math.degrees(world.heading), math.degrees(world.stimulus)
    for receptor in range(len(receptors)):
        away = abs(wrap(heading + world.bearings[receptor] - stimulus, 180.0))
        if away <= 4.0 * REACH:
            receptors[receptor] = world.sensory_gain * (1.0 if away <= 4.0 else math.exp(-away * away / 10.0))


@compiled
def score(world: World) -> float:
    return float(world.alignment / (world.ticks - world.warmup))


@compiled
def oracle(world: World) -> tuple[float, float]:
    """Turn to where the stimulus is about to be."""
    away = math.degrees(wrap(world.stimulus - world.heading, math.pi)) + world.direction * world.stimulus_speed
    return push(away / world.turn_rate if world.turn_rate else 0.0)


def _bearings(eye_offset: float, sensor_offsets: tuple[float, ...]) -> tuple[float, ...]:
    """Return the direction of every sensor of both eyes, in degrees from the heading."""
    return tuple(eye + sensor for eye in (eye_offset, -eye_offset) for sensor in sensor_offsets)


@cache
def _with_eyes(eye_offset: float, sensor_offsets: tuple[float, ...]) -> Task | None:
    """Return the stand-in for the task that has these eyes, or None if they are the usual ones."""
    if (bearings := _bearings(eye_offset, sensor_offsets)) == TRACKING.bearings:
        return None
    return replace(
        TRACKING,
        receptors=len(bearings),
        bearings=bearings,
        code_name=f"tracking-{len(bearings)}",
        constants=lambda settings: constants(settings) | {"bearings": bearings},
        sense=sense_anywhere,
        side_by_side=False,
    )


def stand_in(settings: Settings) -> Task | None:
    """Choose the task for unusual eyes, or else for a network in float32, which needs no more exact a world."""
    in_float32 = networked(settings) and settings.get("dtype") == "float32"
    usual = _ROUGH if in_float32 else None
    return _with_eyes(settings["eye_offset_deg"], tuple(settings["sensor_offsets_deg"])) or usual


START = (
    Parameter("randomize_start", True, "Whether the start is drawn; if not, it is pi/2, 0 and +1"),
    Parameter("theta0", (), "The initial heading in radians, to fix it", -1000, 1000),
    Parameter("phi0", (), "The initial stimulus in radians, to fix it", -1000, 1000),
    Parameter("direction0", 0, "The stimulus's initial direction, to fix it; 0 does not", -1, 1),
)
EYES = (
    Parameter("eye_offset_deg", EYE_OFFSET, "Degrees from the heading to each eye", -180, 180),
    Parameter("sensor_offsets_deg", SENSOR_OFFSETS, "Degrees from an eye to each of its sensors", -360, 360),
    SENSORY_GAIN,
)


def picture(past: Past, settings: Settings) -> Picture:
    """Show the agent's heading as a hand, and the stimulus on the circle around it."""
    heading, stimulus = past.heading[-1], past.stimulus[-1]
    error = math.degrees(math.remainder(heading - stimulus, math.tau))
    hand = Line([0, 0.9 * math.cos(heading)], [0, 0.9 * math.sin(heading)])
    shapes = Circle(0, 0, 1), hand, Ball(math.cos(stimulus), math.sin(stimulus))
    return Picture(shapes, (-1.05, 1.05), (-1.05, 1.05), [f"heading {error:+z4.0f} deg from ●", "the stimulus"])


TRACKING = Task(
    name="tracking",
    help="Turn to face a stimulus that circles and reverses",
    score_help="mean cosine between heading and stimulus",
    worst=-1.0,
    best=1.0,
    jump=0.25,
    parameters=(
        ticks(2000),
        WARMUP,
        input_gain(),
        Parameter("stimulus_speed", 1.0, "Degrees that the stimulus moves in a tick", 0, 180),
        Parameter("turn_rate", 10.0, "Degrees turned in a tick at full drive", 0, 180),
        *START,
        *EYES,
    ),
    faults=faults,
    signed_if_changed=tuple(p.name for p in (*START, *EYES)),
    constants=constants,
    stand_in=stand_in,
    receptors=2 * EYE,
    bearings=_bearings(EYE_OFFSET, SENSOR_OFFSETS),
    state=("heading", "stimulus", "direction", "alignment"),
    totals=("alignment",),
    draw=draw,
    drawn_by=tuple(p.name for p in START),
    **dynamics(math.exp, math.cos, REACH),
    score=score,
    oracle=oracle,
    side_by_side=True,
    picture=picture,
)
_ROUGH = replace(TRACKING, code_name="tracking-rough", **dynamics(rough.exp, rough.cos, ROUGH_REACH))
