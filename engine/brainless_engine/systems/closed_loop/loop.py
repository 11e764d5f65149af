"""The closed loop: the worlds are sensed, the network steps, and its effectors act.

One kernel is compiled for each model and task, with only the measures and interventions that its trials use.
"""

import math
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from brainless_engine.kernels import kernel
from brainless_engine.kernels.lanes import WIDTH, Floats, narrowed
from brainless_engine.systems.closed_loop import interventions
from brainless_engine.systems.closed_loop.body import Body, clear_effectors, feed_nodes, read_effectors, start_body
from brainless_engine.systems.closed_loop.hooks import IDLE, Frame, Generators, HookMaker, Setup, Trials, combined
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention
from brainless_engine.systems.closed_loop.measures.measure import Measure
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.network import NetworkCode, Wiring
from brainless_engine.systems.closed_loop.noise import Noise, NoiseSupply
from brainless_engine.systems.closed_loop.task import Task, WorldCode
from brainless_engine.systems.parameters import Settings

NARROW = (2, 4)  # one lane is slower than two, since its choices become branches
WORTH_NARROWING = 50_000  # node-frames in a trial; a shorter one would not repay the compiling


@cache
def _kernel(model: NetworkCode, task: WorldCode, hooks: tuple[HookMaker, ...], width: int) -> Callable[..., bool]:
    """Make the kernel that runs this model on this task, with these hooks, in `width` lanes."""
    start_network, step_network, set_noise, finite = model.start, model.step, model.set_noise, model.finite
    start_world, sense_world, move_world, score = task.start, task.sense, task.advance, task.score
    frames, kept = task.frames, model.memory + 1  # the spikes of `kept` frames are held, in rotation
    started, sensed, stepped, acted, ended = combined([make(model, task) for make in hooks], width)

    def advance(plain_network: Any, plain_body: Body, trials: Trials, noise: Noise, states: Any, count: int) -> bool:
        """Run `count` frames, or stop before one for which a lane has no noise. False once every trial has ended."""
        network, body = narrowed(plain_network, width), narrowed(plain_body, width)
        cell, number, draws, worlds, scores, lanes, position = trials

        # numba pastes inner functions in before it compiles, so these cost less to compile than separate ones.
        def fill_lanes(now: Frame) -> bool:
            """Give each free lane the next trial, without waiting for the others. False if all lanes are idle."""
            busy = False
            for lane in range(width):
                if now.clock % frames == 0 and lanes[lane] == IDLE and position[1] < len(worlds):
                    lanes[lane] = trial = position[1]
                    position[1] += 1
                    start_network(network, lane, cell[trial])
                    start_world(worlds[trial], draws[number[trial]])
                    start_body(body, lane, worlds[trial].input_gain)
                    noise.left[lane] = 0
                    started(states, now, lane)
                busy |= lanes[lane] != IDLE
            return busy

        def add_noise() -> bool:
            """Give every busy lane its noise for this frame. False, with nothing done, if one has run out."""
            for lane in range(width):
                if lanes[lane] != IDLE and not noise.left[lane]:
                    return False
            for lane in range(width):
                if lanes[lane] != IDLE:
                    set_noise(network, lane, noise.normals[lane, -noise.left[lane]])
                    noise.left[lane] -= 1
            return True

        def sense(now: Frame) -> None:
            for lane in range(width):
                if lanes[lane] != IDLE:
                    sense_world(worlds[lanes[lane]], now.clock % frames, body.receptors[:, lane])
                    sensed(states, now, lane)
            feed_nodes(body)

        def step(now: Frame) -> None:
            step_network(network, body.sensory, body.spikes[(now.clock + kept - 2) % kept], now.previous, now.spikes)
            read_effectors(body, now.spikes)
            stepped(states, now)

        def act(now: Frame) -> None:
            for lane in range(width):
                trial = lanes[lane]
                if trial != IDLE:
                    world = worlds[trial]
                    over = move_world(world, body.effectors[0, lane], body.effectors[1, lane], draws[number[trial]])
                    acted(states, now, lane)
                    if over:
                        scores[trial] = score(world) if finite(network, lane) else math.nan
                        ended(states, now, lane)
                        lanes[lane] = IDLE
            clear_effectors(body)

        for _ in range(count):
            clock = position[0]
            now = Frame(network, body, trials, clock, body.spikes[(clock + kept - 1) % kept], body.spikes[clock % kept])
            if not fill_lanes(now):
                return False
            if len(noise.normals) and not add_noise():
                return True
            sense(now)
            step(now)
            if (clock + 1) % frames == 0:
                act(now)
            position[0] += 1
        return True

    return kernel(advance, f"{model.name}-{task.name}-{width}")


def lanes_for(trials: int, size: float) -> int:
    """Choose the width for that many trials on a wiring, each of that many node-frames. It changes no number."""
    return next((width for width in NARROW if trials <= width and size >= WORTH_NARROWING), WIDTH)


class Loop:
    """Trials on one wiring: each of `cells` in each of the worlds that `draws` [world, draw] describe.

    `generators` is needed if an intervention draws random numbers, and a seed for each world's `noise` if the cells
    are noisy. `states` holds what each measure has gathered so far.
    """

    def __init__(
        self,
        model: Model,
        task: Task,
        wiring: Wiring,
        cells: Sequence[Settings],
        draws: Floats,
        measures: Sequence[Measure] = (),
        generators: Generators = lambda stream: iter(()),
        noise: Sequence[int] = (),
    ) -> None:
        nodes, count = len(wiring.mask), len(draws)
        width = lanes_for(len(cells) * count, nodes * task.frames * task.usual_ticks(cells[0]))
        assert model.code
        self.code = model.code
        self.network = self.code.build(wiring, cells, width)
        self.body = Body.of(wiring, len(self.network.target), self.code.memory + 1, width)
        self.trials = Trials(
            cell=np.arange(len(cells)).repeat(count),
            number=np.tile(np.arange(count), len(cells)),
            draws=draws,
            worlds=task.worlds(cells).repeat(count),
            scores=np.full(len(cells) * count, np.nan),
            lanes=np.full(width, IDLE),
            position=np.zeros(2, np.int64),
        )
        self.noise_supply = NoiseSupply(noise, nodes, width)
        self.setup = Setup(task, cells, self.network, self.trials, generators)
        parts: list[Intervention | Measure] = [*interventions.used(cells), *measures]
        self.states: dict[Intervention | Measure, Any] = {part: part.state(self.setup) for part in parts}
        self._advance = _kernel(self.code, task.code, tuple(part.hooks for part in parts), width)

    def advance(self, frames: int = sys.maxsize) -> bool:
        """Run that many neural frames. False if the last trial ended before they were used up."""
        trials, noise = self.trials, self.noise_supply.noise
        parts = self.network, self.body, trials, noise, tuple(self.states.values())
        goal = min(int(trials.position[0]) + frames, sys.maxsize)
        while (going := self._advance(*parts, goal - trials.position[0])) and trials.position[0] < goal:
            for lane, trial in enumerate(trials.lanes.tolist()):
                if trial != IDLE and not noise.left[lane]:
                    self.noise_supply.supply(lane, trial, trials.number[trial])
        return going
