"""Calibrates a task by running it with random actions, on BrainlessLab's published seeds."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.random import Generator

from brainless_engine.systems import calibration
from brainless_engine.systems.closed_loop import streams
from brainless_engine.systems.closed_loop.controllers import ControlledTrials
from brainless_engine.systems.closed_loop.task import Task
from brainless_engine.systems.closed_loop.tasks import TASKS
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.preparations import Preparation
from brainless_engine.systems.seeds import SCHEME, Seeds

SEEDS = Seeds(91337, "calibration")
TRAJECTORIES = 1024
_DRAWS = 2**17  # about how many of the worlds' random numbers are held at once
WITHOUT_EFFECT = ("input_gain", "controller", "decode")  # parameters of a task that cannot change its null


def preparation(task: Task, settings: Settings) -> Preparation:
    """Describe the calibration that a cell with these settings needs. Its signature is its identity."""
    return _preparation(task, task.own_values(settings))


@lru_cache(maxsize=256)  # every unit of work asks, for each of its cells
def _preparation(task: Task, task_values: tuple[Any, ...]) -> Preparation:
    settings = dict(zip((p.name for p in task.parameters), task_values, strict=True))
    unchanged = {p.name for p in task.parameters if p.name in task.signed_if_changed and settings[p.name] == p.default}
    options = {name: value for name, value in settings.items() if name not in {*WITHOUT_EFFECT, *unchanged}}
    signature = {"task": task.name, "version": task.version, "options": options}
    if task.chance is None:
        signature |= {"policy": "iid-uniform-random-action-v1", "seeds": [SCHEME, *SEEDS], "trajectories": TRAJECTORIES}
    # Nanoseconds, as in cost.py. A trajectory's actions are drawn for the longest that it could be.
    trajectory = 1.4e4 + 18 * task.usual_ticks(settings) + 4 * task.most_ticks(settings) / task.null_ticks(settings)
    seconds = 1e-9 * TRAJECTORIES * trajectory if task.chance is None else 0.0
    return Preparation(calibration.KIND, signature, seconds=seconds)


def calibrate(preparation: Preparation) -> calibration.Calibration:
    """Measure a task's null, unless it is known without a run, and record it with the best possible score."""
    task = TASKS[preparation.signature["task"]]
    settings = {p.name: p.default for p in task.parameters} | preparation.signature["options"] | {"controller": "null"}

    def generators(stream: str, key: str) -> Iterator[Generator]:
        yield from SEEDS.generators(stream, [(key, task.stream_name, block, 0) for block in range(TRAJECTORIES)])

    worlds, controls = generators("world", streams.USUAL_WORLDS), generators("control", streams.USUAL_MECHANISM)
    scores: list[float] = []
    while task.chance is None and len(scores) < TRAJECTORIES:
        draws = np.array(
            [task.draw(world, settings) for world in islice(worlds, 1 + _DRAWS // max(1, task.draw_count(settings)))]
        )
        scores += ControlledTrials(task, [settings], draws, partial(islice, controls, len(draws))).scores.tolist()
    return calibration.Calibration(
        id=preparation.id,
        signature=preparation.signature,
        method="empirical" if scores else "analytic",
        null_mean=math.fsum(scores) / len(scores) if task.chance is None else task.chance,
        upper_bound=task.best_score(settings),
        scores=scores,
    )
