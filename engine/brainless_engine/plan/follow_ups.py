"""Checks the tables that act on results: [refine], [precision], [claims], and the `by` of [analysis]."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.contrasts import Levels
from brainless_engine.plan.design import Design, Entry
from brainless_engine.plan.limits import MOST_CELLS, MOST_TRIALS
from brainless_engine.plan.schema import GEOMETRIC, MAIN, Claim, Plan, Precision, Refine
from brainless_engine.systems.parameters import Value, format_value


def with_follow_ups(design: Design, plan: Plan) -> Plan:
    """Return the plan with its refinement, precision rule and claims. Its cells and contrasts must be valid."""

    def fault(table: str, name: str, message: str) -> None:
        design.fault(design.plain_keys.get((table, name), design.keys[table]), message)

    levels = Levels(plan.factors)
    try:
        plan = replace(plan, analysis=plan.analysis_with())
    except BrainlessError as error:
        fault("analysis", "by", str(error))

    if "refine" in design.keys and design.plain["refine"]["rounds"]:
        compared = levels.parse(next(iter(plan.contrasts.values()))).factor if plan.contrasts else None
        refine = Refine(**design.plain["refine"])
        fitting = [axis for axis in _refinable(plan.axes, refine.rule == "published") if axis != compared]
        plan = replace(plan, refine=replace(refine, axis=refine.axis.lower() or next(iter(fitting), "")))
        if compared in (None, "task"):
            fault("refine", "", "needs a primary contrast within each task, which it follows. rounds = 0 turns it off")
        elif plan.refine and plan.refine.axis not in fitting:
            below = "" if refine.rule == "published" else ", or two that start below 0"
            needs = f"needs an axis with two numbers above 0{below}, which the primary contrast does not compare"
            fault("refine", "axis", f"{needs}; refine.rounds = 0 turns it off. {hint(refine.axis, fitting)}")
        elif (cells := sum(plan.expected_cells.values())) > MOST_CELLS:
            fault("refine", "", f"would bring the plan to {cells:,} cells; the limit is {MOST_CELLS:,}")

    if any(table == "precision" for table, _ in design.plain_keys):
        precision = Precision(**design.plain["precision"])
        plan = replace(plan, precision=(precision := replace(precision, outcome=precision.outcome.lower())))
        if plan.fixed_blocks:
            fault("precision", "", f"has no fresh blocks to add: {plan.fixed_blocks.reason}")
        elif ("precision", "width") not in design.plain_keys:
            fault("precision", "", "needs a width, as in width = 0.05")
        if precision.outcome not in (MAIN, *plan.reported):
            fault("precision", "outcome", f"no such outcome. {hint(precision.outcome, plan.reported)}")

    trials = sum(plan.expected_cells.values()) * plan.most_blocks * plan.trials
    if not design.faults and trials > MOST_TRIALS:
        message = f"could bring the plan to {trials:,} trials; the limit is {MOST_TRIALS:,}"
        fault("precision" if plan.precision else "refine", "max_blocks", message)

    claims = {label: _claim(design, plan, levels, entry) for label, entry in design.claims.items()}
    return replace(plan, claims={label: claim for label, claim in claims.items() if claim})


def _refinable(axes: Mapping[str, tuple[Any, ...]], published: bool) -> list[str]:
    """Return the axes that refinement can add values to, first those with two values above 0.

    The published rule refines only those. The other rule also takes an axis that starts below 0.
    """
    numeric = {
        axis: sorted(values) for axis, values in axes.items() if len(values) > 1 and type(values[0]) in (int, float)
    }
    above = [axis for axis, values in numeric.items() if values[-2] > 0]
    below = [axis for axis, values in numeric.items() if values[0] < 0 and axis not in above]
    return above if published else above + below


def _claim(design: Design, plan: Plan, levels: Levels, table: Entry) -> Claim | None:
    """Read one entry of [claims] and report its faults. Return None if it names no contrast of the plan."""
    entries = design.named(table, ("contrast", "outcome", "above", "below"))
    names = {name.casefold(): name for name in plan.contrasts}
    key, given = entries.pop("contrast", Entry(table.key, next(iter(names), "primary")))
    if not (name := names.get(str(given).strip().casefold())):
        design.fault(key, f"the plan has no contrast '{str(given)[:40]}'. {hint(str(given), plan.contrasts)}")
        return None
    key, given = entries.pop("outcome", Entry(table.key, MAIN))
    if (outcome := str(given).strip().lower()) not in (MAIN, *plan.reported):
        design.fault(key, f"no such outcome. {hint(outcome, plan.reported)}")
    if not entries:
        design.fault(
            table.key, 'must say where the contrast is above or below, as in above = { task = "pong", scale = 1 }'
        )
    contrast = levels.parse(plan.contrasts[name])
    free = {factor: each for factor, each in plan.factors.items() if factor != contrast.factor}
    places: dict[str, Any] = {}
    for side, entry in entries.items():
        before = len(design.faults)
        place, part = _claim_levels(design, levels, free, plan.analysis.by, entry)
        places[side] = place | part
        cells = [cell for cell in plan.cells if place.items() <= cell.levels.items()] if len(place) == len(free) else []
        present = {cell.levels[contrast.factor] for cell in cells}
        if len(design.faults) == before and not contrast.weights.keys() <= present:
            design.fault(entry.key, f"{name} cannot be taken there, because one of its terms has no cell")
        elif outcome == GEOMETRIC and not plan.geometric.issuperset(cell.id for cell in cells):
            design.fault(entry.key, "that task has no geometric mean")
    return Claim(name, **places, outcome=outcome)


def _claim_levels(
    design: Design, levels: Levels, factors: Mapping[str, tuple[Value, ...]], by: str, table: Entry
) -> tuple[dict[str, Value], dict[str, Value]]:
    """Read where a claim applies: one level of every factor, and any value of the column that results are split by.

    The two are returned apart. A factor with only one level need not be given. Faults are added to `design`.
    """
    entries = design.named(table, [*factors, *filter(None, [by])])
    place: dict[str, Value] = {}
    part: dict[str, Value] = {}
    if by in entries:
        key, part[by] = entries[by]
        if type(part[by]) is not int:
            design.fault(key, f"must be a whole number, as the {by} that a trial draws is")
    for factor, options in factors.items():
        key, given = entries.get(factor, Entry(table.key, options[0] if len(options) == 1 else ""))
        if (level := levels.find(factor, format_value(given))) is None:
            nearest = hint(format_value(given), map(format_value, options))
            design.fault(key, f"needs one {factor} of the plan. {nearest}")
        else:
            place[factor] = level
    return place, part
