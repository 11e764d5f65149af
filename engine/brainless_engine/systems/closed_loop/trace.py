"""Records one trial for a replay, in the same loop that runs all trials. docs/replay.md describes the arrays."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Arrays
from brainless_engine.systems.closed_loop.controllers import ControlledTrials
from brainless_engine.systems.closed_loop.hooks import IDLE
from brainless_engine.systems.closed_loop.loop import Loop
from brainless_engine.systems.closed_loop.measures.tape import Tape
from brainless_engine.systems.closed_loop.model import Model
from brainless_engine.systems.closed_loop.task import Task
from brainless_engine.systems.closed_loop.wirings.builder import FileWiring
from brainless_engine.systems.closed_loop.wirings.saving import network_arrays
from brainless_engine.systems.parameters import Settings

MOST_FRAMES = 2_000_000
MOST_SPIKES = 100_000_000  # frames x nodes, a byte each
MOST_WORK = 20_000_000_000  # frames x synapses: minutes, for the largest networks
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


def _taped_arrays(task: Task, settings: Settings, draws: Floats, tape: Tape, ticks: int, score: float) -> Arrays:
    """Return the arrays that every replay has: the score, the spikes, the actions and the world's state."""
    initial = task.worlds([settings])
    task.start(initial[0], draws)
    return {
        "raw": np.array(score),
        "frames_per_tick": np.array(task.frames),
        "spikes": tape.spikes[: ticks * task.frames],
        "effectors": tape.effectors[:ticks],
        **{f"world_{name}": np.append(initial[name], tape.worlds[name][:ticks]) for name in task.state},
    }


def without_network(task: Task, settings: Settings, draws: Floats, trial: ControlledTrials) -> Arrays:
    """Return a replay's arrays for a trial of another controller, which has no nodes and no synapses."""
    ticks = int(trial.worlds["tick"][0])
    return {
        **_taped_arrays(task, settings, draws, trial.tape, ticks, trial.scores[0]),
        "groups": np.zeros(0, str),
        "sample_frames": np.array([0, ticks * task.frames]),
        "weights": np.zeros((2, 0)),
        "targets": np.zeros((2, 0)),
        "synapses": np.zeros((0, 2), np.int64),
        "synapse_count": np.array(0),
    }


def trace(model: Model, loop: Loop, tape: Tape, file: FileWiring | None, progress: Callable[[int], None]) -> Arrays:
    """Run the loop's one trial, which fills `tape`, and return its arrays. `progress` is told the frames run."""
    task, settings = loop.setup.task, loop.setup.cells[0]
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
    ticks, groups = frames[-1] // task.frames, model.groups(settings)
    return {
        **_taped_arrays(task, settings, loop.trials.draws[0], tape, ticks, loop.trials.scores[0]),
        "groups": np.repeat(list(groups), list(groups.values())),
        "sample_frames": frames,
        "weights": weights,
        "targets": targets,
        "synapses": pairs[kept],
        "synapse_count": np.array(len(pairs)),
        **network_arrays(model, settings, file, loop.drawn, weights_of(np.arange(len(pairs))), targets[-1]),
    }
