"""The closed loop: sense, run the neural frames, read the effectors, act. One kernel for each model and task."""

import math
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.bands import Bands, weighted_sums
from brainless_engine.kernels.lanes import (
    WIDTH,
    Floats,
    Indices,
    allocate,
    compiled,
    kernel,
    lit_rows,
    load,
    narrowed,
    store,
    zero,
)
from brainless_engine.systems.closed_loop.interventions import Schedule, intervene, schedule
from brainless_engine.systems.closed_loop.models.model import EFFECTORS, Links, Model, Wiring
from brainless_engine.systems.closed_loop.noise import Drive, Noise
from brainless_engine.systems.closed_loop.recording import Recorder, count_spikes, due, recorder, sample
from brainless_engine.systems.closed_loop.tasks.task import MOMENTS, Program, Task
from brainless_engine.systems.parameters import Settings

IDLE = -1
NARROW = (2, 4)  # one lane is slower than two, since its choices become branches
WORTH_NARROWING = 50_000  # node-frames in a trial; a shorter one would not repay the compiling


class Body(NamedTuple):
    """The ports between a network and its worlds."""

    inputs: Links  # by receptor
    by_node: Bands  # the same
    outputs: Links  # by effector
    gain: Floats  # [1, lane]
    receptors: Floats  # [receptor, lane]
    lit: Indices  # scratch
    sensory: Floats  # [node, lane]: what the receptors feed to each node
    effectors: Floats  # [effector, lane], summed over the frames of a world step
    spikes: Floats  # [frame, node, lane]: the latest frames, in rotation


class Trials(NamedTuple):
    """A queue of trials, and which of them are in the lanes."""

    cell: NDArray[np.int64]  # [trial]
    number: NDArray[np.int64]  # [trial]: its place among the trials of its cell
    draws: Floats  # [number, draw]
    worlds: NDArray[Any]  # [trial]
    scores: Floats  # [trial]; NaN until the trial ends, and if it fails
    lanes: NDArray[np.int64]  # [lane]: its trial, or IDLE
    position: NDArray[np.int64]  # the frames run, and the trials started
    features: NDArray[np.uint32]  # [trial, moment, node]: spikes counted for the decoder; empty unless it is asked for


class Tape(NamedTuple):
    """The course of the first trial in the queue, as far as there is room. A run leaves none."""

    spikes: NDArray[np.bool_]  # [frame, node]
    effectors: Floats  # [tick, effector]
    worlds: NDArray[Any]  # [tick], after acting

    @classmethod
    def blank(cls, ticks: int, frames: int, nodes: int, world: np.dtype[Any]) -> Self:
        """The pages that a trial does not reach take no memory."""
        return cls(np.zeros((ticks * frames, nodes), np.bool_), np.zeros((ticks, EFFECTORS)), np.zeros(ticks, world))


@compiled
def _start(body: Body, lane: int, gain: float) -> None:
    body.gain[0, lane] = gain
    for frame in range(len(body.spikes)):
        for node in range(body.spikes.shape[1]):
            body.spikes[frame, node, lane] = 0.0


@compiled
def _feed(body: Body) -> None:
    """Turn the receptors into each node's input, in ascending receptor order, and darken them again."""
    starts, nodes, weights = body.inputs
    lit, gain = body.lit[: lit_rows(body.receptors, body.lit)], load(body.gain, 0)
    for receptor in lit:
        store(body.receptors, receptor, load(body.receptors, receptor) * gain)
    if 3 * len(lit) > len(body.receptors):  # then it is quicker to add the dark ones' zeros than to skip them
        weighted_sums(body.by_node, body.receptors, body.sensory)
    else:
        dark = gain * 0.0  # a constant would become a call of memset, which is slow to start
        for node in range(len(body.sensory)):
            store(body.sensory, node, dark)
        for receptor in lit:
            value = load(body.receptors, receptor)
            for link in range(starts[receptor], starts[receptor + 1]):
                node = nodes[link]
                store(body.sensory, node, load(body.sensory, node) + weights[link] * value)
    for receptor in lit:
        store(body.receptors, receptor, zero(body.receptors))


