"""Runs one block: a draw of the loop, with its own digits or untrained weights, and its own input spikes."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from brainless_engine.systems.base import Arrays, Cell, Column, Rows
from brainless_engine.systems.ping import digits, forward, kinds, rhythm, training
from brainless_engine.systems.ping.images import Part
from brainless_engine.systems.ping.network import (
    Network,
    Spikes,
    Weights,
    assemble,
    draw_loop,
    draw_spikes,
    draw_weights,
    steps_of,
    timed,
)
from brainless_engine.systems.preparations import Preparation
from brainless_engine.systems.seeds import Seeds

T = TypeVar("T")
# docs/ping.md gives the coverage that was measured with these jumps.
E_RATE = Column("e_rate", float, "rate of the E cells in Hz", outcome=True, low=0, jump=0.1, relative_jump=0.05)
I_RATE = Column("i_rate", float, "rate of the I cells in Hz", outcome=True, low=0, jump=0.5, relative_jump=0.1)
# The spectrum of few trials now and then peaks at the second harmonic.
GAMMA = Column(
    "gamma_hz", float, "frequency of the rhythm in Hz", outcome=True, low=0, trial_jump=100, relative_jump=0.05
)
RHYTHM = Column("rhythm", float, "rhythm contrast", outcome=True, low=0, high=1, jump=0.1)
ACCURACY = Column("raw", float, "accuracy", outcome=True, low=0, high=1, jump=0.05, trial_jump=1)
ACTIVITY = (
    E_RATE,
    I_RATE,
    GAMMA,
    RHYTHM,
    Column("spectrum", bytes, "In a block's first trial: the block's mean spectrum, as float32"),
)
DRIVEN = (E_RATE._replace(name="raw"), *ACTIVITY)
SCORED = (
    ACCURACY,
    *ACTIVITY,
    Column("digit", int, "The digit's place in its part of the data, from 0"),
    Column(
        "label", int, "Its class; if classes have names, its place among them in alphabetical order, from 0", drawn=True
    ),
    Column("answer", int, "The class that the network gave"),
)


def scored(cell: Cell) -> bool:
    """Whether a cell's trials classify digits."""
    return cell.task_kind == kinds.MNIST.name


def trained(cell: Cell) -> bool:
    """Whether a cell uses trained weights."""
    return cell.task_kind != kinds.DRIVE.name


def training_of(cell: Cell, seeds: Seeds, block: int) -> Preparation:
    """Return the training that a block of a cell uses, which is its own or one that all blocks share."""
    return training.preparation(cell.settings, seeds, block if cell.settings["trainings"] == "per_block" else None)


def streams(cell: Cell, block: int, trial: int) -> Mapping[str, Sequence[str | int]]:
    """Return the keys of a trial's random streams: the loop, the input spikes, and any untrained weights."""
    keys = {"ping-loop": (block,), "ping-spikes": (cell.task_kind, block, trial)}
    return keys if trained(cell) else keys | {"ping-weights": (block,)}


