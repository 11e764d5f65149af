"""The intervention that freezes both the weights and the targets."""

from typing import Any

from brainless_engine.kernels.lanes import compiled
from brainless_engine.systems.closed_loop.hooks import Frame
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.network import ADAPT_TARGETS, ADAPT_WEIGHTS
from brainless_engine.systems.parameters import Settings


def _wants(settings: Settings, model: Model) -> str:
    """Say what the settings lack for this intervention to have an effect, or return "" if they lack nothing."""
    return "" if model.weights_adapt(settings) or model.targets_adapt(settings) else "weights or targets that adapt"


@compiled
def _freeze(state: Any, now: Frame, lane: int) -> None:
    now.network.rules[ADAPT_WEIGHTS, lane] = 0.0
    now.network.rules[ADAPT_TARGETS, lane] = 0.0


@compiled
def _thaw(state: Any, now: Frame, lane: int) -> None:
    own = now.network.cells[now.trials.cell[now.trials.lanes[lane]]]
    now.network.rules[ADAPT_WEIGHTS, lane] = own[ADAPT_WEIGHTS]
    now.network.rules[ADAPT_TARGETS, lane] = own[ADAPT_TARGETS]


FREEZE_PLASTICITY = Intervention(
    name="freeze_plasticity",
    effect="weights and targets stop adapting",
    wants=_wants,
    perturbs=False,
    apply=_freeze,
    undo=_thaw,
)
