"""Judges the claims that a plan fixed before its trials ran."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from brainless_engine.analysis.means import BlockMeans
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.survey import split
from brainless_engine.runs.record import layout
from brainless_engine.systems.parameters import Value


class Judgement(NamedTuple):
    """The outcome of testing one claim."""

    name: str
    word: str  # held, reversed, not confirmed, or pending
    parts: list[tuple[str, Estimate]]  # (above or below, what the run finds there)


def as_planned(results: Results) -> Results:
    """Return the results as they were before any extension, so that more blocks cannot give a claim a second chance."""
    record, ledger = results.record, results.means.ledger
    if not (extensions := layout.extensions(ledger)):
        return results
    plan = replace(record.stored_plan(ledger, extensions[0] - 1).plan, refine=None, precision=None)
    means = BlockMeans(record, plan)
    return Results(record, results.settings, results.complete_blocks, means, means.provisional, results.parts)


def judgements(results: Results) -> list[Judgement]:
    """Judge each claim of the plan.

    A claim has held if all its verdicts are on the claimed side, and is reversed if any is on the other side.
    """
    planned = as_planned(results)
    plan = planned.plan

    @cache
    def estimates(name: str, outcome: str, by: str) -> list[Estimate]:
        settings = replace(planned.settings, by=by)
        own = Results(
            planned.record, settings, planned.complete_blocks, planned.means, planned.sequential, planned.parts
        )
        return split(own, lambda part: part.contrasts([outcome], {name: plan.contrasts[name]}))

    def at(name: str, outcome: str, levels: dict[str, Value]) -> Estimate:
        """Find the contrast's estimate at the levels that a claim names, or make an empty one."""
        # A claim that names no value of `by` is about all the trials together.
        by = next((key for key in levels if key not in plan.factors), "")
        found = estimates(name, outcome, by)
        if exact := next((each for each in found if each.levels == levels), None):
            return exact
        whole = next(each for each in estimates(name, outcome, "") if each.levels.items() <= levels.items())
        note = f"no trial drew {by} {levels[by]}"
        return Estimate(planned, levels, whole.outcome, whole.weights, whole.among, name, whole.contrast, note=note)

    found = []
    for name, claim in plan.claims.items():
        places = {"above": claim.above, "below": claim.below}
        parts = [(where, at(claim.contrast, claim.outcome, place)) for where, place in places.items() if place]
        agreement = min(estimate.side * (1 if where == "above" else -1) for where, estimate in parts)
        word = {1: "held", 0: "not confirmed", -1: "reversed"}[agreement]
        found.append(Judgement(name, "pending" if planned.means.provisional else word, parts))
    return found
