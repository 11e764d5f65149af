"""PING's speed beside PyTorch, and its shipped plans against the published figures.

    python -m tests.benchmarks.ping [speed] [threads] [several] [bits] [drive] [loop] [trained] [--data PATH]

`speed` needs PyTorch, which nothing else does. `loop` and `trained` take minutes. It exits 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import StringIO
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

from brainless_engine.systems.ping import adam, digits, network, sources, training
from brainless_engine.systems.ping.learner import Example, Learner
from brainless_engine.systems.preparations import Job
from brainless_engine.systems.registry import defaults
from brainless_engine.systems.seeds import Seeds
from tests.engine.systems.ping.small import built, dense, matrices
from tests.support import COMMAND, SHARED

BATCH = 32


def check(what, value, low=-np.inf, high=np.inf):
    print(f"{what:52}{value:9.3f}  in [{low:g}, {high:g}]  {'ok' if low <= value <= high else 'MISSED'}", flush=True)
    return low <= value <= high


def milliseconds(work, repeats):
    """CPU time for a digit: the best of that many batches."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times) / BATCH


def speed(data):
    """Both sides take the same weights and input. Ours draws its spikes on the clock; PyTorch is handed them."""
    import torch

    from tests.benchmarks import eager_ping

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    shown = sources.read(data).train
    shown, ratios = shown.take(np.random.default_rng(0).permutation(len(shown.labels))[:BATCH]), {}
    for strength in (0.0, 1.0):
        # These input weights give a rate near that of a trained network with the loop off.
        net, settings = built(**{**defaults("ping", "mnist"), "input_weight": 6.0, "ei_strength": strength})

        def spikes(place, settings=settings):
            return network.draw_spikes(np.random.default_rng(place), shown.images[place], 25, settings)

        examples = [Example(partial(spikes, place), int(label)) for place, label in enumerate(shown.labels)]
        learner, weights = Learner(net, settings), (net.w_in, net.w_out)
        moments = [np.zeros((2, *each.shape), np.float32) for each in weights]
        inputs = torch.tensor(dense([each.spikes() for each in examples]), dtype=torch.float32)
        w_in, w_out, *loop = (torch.tensor(each, dtype=torch.float32) for each in matrices(net))
        theirs = partial(eager_ping.run, inputs, w_in.requires_grad_(), w_out.requires_grad_(), loop * bool(strength))
        optimiser, labels = torch.optim.Adam([w_in, w_out], 0.0), torch.tensor(shown.labels.astype(int))

        def our_update(learner=learner, examples=examples, weights=weights, moments=moments):
            adam.update(weights, moments, learner.gradient(examples)[1], BATCH, 0, 0.0)

        def their_update(theirs=theirs, optimiser=optimiser, labels=labels):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(theirs()[0], labels).backward()
            torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1)
            optimiser.step()

        with torch.inference_mode():
            rate = 5 * float(theirs()[1].mean())
        yield check(
            f"loop {strength:g}: E rate over PyTorch's {rate:.1f} Hz",
            learner.assess(examples).e_rate / rate,
            0.99,
            1.01,
        )
        pairs = {"inference": (partial(learner.assess, examples), torch.inference_mode()(theirs))}
        for name, (ours, eager) in (pairs | {"training": (our_update, their_update)}).items():
            quick, slow = milliseconds(ours, 8), milliseconds(eager, 2)
            ratios.setdefault(name, []).append(slow / quick)
            print(f"loop {strength:g}, {name}: {quick:.2f} ms a digit; PyTorch {slow:.0f} ms", flush=True)
    for name, each in ratios.items():
        yield check(f"{name}, times as fast as PyTorch", geometric_mean(each), 70)


def threads(data):
    """Updates of the short recipe by the wall clock, so it needs two idle cores. The two sides take turns."""
    seeds, settings = Seeds(0, "threads"), {**defaults("ping", "mnist"), "data": data, "input_weight": 6.0}
    chosen, times = digits.choose(sources.read(data), 5600, False, seeds), ([], [])
    with ThreadPoolExecutor(2) as pool:
        sides = [
            training.Training(training.preparation(settings, seeds, None), chosen, {}, each) for each in (map, pool.map)
        ]
        for _ in range(30):
            for side, own in zip(sides, times, strict=True):
                start = time.perf_counter(), time.process_time()
                side.update()
                own.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    wall, cpu = np.median(times[0], axis=0) / np.median(times[1], axis=0)
    yield check("CPU time of two threads over that of one", 1 / cpu, 0, 1.15)
    yield check("two threads, times as fast as one", wall, 1.7)


