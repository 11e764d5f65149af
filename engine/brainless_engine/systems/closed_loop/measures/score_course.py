"""The score over time: what a trial scores in each window between two samples.

A window is scored by the task's own `score`, on a world whose totals hold only what that window added to them.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Column
from brainless_engine.systems.closed_loop.task import Task, WorldCode
from brainless_engine.systems.parameters import Parameter, Settings

NAME = "score_course"
SAMPLE_SCORE = Parameter(
    "sample_score",
    True,
    "Whether samples also record the score since the sample before, on a task that adds it up",
    wants=lambda settings: "" if settings["samples"] else "samples above 0",
    formerly=False,
)
JUMP = 2.0  # times that of the task's score, since a window averages over less than a whole trial does


def column(task: Task) -> Column:
    whole, high = task.score_column, math.inf if callable(task.best) else task.best
    words = f"{task.score_help} since the last sample"
    return Column(NAME, list, words, low=whole.low, high=high, jump=JUMP * whole.jump)


def window_ends(task: Task, settings: Settings, sampled: Sequence[int]) -> list[int]:
    """Pick the sampled ticks that end a window. The first window starts as the warm-up ends, and none is too short."""
    ends = [settings.get("warmup", 0)]
    for tick in sampled if task.totals and settings[SAMPLE_SCORE.name] else ():
        if tick - ends[-1] >= task.shortest_window:
            ends.append(tick)
    return ends[1:]


@cache
def _scorer(task: WorldCode) -> Callable[[Any, Floats], None]:
    score = task.score

    def score_each(worlds: Any, scores: Floats) -> None:
        for place in range(len(worlds)):
            scores[place] = score(worlds[place])

    return kernel(score_each, f"windows-{task.name}")


def window_scores(task: Task, settings: Settings, worlds: NDArray[Any]) -> Floats:
    """Score each window, given the worlds at their ends, as [trial, window]. It is NaN if the trial ended sooner."""
    windows, reached = worlds.copy(), worlds["tick"] > 0
    for name in task.totals:
        windows[name] = np.diff(worlds[name], prepend=0.0)
    windows["tick"] = windows["ticks"] = np.diff(worlds["tick"], prepend=settings.get("warmup", 0))
    if "warmup" in settings:
        windows["warmup"] = 0.0
    scores, found = np.full(worlds.shape, np.nan), np.zeros(np.count_nonzero(reached))
    _scorer(task.code)(windows[reached], found)
    scores[reached] = found
    return scores
