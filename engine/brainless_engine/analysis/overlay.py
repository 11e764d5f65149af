"""Puts two runs' estimates side by side for display. Nothing is pooled or compared between the runs."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.survey import survey
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import MAIN


def overlaid(
    first: Results,
    estimates: list[Estimate],
    second: Results,
    outcome: str,
    expressions: Mapping[str, str],
) -> list[Estimate]:
    """Return `estimates` and the matching ones of the second run, with a further factor `run` that is A or B."""
    name = second.plan.name
    if first.plan.axes.keys() != second.plan.axes.keys():
        ours, theirs = (", ".join(each.plan.axes) or "nothing" for each in (first, second))
        raise BrainlessError(f"cannot overlay: this run sweeps {ours}, and {name} sweeps {theirs}")
    known = outcome in (MAIN, *second.plan.columns, *second.plan.reported)
    if not known or not set(first.plan.factors["task"]) & set(second.plan.factors["task"]):
        raise BrainlessError(f"cannot overlay: {name} has none of this run's tasks with the outcome {outcome or 'raw'}")
    shared = {}
    for label, expression in expressions.items():
        with suppress(BrainlessError):  # the second run lacks one of its terms
            second.contrast(expression)
            shared[label] = expression
    others = survey(second, [outcome], shared)
    return [replace(e, levels=e.levels | {"run": run}) for run, each in (("A", estimates), ("B", others)) for e in each]
