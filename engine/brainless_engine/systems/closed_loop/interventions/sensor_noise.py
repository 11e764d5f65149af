"""The intervention that adds normal noise to every receptor in every frame.

Draw n of a trial is output n of SplitMix64 (Steele, Lea and Flood 2014), which can be computed without those before it.
So nothing is stored, however long the trial, and a frame has the same noise whenever the intervention began.
"""

from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.hooks import Frame, Setup
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention, wants_input
from brainless_engine.systems.parameters import Parameter

STREAM = "sensor-noise"
BITS = 16  # of a draw, which pick one of the normal's quantiles. Those reach 4.3 SD, and have a variance of 0.99998


class SensorNoise(NamedTuple):
    seeds: NDArray[np.uint64]  # [world]
    sizes: Floats  # [cell]: the SD
    quantiles: Floats
    frames: int  # in a tick


@cache
def _quantiles() -> Floats:
    """Return the middle of each of the standard normal's equally likely slices, rounded to be the same everywhere."""
    middles = (np.arange(2**BITS) + 0.5) / 2**BITS
    return np.array(list(map(NormalDist().inv_cdf, middles.tolist())), np.float32).astype(np.float64)


def _draw(setup: Setup) -> SensorNoise:
    seeds = np.array([rng.bit_generator.random_raw() for rng in setup.generators(STREAM)], np.uint64)
    return SensorNoise(seeds, np.array([cell["sensor_noise"] for cell in setup.cells]), _quantiles(), setup.task.frames)


@compiled
def _split_mix(seed: np.uint64, number: int) -> np.uint64:
    """Return that output of the generator, counted from 0."""
    mixed = seed + np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(31)


@compiled
def _add_noise(state: SensorNoise, now: Frame, lane: int) -> None:
    trial, receptors = now.trials.lanes[lane], now.body.receptors
    seed, size = state.seeds[now.trials.number[trial]], state.sizes[now.trials.cell[trial]]
    frame = int(now.trials.worlds[trial].tick) * state.frames + now.clock % state.frames
    for receptor in range(len(receptors)):
        draw = _split_mix(seed, frame * len(receptors) + receptor)
        receptors[receptor, lane] += size * state.quantiles[draw >> np.uint64(64 - BITS)]


SENSOR_NOISE = Intervention(
    name="sensor_noise",
    effect="the receptors have noise",
    wants=lambda settings, model: wants_input(settings, "sensor_noise"),
    amount=Parameter("sensor_noise", 0.0, "SD of the noise that each receptor gains in each frame", 0, 1000),
    usual_start=1,
    stream=STREAM,
    prepare=_draw,
    apply=_add_noise,
)
