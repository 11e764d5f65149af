"""A lineup: the cells that share lanes, with the set-up that is the same in every block and so is done once."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.tiles import VECTOR_BYTES, Reals
from brainless_engine.systems.base import Cell, Column
from brainless_engine.systems.closed_loop import interventions, measures, streams
from brainless_engine.systems.closed_loop.models import MODELS
from brainless_engine.systems.closed_loop.network import NetworkCode
from brainless_engine.systems.closed_loop.task import Task, distinct
from brainless_engine.systems.closed_loop.tasks import TASKS
from brainless_engine.systems.closed_loop.wirings.builder import FileWiring, file_wiring
from brainless_engine.systems.parameters import Settings

FEW_TRIALS = 0.4  # of the lanes. With no more trials than this, it is quicker to run them one by one
WORTH_COMPILING = 50_000  # node-frames in a trial; a shorter one would not repay compiling a second layout
ENOUGH_TRIALS = 32  # of one variant of the weights, to fill the lanes by themselves
MOST_VARIANTS, MOST_VARIANT_WEIGHTS = 64, 2**21  # in a lineup; these bound its memory
NOTHING: Mapping[str, bytes] = MappingProxyType({})


def task_of(cell: Cell) -> Task:
    """Return a cell's task, or the stand-in for it that the cell's settings call for."""
    task = TASKS[cell.task_kind]
    return task.stand_in(cell.settings) or task


def kept_columns(cell: Cell) -> tuple[Column, ...]:
    """List the fields of the world that go into a cell's trial rows, for its task or for its measures."""
    for_measures = (column for measure in measures.used([cell.settings]) for column in measure.kept)
    return tuple(dict.fromkeys((*task_of(cell).kept, *for_measures)))


class Lineup:
    """Some cells of one bundle, in the order that they take the lanes."""

    def __init__(self, cells: Sequence[Cell], prepared: Mapping[str, bytes] = NOTHING) -> None:
        self._prepared = prepared  # only the wiring needs them, and only if it comes from a file
        first, self.cells = cells[0], [cell.settings for cell in cells]
        self.model, self.task, self.kept = MODELS[first.model_kind], task_of(first), kept_columns(first)
        self.streams = {stream for cell in self.cells for stream in streams.used(self.model, cell)}
        self.interventions, self.measures = interventions.used(self.cells), measures.used(self.cells)
        self.measures += measures.for_named([*measures.named(first, self.model), *measures.scoring(self.task)])
        self.populations = list(self.model.groups(first.settings).values())
        self.dtype = np.dtype("float64" if self.code.graded else first.settings["dtype"])
        firsts, self._variant_of = distinct(map(self.model.variant, self.cells))
        self.variants: list[Settings] = [self.cells[place] for place in firsts]  # a cell with each variant

    @property
    def code(self) -> NetworkCode:
        assert self.model.code
        return self.model.code

    @cached_property
    def file(self) -> FileWiring | None:
        """What the cells take from their wiring file, if they have one."""
        return file_wiring(self.model, self.task, self.cells[0], self._prepared)

    @cached_property
    def worlds(self) -> NDArray[Any]:
        """A world for each cell, not yet started."""
        return self.task.worlds(self.cells)

    @cached_property
    def rules(self) -> Reals:
        """The numbers that govern each cell's network, as [cell, rule]."""
        return self.code.table(self.cells, self._variant_of).astype(self.dtype)

    def lanes(self, worlds: int) -> int:
        """Choose how many trials to run side by side, if each cell meets that many worlds. It changes no number."""
        width, first = VECTOR_BYTES // self.dtype.itemsize, self.cells[0]
        few = worlds * len(self.cells) <= FEW_TRIALS * width
        if self.code.graded:
            return 1 if few or not self.code.side_by_side or any(each.one_by_one for each in self.measures) else width
        long = first["nodes"] * self.task.frames * self.task.usual_ticks(first) >= WORTH_COMPILING
        return 1 if long and few else width


def line_up(
    cells: Sequence[Cell], trials: int, prepared: Mapping[str, bytes] = NOTHING
) -> Iterator[tuple[Lineup, list[int]]]:
    """Divide a bundle's cells into lineups, and yield each with the positions of its cells in `cells`.

    `trials` is the number of trials that each cell has on one wiring.
    """
    model, task = MODELS[cells[0].model_kind], task_of(cells[0])
    settings = [cell.settings for cell in cells]
    firsts, variants = distinct(map(model.variant, settings))
    # Lanes with one variant share one copy of its weights, which is quicker if there are trials enough to fill them.
    most = min(MOST_VARIANTS, MOST_VARIANT_WEIGHTS // settings[0]["nodes"] ** 2)
    variants_per_lineup = 1 if len(cells) * trials >= ENOUGH_TRIALS * len(firsts) else max(1, most)

    def turn(place: int) -> tuple[Any, ...]:
        # Frozen lanes, and those at scale 0, are quicker only when all are, so they run together. Short trials come
        # last, to fill the lanes beside the long ones.
        cell = settings[place]
        return model.weights_adapt(cell), -task.usual_ticks(cell), cell["scale"] > 0

    lineups: dict[int, list[int]] = {}
    for place in sorted(range(len(cells)), key=turn):
        lineups.setdefault(variants[place] // variants_per_lineup, []).append(place)
    for places in lineups.values():
        yield Lineup([cells[place] for place in places], prepared), places
