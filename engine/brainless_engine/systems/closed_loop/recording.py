"""Optional samples of a network's course, taken while its trial runs. They read the state and never change it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, allocate, compiled, load, store
from brainless_engine.systems.base import Column
from brainless_engine.systems.closed_loop.models.model import SCALE, Model
from brainless_engine.systems.closed_loop.tasks.task import MOST_TICKS, Task
from brainless_engine.systems.parameters import Parameter, Settings

PARAMETERS = (
    Parameter("samples", 0, "Evenly spaced samples of firing, weights and targets to record in a trial", 0, 2000),
    Parameter(
        "sample_until",
        0,
        "The tick of the last sample; 0 is the end of the longest possible trial",
        0,
        MOST_TICKS,
        wants=lambda settings: "" if settings["samples"] else "samples above 0",
    ),
)
COLUMNS = (
    Column("firing_rate", list, "spikes per node and frame since the last sample", low=0, high=1, relative_jump=1),
    Column("weight_change", list, "mean distance of a weight from its initial value", low=0),
    Column("mean_target", list, "mean target or excitatory threshold", relative_jump=0.0625),
)


def declared(model: Model) -> list[Column]:
    """`COLUMNS`, with the jump that depends on the model's rule for its weights."""
    rate, change, target = COLUMNS
    return [rate, change._replace(relative_jump=model.weight_change_jump), target]


def count(task: Task, settings: Settings) -> int:
    """At most one for each tick."""
    return int(settings["samples"] and min(settings["samples"], settings["sample_until"] or task.most_ticks(settings)))


def ticks(task: Task, settings: Settings) -> list[int]:
    """Those after which a sample is taken."""
    if not (samples := count(task, settings)):
        return []
    last = settings["sample_until"] or task.most_ticks(settings)
    return [sample * last // samples for sample in range(1, samples + 1)]


class Recorder(NamedTuple):
    ticks: Floats  # [cell, sample + 2]: 0, the ticks of its samples, and then 0 again. Empty if no cell has any
    values: Floats  # [trial, quantity, sample]
    taken: NDArray[np.int64]  # [trial]
    spikes: Floats  # [1, lane]: since the last sample
    weights: Floats  # [synapse]: scratch


def recorder(task: Task, cells: Sequence[Settings], worlds: int, synapses: int, width: int) -> Recorder:
    """For a trial of each cell in each of that many worlds."""
    planned = [ticks(task, cell) for cell in cells]
    most, trials = max(map(len, planned)), len(cells) * worlds
    table = np.array([[0, *each, *[0] * (most + 1 - len(each))] for each in planned], np.float64)
    return Recorder(
        table if most else table[:0],
        np.zeros((trials, len(COLUMNS), most)),
        np.zeros(trials, np.int64),
        allocate(1, width),
        np.zeros(synapses),
    )


def columns(recorder: Recorder, scores: Floats) -> dict[str, list[Floats | None]]:
    """Each trial's samples, as far as it got. One that failed, or ended before its first sample, has none."""
    lengths = np.where(np.isnan(scores), 0, recorder.taken).tolist()
    return {
        column.name: [
            recorder.values[trial, place, :length] if length else None for trial, length in enumerate(lengths)
        ]
        for place, column in enumerate(COLUMNS if len(recorder.ticks) else ())
    }


@compiled
def count_spikes(recorder: Recorder, network: Any, spikes: Floats) -> None:
    """Of the nodes that have a target, since it is their firing that homeostasis acts on."""
    total = load(recorder.spikes, 0)
    for node in range(len(network.target)):
        total = total + load(spikes, node)
    store(recorder.spikes, 0, total)


@compiled
def due(recorder: Recorder, cell: int, trial: int, tick: float) -> bool:
    return bool(len(recorder.ticks) and tick == recorder.ticks[cell, recorder.taken[trial] + 1])


@compiled
def sample(recorder: Recorder, network: Any, lane: int, cell: int, trial: int, frames: int) -> None:
    """For a lane whose weights are in `recorder.weights`, and that runs that many frames in a tick."""
    ticks, values, taken, spikes, weights = recorder
    number, nodes, change, target = taken[trial], len(network.target), 0.0, 0.0
    for synapse in range(len(weights)):
        change += abs(weights[synapse] - network.synapses.weights[synapse] * network.rules[SCALE, lane])
    for node in range(nodes):
        target += network.target[node, lane]
    values[trial, 0, number] = spikes[0, lane] / (nodes * frames * (ticks[cell, number + 1] - ticks[cell, number]))
    values[trial, 1, number] = change / max(1, len(weights))
    values[trial, 2, number] = target / nodes
    spikes[0, lane] = 0.0
    taken[trial] += 1
