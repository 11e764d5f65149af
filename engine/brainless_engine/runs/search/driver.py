"""Takes a search through its generations, for the supervisor. A resumed search goes through the stored ones first."""

import time
from collections.abc import Callable, Mapping
from itertools import chain, product

import numpy as np
import pyarrow as pa

from brainless_engine.runs import work
from brainless_engine.runs.record import batches, layout
from brainless_engine.runs.record.writer import Writer
from brainless_engine.runs.search.generation import Trials, candidate_rows
from brainless_engine.runs.search.history import History
from brainless_engine.runs.search.methods import proposals
from brainless_engine.systems.progress_curves import ProgressCurve, thinned

COMMIT_SECONDS = 1.0
MERGED_GENERATIONS = 16  # files of candidates that are merged at once


class Driver:
    """Proposes, stores and computes the generations that a search's history lacks.

    `committed` is called after each commit of trials, and `pulse` often. Either may raise to stop the search.
    """

    def __init__(self, history: History, writer: Writer, committed: Callable[[], None], pulse: Callable[[], None]):
        self.history, self.writer, self.committed, self.pulse = history, writer, committed, pulse
        self.generation = 0
        self._finished: list[pa.Table] = []  # trial rows that the history has, and the record does not yet
        self._saved = time.monotonic()

    def run(self, prepared: Mapping[str, bytes], run_jobs: work.Runner, workers: Callable[[], int]) -> None:
        """Finish the search. The plan's own preparations are given, and those of candidates are made and not kept."""
        history, search = self.history, self.history.search
        methods = {each: proposals(history, *each) for each in product(range(search.repeats), range(len(search.arms)))}
        try:
            for self.generation in range(search.generations):
                self.pulse()
                proposed = (candidate_rows(history, *each, self.generation, next(own)) for each, own in methods.items())
                if new := [rows for rows in proposed if rows]:
                    self._commit(layout.CANDIDATES, new)
                    history.add_candidates(pa.concat_tables(new))
                members = search.members(self.generation)
                if history.done[:, search.cells, members.start : members.stop].all():
                    continue
                trials = [Trials(history, repeat, self.generation) for repeat in range(search.repeats)]
                ready = work.prepared_for(chain(*(each.preparations for each in trials)), prepared, run_jobs)
                share = -(-workers() // search.repeats)
                for rows in run_jobs(chain(*(each.jobs(ready, share) for each in trials))):
                    history.add_trials(rows)
                    self._finished.append(rows)
                    # All other writing is done here, while the workers are busy, and not between generations.
                    if time.monotonic() - self._saved >= COMMIT_SECONDS:
                        self._commit_trials()
                        batches.compact(self.writer, self.pulse, [layout.SEARCHED])
                    batches.compact(self.writer, self.pulse, [layout.CANDIDATES], MERGED_GENERATIONS)
        finally:
            self._commit_trials()

    def _commit_trials(self) -> None:
        """Add the finished trials to the record. They are taken first, so that no failure can add them twice."""
        finished, self._finished, self._saved = self._finished, [], time.monotonic()
        if finished:
            self._commit(layout.SEARCHED, finished)
            self.committed()

    def _commit(self, folder: str, tables: list[pa.Table]) -> None:
        with self.writer.commit():
            batches.add(self.writer, folder, pa.concat_tables(tables))

    def curves(self) -> list[ProgressCurve]:
        """Describe each search's progress: the mean objective of each generation so far."""
        history, search, curves = self.history, self.history.search, list[ProgressCurve]()
        for repeat, (number, arm) in product(range(search.repeats), enumerate(search.arms)):
            figures = history.by_generation(repeat, number)[: self.generation]
            named = [str(level) for factor, level in arm.levels.items() if len(history.plan.factors[factor]) > 1]
            label = ", ".join([*named, *([f"repeat {repeat}"] if search.repeats > 1 else [])]) or search.method
            series = {"generation": np.arange(len(figures)), "mean_candidate": figures[:, 0]}
            curves += [thinned(label, self.generation / search.generations, series)] if len(figures) else []
        return curves
