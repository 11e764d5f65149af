"""A question put to a record, in the user's own words: by the `results` command, or from Python."""

from collections.abc import Mapping, Sequence
from typing import Any

from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.survey import survey
from brainless_engine.analysis.trajectories import quantities
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.picking import Wanted, picked_levels
from brainless_engine.plan.schema import GEOMETRIC, MAIN
from brainless_engine.runs.record import Record
from brainless_engine.systems.analyses import Finding
from brainless_engine.systems.parameters import Value

_OF_CONTRASTS = (None, "contrasts", "crossings", "variance", "power", "unflawed")


class Selection:
    """With no `table`, it is of cells and contrasts together. `settings` are changes to the plan's [analysis]."""

    def __init__(
        self,
        record: Record,
        table: str | None = None,
        outcome: str | None = None,
        contrasts: Sequence[str] = (),
        levels: Wanted = (),
        complete_blocks: bool = False,
        **settings: Any,
    ) -> None:
        plan = record.plan()
        self.table = table = table and table.strip().lower()
        self.outcome = outcome = outcome and outcome.strip().lower().replace("normalized", "normalised")
        known = [*plan.reported, *(quantities(plan) if table in (None, "cells") and not contrasts else ())]
        if outcome and outcome not in known:
            raise BrainlessError(f"no outcome '{outcome[:64]}'. {hint(outcome, known)}")
        if contrasts and table not in _OF_CONTRASTS:
            raise BrainlessError(f"a contrast does not go with the {table[:64]} table")
        if levels and table not in (None, "cells", "contrasts"):
            raise BrainlessError(f"levels can be picked from the cells and contrasts tables, not from {table[:64]}")
        self.levels = picked_levels(plan, levels)
        named = {name.casefold(): (name, expression) for name, expression in plan.contrasts.items()}
        self.expressions = dict(named.get(text.strip().casefold(), (text.strip(),) * 2) for text in contrasts) or None
        self.results = Results(record, record.analysis(**settings), complete_blocks)

    def estimates(self, outcomes: Sequence[str], expressions: Mapping[str, str] | None) -> list[Estimate]:
        """Those at the levels that were picked, and of the table's kind."""
        cells = self.table == "cells"
        found = survey(self.results, outcomes, {} if cells else expressions, thin=not cells)
        kept = [each for each in found if self._keeps(each.levels) and (each.contrast or self.table != "contrasts")]
        if not kept and self.outcome == GEOMETRIC and (self.levels or self.expressions):
            plan = self.results.plan
            tasks = dict.fromkeys(cell.task for cell in plan.cells if cell.id in plan.geometric)
            raise BrainlessError(f"a geometric mean is given only within {' and '.join(tasks)}")
        return kept

    def _keeps(self, levels: Mapping[str, Value]) -> bool:
        """Whether these are among the picked levels. A contrast belongs to every level of the factor it compares."""
        return all(levels[factor] in own for factor, own in self.levels.items() if factor in levels)

    def finding(self) -> Finding:
        """The table. Those of cells and contrasts have every outcome unless one was picked."""
        from brainless_engine.analysis import extras, tables

        if self.table == "trials":
            return Finding(tables.trials(self.results.record), "")
        if self.table in ("cells", "contrasts"):
            estimates = self.estimates([self.outcome] if self.outcome else [], self.expressions)
            make = tables.cells if self.table == "cells" else tables.contrasts
            return Finding(make(self.results.plan, estimates), "")
        return extras.find(self.table or "", extras.Request(self.results, self.outcome or MAIN, self.expressions))
