"""The intervention that shuffles the receptors, by one random permutation for each trial."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.hooks import Frame, Setup
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention, permutations, wants_input

STREAM = "input-shuffle"


class Permutations(NamedTuple):
    orders: NDArray[np.int64]  # [world, receptor]: the receptor whose value it is given
    shuffled: Floats  # [receptor]: scratch


def _draw(setup: Setup) -> Permutations:
    receptors = setup.task.receptors
    return Permutations(permutations(setup, STREAM, receptors), np.zeros(receptors))


@compiled
def _shuffle(state: Permutations, now: Frame, lane: int) -> None:
    orders, shuffled = state
    world = now.trials.number[now.trials.lanes[lane]]
    for receptor in range(len(shuffled)):
        shuffled[receptor] = now.body.receptors[orders[world, receptor], lane]
    for receptor in range(len(shuffled)):
        now.body.receptors[receptor, lane] = shuffled[receptor]


SHUFFLE = Intervention(
    name="shuffle",
    effect="the receptors are permuted",
    wants=lambda settings, model: wants_input(settings, "shuffle"),
    stream=STREAM,
    prepare=_draw,
    apply=_shuffle,
)
