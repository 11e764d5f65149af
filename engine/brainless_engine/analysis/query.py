"""What to show of a run, and the estimates that answer it. Every view is made from such an answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from brainless_engine.analysis.curves import at
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.overlay import overlaid
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.survey import split, survey
from brainless_engine.analysis.trajectories import quantities
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.picking import Wanted, picked_levels
from brainless_engine.plan.schema import GEOMETRIC, MAIN, Plan
from brainless_engine.runs.record import Record
from brainless_engine.systems.analyses import View
from brainless_engine.systems.parameters import Value

if TYPE_CHECKING:
    from brainless_engine.analysis.review import Review

_TABLES_OF_CONTRASTS = (None, "contrasts", "crossings", "variance", "power", "unflawed")


@dataclass(frozen=True)
class Query:
    """What to show of a run. By default that is the main outcome, in every cell and in the plan's contrasts."""

    table: str | None = None  # None for the cells and contrasts together
    outcome: str = MAIN
    contrasts: Mapping[str, str] = field(default_factory=dict)  # expressions by name, in place of the plan's
    added: Mapping[str, str] = field(default_factory=dict)  # further contrasts, beside those
    levels: Mapping[str, Sequence[Value]] = field(default_factory=dict)  # for some factors, the only levels to keep
    complete_blocks: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)  # changes to the plan's [analysis]
    overlay: Record | None = None  # another run, whose estimates are shown beside this one's

    @classmethod
    def parse(
        cls,
        plan: Plan,
        table: str | None = None,
        outcome: str | None = None,
        contrasts: Iterable[str] = (),
        levels: Wanted = (),
        complete_blocks: bool = False,
        **settings: Any,
    ) -> Self:
        """Make a query from names as a user types them, and refuse any that do not fit the plan or each other."""
        table = table and table.strip().lower()
        outcome = (outcome or MAIN).strip().lower().replace("normalized", "normalised")
        known = [*plan.reported, *(quantities(plan) if table in (None, "cells", "contrasts") else ())]
        if outcome and outcome not in known:
            raise BrainlessError(f"no outcome '{outcome[:64]}'. {hint(outcome, known)}")
        if contrasts and table not in _TABLES_OF_CONTRASTS:
            raise BrainlessError(f"a contrast does not go with the {table[:64]} table")
        if levels and table not in (None, "cells", "contrasts"):
            raise BrainlessError(f"levels can be picked from the cells and contrasts tables, not from {table[:64]}")
        named = {name.casefold(): (name, expression) for name, expression in plan.contrasts.items()}
        expressions = dict(named.get(text.strip().casefold(), (text.strip(),) * 2) for text in contrasts)
        return cls(table, outcome, expressions, {}, picked_levels(plan, levels), complete_blocks, settings)

    def answer(self, record: Record) -> "Answer":
        """Read the record as it is now."""
        return Answer(Results(record, record.analysis(**self.settings), self.complete_blocks), self)


@dataclass(eq=False)
class Answer:
    """A run's results at one moment, as a query asks for them. Each part is computed when it is first read."""

    results: Results
    query: Query = field(default_factory=Query)

    @property
    def plan(self) -> Plan:
        return self.results.plan

    @property
    def outcome(self) -> str:
        return self.query.outcome

    @cached_property
    def is_time_course(self) -> bool:
        """Whether the outcome is a quantity that was recorded over the ticks of a trial."""
        return self.outcome in quantities(self.plan)

    @cached_property
    def expressions(self) -> dict[str, str]:
        """The expression of each contrast to show, by name."""
        return {**(self.query.contrasts or self.plan.contrasts), **self.query.added}

    def asking(self, **changes: Any) -> "Answer":
        """Put a changed query to the same results, without reading the record again."""
        return Answer(self.results, replace(self.query, **changes))

    def estimate(self, outcomes: Sequence[str], expressions: Mapping[str, str] | None) -> list[Estimate]:
        """Estimate these outcomes and contrasts, keeping the query's levels and what belongs in its table.

        If `expressions` is None, the contrasts are the plan's. A time course keeps every sampled tick if the query
        names a table, and is otherwise thinned for plotting.
        """
        query, only_cells = self.query, self.query.table == "cells"
        found = survey(self.results, outcomes, {} if only_cells else expressions, thin=not query.table)
        kept = [each for each in found if self._keeps(each.levels) and (each.contrast or query.table != "contrasts")]
        if not kept and self.outcome == GEOMETRIC and (query.levels or query.contrasts):
            tasks = dict.fromkeys(cell.task for cell in self.plan.cells if cell.id in self.plan.geometric)
            raise BrainlessError(f"a geometric mean is given only within {' and '.join(tasks)}")
        if (
            self.is_time_course
            and query.contrasts
            and not only_cells
            and found
            and not any(each.contrast for each in found)
        ):
            raise BrainlessError(f"a contrast in {self.outcome} needs cells of one task, sampled at the same ticks")
        return kept

    def _keeps(self, levels: Mapping[str, Value]) -> bool:
        """Whether these are among the picked levels. A contrast belongs to every level of the factor it compares."""
        return all(levels[factor] in own for factor, own in self.query.levels.items() if factor in levels)

    @cached_property
    def estimates(self) -> list[Estimate]:
        """The estimates of the query's outcome and contrasts, followed by those of any overlaid run."""
        own = self.estimate([self.outcome], self.expressions)
        if not self.query.overlay:
            return own
        shared = {name: getattr(self.results.settings, name) for name in ("bands", "by")}
        other = replace(self.query, settings=shared).answer(self.query.overlay)
        return overlaid(self.results, own, other.results, self.outcome, self.expressions)

    def pick(self, task: str, names: Sequence[str], fixed: Mapping[str, Value] | None = None) -> list[Estimate]:
        """Pick one task's estimates of the named contrasts, at the fixed levels. The empty name stands for cells."""
        return at((each for each in self.estimates if each.name in names), {"task": task, **(fixed or {})})

    @cached_property
    def contrasts(self) -> list[Estimate]:
        """The estimates of the contrasts alone, split by what each trial drew if the settings ask for that."""
        return split(self.results, lambda part: part.contrasts([self.outcome], self.expressions))

    @cached_property
    def evidence(self) -> Evidence:
        """The trial rows of the blocks that every cell has finished."""
        return Evidence(self.results)

    @cached_property
    def review(self) -> "Review":
        """What the run's networks are like when they are built again from their seeds."""
        from brainless_engine.analysis.review import Review

        return Review(self.results)


RunView = View[Answer, Plan]  # a view that is made from an answer, for the plans that it applies to
