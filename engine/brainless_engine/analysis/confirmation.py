"""Writes the plan that tests a run's peaks and crossings again, on seeds that had no part in choosing them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain, count, pairwise
from typing import Any

import tomli_w

from brainless_engine.analysis import best_plan
from brainless_engine.analysis.curves import Curve, by_panel
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.scales import logarithmic, numeric, ordered
from brainless_engine.analysis.surfaces import parameters
from brainless_engine.analysis.survey import split
from brainless_engine.environment import digest
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.document import parse
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import GEOMETRIC, MAIN, AnalysisSettings, Claim, Plan
from brainless_engine.plan.settings import ANALYSIS
from brainless_engine.runs.compatibility import check_dynamics, require_plugins
from brainless_engine.runs.local_files import fitted, with_found_files
from brainless_engine.runs.record import Record
from brainless_engine.systems.parameters import Value, format_value


def select(curve: Curve) -> Iterator[tuple[str, dict[str, Estimate]]]:
    """Yield the features of a curve that are worth confirming, each with the estimates that it rests on.

    They are the highest point that is clearly above no difference, the lowest that is clearly below, and each change of
    sign between clear points.
    """
    clear = [estimate for estimate in curve.estimates if estimate.side]
    if above := [estimate for estimate in clear if estimate.side > 0]:
        yield "peak", {"above": max(above, key=lambda estimate: estimate.value)}
    if below := [estimate for estimate in clear if estimate.side < 0]:
        yield "trough", {"below": min(below, key=lambda estimate: estimate.value)}
    if curve.axis and numeric(estimate.levels[curve.axis] for estimate in clear):
        for pair in pairwise(clear):
            if pair[0].side != pair[1].side:
                yield "crossing", {"above" if estimate.side > 0 else "below": estimate for estimate in pair}


def confirmation(
    record: Record,
    blocks: int | None = None,
    by: str | None = None,
    outcomes: Sequence[str] = (),
    contrasts: Sequence[str] = (),
    best: int | None = None,
) -> PlanFile:
    """Write a plan whose claims are the peaks, troughs and crossings of a completed run's primary contrast.

    Its seed partition is derived from the run's, so asking again cannot give luckier seeds. `by` overrides the column
    that the run's plan splits its results by. The claims are about the main outcome and each of the run's measures,
    unless `outcomes` names others. `contrasts` names others of the plan's, in place of the primary one.

    For a search, for a run with no contrast, or given a number of `best` cells, the plan instead compares those or the
    champions with the plan's own settings.
    """
    if best and record.plan().search:
        raise BrainlessError(f"{record.id} is a search, whose best is its champion; confirm it without that number")
    if (best or record.plan().search) and (outcomes or contrasts):
        raise BrainlessError("an outcome or a contrast chooses claims, and a plan of the best settings makes none")
    if (fixed_blocks := record.plan().fixed_blocks) and not record.plan().search:
        raise BrainlessError(f"fresh seeds would only repeat {record.id}: {fixed_blocks.reason}")
    if (state := record.status().state) != "completed":
        raise BrainlessError(f"{record.id} is {state}; only a completed run can be confirmed")
    require_plugins(record.id, record.stored_plan())
    check_dynamics(record.id, record.stored_plan())
    written = replace(record.plan_file(), recorded=True).plan()
    _check_settings(record.plan(), fitted(written, lambda name: record.read(name, record.ledger())))
    results = Results(record, record.analysis(by=by))
    plan = results.plan
    document = {
        key.strip().lower(): value
        for key, value in parse(record.plan_file().text).items()
        if key.strip().lower() not in ("refine", "precision")
    }
    document |= {
        "name": f"{plan.name[:92]}-confirm",
        "partition": f"{plan.partition[:150]}-confirm-{digest(plan.partition.encode())[:8]}",
        "blocks": blocks or (plan.blocks if plan.fixed_blocks else max(plan.blocks, plan.system.confirming_blocks)),
        "analysis": _analysis(results.settings),
    }
    if plan.search or ((best or not (plan.primary or outcomes or contrasts)) and parameters(plan)):
        picks = best_plan.champions(plan) if plan.search else best_plan.best_cells(results, best or 1)
        document["question"] = f"What do the best settings of {record.id} score on fresh seeds?"
        document = best_plan.comparing(document, plan, list(picks))
    elif best:
        raise BrainlessError(f"{record.id} sweeps nothing, so it has no best cells; give its plan a contrast")
    else:
        document |= _claiming(results, outcomes, contrasts)
    return PlanFile(tomli_w.dumps(with_found_files(document, record)), "the confirmation")


def _claiming(results: Results, outcomes: Sequence[str], contrasts: Sequence[str]) -> dict[str, Any]:
    """Return the keys and tables of a plan that claims the features of a run's contrasts."""
    record, plan = results.record, results.plan
    named = {name.casefold(): name for name in plan.contrasts}
    if unknown := {each.strip().casefold() for each in contrasts} - named.keys():
        name = min(unknown)
        raise BrainlessError(f"the plan has no contrast '{name[:64]}'. {hint(name, plan.contrasts)}")
    chosen = [named[each.strip().casefold()] for each in contrasts]
    tested = {name: plan.contrasts[name] for name in chosen} or plan.primary
    outcomes = list(dict.fromkeys(each.strip().lower() for each in outcomes)) or [MAIN, *plan.measures]
    if unknown := set(outcomes) - {MAIN, *plan.reported}:
        name = min(unknown)
        raise BrainlessError(f"no outcome '{name[:64]}'. {hint(name, plan.reported)}")
    if not tested:
        raise BrainlessError(f"{record.id} has no contrast, so it makes no claim to confirm")
    claims: dict[str, Claim] = {}
    claimed_levels: list[dict[str, Value]] = []
    for curve in by_panel(split(results, lambda part: part.contrasts(outcomes, tested)), plan.main_axis):
        for word, parts in select(curve):
            stem = _claim_name(first := curve.estimates[0], word, len(tested) > 1)
            name = next(each for each in chain([stem], (f"{stem}_{n}" for n in count(2))) if each not in claims)
            above, below = (parts[where].levels if where in parts else None for where in ("above", "below"))
            claims[name] = Claim(first.name, above, below, first.outcome)
            claimed_levels += [each.levels for each in parts.values()]
    if not claims:
        raise BrainlessError(f"{' or '.join(tested)} has no clear verdict, so there is nothing to confirm")
    return {
        "question": f"Do the peaks and crossings of {record.id} hold on fresh seeds?",
        "sweep": _sweep(
            plan, claimed_levels, plan.main_axis if any(c.above and c.below for c in claims.values()) else None
        ),
        "contrasts": tested,
        "claims": {name: {k: v for k, v in asdict(claim).items() if v is not None} for name, claim in claims.items()},
    }


