"""The intervention that takes away some receptors, which are drawn for each trial."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import compiled
from brainless_engine.systems.closed_loop.hooks import Frame, Setup
from brainless_engine.systems.closed_loop.interventions.intervention import (
    Intervention,
    permutations,
    share_of,
    wants_input,
)
from brainless_engine.systems.parameters import Parameter

STREAM = "sensor-loss"


class Losses(NamedTuple):
    orders: NDArray[np.int64]  # [world, place]: the receptors, of which a cell loses the first few
    counts: NDArray[np.int64]  # [cell]


def _draw(setup: Setup) -> Losses:
    receptors = setup.task.receptors
    counts = [share_of(cell["sensor_loss_share"], receptors) for cell in setup.cells]
    return Losses(permutations(setup, STREAM, receptors), np.array(counts))


@compiled
def _lose(state: Losses, now: Frame, lane: int) -> None:
    trial = now.trials.lanes[lane]
    for place in range(state.counts[now.trials.cell[trial]]):
        now.body.receptors[state.orders[now.trials.number[trial], place], lane] = 0.0


SENSOR_LOSS = Intervention(
    name="sensor_loss",
    effect="some receptors read 0",
    wants=lambda settings, model: wants_input(settings, "sensor_loss"),
    amount=Parameter("sensor_loss_share", 0.5, "Share of the receptors that are lost", 0, 1),
    stream=STREAM,
    prepare=_draw,
    apply=_lose,
)
