"""Interventions: changes to the network or the body that begin at a chosen tick, and may end at another."""

from collections.abc import Sequence

from brainless_engine.systems.base import Period
from brainless_engine.systems.closed_loop.interventions.blind import BLIND
from brainless_engine.systems.closed_loop.interventions.freeze_plasticity import FREEZE_PLASTICITY
from brainless_engine.systems.closed_loop.interventions.freeze_weights import FREEZE_WEIGHTS
from brainless_engine.systems.closed_loop.interventions.intervention import Intervention
from brainless_engine.systems.closed_loop.interventions.lesion import LESION
from brainless_engine.systems.closed_loop.interventions.sensor_loss import SENSOR_LOSS
from brainless_engine.systems.closed_loop.interventions.sensor_noise import SENSOR_NOISE
from brainless_engine.systems.closed_loop.interventions.shuffle import SHUFFLE
from brainless_engine.systems.closed_loop.interventions.swap import SWAP
from brainless_engine.systems.closed_loop.task import networked
from brainless_engine.systems.parameters import Settings

# In the order that they act, so a lost sensor has no noise. The first four are BrainlessLab's.
INTERVENTIONS = (FREEZE_WEIGHTS, FREEZE_PLASTICITY, BLIND, SHUFFLE, SENSOR_NOISE, SENSOR_LOSS, LESION, SWAP)


def used(cells: Sequence[Settings]) -> list[Intervention]:
    """List the interventions that any of these cells asks for."""
    return [each for each in INTERVENTIONS if any(map(each.acts, cells))]


def periods(settings: Settings) -> list[Period]:
    """List when each of a cell's interventions holds. A controller in the network's place has none."""
    own = used([settings]) if networked(settings) else []
    return [Period(each.name, settings[each.at], settings[each.until]) for each in own]


def random_streams(settings: Settings) -> list[str]:
    """Name the random streams that a cell's interventions draw on."""
    return [each.stream for each in INTERVENTIONS if each.stream and each.acts(settings)]
