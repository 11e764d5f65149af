"""Samples of a network's firing rate, weights, targets and score, at evenly spaced ticks of its trial."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.kernels.spikes import total_activity
from brainless_engine.kernels.synapses import initial_row
from brainless_engine.kernels.tiles import load_row, store_row
from brainless_engine.systems.base import Column, Cost
from brainless_engine.systems.closed_loop.hooks import Frame, Hooks, Setup
from brainless_engine.systems.closed_loop.measures import score_course
from brainless_engine.systems.closed_loop.measures.measure import Measure, Workload
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.network import SCALE, VARIANT, NetworkCode
from brainless_engine.systems.closed_loop.task import MOST_TICKS, Task, WorldCode
from brainless_engine.systems.parameters import Parameter, Settings

PARAMETERS = (
    Parameter("samples", 0, "Evenly spaced samples of firing, weights, targets and score in a trial", 0, 2000),
    Parameter(
        "sample_until",
        0,
        "The tick of the last sample; 0 is the end of the longest possible trial",
        0,
        MOST_TICKS,
        wants=lambda settings: "" if settings["samples"] else "samples above 0",
    ),
    score_course.SAMPLE_SCORE,
)
COLUMNS = (
    Column("firing_rate", list, "spikes per node and frame since the last sample", low=0, high=1, relative_jump=1),
    Column("weight_change", list, "mean distance of a weight from its initial value", low=0),
    Column("mean_target", list, "mean target or excitatory threshold", relative_jump=0.0625),
)


def _columns(model: Model, task: Task, settings: Settings) -> list[Column]:
    """Return `COLUMNS`, with the jump that depends on the model's rule for its weights, and any course of the score."""
    rate, change, target = COLUMNS
    course = [score_course.column(task)] if ticks(task, settings, score_course.NAME) else []
    return [rate, change._replace(relative_jump=model.weight_change_jump), target, *course]


def count(task: Task, settings: Settings) -> int:
    """Count the samples that a trial can take, which is at most one for each tick."""
    return int(settings["samples"] and min(settings["samples"], settings["sample_until"] or task.most_ticks(settings)))


