"""A batch: some trials of one block that share a wiring, for the cells of one bundle."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Cell, Column, Rows
from brainless_engine.systems.closed_loop import interventions, measures, streams
from brainless_engine.systems.closed_loop.controllers import ControlledTrials
from brainless_engine.systems.closed_loop.loop import Loop
from brainless_engine.systems.closed_loop.measures.measure import Measure
from brainless_engine.systems.closed_loop.models import MODELS
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.task import Task, distinct, networked
from brainless_engine.systems.closed_loop.tasks import TASKS
from brainless_engine.systems.seeds import Seeds


def task_of(cell: Cell) -> Task:
    """Return a cell's task, or the variant of it that the cell's settings call for."""
    task = TASKS[cell.task_kind]
    return task.variant(cell.settings) or task


def kept_columns(cell: Cell) -> tuple[Column, ...]:
    """List the fields of the world that go into a cell's trial rows, for its task or for its measures."""
    for_measures = (column for measure in measures.used([cell.settings]) for column in measure.kept)
    return tuple(dict.fromkeys((*task_of(cell).kept, *for_measures)))


class Batch:
    """Makes the worlds and the wiring for these trials of these cells, and runs them."""

    def __init__(self, cells: Sequence[Cell], block: int, trials: Sequence[int], seeds: Seeds) -> None:
        self.block, self.trials, self.seeds = block, trials, seeds
        self.first, self.cells = cells[0], [cell.settings for cell in cells]
        self.model, self.task = MODELS[self.first.model_kind], task_of(self.first)
        self._used = {stream for cell in self.cells for stream in streams.used(self.model, cell)}

    def _keys(self, stream: str) -> list[streams.Keys]:
        """Return the stream's keys for each trial, or none if no cell draws on that stream."""
        trials = self.trials if stream in self._used else ()
        return [streams.keys(stream, self.model, self.task, self.cells[0], self.block, trial) for trial in trials]

    def _generators(self, stream: str) -> Iterator[np.random.Generator]:
        return self.seeds.generators(stream, self._keys(stream))

    @cached_property
    def draws(self) -> Floats:
        """The random numbers that make each trial's world, as [trial, draw]."""
        return np.array([self.task.draw(rng, self.cells[0]) for rng in self._generators("world")])

    def wiring(self) -> Wiring:
        keys = streams.keys("construction", self.model, self.task, self.cells[0], self.block, self.trials[0])
        assert self.model.wire
        return self.model.wire(self.seeds.generator("construction", keys), self.cells[0], self.task.receptors)

    def loop(self, taken: Sequence[Measure]) -> tuple[Loop, list[int]]:
        """Build the loop that takes these measures, and return it with each trial's world index.

        Many probes have only a handful of different worlds. Trials that draw the same are the same to the bit, unless
        they also draw noise or a shuffle, so one of them is run for all.
        """
        noise = [self.seeds.seed("drive", keys) for keys in self._keys("drive")]
        random = noise or any(map(interventions.random_streams, self.cells))
        firsts, worlds = distinct(self.trials if random else (row.tobytes() for row in self.draws))
        draws = self.draws[firsts]
        return Loop(self.model, self.task, self.wiring(), self.cells, draws, taken, self._generators, noise), worlds

    def controlled(self, taped: int = 0) -> ControlledTrials:
        """Run the trials of cells whose controllers are not the network, taping the last for up to `taped` ticks."""
        return ControlledTrials(self.task, self.cells, self.draws, lambda: self._generators("control"), taped)

    def rows(self) -> Rows:
        """Run the trials, and return each column as [cell, trial]."""
        if networked(self.cells[0]):
            taken = measures.used(self.cells)
            loop, places = self.loop(taken)
            loop.advance()
            scores, worlds = loop.trials.scores, loop.trials.worlds
            rows = dict[str, Any]()
            for measure in taken:
                rows |= measure.rows(loop.states[measure], loop.setup)
        else:
            done, places = self.controlled(), list(range(len(self.trials)))
            scores, worlds, rows = done.scores, done.worlds, {}
        rows |= {"raw": scores, "tick": worlds["tick"]} | {c.name: worlds[c.name] for c in kept_columns(self.first)}
        return {name: values.reshape(len(self.cells), -1)[:, places] for name, values in rows.items()}
