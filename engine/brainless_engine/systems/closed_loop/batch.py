"""A batch: some trials of one block that share a wiring, for the cells of one lineup."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice, product
from typing import Any

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Rows
from brainless_engine.systems.closed_loop import streams
from brainless_engine.systems.closed_loop.controllers import ControlledTrials
from brainless_engine.systems.closed_loop.lineup import Lineup
from brainless_engine.systems.closed_loop.loop import Loop
from brainless_engine.systems.closed_loop.measures.measure import Measure
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.task import distinct, networked
from brainless_engine.systems.closed_loop.wirings.builder import build
from brainless_engine.systems.seeds import Seeds

Seeded = Mapping[str, Iterator[np.random.Generator]]


class Batch:
    """Makes the worlds and the wiring for these trials of these cells, and runs them.

    `seeded` may have, for the streams "world" and "construction", an iterator whose next generators are this batch's.
    """

    def __init__(
        self, lineup: Lineup, block: int, trials: Sequence[int], seeds: Seeds, seeded: Seeded | None = None
    ) -> None:
        self.lineup, self.block, self.trials, self.seeds, self._seeded = lineup, block, trials, seeds, seeded or {}
        self.model, self.task, self.cells = lineup.model, lineup.task, lineup.cells

    def _keys(self, stream: str) -> list[streams.Keys]:
        """Return the stream's keys for each trial, or none if no cell draws on that stream."""
        trials = self.trials if stream in self.lineup.streams else ()
        return [streams.keys(stream, self.model, self.task, self.cells[0], self.block, trial) for trial in trials]

    def _generators(self, stream: str) -> Iterator[np.random.Generator]:
        if stream in self._seeded:
            return islice(self._seeded[stream], len(self.trials))
        return self.seeds.generators(stream, self._keys(stream))

    @cached_property
    def draws(self) -> Floats:
        """The random numbers that make each trial's world, as [trial, draw]."""
        return np.array([self.task.draw(rng, self.cells[0]) for rng in self._generators("world")])

    def wiring(self) -> Wiring:
        """Return the wiring with the first cell's weights."""
        return self.model.weigh(self._drawn, self.cells[0])

    @cached_property
    def _drawn(self) -> Wiring:
        """The wiring as it is drawn from its random stream, before `Model.weigh` gives the weights their values."""
        keys = streams.keys("construction", self.model, self.task, self.cells[0], self.block, self.trials[0])

        def generator(*part: str) -> np.random.Generator:
            if part or "construction" not in self._seeded:
                return self.seeds.generator("construction", (*keys, *part))
            return next(self._seeded["construction"])

        return build(self.model, self.task, self.cells[0], self.lineup.file, generator)

    def loop(self, taken: Sequence[Measure], one_by_one: bool = False) -> tuple[Loop, list[int]]:
        """Build the loop that takes these measures, and return it with each trial's world index.

        Many probes have only a handful of different worlds. Trials that draw the same are the same to the bit, unless
        they also draw noise or a shuffle, so one of them is run for all.
        """
        noise = [self.seeds.seed("drive", keys) for keys in self._keys("drive")]
        random = noise or any(each.stream for each in self.lineup.interventions)
        firsts, worlds = distinct(self.trials if random else (row.tobytes() for row in self.draws))
        draws = self.draws[firsts]
        return Loop(self.lineup, self._drawn, draws, taken, self._generators, noise, one_by_one), worlds

    def _finished_loop(self) -> tuple[Loop, list[int]]:
        """Run the loop. If a model fails in translation, its own code is run, since only that can say why."""
        loop, worlds = self.loop(self.lineup.measures)
        if loop.code is self.lineup.code.side_by_side:
            with suppress(BrainlessError):
                loop.advance()
                if not np.isnan(loop.trials.scores).any():
                    return loop, worlds
            loop, worlds = self.loop(self.lineup.measures, one_by_one=True)
        loop.advance()
        return loop, worlds

    def controlled(self, taped: int = 0) -> ControlledTrials:
        """Run the trials of cells whose controllers are not the network, taping the last for up to `taped` ticks."""
        return ControlledTrials(self.task, self.cells, self.draws, lambda: self._generators("control"), taped)

    def rows(self) -> Rows:
        """Run the trials, and return each column as [cell, trial]."""
        if networked(self.cells[0]):
            loop, places = self._finished_loop()
            scores, worlds = loop.trials.scores, loop.trials.worlds
            rows = dict[str, Any]()
            for measure in self.lineup.measures:
                rows |= measure.rows(loop.states[measure], loop.setup)
        else:
            done, places = self.controlled(), list(range(len(self.trials)))
            scores, worlds, rows = done.scores, done.worlds, {}
        rows |= {"raw": scores, "tick": worlds["tick"]} | {c.name: worlds[c.name] for c in self.lineup.kept}
        return {name: values.reshape(len(self.cells), -1)[:, places] for name, values in rows.items()}


def run_blocks(lineup: Lineup, blocks: Sequence[int], trials: int, seeds: Seeds) -> Rows:
    """Run that many trials of these blocks, a batch for each wiring, and return each column as [block, cell, trial]."""
    settings = lineup.cells[0]
    groups = streams.by_wiring(settings, trials)

    def seeded(stream: str, numbers: Sequence[int]) -> Iterator[np.random.Generator]:
        keys = partial(streams.keys, stream, lineup.model, lineup.task, settings)
        return seeds.generators(stream, [keys(block, trial) for block, trial in product(blocks, numbers)])

    # Seeding is quicker for all the batches together.
    ahead = {"world": seeded("world", range(trials)), "construction": seeded("construction", [g[0] for g in groups])}
    found = [Batch(lineup, block, group, seeds, ahead).rows() for block, group in product(blocks, groups)]
    by_group = len(blocks), len(groups), len(lineup.cells), -1
    return {
        name: np.reshape([each[name] for each in found], by_group).swapaxes(1, 2).reshape(len(blocks), -1, trials)
        for name in found[0]
    }
