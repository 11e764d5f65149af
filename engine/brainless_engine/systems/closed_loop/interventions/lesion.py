"""The intervention that silences some nodes, which are drawn for each trial.

It cuts their output: a silenced spike reaches no synapse and no effector. Within the node, all goes on as before.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import compiled
from brainless_engine.kernels.spikes import silence
from brainless_engine.systems.closed_loop.hooks import Frame, Setup
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention, permutations, share_of
from brainless_engine.systems.parameters import Parameter

STREAM = "lesion"


class Lesions(NamedTuple):
    orders: NDArray[np.int64]  # [world, place]: the nodes, of which a cell loses the first few
    counts: NDArray[np.int64]  # [cell]


def _draw(setup: Setup) -> Lesions:
    nodes = setup.cells[0]["nodes"]
    counts = [share_of(cell["lesion_share"], nodes) for cell in setup.cells]
    return Lesions(permutations(setup, STREAM, nodes), np.array(counts))


@compiled
def _silence(state: Lesions, now: Frame, lane: int) -> None:
    trial = now.trials.lanes[lane]
    for place in range(state.counts[now.trials.cell[trial]]):
        silence(now.spikes, now.body.places[state.orders[now.trials.number[trial], place]], lane)


LESION = Intervention(
    name="lesion",
    effect="some nodes are silenced",
    amount=Parameter("lesion_share", 0.25, "Share of the nodes that are silenced", 0, 1),
    stream=STREAM,
    prepare=_draw,
    hook="fired",
    apply=_silence,
)
