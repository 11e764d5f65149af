"""The intervention that freezes the weights, while the targets go on adapting."""

from typing import Any

from brainless_engine.kernels.lanes import compiled
from brainless_engine.systems.closed_loop.hooks import Frame
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention, wants_earlier
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.network import ADAPT_WEIGHTS
from brainless_engine.systems.parameters import Settings


def _wants(settings: Settings, model: Model) -> str:
    """Say what the settings lack for this intervention to have an effect, or return "" if they lack nothing."""
    if not model.weights_adapt(settings):
        return "weights that adapt"
    return wants_earlier("freeze_weights", "freeze_plasticity", settings)


@compiled
def _freeze(state: Any, now: Frame, lane: int) -> None:
    now.network.rules[ADAPT_WEIGHTS, lane] = 0.0


@compiled
def _thaw(state: Any, now: Frame, lane: int) -> None:
    now.network.rules[ADAPT_WEIGHTS, lane] = now.network.cells[now.trials.cell[now.trials.lanes[lane]], ADAPT_WEIGHTS]


FREEZE_WEIGHTS = Intervention(
    name="freeze_weights", effect="the weights stop adapting", wants=_wants, perturbs=False, apply=_freeze, undo=_thaw
)