def several(data):
    """Trainings of unequal lengths, as a run starts them, on all the cores. It needs an idle machine."""
    cores, seeds = len(os.sched_getaffinity(0)), Seeds(0, "several")
    settings = {**defaults("ping", "mnist"), "data": data, "input_weight": 6.0, "train_digits": 1600}
    needed = digits.preparation(settings, seeds)
    job = Job({needed.file: digits.prepare(needed.signature)}, cores)
    trainings = [training.preparation(settings | {"epochs": epochs}, seeds, epochs) for epochs in range(1, 6)]
    training.prepare(trainings[0], job)  # which compiles
    start = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(cores) as workers:
        list(workers.map(partial(training.prepare, job=job), trainings))
    busy = (time.process_time() - start[1]) / (time.perf_counter() - start[0])
    yield check(f"share of {cores} cores that five trainings keep busy", busy / cores, 0.9)


def run(folder, plan, *overrides, workers=2, **environment):
    """From an empty cache. Gives the record's path."""
    places = {"BRAINLESS_CACHE": f"{folder}/cache", "XDG_STATE_HOME": folder, "BRAINLESS_RUNS": f"{folder}/runs"}
    command = [*COMMAND, "run", plan, f"--workers={workers}", *(f"--set={each}" for each in overrides)]
    subprocess.run(command, env=os.environ | places | environment, check=True, capture_output=True)
    return max(Path(folder, "runs").iterdir())


def table(record, name):
    return subprocess.check_output([*COMMAND, "results", record, "--table", name, "--csv"], text=True)


def means(plan, index, *overrides):
    with tempfile.TemporaryDirectory() as folder:
        cells = pd.read_csv(StringIO(table(run(folder, plan, *overrides), "cells")))
    print(found := cells.pivot(index=index, columns="outcome", values="mean").round(3))
    return found


def bits(data):
    """A small training and its trials, on this CPU with two threads and on the plainest one with one."""
    small = f"data={data}", "e_cells=200", "train_digits=200", "epochs=2", "blocks=2", "trials=5"
    outcomes = []
    for options in ({}, {"workers": 1, "NUMBA_CPU_NAME": "generic"}):
        with tempfile.TemporaryDirectory() as folder:
            record = run(folder, "ping-trained", *small, **options)
            outcomes.append(
                [table(record, "trials"), *(file.read_bytes() for file in sorted(record.glob("trainings/*")))]
            )
    yield check(
        "of the trials and four trainings, those alike", sum(a == b for a, b in zip(*outcomes, strict=True)), 5, 5
    )


def drive(data):
    found = means("ping-drive", ["condition", "input_rate"])
    published = {
        ("off", "e_rate", 0.05): (72.2, 157, 282, 404, 485),
        ("on", "e_rate", 0.15): (2.6, 3.5, 5.4, 7.0, 8.5),
        ("on", "i_rate", 0.15): (22.5, 31.2, 43.7, 58.6, 76.2),
    }
    for (condition, outcome, allowed), values in published.items():
        for rate, value in zip((10, 20, 40, 70, 100), values, strict=True):
            ratio = found[outcome][condition, rate] / value
            yield check(f"loop {condition}, {rate} Hz: {outcome} over the published", ratio, 1 - allowed, 1 + allowed)
    yield check("gamma at 45 Hz over the published", found.gamma_hz["on", 45] / 41.6, 0.85, 1.15)


def loop(data):
    start = time.monotonic()
    found = means("ping-loop", "ei_strength", f"data={data}")
    yield check("seconds from nothing to curves, on two cores", time.monotonic() - start, 0, 600)
    limits = {(0, "raw"): (0.88, 1), (0, "e_rate"): (80, 160), (0, "rhythm"): (0, 0.2), (1, "raw"): (0.45, 0.62)}
    limits |= {(1, "e_rate"): (6, 11), (1, "i_rate"): (35, 60), (1, "gamma_hz"): (35, 55)}
    for (strength, outcome), span in limits.items():
        yield check(f"{outcome} at strength {strength}", found.loc[strength, outcome], *span)
    yield check("the least rhythm from strength 0.4", found.rhythm.loc[0.4:].min(skipna=False), 0.7)
    yield check("steps at which the E rate falls", (found.e_rate.diff() < 0).sum(), 10)
    yield check("its fall overall", found.e_rate[0] / found.e_rate[1], 10)


def trained(data):
    found = means("ping-trained", "condition", f"data={data}")
    yield check("accuracy with the loop", found.raw["with_loop"], 0.88)
    yield check("E rate with the loop", found.e_rate["with_loop"], 0, 12)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, threads, several, bits, drive, loop, trained)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--data", default=str(SHARED / "data" / "mnist" / "mnist_15k.npz"))
    asked = parser.parse_args()
    met = [each for name in asked.parts or parts for each in parts[name](asked.data)]
    sys.exit(not all(met))
