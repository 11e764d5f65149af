"""The tutorial's task as a plug-in, beside the same task in the baseline's style: dense loops, one trial at a time.

Both run the weight-scale study's scales and conditions on the same wirings and draws, and must give the same scores.
"""

import math
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from numba import njit

from brainless_engine import plugins
from brainless_engine.runs.work import prepare
from tests.benchmarks.matrix import STUDY, plan_of
from tests.benchmarks.timing import cpu
from tests.engine.plugins import tutorial

REPEATS = 3
BLOCKS = 2
TARGET = 15
MOST_SLOWER = 3  # times a built-in model's time, for the tutorial's


@njit
def plain_trial(ticks, wind, mask, initial, inputs, outputs, weight_rate, target_rate, draws):
    """Matrices are [destination, source]."""
    nodes, receptors = inputs.shape
    weights, membrane, target = initial.copy(), np.zeros(nodes), np.ones(nodes)
    spikes, previous, sensed = np.zeros(nodes), np.zeros(nodes), np.zeros(receptors)
    x, total = draws[0], 0.0
    for tick in range(ticks):
        middle = min(int((x + 1) / 2 * receptors), receptors - 1)
        for receptor in range(receptors):
            sensed[receptor] = 1.0 if abs(receptor - middle) <= 1 else 0.0
        previous[:] = spikes
        for node in range(nodes):
            sensory = recurrent = active = 0.0
            for receptor in range(receptors):
                sensory += inputs[node, receptor] * sensed[receptor]
            for source in range(nodes):
                recurrent += weights[node, source] * previous[source]
                active += mask[node, source] * previous[source]
            level = membrane[node] * 0.75 + sensory + recurrent
            spikes[node] = 1.0 if level >= 2.0 * target[node] else 0.0
            membrane[node] = level - spikes[node] * 2.0 * target[node]
            error = membrane[node] - target[node]
            if weight_rate != 0 and active > 0:
                change = error / active * weight_rate
                for source in range(nodes):
                    weights[node, source] -= change * mask[node, source] * previous[source]
            target[node] = max(1.0, target[node] + error * target_rate)
        drive = 0.0
        for effector in range(2):
            fired = size = 0.0
            for node in range(nodes):
                fired += outputs[node, effector] * spikes[node]
                size += outputs[node, effector]
            drive += (1 - 2 * effector) * fired / size
        x = max(-1.0, min(1.0, x + wind * draws[1 + tick // 50] + 0.2 * drive))
        total += math.cos(math.pi * x)
    return total / ticks


def plain_runner(plan):
    """Its wirings and draws are made beforehand, while the plug-in's time includes them."""
    system, first, trials = plan.system, plan.cells[0], []
    for block in range(BLOCKS):
        mask, weights, inputs, outputs, *_ = system.wiring(first, block, plan.seeds)
        draws = [system.draws(first, block, trial, plan.seeds) for trial in range(plan.trials)]
        for values in (cell.values for cell in plan.cells):
            network = 1.0 * mask, weights * values["scale"], inputs, 1.0 * outputs
            rates = 1.0 * values["adapt_weights"], 0.01 * values["adapt_targets"]
            trials += [(values["ticks"], values["wind"], *network, *rates, each) for each in draws]
    return lambda: [plain_trial(*trial) for trial in trials]


def plugin_runner(plan):
    prepared = dict([prepare(plan.cells[0], plan.calibrations[0], {}, 1)])
    run = partial(plan.system.run, plan.cells, range(BLOCKS), plan.trials, plan.seeds, prepared)
    return lambda: run()["raw"]


def timed(run):
    """CPU nanoseconds per trial-tick, and the scores."""
    began = time.process_time()
    scores = run()
    return (time.process_time() - began) / (len(scores) * 2000) * 1e9, np.array(scores)


def main():
    with tempfile.TemporaryDirectory() as folder:
        untranslated = tutorial.MODEL.replace('"hebb"', '"alone"').replace("def start", "global rate\ndef start")
        for name, text in (("task.py", tutorial.TASK), ("model.py", tutorial.MODEL), ("alone.py", untranslated)):
            Path(folder, name).write_text(text)
            plugins.load(Path(folder, name))
    print(f"CPU nanoseconds per trial-tick on one thread of {cpu()}; the best of {REPEATS}")
    plan, *others = (plan_of(model, "kite", **STUDY).plan() for model in ("falandays", "hebb", "alone"))
    runners = plugin_runner(plan), plain_runner(plan), *map(plugin_runner, others)
    turns = [[timed(run) for run in runners] for _ in range(REPEATS)]  # in turn, so that all meet the same load
    ours, plain, model, alone = np.min([[each[0] for each in turn] for turn in turns], axis=0)
    gap = np.abs(turns[0][0][1] - turns[0][1][1]).max()
    print(f"falandays on the tutorial's task: plug-in {ours:.0f}, baseline's style {plain:.0f}: {plain / ours:.1f}x")
    print(f"the largest difference among {len(turns[0][0][1])} scores: {gap:.1g}")
    print(f"the tutorial's model on it: {model:.0f} ({model / ours:.1f} times as long); untranslated, {alone:.0f}")
    if gap > 1e-9 or plain / ours < TARGET:
        sys.exit(f"the scores must be equal, and the plug-in at least {TARGET}x as fast")
    if model / ours > MOST_SLOWER:
        sys.exit(f"the tutorial's model must take at most {MOST_SLOWER} times as long as a built-in one")


if __name__ == "__main__":
    main()
