"""A picture of each closed-loop task's world. Each function gets the world's fields from the start until now."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from brainless_console.render.canvas import Canvas, Ink
from brainless_console.systems.closed_loop import probes
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.closed_loop.tasks import PAPER
from brainless_engine.systems.closed_loop.tasks.wall import BOX
from brainless_engine.systems.parameters import Settings

Past = Mapping[str, Floats]


def tracking(canvas: Canvas, past: Past, settings: Settings) -> None:
    """Draw the agent's heading as a hand, and the stimulus on the circle around it."""
    heading, stimulus = past["heading"][-1], past["stimulus"][-1]
    error = math.degrees(math.remainder(heading - stimulus, math.tau))
    field = canvas.titled("World", f"heading {error:+z4.0f} deg from ●", "the stimulus").fitted(1)

    def at(angle: Floats | float, radius: Floats | float = 0.49) -> tuple[Floats, Floats]:
        return 0.5 + radius * np.cos(angle), 0.5 + radius * np.sin(angle)

    field.points(*at(np.linspace(0, math.tau, 6 * field.height + 1)), Ink.FAINT)
    field.line(*at(heading, np.array([0, 0.44])), Ink.MAIN)
    x, y = at(stimulus)
    field.mark(float(x), float(y), "●", Ink.OTHER)


def pong(canvas: Canvas, past: Past, settings: Settings) -> None:
    """Draw the court, the paddle, and the ball with its recent path."""
    facts = f"hits {past['hits'][-1]:.0f}", f"misses {past['misses'][-1]:.0f}"
    court = canvas.titled("World", *facts).fitted(2)
    court.line([0, 1, 1, 0], [0, 0, 1, 1], Ink.FAINT)
    x, y = past["x"][-24:] / 1000, past["y"][-24:] / 500
    court.points(x, y, Ink.FAINT)
    court.line(0.1, (past["paddle"][-1] + np.array([-50, 50])) / 500, Ink.MAIN)
    court.mark(x[-1], y[-1], "●", Ink.OTHER)


def cartpole(canvas: Canvas, past: Past, settings: Settings) -> None:
    """Draw the cart on its track, the pole with its tilt exaggerated, and an arrow for the push."""
    x, angle, force = (past[name][-1] for name in ("x", "angle", "force"))
    facts = f"tilt {math.degrees(angle):+z5.1f} deg (drawn ×3)", f"x {x:+z.2f}"
    body = canvas.titled("World", *facts)
    if body.height < 2 or not body.width:
        return
    place = 0.5 + x / 6  # the track ends at 2.4 on each side
    body.write(0, body.height - 1, "─" * body.width, Ink.FAINT)
    for end in (0.1, 0.9):
        body.mark(end, 0, "┴", Ink.FAINT)
    lean = 3 * angle  # the pole falls at 12 degrees, which a few rows could not show
    air = body.part(0, 0, body.width, body.height - 1)
    air.line([place, place + math.sin(lean) * 2 * air.height / air.width], [0, math.cos(lean)], Ink.OTHER)
    column = body.column(place)
    body.write(max(0, column - 1), body.height - 1, "███", Ink.MAIN)
    if force:
        body.write(column - 2 if force > 0 else column + 2, body.height - 1, "→" if force > 0 else "←", Ink.STRONG)


def wall(canvas: Canvas, past: Past, settings: Settings) -> None:
    """Draw the box, and the agent with its two rays, its recent path and its recent collisions."""
    facts = f"collisions {past['collisions'][-1]:,.0f}", f"moved {past['distance'][-1]:,.1f}"
    box = canvas.titled("World", *facts).fitted(1)
    box.line([0, 1, 1, 0, 0], [0, 0, 1, 1, 0], Ink.FAINT)
    x, y, heading = past["x"][-60:] / BOX, past["y"][-60:] / BOX, past["heading"][-1]
    box.points(x, y, Ink.FAINT)
    for ray in (heading + math.pi / 4, heading - math.pi / 4):
        box.line([x[-1], x[-1] + 0.2 * math.cos(ray)], [y[-1], y[-1] + 0.2 * math.sin(ray)], Ink.MAIN)
    for tick in np.flatnonzero(np.diff(past["collisions"][-60:])) + 1:
        box.mark(x[tick], y[tick], "x", Ink.STRONG)
    box.mark(x[-1], y[-1], "●", Ink.OTHER)


WORLDS: dict[str, Callable[[Canvas, Past, Settings], None]] = {
    "tracking": tracking,
    "pong": pong,
    "cartpole": cartpole,
    "wall": wall,
    "reversal_adaptation": probes.reversal,
    **{kind: partial(probes.one_round, kind) for kind in probes.ROWS},
}
WORLDS |= {task.name: WORLDS[task.code_name] for task in PAPER}
