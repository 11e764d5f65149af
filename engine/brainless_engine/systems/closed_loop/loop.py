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
from brainless_engine.kernels.lanes import Floats
from brainless_engine.kernels.spikes import Rows, Spikes
from brainless_engine.kernels.synapses import deliver
from brainless_engine.kernels.tiles import Layout, column, tiled
from brainless_engine.systems.closed_loop.body import Body, clear_effectors, feed_nodes, read_effectors, start_body
from brainless_engine.systems.closed_loop.hooks import IDLE, Frame, Generators, HookMaker, Setup, Trials, combined
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention
from brainless_engine.systems.closed_loop.lineup import Lineup
from brainless_engine.systems.closed_loop.measures.measure import Buffered, Measure
from brainless_engine.systems.closed_loop.network import VARIANT, NetworkCode, Wiring, start_targets
from brainless_engine.systems.closed_loop.noise import Noise, NoiseSupply, noise_adder
from brainless_engine.systems.closed_loop.task import WorldCode
from brainless_engine.systems.closed_loop.worlds import worlds_of


@cache
def _kernel(
    model: NetworkCode, task: WorldCode, hooks: tuple[HookMaker, ...], layout: Layout, noisy: bool
) -> Callable[..., bool]:
    """Make the kernel that runs this model on this task, with these hooks."""
    start_network, step_network, adapt_network, finite = model.start, model.step, model.adapt, model.finite
    start_world, score, watched = task.start, task.score, bool(hooks)
    enter_world, sense_world, move_worlds, show_world = worlds_of(task, layout.lanes)
    frames, kept = task.frames, model.memory + 1  # the spikes of `kept` frames are held, in rotation
    width, tiling, add_noise = layout.lanes, layout.text, noise_adder(model.set_noise if noisy else None)
    started, sensed, fired, stepped, acted, ended = combined([make(model, task) for make in hooks], tiling)

    def advance(plain_network: Any, plain_body: Body, trials: Trials, noise: Noise, states: Any, goal: int) -> bool:
        """Run up to frame `goal`, or to one for which a lane has no noise. False once every trial has ended."""
        network, body = tiled(plain_network, tiling), tiled(plain_body, tiling)
        cell, number, draws, worlds, scores, lanes, position = trials
        held = body.worlds

        # numba pastes inner functions in before it compiles, so these cost less to compile than separate ones.
        def fill_lanes(now: Frame) -> bool:
            """Give each free lane the next trial, without waiting for the others. False if all lanes are idle."""
            busy = False
            for lane in range(width):
                if now.clock % frames == 0 and lanes[lane] == IDLE and position[1] < len(worlds):
                    lanes[lane] = trial = position[1]
                    position[1] += 1
                    start_network(network, lane, cell[trial])
                    start_targets(network, lane, body.targets)
                    start_world(worlds[trial], draws[number[trial]])
                    enter_world(trials, held, lane)
                    start_body(body, lane, int(network.rules[VARIANT, lane]), worlds[trial].input_gain)
                    noise.left[lane] = 0
                    started(states, now, lane)
                busy |= lanes[lane] != IDLE
            return busy

        def sense(now: Frame) -> None:
            for lane in range(width):
                if lanes[lane] != IDLE:
                    sense_world(trials, held, lane, now.clock % frames, column(body.receptors, lane))
                    sensed(states, now, lane)
            feed_nodes(body)

        def step(now: Frame, earlier: Spikes) -> None:
            step_network(network, body.feed.sums, earlier, now.previous, now.spikes)
            fired(states, now)
            deliver(now.spikes, now.previous, network.synapses)
            read_effectors(body, now.spikes)
            adapt_network(network, now.previous, now.spikes)
            stepped(states, now)

        def act(now: Frame) -> bool:
            """Move every world, and say whether a trial has ended."""
            move_worlds(trials, held, body.effectors)
            freed = False
            for lane in range(width):
                trial, over = lanes[lane], held[-1, lane]
                if (watched or over) and trial != IDLE:
                    show_world(trials, held, lane)
                    acted(states, now, lane)
                    if over:
                        scores[trial] = score(worlds[trial]) if finite(network, lane) else math.nan
                        ended(states, now, lane)
                        lanes[lane], freed = IDLE, True
            clear_effectors(body)
            return freed

        earliest, last, present = (position[0] - 2) % kept, (position[0] - 1) % kept, position[0] % kept
        freed = True
        while True:
            now = Frame(network, body, trials, position[0], body.spikes[last], body.spikes[present])
            if freed and not fill_lanes(now):
                return False
            if now.clock == goal or not add_noise(network, noise, lanes):
                return True
            sense(now)
            step(now, body.spikes[earliest])
            freed = (now.clock + 1) % frames == 0 and act(now)
            earliest, last, present = last, present, 0 if present + 1 == kept else present + 1
            position[0] += 1

    return kernel(advance, f"{model.name}-{task.name}-{width}")