def ticks(task: Task, settings: Settings, quantity: str = "") -> list[int]:
    """List the ticks after which a sample is taken. The score is recorded at only some of them."""
    if not (samples := count(task, settings)):
        return []
    last = settings["sample_until"] or task.most_ticks(settings)
    sampled = [sample * last // samples for sample in range(1, samples + 1)]
    return score_course.window_ends(task, settings, sampled) if quantity == score_course.NAME else sampled


class Samples(NamedTuple):
    """The samples that a loop has taken so far, and the count of spikes towards the next."""

    ticks: Floats  # [cell, sample + 2]: 0, the ticks of its samples, and then 0 again
    values: Floats  # [trial, quantity, sample]
    taken: NDArray[np.int64]  # [trial]: how many samples so far
    spikes: Floats  # [1, lane]: since the last sample
    worlds: NDArray[Any]  # [trial × sample]; empty if the task has no totals to score a window by


def _allocate(setup: Setup) -> Samples:
    planned = [ticks(setup.task, cell) for cell in setup.cells]
    most, trials = max(map(len, planned)), len(setup.trials.worlds)
    return Samples(
        np.array([[0, *each, *[0] * (most + 1 - len(each))] for each in planned], np.float64),
        np.zeros((trials, len(COLUMNS), most)),
        np.zeros(trials, np.int64),
        np.zeros((1, len(setup.trials.lanes))),
        np.zeros(trials * most if setup.task.totals else 0, setup.trials.worlds.dtype),
    )


@compiled
def _reset_count(samples: Samples, now: Frame, lane: int) -> None:
    samples.spikes[0, lane] = 0.0


@compiled
def _count_spikes(samples: Samples, now: Frame) -> None:
    """Count only the nodes that have a target, since it is their firing that homeostasis acts on."""
    store_row(samples.spikes, 0, load_row(samples.spikes, 0) + total_activity(now.spikes, now.body.fed, samples.spikes))


def _hooks(model: NetworkCode, task: WorldCode) -> Hooks:
    weight, frames = model.weight, task.frames

    @compiled
    def sample_if_due(samples: Samples, now: Frame, lane: int) -> None:
        """If the lane's trial is at its next sampling tick, store the three quantities and restart the count."""
        ticks, values, taken, spikes, worlds = samples
        network, trial = now.network, now.trials.lanes[lane]
        cell, number, tick = now.trials.cell[trial], taken[trial], now.trials.worlds[trial].tick
        if tick != ticks[cell, number + 1]:
            return
        slots = network.synapses.slots
        initial = network.synapses.initial[initial_row(network.synapses, network.rules[VARIANT, lane])]
        nodes, change, target = len(now.body.fed.rows), 0.0, 0.0
        for row in now.body.fed.rows:
            target += network.target[row, lane]
        for synapse, slot in enumerate(slots):
            change += abs(weight(network, lane, synapse, now.previous) - initial[slot] * network.rules[SCALE, lane])
        values[trial, 0, number] = spikes[0, lane] / (nodes * frames * (tick - ticks[cell, number]))
        values[trial, 1, number] = change / max(1, len(slots))
        values[trial, 2, number] = target / nodes
        spikes[0, lane] = 0.0
        if len(worlds):
            worlds[trial * values.shape[2] + number] = now.trials.worlds[trial]
        taken[trial] += 1

    return Hooks(started=_reset_count, stepped=_count_spikes, acted=sample_if_due)


def _rows(samples: Samples, setup: Setup) -> dict[str, NDArray[np.object_]]:
    """Give each trial's samples, as far as it got. One that failed, or ended before its first sample, has none."""
    lengths = np.where(np.isnan(setup.trials.scores), 0, samples.taken).tolist()
    return _score_rows(samples, setup) | {
        column.name: np.fromiter(
            (samples.values[trial, place, :length] if length else None for trial, length in enumerate(lengths)), object
        )
        for place, column in enumerate(COLUMNS)
    }


def _score_rows(samples: Samples, setup: Setup) -> dict[str, NDArray[np.object_]]:
    """Give each trial's score in the windows that it reached."""
    task, cells = setup.task, setup.cells
    if not task.totals:
        return {}
    courses = np.full(len(setup.trials.worlds), None)
    worlds = samples.worlds.reshape(len(courses), -1)
    for cell, trials in zip(cells, np.split(np.arange(len(courses)), len(cells)), strict=True):
        if ends := ticks(task, cell, score_course.NAME):
            trials = trials[~np.isnan(setup.trials.scores[trials])]
            at_ends = worlds[np.ix_(trials, np.searchsorted(ticks(task, cell), ends))]
            scores, reached = score_course.window_scores(task, cell, at_ends), np.count_nonzero(at_ends["tick"], axis=1)
            for trial, own, length in zip(trials, scores, reached, strict=True):
                courses[trial] = own[:length] if length else None
    return {score_course.NAME: courses}


def _cost(work: Workload) -> Cost:
    counts = [count(work.task, cell) for cell in work.cells]
    scored = bool(work.task.totals)
    size = 8 * (len(COLUMNS) + scored) * work.trials  # bytes for one sample of each of a cell's trials
    worlds = (
        8 * scored * (work.task.array_size + len(work.task.state) + len(work.task.parameters)) * work.trials
    )  # likewise, while they run
    seconds = 2e-9 * work.model.synapses(work.cells[0]) * work.computed * sum(counts)
    return Cost(seconds, (size + worlds) * len(counts) * max(counts), size * sum(counts))


SAMPLES = Measure(
    parameters=PARAMETERS,
    tick_parameters=("sample_until",),
    asked=lambda settings: settings["samples"] > 0,
    columns=_columns,
    ticks=ticks,
    state=_allocate,
    hooks=_hooks,
    rows=_rows,
    cost=_cost,
)
