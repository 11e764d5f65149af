"""Lists the tables that a run has, and makes the one that a query names."""

from importlib import import_module
from typing import Any

from brainless_engine.analysis import tables, views
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.query import Answer
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.analyses import Analysis, Finding, TableView

GENERAL: dict[str, TableView[Answer, Plan]] = {
    name: import_module(f"{views.__name__}.{name}").VIEW for name in views.NAMES
}


def offered(plan: Plan) -> dict[str, TableView[Answer, Any]]:
    """The tables that have something to say of a plan: its claims, its system's own, and then the rest."""
    general = {name: view for name, view in GENERAL.items() if view.applies(plan)}
    leading = {name: view for name, view in general.items() if view.leading}
    return leading | {name: _given_evidence(view) for name, view in plan.analyses.items()} | general


def _given_evidence(view: Analysis) -> TableView[Answer, Any]:
    """A system lies below the analysis, so its tables read the run only through `Evidence`."""
    return TableView(lambda answer: view.make(Evidence(answer.results)), view.help, view.applies, view.leading)


def finding(answer: Answer) -> Finding:
    """Make the query's table. Those of cells and contrasts have every outcome, unless the query names one."""
    name, results = answer.query.table or "", answer.results
    if name == "trials":
        return Finding(tables.trials(results.record), "")
    if name in ("cells", "contrasts"):
        estimates = answer.estimate([answer.outcome] if answer.outcome else [], answer.expressions)
        return Finding((tables.cells if name == "cells" else tables.contrasts)(answer.plan, estimates), "")
    # A general table is given even where it has no rows, so that a script can ask any run for it.
    own = offered(answer.plan)
    if not (view := (GENERAL | own).get(name)):
        raise BrainlessError(f"no table '{name[:64]}'. {hint(name, ['cells', 'contrasts', 'trials', *own])}")
    frame, words = view.make(answer)
    if results.complete_blocks and results.means.failed.any():
        words += " Blocks with a failed trial are left out of any estimate."
    return Finding(frame, words)
