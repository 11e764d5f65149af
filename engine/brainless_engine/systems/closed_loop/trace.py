"""Records one trial for a replay, in the same loop that runs all trials. docs/replay.md describes the arrays."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Arrays, Progress
from brainless_engine.systems.closed_loop import measures
from brainless_engine.systems.closed_loop.batch import Batch
from brainless_engine.systems.closed_loop.hooks import IDLE
from brainless_engine.systems.closed_loop.loop import Loop
from brainless_engine.systems.closed_loop.measures.levels import keeping_levels
from brainless_engine.systems.closed_loop.measures.tape import Tape, taping
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.task import Task, networked
from brainless_engine.systems.closed_loop.wirings.builder import FileWiring
from brainless_engine.systems.closed_loop.wirings.saving import network_arrays
from brainless_engine.systems.parameters import Settings

MOST_FRAMES = 2_000_000
MOST_SPIKES = 100_000_000  # frames x nodes, a byte each
MOST_WORK = 20_000_000_000  # frames x synapses: minutes, for the largest networks
MOST_IN_ARRAYS = 50_000_000  # ticks x the numbers in a world's arrays
MOST_SAMPLES = 2048  # of the weights and targets, after the initial one
MOST_SYNAPSES = 4096  # whose weights are kept


def most_frames(model: Model, settings: Settings) -> int:
    """Return the length of the longest trial that can be replayed with this network."""
    return int(min(MOST_FRAMES, MOST_SPIKES / settings["nodes"], MOST_WORK / max(1.0, model.synapses(settings))))


def check_length(model: Model, settings: Settings, frames: int) -> None:
    """Refuse to replay a trial that reaches more frames than `most_frames` allows."""
    if frames > (most := most_frames(model, settings)):
        raise BrainlessError(
            f"this trial is too long to replay: it reaches {frames:,} frames, and the limit for its"
            f" {settings['nodes']:,} nodes is {most:,}. A plan with fewer ticks gives the start of the same trial"
        )


def _most_ticks(task: Task, ticks: int) -> int:
    """Return how many ticks of a world there is room to tape, or refuse to replay a trial that ran for more."""
    if ticks > (most := MOST_IN_ARRAYS // max(1, task.array_size)):
        raise BrainlessError(
            f"this trial is too long to replay: it has {ticks:,} ticks, and the limit for its world's arrays is"
            f" {most:,}. A plan with fewer ticks gives the start of the same trial"
        )
    return most


def _taped_arrays(task: Task, settings: Settings, draws: Floats, tape: Tape, ticks: int, score: float) -> Arrays:
    """Return the arrays that every replay has: the score, the spikes, the actions and the world's state."""
    initial = task.worlds([settings])
    task.start(initial[0], draws)
    return {
        "raw": np.array(score),
        "frames_per_tick": np.array(task.frames),
        "spikes": tape.spikes[: ticks * task.frames],
        "effectors": tape.effectors[:ticks],
        **{
            f"world_{name}": np.concatenate([initial[name], tape.worlds[name][:ticks]])
            for name in (*task.state, *task.arrays)
        },
    }


def trace(batch: Batch, ticks: int, progress: Progress) -> Arrays:
    """Run a batch's one trial, which lasted that many ticks in its record, and return its arrays."""
    model, task, settings = batch.model, batch.task, batch.cells[0]
    room = _most_ticks(task, ticks)
    if not networked(settings):
        return _without_network(batch, room)
    check_length(model, settings, expected := ticks * task.frames)
    taped, kept = taping(min(room, -(-most_frames(model, settings) // task.frames))), keeping_levels(model, expected)
    loop, _ = batch.loop([taped, kept, *measures.for_named(measures.scoring(task))])
    samples = _run_sampling(model, loop, batch.lineup.file, lambda frame: progress(min(1.0, frame / expected)))
    frames, levels, groups = int(loop.trials.position[0]), loop.states[kept], model.groups(settings)
    kept_frames = np.arange(0, frames, levels.stride)[: len(levels.receptors)]
    tape, score, wiring = loop.states[taped], loop.trials.scores[0], model.weigh(loop.drawn, settings)
    return {
        **_taped_arrays(task, settings, batch.draws[0], tape, frames // task.frames, score),
        **samples,
        "input_weights": wiring.inputs,
        "effector_nodes": wiring.outputs,
        "groups": np.repeat(list(groups), list(groups.values())),
        "kept_frames": kept_frames,
        "receptors": levels.receptors[: len(kept_frames)],
        "membranes": levels.membranes[: len(kept_frames)],
    }


def _without_network(batch: Batch, room: int) -> Arrays:
    """Return a replay's arrays for a trial of another controller, which has no nodes and no synapses."""
    task, settings = batch.task, batch.cells[0]
    trial = batch.controlled(min(room, task.most_ticks(settings)))
    ticks = int(trial.worlds["tick"][0])
    return {
        **_taped_arrays(task, settings, batch.draws[0], trial.tape, ticks, trial.scores[0]),
        "groups": np.zeros(0, str),
        "sample_frames": np.array([0, ticks * task.frames]),
        "weights": np.zeros((2, 0)),
        "targets": np.zeros((2, 0)),
        "synapses": np.zeros((0, 2), np.int64),
        "synapse_count": np.array(0),
        "input_weights": np.zeros((0, task.receptors)),
        "effector_nodes": np.zeros((0, trial.tape.effectors.shape[1]), np.bool_),
        "kept_frames": np.zeros(0, np.int64),
        "receptors": np.zeros((0, task.receptors)),
        "membranes": np.zeros((0, 0)),
    }


def _run_sampling(model: Model, loop: Loop, file: FileWiring | None, progress: Callable[[int], None]) -> Arrays:
    """Run the loop's one trial, and return its weights and targets over time. `progress` is told the frames run."""
    settings = loop.setup.cells[0]
    synapses, nodes = loop.network.synapses, np.argsort(loop.rows.of(0))  # the node of each row
    pairs = nodes[np.column_stack([synapses.destinations, synapses.sources[synapses.slots]])]
    kept = np.linspace(0, len(pairs) - 1, min(len(pairs), MOST_SYNAPSES)).round().astype(np.intp)

    def weights_of(chosen: NDArray[np.intp]) -> Floats:
        """Return the present weights of these synapses."""
        previous = loop.body.spikes[(loop.trials.position[0] - 2) % len(loop.body.spikes)]
        with np.errstate(all="ignore"):  # a failing trial overflows
            return np.asarray(loop.code.weight(loop.network, 0, chosen, previous), np.float64)

    def sample() -> tuple[int, Floats, Floats]:
        """Return the present frame with its weights and targets."""
        frame = int(loop.trials.position[0])
        progress(frame)
        check_length(model, settings, frame)  # in another environment, a trial can outlast its record
        return frame, weights_of(kept), loop.network.target[loop.rows.of(0), 0].astype(np.float64)

    loop.advance(0)
    samples, stride = [sample()], 1
    while loop.trials.lanes[0] != IDLE:
        if len(samples) > MOST_SAMPLES:
            samples, stride = samples[::2], 2 * stride
        loop.advance(stride)
        samples.append(sample())

    frames, weights, targets = map(np.array, zip(*samples, strict=True))
    return {
        "sample_frames": frames,
        "weights": weights,
        "targets": targets,
        "synapses": pairs[kept],
        "synapse_count": np.array(len(pairs)),
        **network_arrays(model, settings, file, loop.drawn, weights_of(np.arange(len(pairs))), targets[-1]),
    }
