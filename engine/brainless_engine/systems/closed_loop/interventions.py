"""BrainlessLab's four interventions. Each acts just before its tick is sensed, and lasts to the end of the trial."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.systems.closed_loop.models.model import ADAPT_TARGETS, ADAPT_WEIGHTS
from brainless_engine.systems.closed_loop.tasks.task import MOST_TICKS
from brainless_engine.systems.parameters import Parameter, Settings

NAMES = ("freeze_weights_at", "freeze_plasticity_at", "blind_at", "shuffle_at")
FREEZE_WEIGHTS, FREEZE_PLASTICITY, BLIND, SHUFFLE = range(len(NAMES))


def parameters(plastic: Callable[[Settings], bool], homeostatic: Callable[[Settings], bool]) -> tuple[Parameter, ...]:
    """For a model whose weights, and whose targets, adapt under the settings that these accept."""

    def before(first: str, second: str, settings: Settings) -> str:
        return f"a tick before {second}" if 0 < settings[second] <= settings[first] else ""

    def unlit(settings: Settings) -> str:
        return "" if settings["input_gain"] else "input_gain above 0"

    verbs: dict[str, Callable[[Settings], str]] = {
        "the weights stop adapting": lambda s: (
            before("freeze_weights_at", "freeze_plasticity_at", s) if plastic(s) else "weights that adapt"
        ),
        "weights and targets stop adapting": lambda s: (
            "" if plastic(s) or homeostatic(s) else "weights or targets that adapt"
        ),
        "every receptor reads 0": unlit,
        "the receptors are permuted": lambda s: unlit(s) or before("shuffle_at", "blind_at", s),
    }
    return tuple(
        Parameter(name, 0, f"The tick, counted from 1, from which {effect}; 0 is never", 0, MOST_TICKS, wants=wants)
        for name, (effect, wants) in zip(NAMES, verbs.items(), strict=True)
    )


class Schedule(NamedTuple):
    starts: Floats  # [cell, verb]: the ticks that pass before it acts. Empty if no cell has any
    orders: NDArray[np.int64]  # [world, receptor]: the receptor whose value a shuffle gives it
    sensed: Floats  # [receptor]: scratch


def schedule(cells: Sequence[Settings], orders: Sequence[NDArray[np.int64]], receptors: int) -> Schedule:
    starts = np.array([[cell[name] - 1.0 if cell[name] else math.inf for name in NAMES] for cell in cells])
    return Schedule(
        starts if np.isfinite(starts).any() else starts[:0],
        np.array(orders, np.int64).reshape(-1, receptors),
        np.zeros(receptors),
    )


@compiled
def intervene(schedule: Schedule, network: Any, body: Any, lane: int, cell: int, world: int, tick: float) -> None:
    """For a lane that has just sensed, after `tick` whole ticks."""
    starts, orders, sensed = schedule
    if tick >= min(starts[cell, FREEZE_WEIGHTS], starts[cell, FREEZE_PLASTICITY]):
        network.rules[ADAPT_WEIGHTS, lane] = 0.0
    if tick >= starts[cell, FREEZE_PLASTICITY]:
        network.rules[ADAPT_TARGETS, lane] = 0.0
    if tick >= starts[cell, BLIND]:
        body.gain[0, lane] = 0.0
    elif tick >= starts[cell, SHUFFLE]:
        for receptor in range(len(sensed)):
            sensed[receptor] = body.receptors[orders[world, receptor], lane]
        for receptor in range(len(sensed)):
            body.receptors[receptor, lane] = sensed[receptor]
