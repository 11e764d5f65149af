"""Lists the views that a run has, and makes one of them."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from brainless_engine.analysis import tables, views
from brainless_engine.analysis.query import Answer
from brainless_engine.analysis.search import candidates
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.schema import Plan
from brainless_engine.systems.analyses import Analysis, Choice, Finding, View

Views = dict[str, View[Answer, Any]]  # by name
GENERAL: Views = {name: import_module(f"{views.__name__}.{name}").VIEW for name in views.NAMES}


def offered(plan: Plan) -> Views:
    """List the views that apply to a plan: its claims, those that its system declares, and then the rest."""
    general = {name: view for name, view in GENERAL.items() if view.applies(plan)}
    if plan.search and "importance" in general:  # that is the question that such a search asks
        general = {"importance": general.pop("importance")._replace(leading=True), **general}
    leading = {name: view for name, view in general.items() if view.leading}
    return leading | {name: _taking_answer(view) for name, view in plan.analyses.items()} | general


def _taking_answer(view: Analysis) -> View[Answer, Any]:
    """Adapt a view that a system declares, which reads only an answer's evidence."""
    return View(lambda answer, **chosen: view.make(answer.evidence, **chosen), *view[1:])


def choose(name: str, view: View[Answer, Any], answer: Answer, asked: Mapping[str, str]) -> dict[str, str]:
    """Settle each of a view's choices: as the user typed it in `asked`, or else at its default."""
    if (view.has_figure or view.choices) and not answer.evidence.blocks:
        raise BrainlessError("no block has finished in every cell yet")
    names = [choice.name for choice in view.choices]
    if unknown := asked.keys() - names:
        key = min(unknown)
        raise BrainlessError(f"{name} has no choice '{key[:64]}'. {hint(key, names) if names else 'It has none.'}")
    return {choice.name: _option(choice, asked.get(choice.name, "").strip(), answer) for choice in view.choices}


def _option(choice: Choice, text: str, answer: Answer) -> str:
    """Find the option that the text names, in any letter case. Empty text names the first."""
    options = choice.options(answer.evidence)
    for each in options:
        if not text or each.casefold() == text.casefold():
            return each
    if not choice.free:
        raise BrainlessError(f"no {choice.name} '{text[:64]}'. {hint(text, options)}")
    return text


def make(view: View[Answer, Any], answer: Answer, chosen: Mapping[str, str]) -> Finding:
    """Make a view with the choices that `choose` settled."""
    found = view.make(answer, **chosen)
    if answer.results.complete_blocks and answer.results.means.failed.any():
        return found._replace(words=f"{found.words} Blocks with a failed trial are left out of any estimate.")
    return found


def finding(answer: Answer) -> Finding:
    """Make the query's table. Those of cells and contrasts have every outcome, unless the query names one."""
    name = answer.query.table or ""
    if name == "trials":
        return Finding(tables.trials(answer.results.record), "")
    if name in ("cells", "contrasts"):
        estimates = answer.estimate([answer.outcome] if answer.outcome else [], answer.expressions)
        if answer.plan.search and not (answer.query.levels or answer.is_time_course):
            expressions = answer.expressions if name == "contrasts" else None
            estimates += candidates.estimates(answer.results, [answer.outcome] if answer.outcome else [], expressions)
        return Finding((tables.cells if name == "cells" else tables.contrasts)(answer.plan, estimates), "")
    # A general table is given even where it has no rows, so that a script can ask any run for it.
    own = offered(answer.plan)
    if not (view := (GENERAL | own).get(name)):
        raise BrainlessError(f"no table '{name[:64]}'. {hint(name, ['cells', 'contrasts', 'trials', *own])}")
    return make(view, answer, choose(name, view, answer, {}))
