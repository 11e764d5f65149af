"""The worlds of the trials that are in the lanes: where each is held, and how it is sensed and moved."""

from collections.abc import Callable
from typing import NamedTuple

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.kernels.records import each_lane, load_record, store_record
from brainless_engine.systems.closed_loop.hooks import IDLE, Trials
from brainless_engine.systems.closed_loop.task import WorldCode, as_action


class Worlds(NamedTuple):
    """Compiled functions of the trials and of `held`, which has a row for each field of a world, and one row more."""

    enter: Callable[[Trials, Floats, int], None]  # puts the world of a lane's new trial in the lane
    sense: Callable[[Trials, Floats, int, int, Floats], None]  # given a lane, the frame of the tick and its receptors
    move: Callable[[Trials, Floats, Floats], None]  # given the effectors. The last row then says which trials are over
    show: Callable[[Trials, Floats, int], None]  # brings a lane's world up to date in `trials.worlds`


def worlds_of(task: WorldCode, lanes: int) -> Worlds:
    """Hold the worlds side by side if the task gains by it, and otherwise leave each in its place among the trials."""
    return (_side_by_side if task.side_by_side and lanes > 1 else _in_place)(task, lanes)


def _in_place(task: WorldCode, lanes: int) -> Worlds:
    """Sense and move each world where it lies in `trials.worlds`, so that nothing is copied to or from a lane."""
    sense_world, advance, action = task.sense, task.advance, as_action(task.effectors)

    @compiled
    def sense(trials: Trials, held: Floats, lane: int, frame: int, receptors: Floats) -> None:
        sense_world(trials.worlds[trials.lanes[lane]], frame, receptors)

    @compiled
    def move(trials: Trials, held: Floats, effectors: Floats) -> None:
        for lane in range(lanes):
            trial = trials.lanes[lane]
            if trial != IDLE:
                draws = trials.draws[trials.number[trial]]
                held[-1, lane] = advance(trials.worlds[trial], action(effectors[:, lane]), draws)

    return Worlds(_nothing, sense, move, _nothing)


def _side_by_side(task: WorldCode, lanes: int) -> Worlds:
    """Keep each lane's world in its column of `held`, so that all the lanes can be moved together."""
    sense_world, advance = task.sense, task.advance

    @compiled
    def sense(trials: Trials, held: Floats, lane: int, frame: int, receptors: Floats) -> None:
        sense_world(load_record(held, lane, trials.worlds), frame, receptors)

    @compiled
    def move_one(lane: int, trials: Trials, held: Floats, effectors: Floats) -> None:
        world, trial, over = load_record(held, lane, trials.worlds), trials.lanes[lane], False
        if trial != IDLE:
            over = advance(world, (effectors[0, lane], effectors[1, lane]), trials.draws[trials.number[trial]])
        store_record(held, lane, world)
        held[-1, lane] = over

    @compiled
    def move(trials: Trials, held: Floats, effectors: Floats) -> None:
        each_lane(move_one, lanes, trials, held, effectors)

    return Worlds(_enter, sense, move, _show)


@compiled
def _nothing(trials: Trials, held: Floats, lane: int) -> None:
    pass


@compiled
def _enter(trials: Trials, held: Floats, lane: int) -> None:
    store_record(held, lane, trials.worlds[trials.lanes[lane]])


@compiled
def _show(trials: Trials, held: Floats, lane: int) -> None:
    trials.worlds[trials.lanes[lane]] = load_record(held, lane, trials.worlds)
