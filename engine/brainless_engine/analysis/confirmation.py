"""Puts a run's peaks and crossings to the test, on seeds that had no part in choosing them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain, count, pairwise

import tomli_w

from brainless_engine.analysis.curves import Curve, by_panel
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.scales import logarithmic, numeric, ordered
from brainless_engine.analysis.survey import split
from brainless_engine.environment import digest
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.document import parse
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import MAIN, AnalysisSettings, Claim, Plan
from brainless_engine.plan.settings import ANALYSIS
from brainless_engine.runs.compatibility import check_dynamics, require_plugins
from brainless_engine.runs.local_files import with_found_files
from brainless_engine.runs.record import Record
from brainless_engine.systems.parameters import Value, format_value


def select(curve: Curve) -> Iterator[tuple[str, dict[str, Estimate]]]:
    """The curve's highest clear point above no difference, its lowest below, and each clear change of sign."""
    clear = [estimate for estimate in curve.estimates if estimate.side]
    if above := [estimate for estimate in clear if estimate.side > 0]:
        yield "peak", {"above": max(above, key=lambda estimate: estimate.value)}
    if below := [estimate for estimate in clear if estimate.side < 0]:
        yield "trough", {"below": min(below, key=lambda estimate: estimate.value)}
    if curve.axis and numeric(estimate.levels[curve.axis] for estimate in clear):
        for pair in pairwise(clear):
            if pair[0].side != pair[1].side:
                yield "crossing", {"above" if estimate.side > 0 else "below": estimate for estimate in pair}


def confirmation(record: Record, blocks: int | None = None, by: str | None = None) -> PlanFile:
    """The plan that tests them. Its partition follows from the run's, so asking twice cannot shop for seeds.

    `by` overrides what the run's plan splits its results by.
    """
    if fixed_blocks := record.plan().fixed_blocks:
        raise BrainlessError(f"fresh seeds would only repeat {record.id}: {fixed_blocks.reason}")
    if (state := record.status().state) != "completed":
        raise BrainlessError(f"{record.id} is {state}; only a completed run can be confirmed")
    require_plugins(record.id, record.stored_plan())
    check_dynamics(record.id, record.stored_plan())
    _check_settings(record.plan(), replace(record.plan_file(), recorded=True).plan())
    results = Results(record, record.analysis(by=by))
    plan, primary = results.plan, results.plan.primary
    if not primary:
        raise BrainlessError(f"{record.id} has no contrast, so it makes no claim to confirm")
    claims: dict[str, Claim] = {}
    places: list[dict[str, Value]] = []
    for curve in by_panel(split(results, lambda part: part.contrasts([MAIN], primary)), plan.main_axis):
        for word, parts in select(curve):
            stem = f"{str(curve.estimates[0].levels.get('task', 'tasks'))[:40]}_{word}"
            name = next(each for each in chain([stem], (f"{stem}_{n}" for n in count(2))) if each not in claims)
            above, below = (parts[where].levels if where in parts else None for where in ("above", "below"))
            claims[name] = Claim(next(iter(primary)), above, below, curve.estimates[0].outcome)
            places += [each.levels for each in parts.values()]
    if not claims:
        raise BrainlessError(f"{next(iter(primary))} has no clear verdict, so there is nothing to confirm")

    document = {
        key.strip().lower(): value
        for key, value in parse(record.plan_file().text).items()
        if key.strip().lower() not in ("refine", "precision")
    }
    document |= {
        "name": f"{plan.name[:92]}-confirm",
        "question": f"Do the peaks and crossings of {record.id} hold on fresh seeds?",
        "partition": f"{plan.partition[:150]}-confirm-{digest(plan.partition.encode())[:8]}",
        "blocks": blocks or max(plan.blocks, plan.system.confirming_blocks),
        "sweep": _sweep(plan, places, plan.main_axis if any(c.above and c.below for c in claims.values()) else None),
        "contrasts": primary,
        "analysis": _analysis(results.settings),
        "claims": {name: {k: v for k, v in asdict(claim).items() if v is not None} for name, claim in claims.items()},
    }
    return PlanFile(tomli_w.dumps(with_found_files(document, record)), "the confirmation")


def _analysis(settings: AnalysisSettings) -> dict[str, Value]:
    """The run's settings, where they are not the usual ones. An interval chosen for replication is left behind."""
    given = asdict(settings)
    return {
        each.name: given[each.name] for each in ANALYSIS if given[each.name] != each.default and each.name != "interval"
    }


def _check_settings(old: Plan, new: Plan) -> None:
    """The text takes today's defaults, and under others it would test another experiment."""
    used = {frozenset(cell.levels.items()): cell.values for cell in old.cells}
    for cell in new.cells:
        for name, value in used.get(frozenset(cell.levels.items()), {}).items():
            if cell.values.get(name, value) != value:
                raise BrainlessError(
                    f"the run had {name} = {format_value(value)}, and its plan now gives "
                    f"{format_value(cell.values[name])}; confirm it with the release named in its environments folder"
                )


def _sweep(plan: Plan, places: Sequence[Mapping[str, Value]], crossed: str | None) -> dict[str, list[Value]]:
    """The axes of a grid that has every place that the claims name, however the run's own points were chosen.

    An axis of other than numbers stays whole, as a setting may depend on it.
    """
    return {
        axis: spaced_like(values, [place[axis] for place in places], axis == crossed)
        if axis in places[0] and numeric(values)
        else ordered(values)
        for axis, values in plan.axes.items()
    }


def spaced_like(values: Sequence[Value], named: Sequence[Value], crossed: bool) -> list[Value]:
    """A crossing is interpolated by ratio or by difference, as its levels are spaced, so that must stay the same."""
    kept, whole = ordered(named), ordered(values)
    while crossed and logarithmic(kept) != logarithmic(whole):
        others = [value for value in whole if value not in kept]
        grown = [ordered([*kept, value]) for value in (others[-1], *others)]
        kept = next((each for each in grown if logarithmic(each) == logarithmic(whole)), grown[0])
    return kept
