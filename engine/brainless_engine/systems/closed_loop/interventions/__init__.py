"""Interventions: changes to the network or the body that begin at a chosen tick and last to the end of the trial."""

from collections.abc import Callable, Sequence

from brainless_engine.systems.closed_loop.interventions.blind import BLIND
from brainless_engine.systems.closed_loop.interventions.freeze_plasticity import FREEZE_PLASTICITY
from brainless_engine.systems.closed_loop.interventions.freeze_weights import FREEZE_WEIGHTS
from brainless_engine.systems.closed_loop.interventions.intervention import Adapting, Intervention
from brainless_engine.systems.closed_loop.interventions.shuffle import SHUFFLE
from brainless_engine.systems.parameters import Parameter, Settings

INTERVENTIONS = (FREEZE_WEIGHTS, FREEZE_PLASTICITY, BLIND, SHUFFLE)  # BrainlessLab's four, in the order that they act


def parameters(plastic: Callable[[Settings], bool], homeostatic: Callable[[Settings], bool]) -> list[Parameter]:
    """Declare them all for a model, given the settings under which its weights adapt and its targets do."""
    return [each.parameter(Adapting(plastic, homeostatic)) for each in INTERVENTIONS]


def used(cells: Sequence[Settings]) -> list[Intervention]:
    return [each for each in INTERVENTIONS if any(cell[each.name] for cell in cells)]


def random_streams(settings: Settings) -> list[str]:
    """Name the random streams that a cell's interventions draw on."""
    return [each.stream for each in used([settings]) if each.stream]
