"""What a search has tried so far, read from its record into arrays, and the champions that follow from that."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats
from brainless_engine.plan.points import Point
from brainless_engine.plan.schema import GEOMETRIC, Plan
from brainless_engine.plan.search.cells import own_cells
from brainless_engine.plan.search.schema import CHAMPION, Champion
from brainless_engine.runs.record import layout
from brainless_engine.runs.record.files import RecordFiles
from brainless_engine.runs.record.layout import Ledger
from brainless_engine.runs.record.snapshot import Part, in_multiples, open_parts, with_schema

CANDIDATE_KEYS = ("repeat", "arm", "candidate")
TRIAL_KEYS = ("repeat", "cell", "candidate", "block")


class History:
    """The candidates of a search, and their block means of one outcome, which by default is the objective's.

    `positions` is [repeat, arm, candidate, dimension], and NaN until a candidate is proposed. `means`, `done`,
    `failed` and `undefined` are [repeat, cell id, candidate, block]. The last two count the trials that failed, and the
    others that have no value. A mean is NaN if there is any of either.
    """

    def __init__(self, plan: Plan, outcome: str = "") -> None:
        assert plan.search
        self.plan, self.search, self.own = plan, (search := plan.search), own_cells(plan)
        self.outcome = outcome or search.outcome
        self.geometric = self.outcome == GEOMETRIC and bool(plan.geometric)  # then the means are of logarithms
        self._column = "raw" if self.geometric else self.outcome
        self.positions = np.full((search.repeats, len(search.arms), search.points, len(search.space)), np.nan)
        self.values = {name: np.empty(self.positions.shape[:3], object) for name in search.space}
        shape = search.repeats, max(search.cells) + 1, search.points, search.blocks
        self.means, self.done, self.failed = np.full(shape, np.nan), np.zeros(shape, bool), np.zeros(shape, np.int32)
        self.undefined = np.zeros(shape, np.int32)
        self.rows = 0  # the number of trial rows that were read, which shows any that are repeated

    @classmethod
    def read(cls, record: RecordFiles, plan: Plan, outcome: str = "", ledger: Ledger | None = None) -> Self:
        """Read a record's search, as far as the budget of `plan`, which may be an earlier revision."""
        return cls.of_parts(open_parts(record, (layout.CANDIDATES, layout.SEARCHED), ledger)[1], plan, outcome)

    @classmethod
    def of_parts(cls, parts: Iterable[Part], plan: Plan, outcome: str = "") -> Self:
        """Do as `read` does, from files that are open already."""
        history = cls(plan, outcome)
        for part in parts:
            with part.record.reading(part.name):
                try:
                    if part.name.startswith(layout.CANDIDATES):
                        for piece in part.pieces():
                            history.add_candidates(piece)
                    else:
                        history.add_part(part)
                except (KeyError, IndexError, TypeError) as error:
                    raise ValueError("not rows of this search") from error
        return history

    def _within_budget(self, rows: pa.Table) -> pa.Table:
        return rows.filter(rows["candidate"].to_numpy() < self.search.points)

    def add_candidates(self, rows: pa.Table) -> None:
        """Take in the positions and the parameter values of stored candidates."""
        rows = self._within_budget(rows)
        place = tuple(rows[key].to_numpy() for key in CANDIDATE_KEYS)
        flat = rows["position"].combine_chunks().flatten().to_numpy()
        self.positions[place] = flat.reshape(-1, len(self.values))
        for name, into in self.values.items():
            values = (tuple(each) if isinstance(each, list) else each for each in rows[f"set_{name}"].to_pylist())
            into[place] = np.fromiter(values, object)

    def add_part(self, part: Part) -> None:
        """Add a file's trial rows. One from before a measure was added lacks that outcome."""
        types = dict.fromkeys(TRIAL_KEYS, pa.int32()) | {"status": pa.string(), self._column: pa.float64()}
        for piece in in_multiples(part.pieces(types), self.plan.trials):
            self.add_trials(with_schema(piece, pa.schema(types)))

    def add_trials(self, rows: pa.Table) -> None:
        """Add trial rows, in which the trials of each block are together."""
        rows, trials = self._within_budget(rows), self.plan.trials
        place = tuple(rows[key].to_numpy()[::trials] for key in TRIAL_KEYS)
        values = rows[self._column].to_numpy()
        self.means[place] = (_log(values) if self.geometric else values).reshape(-1, trials).mean(axis=1)
        failed = rows["status"].to_numpy() == "failed"
        self.failed[place] = failed.reshape(-1, trials).sum(axis=1)
        self.undefined[place] = (np.isnan(values) & ~failed).reshape(-1, trials).sum(axis=1)
        self.done[place] = True
        self.rows += len(rows)

    def counts(self) -> tuple[Counter[str], Counter[str]]:
        """Count the trials that are done on each task, and those of them that failed."""
        done, failed = Counter[str](), Counter[str]()
        for cell in self.search.cells:
            done[self.own[cell].task] += int(np.count_nonzero(self.done[:, cell])) * self.plan.trials
            failed[self.own[cell].task] += int(self.failed[:, cell].sum())
        return done, failed

    @property
    def scored(self) -> NDArray[np.bool_]:
        """Whether each candidate has all its trials, in every arm and repeat."""
        return np.asarray(self.done[:, self.search.cells].all(axis=(0, 1, 3)))

    @property
    def complete(self) -> bool:
        return bool(self.scored.all())

    def point(self, repeat: int, arm: int, candidate: int) -> Point:
        return {name: values[repeat, arm, candidate] for name, values in self.values.items()}

    def scores(self, repeat: int, weights: dict[int, float], candidates: slice, ratio: bool) -> Floats:
        """Weigh the block means by cell id, or for a `ratio` their logarithms, and sum them as [candidate, block]."""
        terms = self.means[repeat, :, candidates][list(weights)]
        terms = _log(terms) if ratio and not self.geometric else terms
        return np.asarray(sum(weight * term for weight, term in zip(weights.values(), terms, strict=True)))

    def merits(self, repeat: int, arm: int, candidates: slice = slice(None)) -> Floats:
        """Return each candidate's mean objective, signed so that higher is better. One with no mean has -inf."""
        search = self.search
        means = search.sign * self.scores(repeat, search.arms[arm].weights, candidates, search.ratio).mean(axis=1)
        return np.where(np.isfinite(means), means, -np.inf)

    def by_generation(self, repeat: int, arm: int) -> Floats:
        """Summarise the objective as [generation, 3]: the candidates' mean, the best of them, and the first.

        Candidates with no score are left out, and the figures are on the scale that they are reported on.
        """
        search = self.search
        merits = np.full(search.generations * search.population, -np.inf)
        merits[: search.points] = self.merits(repeat, arm)
        known = np.ma.masked_invalid(merits.reshape(search.generations, -1))
        figures = search.sign * np.ma.column_stack([known.mean(axis=1), known.max(axis=1), known[:, 0]]).filled(np.nan)
        return np.asarray(np.exp(figures) if search.ratio or self.geometric else figures)

    def champions(self) -> Iterator[Champion]:
        """Choose the champion of each repeat of each arm. An arm in which every candidate failed has none."""
        search = self.search
        earlier = len({each.label for each in search.champions})
        for repeat in range(search.repeats):
            label = f"{CHAMPION} {earlier + repeat + 1}" if earlier or search.repeats > 1 else CHAMPION
            for arm in range(len(search.arms)):
                if (best := self._best(repeat, arm)) is not None:
                    yield Champion(label, arm, repeat, search.points, best, self.point(repeat, arm, best))

    def _best(self, repeat: int, arm: int) -> int | None:
        """Return the number of the best candidate, among the points that have never had a failed trial.

        An evolution's best is the centre of its last generation, which rests on all the trials so far. The candidate
        with the highest mean would rest on a few blocks, and is mostly lucky.
        """
        merits, numbers = self.merits(repeat, arm), np.arange(self.search.points)
        keys: list[Any] = [-merits]
        if self.search.method == "evolve":
            keys += [numbers % self.search.population > 0, -(numbers // self.search.population)]
        points = list(zip(*(values[repeat, arm] for values in self.values.values()), strict=True))
        unsafe = {points[each] for each in np.flatnonzero(np.isinf(merits))}
        return next((int(each) for each in np.lexsort(keys) if points[each] not in unsafe), None)


def unmeasured(record: RecordFiles, outcome: str) -> int:
    """Count the first candidates that lack an outcome, because it is a measure that was added after they were tried."""
    ledger = record.ledger()
    if outcome not in record.stored_plan(ledger).plan.measures:
        return 0
    earlier = (record.stored_plan(ledger, number).plan for number in range(1, layout.revision(ledger)))
    return max((plan.search.points for plan in earlier if plan.search and outcome not in plan.measures), default=0)


def _log(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))
