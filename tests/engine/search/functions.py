"""A plug-in task whose mean score is a known function of its parameters, for checking searches against."""

import math

from brainless_engine.plugins import Parameter, Task, ticks


def draw(rng, settings):
    """Give noise of variance 1: one part that all points share, and one that varies from point to point."""
    return rng.standard_normal(3) / math.sqrt(2)


def start(world, draws):
    a, b, c = world.x1, world.x2, world.x3
    if world.bowl:
        world.value = -((a - 1) ** 2) - (b + 0.5) ** 2 - (c - 2) ** 2
    else:
        world.value = math.sin(a) + 7 * math.sin(b) ** 2 + 0.1 * c**4 * math.sin(a)  # Ishigami's
    phase = 40 * (a + 2 * b + 3 * c)
    world.value += world.noise * (draws[0] + draws[1] * math.cos(phase) + draws[2] * math.sin(phase))


def sense(world, frame, receptors):
    receptors[0] = 1.0


def act(world, e1, e2, draws):
    pass


def score(world):
    return world.value


FUNCTION = Task(
    name="function",
    help="Ishigami's function, or a bowl with its top at (1, -0.5, 2)",
    parameters=[
        ticks(1),
        *(Parameter(name, 0.0, "An argument", -4, 4) for name in ("x1", "x2", "x3")),
        Parameter("bowl", False, "Whether the function is the bowl"),
        Parameter("noise", 0.0, "SD of a trial's score", 0, 100),
    ],
    receptors=1,
    state=["value"],
    score_help="value",
    chance=-100.0,
    best=100.0,
    jump=1e-6,  # so that the guard cannot be what makes an interval cover
    draw=draw,
    drawn_by=[],
    start=start,
    sense=sense,
    act=act,
    score=score,
)
