"""Calibrates a task by running it with random actions, on BrainlessLab's published seeds."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from brainless_engine.systems import calibration
from brainless_engine.systems.closed_loop.tasks import TASKS
from brainless_engine.systems.closed_loop.tasks.task import Task
from brainless_engine.systems.lanes import Floats, kernel
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.preparations import Preparation
from brainless_engine.systems.seeds import SCHEME, Seeds

SEEDS = Seeds(91337, "calibration")
TRAJECTORIES = 1024


def preparation(task: Task, settings: Settings) -> Preparation:
    """The signature leaves out the model and the input gain, which random actions never meet."""
    options = {p.name: settings[p.name] for p in task.parameters if p.name != "input_gain"}
    signature = {"task": task.name, "version": task.version, "options": options}
    if task.chance is None:
        signature |= {"policy": "iid-uniform-random-action-v1", "seeds": [SCHEME, *SEEDS], "trajectories": TRAJECTORIES}
    return Preparation(calibration.KIND, signature)


@cache
def _kernel(task: Task) -> Callable[[Any, Floats, Floats], float]:
    start, act, score, null = task.start, task.act, task.score, task.null
    assert null is not None

    def trajectory(worlds: Any, draws: Floats, actions: Floats) -> float:
        world = worlds[0]
        start(world, draws)
        for action in actions:
            e1, e2 = null(action)
            ended = act(world, e1, e2, draws)
            world.tick += 1
            if ended:
                break
        return score(world)

    return kernel(trajectory, f"null-{task.name}")


def calibrate(preparation: Preparation) -> calibration.Calibration:
    task = TASKS[preparation.signature["task"]]
    settings = {"input_gain": 0.0, **preparation.signature["options"]}

    def trajectory(block: int) -> float:
        draws = task.draw(SEEDS.generator("world", task.world_keys(block, 0)), settings)
        control = SEEDS.generator("control", ("paired-mechanism", task.stream_name, block, 0))
        return _kernel(task)(task.worlds([settings]), draws, control.random(settings["ticks"]))

    scores = [trajectory(block) for block in range(TRAJECTORIES)] if task.chance is None else []
    return calibration.Calibration(
        id=preparation.id,
        signature=preparation.signature,
        method="empirical" if scores else "analytic",
        null_mean=math.fsum(scores) / len(scores) if task.chance is None else task.chance,
        upper_bound=task.best(settings),
        scores=scores,
    )
