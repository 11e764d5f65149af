"""The trials and the estimates of a search's candidates, in the form that those of a plan's cells have."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa

from brainless_engine.analysis.columns import after_levels, level_frame
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.errors import BrainlessError
from brainless_engine.lazy_pandas import pd
from brainless_engine.plan.search.cells import with_values
from brainless_engine.runs.record import layout
from brainless_engine.runs.record.files import RecordFiles
from brainless_engine.runs.record.snapshot import open_parts, with_schema
from brainless_engine.runs.search.history import History, unmeasured
from brainless_engine.systems.base import Cell

CANDIDATE = "candidate"  # the level of the factor `settings` that every candidate has
PLACE = ("repeat", "generation", CANDIDATE)  # the columns that tell candidates apart


def cells(history: History) -> Iterator[tuple[tuple[int, int, int], Cell]]:
    """Yield a cell for each place where a candidate has been tried, with its repeat, own cell's id and number."""
    search, number = history.search, 0
    for repeat, (index, arm) in product(range(search.repeats), enumerate(search.arms)):
        tried = history.done[repeat, list(arm.weights)].any(axis=(0, 2))
        for candidate, own in product(np.flatnonzero(tried).tolist(), arm.weights):
            point = history.point(repeat, index, candidate)
            cell = with_values(history.own[own], point, number, CANDIDATE)
            place = dict(zip(PLACE, (repeat, candidate // search.population, candidate), strict=True))
            yield (repeat, own, candidate), replace(cell, point=cell.point | point | place, exploratory=True)
            number += 1


def estimates(results: Results, outcomes: Sequence[str], expressions: Mapping[str, str] | None) -> list[Estimate]:
    """Estimate each candidate's cells or, given `expressions`, the contrasts whose cells it has all been tried in.

    A candidate has no estimate of a measure that was added after it was tried.
    """
    places, found = [*zip(*cells(results.history()), strict=True)] or ((), ())
    if not found:
        return []
    place, search, means = tuple(np.transpose(places)), results.history().search, copy(results.means)
    means.plan = plan = replace(results.plan, cells=found, blocks=search.blocks, search=None)
    means.done, means.failed = results.history().done[place], results.history().failed[place]
    means.absent, means.leading = np.zeros_like(means.done), np.logical_and.accumulate(means.done, axis=1).sum(axis=1)
    means.outcomes = {name: results.history(name).means[place] for name in plan.reported}
    completed = (means.done * plan.trials - means.failed).sum(axis=1)
    means.undefined_counts = {
        name: np.array([results.history(name).undefined[place].sum(axis=1), completed]) for name in plan.measures
    }
    means.causes = dict.fromkeys(range(len(found)), "the trials table says why")
    made = {each.id: each for each in results.means.calibrations.values()}
    means.calibrations = {cell: made[each.id] for cell, each in plan.calibrations.items() if each.id in made}
    tried = results.with_means(means)
    every = tried.cells(outcomes) if expressions is None else []
    for name, expression in (expressions or {}).items():
        with suppress(BrainlessError):  # its terms are in arms that have candidates of their own, or in none
            every += tried.contrasts(outcomes, {name: expression})
    first_measured = {name: unmeasured(results.record, name) for name in plan.measures}
    return [each for each in every if places[min(each.weights)][2] >= first_measured.get(each.outcome, 0)]


class CandidateTrials:
    """The committed trials of a search's candidates at one moment, in these columns."""

    def __init__(self, record: RecordFiles, columns: Sequence[str]) -> None:
        ledger, self._all_parts = open_parts(record, [layout.CANDIDATES, layout.SEARCHED])
        self._plan, self._columns = record.stored_plan(ledger).plan, columns
        self._parts = [part for part in self._all_parts if part.name.startswith(layout.SEARCHED)]

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def frames(self, size: int) -> Iterator[pd.DataFrame]:
        """Yield the trials in frames of at most `size` rows, by repeat, candidate, cell, block and trial."""
        history, keys = History.of_parts(self._all_parts, self._plan), ("repeat", "candidate", "cell", "block", "trial")
        types = {field.name: field.type for part in self._parts for field in part.schema}
        schema = pa.schema({name: types.get(name, pa.float64()) for name in (*keys, *self._columns)})
        pieces = (with_schema(piece, schema) for part in self._parts for piece in part.pieces(schema.names))
        rows = pa.concat_tables(pieces).sort_by([(key, "ascending") for key in keys])
        places, found = zip(*cells(history), strict=True)
        levels, numbers = (
            level_frame(self._plan, [cell.levels for cell in found]),
            np.zeros(history.done.shape[:3], int),
        )
        numbers[tuple(np.transpose(places))] = np.arange(len(found))
        for some in (rows.slice(first, size) for first in range(0, len(rows), size)):
            place = tuple(some[key].to_numpy() for key in ("repeat", "cell", "candidate"))
            yield after_levels(levels, numbers[place], some.select(self._columns))