@compiled
def _read(body: Body, spikes: Floats) -> None:
    starts, nodes, _ = body.outputs
    for effector in range(EFFECTORS):
        fired = zero(spikes)
        for link in range(starts[effector], starts[effector + 1]):
            fired = fired + load(spikes, nodes[link])
        size = max(1.0, float(starts[effector + 1] - starts[effector]))
        store(body.effectors, effector, load(body.effectors, effector) + fired / size)


@compiled
def _keep(features: NDArray[np.uint32], moments: int, spikes: Floats, lane: int) -> None:
    for moment in range(len(features)):
        if moments >> moment & 1:
            for node in range(len(spikes)):
                features[moment, node] += spikes[node, lane] != 0.0


@cache
def _kernel(
    model: Model, task: Program, width: int
) -> Callable[[Any, Body, Trials, Schedule, Noise, Recorder, Tape, int], bool]:
    start_network, step, finite, weight = model.start, model.step, model.finite, model.weight
    start_world, sense, act, score, frames = task.start, task.sense, task.act, task.score, task.frames
    drive, kept, moments = model.drive, model.memory + 1, task.moments

    def advance(
        plain_network: Any,
        plain_body: Body,
        trials: Trials,
        schedule: Schedule,
        noise: Noise,
        plain_recorder: Recorder,
        tape: Tape,
        count: int,
    ) -> bool:
        """Run `count` frames, or stop before one for which a lane has no noise. False once every trial has ended."""
        network, body = narrowed(plain_network, width), narrowed(plain_body, width)
        recorder = narrowed(plain_recorder, width)
        cell, number, draws, worlds, scores, lanes, position, features = trials
        for _ in range(count):
            clock = position[0]
            busy = False
            for lane in range(width):
                # A lane takes the next trial as soon as it is free, so short trials do not wait for long ones.
                if clock % frames == 0 and lanes[lane] == IDLE and position[1] < len(worlds):
                    lanes[lane] = trial = position[1]
                    position[1] += 1
                    start_network(network, lane, cell[trial])
                    start_world(worlds[trial], draws[number[trial]])
                    _start(body, lane, worlds[trial].input_gain)
                    recorder.spikes[0, lane], noise.left[lane] = 0.0, 0
                busy |= lanes[lane] != IDLE
            if not busy:
                return False
            if len(noise.normals):
                for lane in range(width):
                    if lanes[lane] != IDLE and not noise.left[lane]:
                        return True
                for lane in range(width):
                    if lanes[lane] != IDLE:
                        drive(network, lane, noise.normals[lane, -noise.left[lane]])
                        noise.left[lane] -= 1
            for lane in range(width):
                if lanes[lane] != IDLE:
                    sense(worlds[lanes[lane]], clock % frames, body.receptors[:, lane])
            if len(schedule.starts):
                for lane, trial in enumerate(lanes):
                    if trial != IDLE:
                        intervene(schedule, network, body, lane, cell[trial], number[trial], worlds[trial].tick)
            _feed(body)
            previous, spikes = body.spikes[(clock + kept - 1) % kept], body.spikes[clock % kept]
            step(network, body.sensory, body.spikes[(clock + kept - 2) % kept], previous, spikes)
            _read(body, spikes)
            if len(recorder.ticks):
                count_spikes(recorder, network, spikes)
            taping = clock < len(tape.spikes) and lanes[0] == 0
            if taping:
                for node in range(len(spikes)):
                    tape.spikes[clock, node] = spikes[node, 0] != 0.0
            position[0] += 1
            if position[0] % frames == 0:
                for lane in range(width):
                    trial = lanes[lane]
                    if trial != IDLE:
                        world = worlds[trial]
                        if len(features):
                            _keep(features[trial], moments(world), spikes, lane)
                        ended = act(world, body.effectors[0, lane], body.effectors[1, lane], draws[number[trial]])
                        world.tick += 1
                        if due(recorder, cell[trial], trial, world.tick):
                            for node in range(len(network.target)):
                                for synapse in range(network.synapses.starts[node], network.synapses.starts[node + 1]):
                                    recorder.weights[synapse] = weight(network, lane, node, synapse, previous)
                            sample(recorder, network, lane, cell[trial], trial, frames)
                        if ended:
                            scores[trial] = score(world) if finite(network, lane) else math.nan
                            lanes[lane] = IDLE
                if taping:
                    tape.worlds[clock // frames] = worlds[0]
                    for effector in range(EFFECTORS):
                        tape.effectors[clock // frames, effector] = body.effectors[effector, 0]
                for effector in range(EFFECTORS):
                    store(body.effectors, effector, zero(body.effectors))
        return True

    return kernel(advance, f"{model.name}-{task.name}-{width}")


def lanes_for(trials: int, size: float) -> int:
    """For that many trials on a wiring, each of that many node-frames. It changes no number."""
    return next((width for width in NARROW if trials <= width and size >= WORTH_NARROWING), WIDTH)


class Loop:
    """Trials on one wiring: each of `cells` in each of the worlds that `draws` [world, draw] describe.

    `orders` [world, receptor] is needed if a cell shuffles its input, and a seed for each world's `noise` if the
    cells have a noise drive.
    """

    def __init__(
        self,
        model: Model,
        task: Task,
        wiring: Wiring,
        cells: Sequence[Settings],
        draws: Floats,
        orders: Sequence[NDArray[np.int64]] = (),
        taped: int = 0,
        noise: Sequence[int] = (),
    ) -> None:
        nodes, count = len(wiring.mask), len(draws)
        # A replay shares the kernel that most runs have compiled already.
        width = WIDTH if taped else lanes_for(len(cells) * count, nodes * task.frames * task.usual_ticks(cells[0]))
        inputs, outputs = wiring.inputs.T, wiring.outputs.T
        self._advance = _kernel(model, task.compiled, width)
        self.network = model.build(wiring, cells, width)
        fed = len(self.network.target)
        self.body = Body(
            inputs=Links.of(inputs != 0, inputs),
            by_node=Bands.of(inputs.T[:fed] != 0, inputs.T[:fed]),
            outputs=Links.of(outputs, outputs.astype(np.float64)),
            gain=allocate(1, width),
            receptors=allocate(task.receptors, width),
            lit=np.zeros(task.receptors, np.uint32),
            sensory=allocate(fed, width),
            effectors=allocate(EFFECTORS, width),
            spikes=allocate((model.memory + 1) * nodes, width).reshape(-1, nodes, width),
        )
        self.trials = Trials(
            cell=np.arange(len(cells)).repeat(count),
            number=np.tile(np.arange(count), len(cells)),
            draws=draws,
            worlds=task.worlds(cells).repeat(count),
            scores=np.full(len(cells) * count, np.nan),
            lanes=np.full(width, IDLE),
            position=np.zeros(2, np.int64),
            features=np.zeros((len(cells) * count if cells[0].get("decode") else 0, len(MOMENTS), nodes), np.uint32),
        )
        self.schedule = schedule(cells, orders, task.receptors)
        self.drive = Drive(noise, nodes, width)
        self.recorder = recorder(task, cells, count, len(self.network.weights), width)
        self.tape = Tape.blank(taped, task.frames, nodes, self.trials.worlds.dtype)

    def advance(self, frames: int = sys.maxsize) -> bool:
        """Run that many neural frames. False if the last trial ended before they were used up."""
        trials, noise = self.trials, self.drive.noise
        parts = self.network, self.body, trials, self.schedule, noise, self.recorder, self.tape
        goal = min(int(trials.position[0]) + frames, sys.maxsize)
        while (going := self._advance(*parts, goal - trials.position[0])) and trials.position[0] < goal:
            for lane, trial in enumerate(trials.lanes.tolist()):
                if trial != IDLE and not noise.left[lane]:
                    self.drive.supply(lane, trial, trials.number[trial])
        return going
