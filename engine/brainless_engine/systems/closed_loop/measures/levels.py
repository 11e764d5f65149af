"""The levels of one trial, for a replay: what each receptor gives and each membrane holds, frame by frame."""

import math
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats, Indices, compiled
from brainless_engine.systems.closed_loop.hooks import Frame, Hooks, Setup
from brainless_engine.systems.closed_loop.measures.measure import Measure
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.network import NetworkCode
from brainless_engine.systems.closed_loop.task import WorldCode

MOST_VALUES = 8_000_000  # of receptors and membranes together, at 8 bytes each


class Levels(NamedTuple):
    """The levels in every frame whose number is a multiple of `stride`, as far as there is room."""

    stride: int
    rows: Indices  # [node]: the row of each node that has a membrane
    receptors: Floats  # [kept frame, receptor], after the interventions and the gain
    membranes: Floats  # [kept frame, node]


@compiled
def _is_kept(levels: Levels, frame: int) -> bool:
    return frame % levels.stride == 0 and frame // levels.stride < len(levels.receptors)


@compiled
def _keep_receptors(levels: Levels, now: Frame, lane: int) -> None:
    if _is_kept(levels, now.clock):
        place = now.clock // levels.stride
        for receptor in range(len(now.body.receptors)):
            levels.receptors[place, receptor] = now.body.receptors[receptor, lane] * now.body.gain[0, lane]


def _hooks(model: NetworkCode, task: WorldCode) -> Hooks:
    membrane = model.insides.membrane

    @compiled
    def keep_membranes(levels: Levels, now: Frame) -> None:
        if _is_kept(levels, now.clock):
            place = now.clock // levels.stride
            for node, row in enumerate(levels.rows):
                levels.membranes[place, node] = membrane(now.network, row, 0, now.body.feed.sums[row, 0])

    return Hooks(sensed=_keep_receptors, fired=keep_membranes)


def keeping_levels(model: Model, frames: int) -> Measure:
    """Declare the measure that keeps the levels of a loop's only trial, which is expected to last that many frames."""

    def blank(setup: Setup) -> Levels:
        """Make room for the levels, with the shortest stride at which all the expected frames fit."""
        rows = setup.rows.of(0) if model.has_membranes else setup.rows.of(0)[:0]
        room = max(1, MOST_VALUES // (setup.task.receptors + len(rows)))  # pages that are not reached take no memory
        return Levels(
            math.ceil(frames / room), rows, np.zeros((room, setup.task.receptors)), np.zeros((room, len(rows)))
        )

    return Measure(state=blank, hooks=_hooks)