class Loop:
    """Trials on one wiring, as it was drawn: each cell of a lineup in each of the worlds that `draws` describe.

    `generators` is needed if an intervention draws random numbers, and a seed for each world's `noise` if the cells
    are noisy. `one_by_one` runs a single trial at a time, however many there are. `states` holds what each measure
    has gathered so far.
    """

    def __init__(
        self,
        lineup: Lineup,
        drawn: Wiring,
        draws: Floats,
        measures: Sequence[Measure] = (),
        generators: Generators = lambda stream: iter(()),
        noise: Sequence[int] = (),
        one_by_one: bool = False,
    ) -> None:
        self.drawn, cells, count = drawn, lineup.cells, len(draws)
        layout = Layout.of(lineup.dtype, not one_by_one and lineup.lanes(count) > 1, lineup.code.graded)
        self.code = (layout.lanes > 1 and lineup.code.side_by_side) or lineup.code
        variants = [lineup.model.weigh(drawn, settings) for settings in lineup.variants]
        self.rows = Rows(layout, lineup.populations, drawn.mask)
        self.network = self.code.build(self.rows, variants, lineup.rules)
        spikes = self.network.synapses.frames(self.rows, self.code.memory + 1)
        self.body = Body.of(self.rows, drawn, variants, spikes, lineup.worlds.itemsize // 8)
        self.trials = Trials(
            *np.divmod(np.arange(len(cells) * count), count),
            draws=draws,
            worlds=lineup.worlds.repeat(count),
            scores=np.full(len(cells) * count, np.nan),
            lanes=np.full(layout.lanes, IDLE),
            position=np.zeros(2, np.int64),
        )
        self.noise_supply = NoiseSupply(noise, len(drawn.mask), layout.lanes)
        self.setup = Setup(lineup.task, cells, self.network, self.trials, generators, self.rows)
        parts: list[Intervention | Measure] = [*lineup.interventions, *measures]
        self.states: dict[Intervention | Measure, Any] = {part: part.state(self.setup) for part in parts}
        self._advance = _kernel(self.code, lineup.task.code, tuple(part.hooks for part in parts), layout, bool(noise))

    def advance(self, frames: int = sys.maxsize) -> bool:
        """Start the trials that have a lane, and run that many neural frames. False if the last trial has ended."""
        buffers = [state for state in self.states.values() if isinstance(state, Buffered)]
        while True:
            stretch = min([frames, *(each.stretch for each in buffers)])
            going, frames = self._run(stretch), frames - stretch
            for each in buffers:
                each.drain()
            if not (going and frames):
                return going

    def _run(self, frames: int) -> bool:
        """Run the kernel for that many frames, and supply any noise that it stops for."""
        trials, noise = self.trials, self.noise_supply.noise
        states = tuple(state.state if isinstance(state, Buffered) else state for state in self.states.values())
        parts = self.network, self.body, trials, noise, states
        goal = min(int(trials.position[0]) + frames, sys.maxsize)
        while (going := self._advance(*parts, goal)) and trials.position[0] < goal:
            for lane, trial in enumerate(trials.lanes.tolist()):
                if trial != IDLE and not noise.left[lane]:
                    self.noise_supply.supply(lane, trial, trials.number[trial])
        return going
