"""The intervention that swaps left and right, by giving each effector's command to the other."""

from brainless_engine.kernels.lanes import compiled
from brainless_engine.systems.closed_loop.hooks import Frame
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention


@compiled
def _swap(frames: int, now: Frame, lane: int) -> None:
    if (now.clock + 1) % frames == 0:  # the effectors are summed over a tick, and are whole only in its last frame
        effectors = now.body.effectors
        effectors[0, lane], effectors[1, lane] = effectors[1, lane], effectors[0, lane]


SWAP = Intervention(
    name="swap",
    effect="the first two effectors change places",
    prepare=lambda setup: setup.task.frames,
    hook="stepped",
    apply=_swap,
)
