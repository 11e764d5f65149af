"""Memory capacity (Jaeger 2001): how much of its past input a linear readout can get back from a network's spikes.

In each tick a fair coin lights one of two receptors, and the effectors do nothing. For each delay, a ridge regression
from one frame's spikes to the coin of that many ticks before is fitted on the first two thirds of the scored ticks.
Its R² on the last third, or 0 if that is negative, is summed over the delays. They start at 0, which is the frame that
the coin lights, so a delay line of k nodes scores k.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.measures.trial import Trial
from brainless_engine.systems.closed_loop.task import WARMUP, Faults, Task, World, input_gain, ticks
from brainless_engine.systems.parameters import Parameter, Settings

PENALTY = 1e-4  # on the squared weights, for each frame that is fitted
FEWEST_TICKS = 150  # that are scored


def draw(rng: np.random.Generator, settings: Settings) -> Floats:
    """Toss the coin of every tick, and of one more that is never shown."""
    return np.floor(2 * rng.random(int(settings["ticks"]) + 1))


def faults(settings: Settings) -> Faults:
    if settings["warmup"] < settings["recalled"] - 1:
        yield "warmup", f"must be at least {settings['recalled'] - 1}, so that every delay has an input to recall"
    if settings["ticks"] - settings["warmup"] < FEWEST_TICKS:
        yield "ticks", f"must be at least {FEWEST_TICKS} above warmup, to fit a readout and to test it"


@compiled
def start(world: World, draws: Floats) -> None:
    world.coin = draws[0]


@compiled
def sense(world: World, frame: int, receptors: Floats) -> None:
    receptors[0], receptors[1] = world.coin, 1.0 - world.coin


@compiled
def act(world: World, e1: float, e2: float, draws: Floats) -> None:
    world.coin = draws[int(world.tick) + 1]


@compiled
def score(world: World) -> float:
    """Give the score of a controller that has no spikes. `read_out` gives a network's."""
    return 0.0


@compiled
def _add(total: Floats, factor: float, row: Floats) -> None:
    for place in range(len(total)):
        total[place] += factor * row[place]


def _capacity(table: Floats, fitted: int, system: Floats, sums: Floats, misses: Floats) -> float:
    """Fit and test the readouts, without BLAS, whose last digits vary with the CPU.

    `table` is [frame, column]: the spikes, a constant 1, and the input at each delay. The rest is zeroed room: `system`
    is [spike or constant, column], `sums` is [2, delay], and `misses` is [delay].
    """
    size = len(system)
    for frame in range(fitted):
        for row in range(size):
            if table[frame, row] != 0.0:
                _add(system[row], table[frame, row], table[frame])
    for row in range(size - 1):
        system[row, row] += PENALTY * fitted
    # Gauss-Jordan elimination leaves the weights in the last columns. No row needs swapping, thanks to the penalty.
    for pivot in range(size):
        scale = system[pivot, pivot]
        for place in range(pivot, system.shape[1]):
            system[pivot, place] /= scale
        for row in range(size):
            if row != pivot and system[row, pivot] != 0.0:
                _add(system[row, pivot:], -system[row, pivot], system[pivot, pivot:])
    for frame in range(fitted, len(table)):
        for delay in range(len(misses)):
            misses[delay] = table[frame, size + delay]
        _add(sums[0], 1.0, misses)
        for row in range(size):
            if table[frame, row] != 0.0:
                _add(misses, -table[frame, row], system[row, size:])
        for delay in range(len(misses)):
            sums[1, delay] += misses[delay] * misses[delay]
    total = 0.0
    for delay in range(len(misses)):
        spread = sums[0, delay] * (1.0 - sums[0, delay] / (len(table) - fitted))  # the coins' sum of squares
        total += 1.0 - sums[1, delay] / spread if spread > sums[1, delay] else 0.0
    return total


@cache
def _kernel() -> Callable[..., float]:
    return kernel(_capacity, "memory-capacity")


def capacity(spikes: Floats, coins: Floats, delays: int) -> float:
    """Return the capacity of spikes [frame, node], given the coins up to the last of those frames."""
    frames, nodes = spikes.shape
    table = np.ones((frames, nodes + 1 + delays))
    table[:, :nodes] = spikes
    table[:, nodes + 1 :] = np.lib.stride_tricks.sliding_window_view(coins, delays)[-frames:, ::-1]
    room = np.zeros((nodes + 1, table.shape[1])), np.zeros((2, delays)), np.zeros(delays)
    return _kernel()(table, math.ceil(2 * frames / 3), *room)


def read_out(trial: Trial) -> float:
    return capacity(trial.trains.T, trial.draws[:-1], trial.settings["recalled"])


MEMORY_CAPACITY = Task(
    name="memory_capacity",
    help="Hold a stream of random bits in the spikes, for a linear readout",
    score_help="ticks of input that a linear readout recalls",
    best=lambda settings: float(settings["recalled"]),
    worst=0.0,
    jump=2.0,
    chance=0.0,
    parameters=(
        ticks(3000),
        replace(WARMUP, default=300),
        input_gain(),
        Parameter("recalled", 20, "How many ticks of input are read out, from the present one back", 1, 1000),
    ),
    faults=faults,
    receptors=2,
    state=("coin",),
    draw=draw,
    drawn_by=("ticks",),
    draw_count=lambda settings: settings["ticks"] + 1,
    start=start,
    sense=sense,
    act=act,
    score=score,
    read_out=read_out,
)
