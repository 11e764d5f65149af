"""Wall avoidance: keep a disc moving in a 15 x 15 box without touching its walls.

Two rays, 45 degrees to the left and right, read 1 - distance / diagonal. The disc moves (e1 + e2) / 2 and then turns by
e2 - e1 radians. The score is (1 - collisions / ticks) min(1, distance moved / (0.1 ticks)).
"""

import math

import numpy as np

from brainless_engine.figures.shapes import Ball, Dots, Label, Line, Picture, Shape
from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.task import Past, Task, World, input_gain, ticks, wrap
from brainless_engine.systems.parameters import Settings

BOX, RADIUS = 15.0, 0.5
DIAGONAL = BOX * math.sqrt(2)
BRISK = 0.1  # the mean speed that earns the whole score


def draw(rng: np.random.Generator, settings: Settings) -> Floats:
    """Draw a number for each collision that could happen, which decides the way that the disc turns."""
    return rng.random(int(settings["ticks"]))


@compiled
def start(world: World, draws: Floats) -> None:
    world.x, world.y, world.heading = BOX / 2, BOX / 2, math.pi / 2


@compiled
def _distance_to_wall(centre: float, along: float) -> float:
    """Return how far a ray goes from the rim to a wall, given the centre and the ray's direction on one axis."""
    rim = centre + RADIUS * along
    return (BOX - rim) / along if along > 0.0 else -rim / along if along < 0.0 else math.inf


@compiled
def sense(world: World, frame: int, receptors: Floats) -> None:
    for receptor, side in enumerate((math.pi / 4, -math.pi / 4)):
        ray = world.heading + side
        distance = min(_distance_to_wall(world.x, math.cos(ray)), _distance_to_wall(world.y, math.sin(ray)))
        receptors[receptor] = min(1.0, max(1e-6, 1.0 - distance / DIAGONAL))


@compiled
def act(world: World, e1: float, e2: float, draws: Floats) -> None:
    speed = (e1 + e2) / 2
    x, y = world.x + speed * math.cos(world.heading), world.y + speed * math.sin(world.heading)
    inside_x, inside_y = min(BOX - RADIUS, max(RADIUS, x)), min(BOX - RADIUS, max(RADIUS, y))
    world.distance += math.sqrt((inside_x - world.x) ** 2 + (inside_y - world.y) ** 2)
    world.x, world.y, world.heading = inside_x, inside_y, wrap(world.heading + (e2 - e1), math.pi)
    if inside_x != x or inside_y != y:
        turn = math.pi / 4 if draws[int(world.collisions)] >= 0.5 else -math.pi / 4
        world.heading = wrap(world.heading + turn, math.pi)
        world.collisions += 1


@compiled
def score(world: World) -> float:
    return float((1.0 - world.collisions / world.ticks) * min(1.0, world.distance / (BRISK * world.ticks)))


@compiled
def oracle(world: World) -> tuple[float, float]:
    """Drive in a circle of about one unit's radius, which never meets a wall."""
    return 0.25, 0.75


def picture(past: Past, settings: Settings) -> Picture:
    """Show the box, and the agent with its two rays, its recent path and its recent collisions."""
    x, y = past.x[-60:], past.y[-60:]
    rays = past.heading[-1] + np.radians([45, 0, -45])
    reach = np.array([3, 0, 3])  # out to the end of one ray, back to the agent, and out along the other
    shapes: tuple[Shape, ...] = (
        Line([0, BOX, BOX, 0, 0], [0, 0, BOX, BOX, 0], "faint"),
        Dots(x, y),
        Line(x[-1] + reach * np.cos(rays), y[-1] + reach * np.sin(rays)),
        *(Label(x[tick], y[tick], "x") for tick in np.flatnonzero(np.diff(past.collisions[-60:])) + 1),
        Ball(x[-1], y[-1]),
    )
    facts = f"collisions {past.collisions[-1]:,.0f}", f"moved {past.distance[-1]:,.1f}"
    return Picture(shapes, (0, BOX), (0, BOX), facts)


WALL = Task(
    name="wall",
    help="Keep moving in a box without touching its walls",
    score_help="share of ticks without a collision, less for moving slowly",
    best=1.0,
    worst=0.0,
    jump=0.5,
    parameters=(ticks(1000), input_gain()),
    preset={"input_weight": 4.0},
    receptors=2,
    bearings=(45, -45),
    state=("x", "y", "heading", "collisions", "distance"),
    totals=("collisions", "distance"),
    draw=draw,
    drawn_by=("ticks",),
    draw_count=lambda settings: settings["ticks"],
    start=start,
    sense=sense,
    act=act,
    score=score,
    oracle=oracle,
    picture=picture,
)
