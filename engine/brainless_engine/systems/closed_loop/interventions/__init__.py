"""Interventions: changes to the network or the body that begin at a chosen tick and last to the end of the trial."""

from collections.abc import Sequence

from brainless_engine.systems.closed_loop.interventions.blind import BLIND
from brainless_engine.systems.closed_loop.interventions.freeze_plasticity import FREEZE_PLASTICITY
from brainless_engine.systems.closed_loop.interventions.freeze_weights import FREEZE_WEIGHTS
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention
from brainless_engine.systems.closed_loop.interventions.shuffle import SHUFFLE
from brainless_engine.systems.parameters import Settings

INTERVENTIONS = (FREEZE_WEIGHTS, FREEZE_PLASTICITY, BLIND, SHUFFLE)  # BrainlessLab's four, in the order that they act


def used(cells: Sequence[Settings]) -> list[Intervention]:
    """List the interventions that any of these cells sets a tick for."""
    return [each for each in INTERVENTIONS if any(cell[each.name] for cell in cells)]


def random_streams(settings: Settings) -> list[str]:
    """Name the random streams that a cell's interventions draw on."""
    return [each.stream for each in used([settings]) if each.stream]
