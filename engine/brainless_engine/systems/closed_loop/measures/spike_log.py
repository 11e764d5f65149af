"""Logs a stretch of frames as the loop runs, and turns them into the named measures of spikes and final weights.

The loop only copies each frame, so all these measures share one set of hooks. Between stretches, `tally.py` sums the
frames for the cheap ones. A trial's whole trains are kept only for a measure that is written in Python.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled
from brainless_engine.kernels.spikes import WORD, words
from brainless_engine.systems.base import Cost
from brainless_engine.systems.closed_loop.hooks import Frame, Hooks, Setup
from brainless_engine.systems.closed_loop.measures.firing import PARTICIPATION_RATIO
from brainless_engine.systems.closed_loop.measures.measure import Buffered, Measure, Workload
from brainless_engine.systems.closed_loop.measures.named import NamedMeasure
from brainless_engine.systems.closed_loop.measures.tally import BEGIN, END, LANE, Tally, tallier
from brainless_engine.systems.closed_loop.measures.trial import Trial
from brainless_engine.systems.closed_loop.network import NetworkCode
from brainless_engine.systems.closed_loop.task import WorldCode
from brainless_engine.systems.shadowing import for_plugin

STRETCH = 4096  # frames that are logged at once, at most
LOG_BYTES = 2**22  # a large network has a shorter stretch, which fits in this
FINAL_BYTES = 2**24  # for the weights of the trials that end within a stretch
NEVER = sys.maxsize
SCORE = "raw"  # a measure of this name gives the trial its score


class Log(NamedTuple):
    frames: NDArray[Any]  # [frame of the stretch, word], or [frame of the stretch, node × lane] if graded
    first: NDArray[np.int64]  # [1]: the frame at which the stretch began
    unscored: NDArray[np.int64]  # [cell]: the frames of its warm-up
    spans: NDArray[np.int64]  # [trial, 3], as `tally.py` has them
    ended: NDArray[np.int64]  # how many trials have ended within the stretch, and then those trials
    weights: Floats  # [one of those, synapse]; empty if no measure reads them
    targets: Floats  # [one of those, node]


@compiled
def _start_span(log: Log, now: Frame, lane: int) -> None:
    trial = now.trials.lanes[lane]
    log.spans[trial, LANE], log.spans[trial, BEGIN] = lane, now.clock + log.unscored[now.trials.cell[trial]]


@compiled
def _copy_frame(log: Log, now: Frame) -> None:
    frame = np.uint64(now.clock - log.first[0])
    for place in range(log.frames.shape[1]):
        log.frames[frame, place] = now.spikes[place]


def _hooks(model: NetworkCode, task: WorldCode) -> Hooks:
    weight = model.weight

    @compiled
    def end_span(log: Log, now: Frame, lane: int) -> None:
        trial, place = now.trials.lanes[lane], log.ended[0]
        log.spans[trial, END] = now.clock + 1
        if len(log.weights):
            log.ended[0], log.ended[place + 1] = place + 1, trial
            for synapse in range(log.weights.shape[1]):
                log.weights[place, synapse] = weight(now.network, lane, synapse, now.previous)
            for node, row in enumerate(now.body.fed.rows):
                log.targets[place, node] = now.network.target[row, lane]

    return Hooks(started=_start_span, stepped=_copy_frame, ended=end_span)


class Reader(Buffered):
    """Owns one loop's log, empties it after each stretch, and holds the measures of the trials that have ended."""

    def __init__(self, measures: Sequence[NamedMeasure], setup: Setup) -> None:
        self.setup, self.rows, self.graded = setup, setup.rows.of(0), setup.rows.layout.graded
        self.computed = [each for each in measures if each.compute]
        self.keeps_trains = any(each.source == "spikes" for each in measures)
        trials, lanes, nodes = len(setup.trials.worlds), len(setup.trials.lanes), len(self.rows)
        width, synapses = lanes * (nodes if self.graded else words(nodes)), len(setup.network.synapses.slots)
        logged = max(WORD, min(STRETCH, LOG_BYTES // (8 * width) // WORD * WORD))
        # A lane ends at most one trial in a tick, so a short enough stretch cannot overfill the room for weights.
        room = min(trials, max(lanes, FINAL_BYTES // (8 * (synapses + nodes)))) if self.computed else 0
        self.stretch = min(logged, room // lanes * setup.task.frames) if 0 < room < trials else logged
        self.state = Log(
            frames=np.empty((logged, width), np.float64 if self.graded else np.int64),
            first=np.zeros(1, np.int64),
            unscored=np.array([cell.get("warmup", 0) * setup.task.frames for cell in setup.cells], np.int64),
            spans=np.full((trials, 3), NEVER, np.int64),
            ended=np.zeros(1 + room, np.int64),
            weights=np.empty((room, synapses)),
            targets=np.empty((room, nodes)),
        )
        longest = max(map(setup.task.most_ticks, setup.cells)) * setup.task.frames
        self.tally = Tally.blank(trials, lanes, nodes, longest, logged, PARTICIPATION_RATIO in measures)
        self.values = {
            each.column.name: np.full(trials, np.nan) if each.compute else self.tally.found[each.name]
            for each in measures
        }
        if SCORE in self.values:
            self.values[SCORE] = setup.trials.scores
        self._pieces: dict[int, list[tuple[NDArray[Any], slice]]] = defaultdict(list)  # of each running trial's trains

    def drain(self) -> None:
        """Take in the frames that have been logged since the last call."""
        log, (last, started) = self.state, self.setup.trials.position.tolist()
        first, spans = int(log.first[0]), log.spans[:started]
        tallier(self.graded)(self.tally, log.frames, spans, first, last)
        if self.keeps_trains:
            begins, ends = np.maximum(spans[:, BEGIN], first) - first, np.minimum(spans[:, END], last) - first
            for trial in np.flatnonzero(begins < ends).tolist():
                self._pieces[trial].append(self._piece(int(spans[trial, LANE]), int(begins[trial]), int(ends[trial])))
        for place, trial in enumerate(log.ended[1 : 1 + log.ended[0]].tolist()):
            self._compute(trial, log.weights[place], log.targets[place])
        log.first[0], log.ended[0] = last, 0

    def _piece(self, lane: int, begin: int, end: int) -> tuple[NDArray[Any], slice]:
        """Copy a lane's trains out of the stretch, which is transposed by now. Return them, and the frames to keep."""
        frames = self.state.frames
        if self.graded:
            return frames[begin:end].T.copy(), slice(None)
        word, bit = np.divmod(self.rows[:, None].astype(np.intp) * len(self.setup.trials.lanes) + lane, WORD)
        groups = np.arange(begin - begin % WORD, end, WORD)
        return frames[groups + bit, word], slice(begin % WORD, begin % WORD + end - begin)

    def _trains(self, pieces: list[tuple[NDArray[Any], slice]]) -> NDArray[Any]:
        def unpacked(piece: NDArray[Any]) -> NDArray[Any]:
            return piece if self.graded else np.unpackbits(piece.view(np.uint8), 1, bitorder="little").view(np.bool_)

        return np.hstack([unpacked(piece)[:, kept] for piece, kept in pieces])

    def _compute(self, trial: int, weights: Floats, targets: Floats) -> None:
        """Give a trial that has ended to the measures that are written in Python, unless it failed or had no score."""
        trials, synapses, pieces = self.setup.trials, self.setup.network.synapses, self._pieces.pop(trial, [])
        if math.isnan(trials.scores[trial]) or self.state.spans[trial, BEGIN] >= self.state.spans[trial, END]:
            return
        nodes = np.argsort(self.rows)
        ends = nodes[synapses.destinations], nodes[synapses.sources[synapses.slots]]
        settings, draws = self.setup.cells[trials.cell[trial]], trials.draws[trials.number[trial]]
        ended = Trial(for_plugin(settings), draws, partial(self._trains, pieces), ends, weights, targets)
        for each in self.computed:
            assert each.compute
            value = each.compute(ended)
            self.values[each.column.name][trial] = value if math.isfinite(value) else math.nan


def _cost(measures: Sequence[NamedMeasure], work: Workload) -> Cost:
    """Estimate the log and the tally, and add what each measure declares."""
    first, task, lanes = work.cells[0], work.task, 8 if work.model.step else 16
    nodes, synapses = first["nodes"], work.model.synapses(first)
    lengths = [task.usual_ticks(cell) * task.frames for cell in work.cells]
    each = (
        8e3 + frames * (14 + nodes / 8) + sum(measure.nanoseconds(frames, nodes, synapses) for measure in measures)
        for frames in lengths
    )
    longest = max(map(task.most_ticks, work.cells)) * task.frames
    memory = LOG_BYTES + 8 * lanes * (longest + (nodes**2 if PARTICIPATION_RATIO in measures else 0))
    if any(measure.compute for measure in measures):
        memory += FINAL_BYTES + 8 * lanes * synapses + 20 * nodes**2
    if any(measure.source == "spikes" for measure in measures):
        memory += (32 if work.model.step else 12) * longest * nodes
    return Cost(1e-9 * work.computed * sum(each), int(memory))


def logging(measures: Sequence[NamedMeasure]) -> Measure:
    """Declare what the loop records for these named measures."""
    return Measure(
        state=partial(Reader, measures),
        hooks=_hooks,
        one_by_one=any(each.source == "spikes" for each in measures),  # graded trains take 64 times the room of bits
        rows=lambda reader, setup: reader.values,
        cost=partial(_cost, measures),
    )
