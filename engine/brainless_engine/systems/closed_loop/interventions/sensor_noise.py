"""The intervention that adds normal noise to every receptor in every frame.

Nothing is stored, however long the trial, and a frame has the same noise whenever the intervention began.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.hooks import Frame, Setup
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention, wants_input
from brainless_engine.systems.closed_loop.normals import normal, normal_quantiles
from brainless_engine.systems.parameters import Parameter

STREAM = "sensor-noise"


class SensorNoise(NamedTuple):
    seeds: NDArray[np.uint64]  # [world]
    sizes: Floats  # [cell]: the SD
    quantiles: Floats
    frames: int  # in a tick


def _draw(setup: Setup) -> SensorNoise:
    seeds = np.array([rng.bit_generator.random_raw() for rng in setup.generators(STREAM)], np.uint64)
    return SensorNoise(
        seeds, np.array([cell["sensor_noise"] for cell in setup.cells]), normal_quantiles(), setup.task.frames
    )


@compiled
def _add_noise(state: SensorNoise, now: Frame, lane: int) -> None:
    trial, receptors = now.trials.lanes[lane], now.body.receptors
    seed, size = state.seeds[now.trials.number[trial]], state.sizes[now.trials.cell[trial]]
    frame = int(now.trials.worlds[trial].tick) * state.frames + now.clock % state.frames
    for receptor in range(len(receptors)):
        receptors[receptor, lane] += size * normal(state.quantiles, seed, frame * len(receptors) + receptor)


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