def _claim_name(estimate: Estimate, word: str, with_contrast: bool) -> str:
    """Name a claim after its task, perhaps its contrast, its outcome unless that is the score, and a word."""
    parts = [str(estimate.levels.get("task", "tasks")), estimate.name if with_contrast else ""]
    parts.append("" if estimate.outcome in ("raw", GEOMETRIC) else estimate.outcome)
    return f"{'_'.join(filter(None, parts))[:48]}_{word}"


def _analysis(settings: AnalysisSettings) -> dict[str, Value]:
    """Return the analysis settings that differ from the defaults, except the interval method, which is reset."""
    given = asdict(settings)
    return {
        each.name: given[each.name] for each in ANALYSIS if given[each.name] != each.default and each.name != "interval"
    }


def _check_settings(old: Plan, new: Plan) -> None:
    """Refuse if today's defaults give the plan's text other settings than the run had."""
    used = {frozenset(cell.levels.items()): cell.values for cell in old.cells}
    for cell in new.cells:
        for name, value in used.get(frozenset(cell.levels.items()), {}).items():
            if cell.values.get(name, value) != value:
                raise BrainlessError(
                    f"the run had {name} = {format_value(value)}, and its plan now gives "
                    f"{format_value(cell.values[name])}; confirm it with the release named in its environments folder"
                )


def _sweep(plan: Plan, claimed_levels: Sequence[Mapping[str, Value]], crossed: str | None) -> dict[str, list[Value]]:
    """Return the axes of a grid that holds every point that the claims name, however the run's points were chosen.

    An axis that is not numeric keeps all its values, as a setting may depend on it.
    """
    return {
        axis: spaced_like(values, [levels[axis] for levels in claimed_levels], axis == crossed)
        if all(axis in levels for levels in claimed_levels) and numeric(values)
        else ordered(values)
        for axis, values in plan.axes.items()
    }


def spaced_like(values: Sequence[Value], named: Sequence[Value], crossed: bool) -> list[Value]:
    """Return the `named` values of an axis, with more of its `values` if a claimed crossing needs them.

    A crossing is interpolated on a log or a linear scale, according to how the levels are spaced. So if the axis is
    `crossed`, values are added until the shorter axis has the same scale as the whole one.
    """
    kept, whole = ordered(named), ordered(values)
    while crossed and logarithmic(kept) != logarithmic(whole):
        others = [value for value in whole if value not in kept]
        grown = [ordered([*kept, value]) for value in (others[-1], *others)]
        kept = next((each for each in grown if logarithmic(each) == logarithmic(whole)), grown[0])
    return kept
