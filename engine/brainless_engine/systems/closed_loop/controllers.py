"""Controllers that take the network's place in the same worlds: random actions, an oracle, constants and shortcuts."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.closed_loop.measures.tape import Tape
from brainless_engine.systems.closed_loop.task import CONTROLLER, SHORTCUTS, Task, WorldCode, choose
from brainless_engine.systems.parameters import Settings

NULL, ORACLE, LEFT, RIGHT, FIRST_SHORTCUT = map(
    CONTROLLER.choices.index, ("null", "oracle", "constant_left", "constant_right", SHORTCUTS[0])
)
MEMORY = 3, 3  # the shape of the array in which a shortcut remembers what it has seen


@cache
def _kernel(task: WorldCode) -> Callable[..., float]:
    """Make the kernel that runs one trial of a task under any controller, and returns its score.

    The trial's world is the first of `worlds`. The null controller holds each of `uniforms` for `held` ticks.
    """
    start, advance, score = task.start, task.advance, task.score
    null, oracle, shortcut = task.null, task.oracle, task.shortcut

    def trajectory(
        worlds: Any, draws: Floats, controller: int, uniforms: Floats, held: int, memory: Floats, tape: Tape
    ) -> float:
        world, ended = worlds[0], False
        start(world, draws)
        while not ended:
            tick = int(world.tick)
            if controller == NULL:
                e1, e2 = null(uniforms[tick // held])
            elif controller == ORACLE:
                e1, e2 = oracle(world)
            elif controller >= FIRST_SHORTCUT:
                e1, e2 = shortcut(world, controller - FIRST_SHORTCUT, memory)
            else:
                e1, e2 = choose(controller == RIGHT)
            ended = advance(world, e1, e2, draws)
            if tick < len(tape.worlds):
                tape.worlds[tick] = world
                tape.effectors[tick, 0], tape.effectors[tick, 1] = e1, e2
        return score(world)

    return kernel(trajectory, f"controllers-{task.name}")


class ControlledTrials:
    """Runs each of `cells` in each of the worlds that `draws` describe. The results are in a `Loop`'s order.

    `controls` gives each world's generator of random actions. `tape` holds the last trial, as far as `taped` ticks.
    """

    def __init__(
        self,
        task: Task,
        cells: Sequence[Settings],
        draws: Floats,
        controls: Callable[[], Iterable[np.random.Generator]],
        taped: int = 0,
    ) -> None:
        self.worlds = task.worlds(cells).repeat(len(draws))
        self.scores = np.zeros(len(self.worlds))
        self.tape = Tape.blank(taped, task.frames, 0, self.worlds.dtype)
        trajectory, done = _kernel(task.code), dict[tuple[Any, ...], int]()
        for place, cell in enumerate(cells):
            first, controller = place * len(draws), CONTROLLER.choices.index(cell["controller"])
            # Cells that differ only in their network, as along a sweep of scales, have the same trials.
            same = done.setdefault(task.own_values(cell), first)
            if same != first:
                for results in (self.worlds, self.scores):
                    results[first : first + len(draws)] = results[same : same + len(draws)]
                continue
            held = task.null_ticks(cell)
            count = -(-task.most_ticks(cell) // held)
            actions = (rng.random(count) for rng in controls()) if controller == NULL else np.zeros((len(draws), 0))
            for number, (drawn, uniforms) in enumerate(zip(draws, actions, strict=True)):
                world = self.worlds[first + number :]
                self.scores[first + number] = trajectory(
                    world, drawn, controller, uniforms, held, np.zeros(MEMORY), self.tape
                )