class Block:
    """Runs cells on one block. Cells that would make the same random draw share it, which saves time."""

    def __init__(self, number: int, seeds: Seeds, prepared: Mapping[str, bytes]) -> None:
        self.number, self.seeds, self.prepared = number, seeds, prepared
        self._latest: dict[tuple[str, int], tuple[Hashable, Any]] = {}

    def _draw_or_reuse(self, cell: Cell, stream: str, trial: int, given: Hashable, draw: Callable[[Any], T]) -> T:
        """Return a stream's latest draw if it was made for the same `given` settings, and otherwise draw again."""
        if (stream, trial) not in self._latest or self._latest[stream, trial][0] != given:
            rng = self.seeds.generator(stream, streams(cell, self.number, trial)[stream])
            self._latest[stream, trial] = given, draw(rng)
        drawn: T = self._latest[stream, trial][1]
        return drawn

    def _weights(self, cell: Cell) -> Weights:
        """Return the input and readout weights: those of the cell's training, or else a fresh draw for this block."""
        if trained(cell):
            return training.load(self.prepared[training_of(cell, self.seeds, self.number).file]).weights
        settings = cell.settings
        given = settings["inputs"], *(settings[p.name] for p in kinds.START)
        return self._draw_or_reuse(
            cell, "ping-weights", 0, given, lambda rng: draw_weights(rng, settings["inputs"], settings)
        )

    def network(self, cell: Cell) -> Network:
        """Build a cell's network for this block, from its weights and this block's draw of the loop."""
        settings = cell.settings
        given = settings["e_cells"], settings["i_cells"], settings["loop_sparsity"]
        loop = self._draw_or_reuse(cell, "ping-loop", 0, given, lambda rng: draw_loop(rng, settings))
        return assemble(self._weights(cell), loop, settings)

    def data(self, cell: Cell) -> digits.Digits:
        return digits.load(self.prepared[digits.preparation(cell.settings, self.seeds).file])

    def shown(self, cell: Cell, trials: Sequence[int]) -> Part:
        """Return the digit that each of these trials is shown."""
        data = self.data(cell)
        return data.score.take([digits.dealt(data, cell.settings, self.number, trial) for trial in trials])

    def spikes(self, cell: Cell, trial: int, shown: Part | None, place: int) -> Spikes:
        """Draw a trial's input spikes: for the digit at `place` in `shown`, or at full rate if there is no digit."""
        settings, rate = cell.settings, cell.settings["input_rate"]
        if shown:
            levels = shown.images[place]
        else:
            inputs = self.data(cell).train.images.shape[1] if trained(cell) else settings["inputs"]
            levels = np.full(inputs, 255, np.uint8)
        given = levels.tobytes(), rate, settings["duration"], settings["dt"]
        return self._draw_or_reuse(
            cell, "ping-spikes", trial, given, lambda rng: draw_spikes(rng, levels, rate, settings)
        )

    def rows(self, cell: Cell, trials: int) -> Rows:
        """Run a cell's trials and return their rows. The rhythm is measured over all of them, so each has the same."""
        network, steps, duration = self.network(cell), steps_of(cell.settings), cell.settings["duration"]
        activity = forward.activity(network, steps)  # each trial overwrites it
        shown = self.shown(cell, range(trials)) if scored(cell) else None
        volleys = np.zeros((trials, steps), np.int64)  # how many E cells fire in each step
        rates, answers = np.zeros((2, trials)), np.zeros(trials, np.int64)
        for trial in range(trials):
            forward.run(network, self.spikes(cell, trial, shown, trial), activity)
            volleys[trial], answers[trial] = np.diff(activity.e.starts), activity.logits.argmax()
            rates[:, trial] = forward.rates(network, activity, duration)
        contrast, gamma, power = rhythm.measure(volleys, network.e.cells, duration)
        rows = {
            "raw": (answers == shown.labels).astype(float) if shown else rates[0],
            "e_rate": rates[0],
            "i_rate": rates[1],
            "gamma_hz": np.full(trials, gamma),
            "rhythm": np.full(trials, contrast),
            "spectrum": np.array([power.astype("<f4").tobytes(), *[None] * (trials - 1)], object),
            "error": np.full(trials, "", object),
        }
        if not shown:
            return rows
        numbers = self.data(cell).numbers
        return rows | {"digit": shown.indices, "label": numbers[shown.labels], "answer": numbers[answers]}

    def trace(self, cell: Cell, trial: int) -> Arrays:
        """Run one trial, and return its spikes, potentials, conductances and readout for a replay."""
        network, steps = self.network(cell), steps_of(cell.settings)
        activity, shown = forward.activity(network, steps), self.shown(cell, [trial]) if scored(cell) else None
        states = forward.traced(network, spikes := self.spikes(cell, trial, shown, 0), activity)
        e_rate, i_rate = forward.rates(network, activity, cell.settings["duration"])
        input_steps, input_sources = timed(spikes)
        arrays: Arrays = {
            "raw": float(activity.logits.argmax() == shown.labels[0]) if shown else e_rate,
            "e_rate": e_rate,
            "i_rate": i_rate,
            "dt": cell.settings["dt"],
            "input_steps": input_steps,
            "input_sources": input_sources,
            "e_spikes": forward.raster(network.e, activity.e),
            "i_spikes": forward.raster(network.i, activity.i),
            **states,
        }
        if shown:
            data, label = self.data(cell), shown.labels[0]
            arrays |= {"image": shown.images.reshape(data.shape), "digit": shown.indices[0]}
            arrays |= {"label": data.numbers[label], "answer": data.numbers[activity.logits.argmax()]}
            arrays |= {"classes": [str(each) for each in data.classes], "label_name": str(data.classes[label])}
            arrays |= {"readout": activity.readout.reshape(steps, -1)[:, : network.classes], "logits": activity.logits}
        return {name: np.array(value) for name, value in arrays.items()}
