"""The tape: every spike, action and world of one trial, for a replay."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.kernels.spikes import activity
from brainless_engine.systems.closed_loop.hooks import Frame, Hooks, Setup
from brainless_engine.systems.closed_loop.measures.measure import Measure
from brainless_engine.systems.closed_loop.network import NetworkCode
from brainless_engine.systems.closed_loop.task import Task, WorldCode


class Tape(NamedTuple):
    """The record of a trial's spikes, actions and worlds, as far as there is room."""

    spikes: NDArray[np.bool_]  # [frame, node]
    effectors: Floats  # [tick, effector]
    worlds: NDArray[Any]  # [tick], after acting

    @classmethod
    def blank(cls, ticks: int, task: Task, nodes: int, world: np.dtype[Any]) -> Self:
        """Make room for that many ticks. The pages that a trial does not reach take no memory."""
        spikes = np.zeros((ticks * task.frames, nodes), np.bool_)
        return cls(spikes, np.zeros((ticks, task.effectors)), np.zeros(ticks, world))


@compiled
def _keep_spikes(tape: Tape, now: Frame) -> None:
    if now.clock < len(tape.spikes):
        for node, row in enumerate(now.body.places):
            tape.spikes[now.clock, node] = activity(now.spikes, row, 0) != 0.0


@compiled
def _keep_action(tape: Tape, now: Frame, lane: int) -> None:
    world = now.trials.worlds[0]
    tick = int(world.tick) - 1
    if tick < len(tape.worlds):
        tape.worlds[tick] = world
        for effector in range(tape.effectors.shape[1]):
            tape.effectors[tick, effector] = now.body.effectors[effector, lane]


def _hooks(model: NetworkCode, task: WorldCode) -> Hooks:
    return Hooks(stepped=_keep_spikes, acted=_keep_action)


def taping(ticks: int) -> Measure:
    """Declare the measure that tapes up to that many ticks, in a loop of only one trial."""

    def blank(setup: Setup) -> Tape:
        return Tape.blank(ticks, setup.task, setup.cells[0]["nodes"], setup.trials.worlds.dtype)

    return Measure(state=blank, hooks=_hooks)
