"""The speed of the one-round probes on one thread, against plain dense loops that give the same scores.

The engine's time includes its seeds, wirings, worlds and rows. The plain loops are timed alone, and again with the
seeds and worlds that they need, which are made as the tests' NumPy reference makes them.
"""

import math
import sys
import time
from functools import partial

import numpy as np
from numba import njit

from brainless_engine.plan.expand import resolve
from tests.benchmarks.engine import cpu
from tests.engine.systems import reference, reference_probes
from tests.engine.systems.direct import prepared

TARGET = 20
REPEATS = 3
TRIALS = 32
SWITCHES = [
    {"adapt_weights": weights, "adapt_targets": targets} for weights in (True, False) for targets in (True, False)
]
STUDY = [{"scale": scale} | each for scale in (0, 0.01, 0.03, 0.1, 0.3, 1, 3) for each in SWITCHES]


@njit
def plain(shown, window, mask, weights, inputs, outputs, weight_rate, target_rate):
    """The choice of a Falandays network at its defaults."""
    nodes = len(mask)
    weights, membrane, target = weights.copy(), np.zeros(nodes), np.ones(nodes)
    spikes, previous, votes, sizes = np.zeros(nodes), np.zeros(nodes), np.zeros(2), outputs.sum(axis=0)
    for tick in range(len(shown)):
        previous[:] = spikes
        for node in range(nodes):
            sensory = recurrent = active = 0.0
            for receptor in range(shown.shape[1]):
                sensory += inputs[node, receptor] * shown[tick, receptor]
            for source in range(nodes):
                recurrent += weights[node, source] * previous[source]
                active += mask[node, source] * previous[source]
            level = 0.75 * membrane[node] + sensory + recurrent
            spikes[node] = level >= 2 * target[node]
            membrane[node] = level - 2 * target[node] * spikes[node]
            error = membrane[node] - target[node]
            if weight_rate and active:
                change = error / active * weight_rate
                for source in range(nodes):
                    weights[node, source] -= change * mask[node, source] * previous[source]
            target[node] = max(1.0, target[node] + error * target_rate)
        if tick >= len(shown) - window:
            for effector in range(2):
                fired = 0.0
                for node in range(nodes):
                    fired += outputs[node, effector] * spikes[node]
                votes[effector] += fired / sizes[effector]
    return 1 + (votes[1] > votes[0])


def baseline(plan, blocks):
    """Scores as [block, cell, trial], and the seconds spent in the compiled loops."""
    scores, looping, first = np.zeros((blocks, len(plan.cells), plan.trials)), 0.0, plan.cells[0]
    for block in range(blocks):
        mask, weights, *ports = [1.0 * part for part in plan.system.wiring(first, block, plan.seeds)[:4]]
        streams = (
            reference.stream(*plan.seeds, "world", "paired-worlds", first.task, block, n) for n in range(plan.trials)
        )
        scripts = [reference_probes.SCRIPTS[first.task](rng, first.values) for rng in streams]
        began = time.process_time()
        for place, cell in enumerate(plan.cells):
            rates = 1.0 * cell.values["adapt_weights"], 0.01 * cell.values["adapt_targets"]
            network = mask, weights * cell.values["scale"], *ports
            scores[block, place] = [plain(shown, 8, *network, *rates) == label for shown, label in scripts]
        looping += time.process_time() - began
    return scores, looping


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def main():
    print(
        f"CPU nanoseconds per trial-tick on one thread of {cpu()}; 64 nodes, {TRIALS} trials a block; best of {REPEATS}"
    )
    print(f"{'task':22} {'cells':>5} {'engine':>7} {'loops':>7} {'ratio':>6} {'and worlds':>11} {'ratio':>6}")
    slowest = math.inf
    for task in reference_probes.SCRIPTS:
        for cells, blocks in ((STUDY, 4), (SWITCHES, 8), (SWITCHES[:1], 16)):
            conditions = {f"c{number}": each for number, each in enumerate(cells)}
            head = {"name": "benchmark", "trials": TRIALS, "models": {"falandays": {}}}
            plan, times = resolve(head | {"tasks": {task: {}}, "conditions": conditions}), []
            nulls = prepared(plan.system, plan.cells)
            for _ in range(REPEATS):
                found, ours = timed(partial(plan.system.run, plan.cells, range(blocks), TRIALS, plan.seeds, nulls))
                (expected, loops), whole = timed(partial(baseline, plan, blocks))
                np.testing.assert_array_equal(found["raw"], expected.ravel())
                times.append((ours, loops, whole))
            ours, loops, whole = np.min(times, axis=0) / found["ticks"].sum() * 1e9
            print(
                f"{task:22} {len(cells):5} {ours:7.0f}",
                f"{loops:7.0f} {loops / ours:5.1f}x {whole:11.0f} {whole / ours:5.1f}x",
            )
            slowest = min(slowest, whole / ours) if cells is STUDY else slowest
    sys.exit(f"below the target of {TARGET}x on the weight-scale study's cells" if slowest < TARGET else 0)


if __name__ == "__main__":
    main()
