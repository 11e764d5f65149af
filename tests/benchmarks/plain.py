"""A baseline for every task, in the style of the stated one: dense numba loops, one trial at a time.

It takes the engine's wirings and worlds ready made, and only its loops are timed. The models are at their defaults.
"""

import time
from functools import cache

import numpy as np
from numba import njit

from brainless_engine.kernels.compiler import enlist
from brainless_engine.systems.closed_loop.batch import Batch
from brainless_engine.systems.closed_loop.lineup import Lineup


@njit
def falandays(state, sensed, before, spikes, adapt_weights, adapt_targets):
    mask, weights, inputs, membrane, target = state
    for node in range(len(mask)):
        sensory = recurrent = active = 0.0
        for receptor in range(len(sensed)):
            sensory += inputs[node, receptor] * sensed[receptor]
        for source in range(len(mask)):
            recurrent += weights[node, source] * before[source]
            active += mask[node, source] * before[source]
        level = 0.75 * membrane[node] + sensory + recurrent
        spikes[node] = level >= 2 * target[node]
        membrane[node] = level - 2 * target[node] * spikes[node]
        error = membrane[node] - target[node]
        if adapt_weights and active:
            change = error / active
            for source in range(len(mask)):
                weights[node, source] -= change * mask[node, source] * before[source]
        if adapt_targets:
            target[node] = max(1.0, target[node] + 0.01 * error)


@njit
def sorn(state, sensed, before, spikes, adapt_weights, adapt_targets):
    weights, inputs, threshold, row_sum, e = state
    for node in range(len(spikes)):
        excitation = inhibition = sensory = 0.0
        for source in range(e):
            excitation += weights[node, source] * before[source]
        if node < e:
            for source in range(e, len(spikes)):
                inhibition += weights[node, source] * before[source]
            for receptor in range(len(sensed)):
                sensory += inputs[node, receptor] * sensed[receptor]
        spikes[node] = excitation - inhibition + sensory >= threshold[node]
    for node in range(e):
        if adapt_weights:
            row, total = weights[node], 0.0
            for source in range(e):
                if row[source] > 0:
                    timing = spikes[node] * before[source] - before[node] * spikes[source]
                    row[source] = max(0.0, row[source] + 0.001 * timing)
                    total += row[source]
            if total > 0:
                factor = row_sum / total
                for source in range(e):
                    row[source] *= factor
        if adapt_targets:
            threshold[node] += 0.001 * (spikes[node] - 0.1)


def fresh(model, wiring, settings):
    nodes, weights = len(wiring.mask), np.where(wiring.mask, settings["scale"], 1) * wiring.weights
    if model.name == "falandays":
        return 1.0 * wiring.mask, weights, wiring.inputs, np.zeros(nodes), np.ones(nodes)
    e = model.groups(settings)["excitatory"]
    return weights, wiring.inputs, wiring.thresholds * np.where(np.arange(nodes) < e, 0.5, 1), settings["scale"], e


@cache
def closed_loop(step, program):
    enlist()
    frames, start, sense, advance, score = program.frames, program.start, program.sense, program.advance, program.score

    @njit
    def trial(state, outputs, receptors, worlds, draws, adapt_weights, adapt_targets):
        world, sizes = worlds[0], np.maximum(1, outputs.sum(axis=0))
        before, spikes, sensed, votes = np.zeros(len(outputs)), np.zeros(len(outputs)), np.zeros(receptors), np.zeros(2)
        start(world, draws)
        ended = False
        while not ended:
            votes[:] = 0
            for frame in range(frames):
                sensed[:] = 0
                sense(world, frame, sensed)
                sensed *= world.input_gain
                before[:] = spikes
                step(state, sensed, before, spikes, adapt_weights, adapt_targets)
                for effector in range(2):
                    fired = 0.0
                    for node in range(len(spikes)):
                        fired += outputs[node, effector] * spikes[node]
                    votes[effector] += fired / sizes[effector]
            ended = advance(world, (votes[0], votes[1]), draws)
        return score(world), world.tick

    return trial


def trials(plan, cells, block, count):
    """Scores and ticks as [cell, trial], and the CPU seconds in the loops."""
    batch = Batch(Lineup(cells), block, range(count), plan.seeds)
    model, task, wiring = batch.model, batch.task, batch.wiring()
    trial, outputs = (
        closed_loop({"falandays": falandays, "sorn": sorn}[model.name], task.code),
        1.0 * wiring.outputs,
    )
    found, seconds = [], 0.0
    for settings in batch.cells:
        switches = settings["adapt_weights"], settings["adapt_targets"]
        for draws in batch.draws:
            arguments = fresh(model, wiring, settings), outputs, task.receptors, task.worlds([settings]), draws
            began = time.process_time()
            found.append(trial(*arguments, *switches))
            seconds += time.process_time() - began
    return *np.transpose(found).reshape(2, len(cells), count), seconds
