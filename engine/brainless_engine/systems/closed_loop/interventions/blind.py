"""The intervention that blinds the network, so that no input reaches it."""

from typing import Any

from brainless_engine.kernels.lanes import compiled
from brainless_engine.systems.closed_loop.hooks import Frame
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention, wants_input


@compiled
def _blind(state: Any, now: Frame, lane: int) -> None:
    now.body.gain[0, lane] = 0.0


@compiled
def _restore(state: Any, now: Frame, lane: int) -> None:
    now.body.gain[0, lane] = now.trials.worlds[now.trials.lanes[lane]].input_gain


BLIND = Intervention(
    name="blind",
    effect="every receptor reads 0",
    wants=lambda settings, model: wants_input(settings),
    apply=_blind,
    undo=_restore,
)
