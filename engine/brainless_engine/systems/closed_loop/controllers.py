"""Controllers that take the network's place in the same worlds: random actions, an oracle, constants and shortcuts."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.closed_loop.measures.tape import Tape
from brainless_engine.systems.closed_loop.task import CONTROLLER, SHORTCUTS, Task, WorldCode, lone_actions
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
    left, right, *_ = lone_actions(task.effectors)

    def trajectory(
        worlds: Any, draws: Floats, controller: int, uniforms: Floats, held: int, memory: Floats, tape: Tape
    ) -> float:
        world, ended = worlds[0], False
        start(world, draws)
        while not ended:
            tick = int(world.tick)
            if controller == NULL:
                action = null(uniforms[tick // held])
            elif controller == ORACLE:
                action = oracle(world)
            elif controller >= FIRST_SHORTCUT:
                action = shortcut(world, controller - FIRST_SHORTCUT, memory)
            else:
                action = right if controller == RIGHT else left
            ended = advance(world, action, draws)
            if tick < len(tape.worlds):
                tape.worlds[tick] = world
                for effector in range(len(action)):
                    tape.effectors[tick, effector] = action[effector]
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
        self.tape = Tape.blank(taped, task, 0, self.worlds.dtype)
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
