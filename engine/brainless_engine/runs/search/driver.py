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

COMMIT_SECONDS = 1.0  # within a long generation


class Driver:
    """Proposes, stores and computes the generations that a search's history lacks.

    `committed` is called after each commit, and `pulse` often. Either may raise to stop the search.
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
                    history.add_candidates(candidates := pa.concat_tables(new))
                    self._commit(candidates)
                members = search.members(self.generation)
                if history.done[:, search.cells, members.start : members.stop].all():
                    continue
                trials = [Trials(history, repeat, self.generation) for repeat in range(search.repeats)]
                ready = work.prepared_for(chain(*(each.preparations for each in trials)), prepared, run_jobs)
                share = -(-workers() // search.repeats)
                for rows in run_jobs(chain(*(each.jobs(ready, share) for each in trials))):
                    history.add_trials(rows)
                    self._finished.append(rows)
                    if time.monotonic() - self._saved >= COMMIT_SECONDS:
                        self._commit()
                        self._compact()
                self._compact()
        finally:
            self._commit()

    def _commit(self, candidates: pa.Table | None = None) -> None:
        """Add the finished trials, and any new candidates, to the record in one step."""
        finished, self._finished, self._saved = self._finished, [], time.monotonic()
        if finished or candidates:
            with self.writer.commit():
                if finished:
                    batches.add(self.writer, layout.SEARCHED, pa.concat_tables(finished))
                if candidates:
                    batches.add(self.writer, layout.CANDIDATES, candidates)
            self.committed()

    def _compact(self) -> None:
        for folder in (layout.SEARCHED, layout.CANDIDATES):
            batches.compact(self.writer, self.pulse, [folder], fan_in=16)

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
