"""The comparison of several runs, as tables and words."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict
from functools import cached_property
from itertools import combinations
from string import ascii_uppercase
from typing import Any

import pandas as pd

from brainless_engine.analysis.columns import factor_columns
from brainless_engine.analysis.comparison import matching, paired, plans
from brainless_engine.analysis.query import Query
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.schema import MAIN
from brainless_engine.runs.record import Record
from brainless_engine.systems.base import Cell

TABLES = ("plans", "cells", "contrasts", "differences")


class Comparison:
    """Runs called A, B and so on, read at one moment. All are analysed with the settings and contrasts of A.

    Nothing is pooled between them.
    """

    def __init__(self, records: Sequence[Record], query: Query) -> None:
        if not 2 <= len(records) <= len(ascii_uppercase):
            raise BrainlessError(f"compare 2 to {len(ascii_uppercase)} runs, not {len(records)}")
        if len({record.path for record in records}) < len(records):
            raise BrainlessError("the same run is given twice")
        settings = asdict(records[0].analysis(**query.settings)) | {"by": "none"}
        self.query = query
        self.runs = {
            letter: Results(record, record.analysis(**settings), query.complete_blocks)
            for letter, record in zip(ascii_uppercase, records, strict=False)
        }
        known = [
            name for name in self.runs["A"].plan.reported if all(name in r.plan.reported for r in self.runs.values())
        ]
        if query.outcome not in (MAIN, *known):
            raise BrainlessError(f"{query.outcome} cannot be compared in all these runs. {hint(query.outcome, known)}")
        self.factors = matching.factors([results.plan for results in self.runs.values()])

    @property
    def ids(self) -> dict[str, str]:
        """Each run's id, by its letter."""
        return {letter: results.record.id for letter, results in self.runs.items()}

    @cached_property
    def words(self) -> list[str]:
        """Sentences on which runs are unfinished, and on which share random draws."""
        unfinished = [letter for letter, results in self.runs.items() if results.means.provisional]
        return [
            *(f"Provisional: {letter} is not finished." for letter in unfinished),
            *(
                matching.sharing(self.runs[a].plan, self.runs[b].plan, f"{a} and {b}")
                for a, b in combinations(self.runs, 2)
            ),
        ]

    def table(self, name: str) -> pd.DataFrame:
        """Make one of the `TABLES`. Its `attrs["words"]` names the runs, and says whether they share draws."""
        if (name := name.strip().lower()) not in TABLES:
            raise BrainlessError(f"no table '{name[:64]}'. {hint(name, TABLES)}")
        frame: pd.DataFrame = getattr(self, name)()
        frame.attrs["words"] = " ".join([*(f"{letter} is {run}." for letter, run in self.ids.items()), *self.words])
        return frame

    def plans(self) -> pd.DataFrame:
        """Tabulate the settings that differ, with a column for each run."""
        rows = plans.differences(list(self.runs.values()), self.factors)
        return pd.DataFrame(rows, columns=["setting", *self.runs])

    def cells(self) -> pd.DataFrame:
        """Tabulate each run's means, with corresponding cells in neighbouring rows."""
        rows = [(e, letter, e.outcome, e.value, e.low, e.high, e.blocks, e.note) for letter, e in self._cells]
        return self._frame(rows, ["outcome", "mean", "low", "high", "blocks", "note"])

    def contrasts(self) -> pd.DataFrame:
        """Tabulate A's contrasts, in each run that has their terms."""
        rows = []
        for name, expression in (self.query.contrasts or self.runs["A"].plan.contrasts).items():
            found: list[tuple[str, Estimate]] = []
            for letter, results in self.runs.items():
                with nullcontext() if letter == "A" else suppress(BrainlessError):
                    found += [(letter, each) for each in results.contrasts([self.query.outcome], {name: expression})]
            rows += [
                (e, letter, name, e.outcome, e.value, e.low, e.high, e.blocks, e.verdict.word, e.note)
                for letter, e in self._together(found)
            ]
        return self._frame(rows, ["contrast", "outcome", *paired.Difference._fields])

    def differences(self) -> pd.DataFrame:
        """Tabulate each later run's cells less A's, where they share their blocks. Geometric means give a ratio."""
        firsts = {self._key(each): each for letter, each in self._cells if letter == "A"}
        pairs = [
            (letter, first, each)
            for letter, each in self._cells
            if letter != "A" and (first := firsts.get(self._key(each))) and first.outcome == each.outcome
            if matching.are_paired(first.results.plan, _cell(first), each.results.plan, _cell(each))
        ]
        found = paired.differences([(first, each) for _, first, each in pairs])
        rows = [
            (each, letter, f"{letter} {'/' if each.geometric else '-'} A", each.outcome, *difference)
            for (letter, _, each), difference in zip(pairs, found, strict=True)
        ]
        return self._frame(rows, ["contrast", "outcome", *paired.Difference._fields])

    @cached_property
    def estimates(self) -> dict[str, list[Estimate]]:
        """The means of each run's cells, by its letter."""
        return {letter: results.cells([self.query.outcome]) for letter, results in self.runs.items()}

    @cached_property
    def _cells(self) -> list[tuple[str, Estimate]]:
        return self._together([(letter, each) for letter, own in self.estimates.items() for each in own])

    def _place(self, estimate: Estimate) -> matching.Place:
        """Give an estimate's levels of the runs' factors, with none for the factor that a contrast compares."""
        compared = estimate.contrast.factor if estimate.contrast else None
        place = matching.place(_cell(estimate), self.factors)
        return {factor: None if factor == compared else level for factor, level in place.items()}

    def _key(self, estimate: Estimate) -> tuple[object, ...]:
        return tuple(self._place(estimate).values())

    def _together(self, found: Sequence[tuple[str, Estimate]]) -> list[tuple[str, Estimate]]:
        """Put the estimates of one place next to each other."""
        groups: dict[tuple[object, ...], list[tuple[str, Estimate]]] = {}
        for letter, each in found:
            groups.setdefault(self._key(each), []).append((letter, each))
        return [pair for group in groups.values() for pair in group]

    def _frame(self, rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> pd.DataFrame:
        """Make a frame of rows that start with an estimate, which becomes a column for each factor, and a letter.

        Only here are the query's levels picked out, so that picking some cannot change a verdict.
        """
        wanted = self.query.levels.items()
        rows = [row for row in rows if all(self._place(row[0]).get(name) in (None, *own) for name, own in wanted)]
        names = {k: v for results in self.runs.values() for k, v in factor_columns(results.plan).items()}
        titles = [names[factor] for factor in self.factors]
        places = pd.DataFrame([self._key(row[0]) for row in rows], columns=titles, dtype=object).infer_objects()
        return places.join(pd.DataFrame([row[1:] for row in rows], columns=["run", *columns]))


def _cell(estimate: Estimate) -> Cell:
    """Return the first of an estimate's cells."""
    return estimate.results.by_id[next(iter(estimate.weights))]
