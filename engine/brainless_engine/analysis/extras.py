"""Tables beyond cells and contrasts. The command, the Results page and the report all offer these."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from brainless_engine.analysis import crossings, decisions, precision, tables
from brainless_engine.analysis.claims import judgements
from brainless_engine.analysis.curves import by_panel, level_name
from brainless_engine.analysis.evidence import Evidence
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.review import Review
from brainless_engine.analysis.survey import split
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.schema import MAIN, Plan
from brainless_engine.runs import layout
from brainless_engine.systems.analyses import Analysis, Finding
from brainless_engine.systems.base import Cell


@dataclass
class Request:
    results: Results
    outcome: str = MAIN
    expressions: Mapping[str, str] | None = None  # the plan's contrasts, if None

    @cached_property
    def contrasts(self) -> list[Estimate]:
        return split(self.results, self.pooled)

    def pooled(self, results: Results) -> list[Estimate]:
        return results.contrasts([self.outcome], self.expressions)

    @cached_property
    def review(self) -> Review:
        return Review(self.results)


def _frame(request: Request, estimates: Sequence[Estimate], rows: Sequence[Sequence[Any]], names: str) -> pd.DataFrame:
    """Each estimate's levels, contrast and outcome, then its row."""
    columns = ["contrast", "outcome", *names.split()]
    named = [(estimate.name, estimate.outcome, *row) for estimate, row in zip(estimates, rows, strict=True)]
    return tables.with_levels(request.results.plan, [estimate.levels for estimate in estimates], named, columns)


def _crossings(request: Request) -> Finding:
    levels, rows = [], []
    for curve in by_panel(request.contrasts, request.results.plan.main_axis):
        first, found = curve.estimates[0], crossings.find(curve)
        if not curve.axis:
            continue
        own: list[tuple[Any, ...]] = [
            (each.crossing, *(each.estimate, each.low, each.high), each.before, each.after) for each in found or ()
        ]
        for crossing, *figures, before, after in own or [(False, math.nan, math.nan, math.nan, 0, 0)]:
            finding = "crossing" if crossing else "possible" if found else "not assessed" if found is None else "none"
            levels.append({factor: level for factor, level in first.levels.items() if factor != curve.axis})
            signs = ({1: "positive", -1: "negative", 0: ""}[sign] for sign in (before, after))
            rows.append((first.name, first.outcome, curve.axis, finding, *figures, *signs, first.blocks))
    columns = ["contrast", "outcome", "axis", "finding", "estimate", "low", "high", "before", "after", "blocks"]
    return Finding(
        tables.with_levels(request.results.plan, levels, rows, columns),
        "Each row is a stretch of the axis where the contrast, on straight lines between its levels, cannot be told "
        "from no difference. It is a crossing only if the verdicts before and after it are clear and opposite.",
    )


def _variance(request: Request) -> Finding:
    estimates = request.results.everything([request.outcome], request.expressions)
    rows = [(*each, each.between_share) for each in precision.variances(estimates)]
    return Finding(
        _frame(request, estimates, rows, "between within between_share"),
        "The variance of one trial, split into a part between blocks and a part within them. Where the between share "
        "is large, only more blocks narrow an interval; where it is small, more trials do too. It needs two of each.",
    )


def _power(request: Request) -> Finding:
    given = request.results.settings.effect
    rows = [precision.need(estimate, given) for estimate in request.contrasts]
    frame = _frame(request, request.contrasts, rows, " ".join(precision.Need._fields))
    words = (
        "The blocks that a new run of this plan needs to give the effect a clear verdict four times in five. "
        "blocks_needed allows for a wider spread than these blocks show; blocks_at_least takes it as seen."
    )
    if not given:
        words += " No effect was given, so each is the one observed, which overstates a chosen peak."
    elif any(each.geometric and each.contrast and not each.contrast.ratio for each in request.contrasts):
        words += f" For a geometric mean, the effect is the ratio that a gain of {given:g} would make."
    return Finding(frame.astype({"blocks_needed": "Int64", "blocks_at_least": "Int64"}), words)


def _common(cells: Sequence[Cell]) -> dict[str, Any]:
    """The levels that these cells share."""
    return {factor: level for factor, level in cells[0].levels.items() if all(c.levels[factor] == level for c in cells)}


def _pairing(request: Request) -> Finding:
    rows = [
        (each.task, each.factor, ", ".join(each.shared), ", ".join(each.different), each.blocks)
        for each in request.review.pairings()
    ]
    return Finding(
        pd.DataFrame(rows, columns=["task", "across", "identical", "different", "blocks_compared"]),
        "Each cell was built again from its own settings and seeds, and its arrays compared bit for bit with the "
        "others'. Weights are compared before the scale multiplies them.",
    )


def _ports(request: Request) -> Finding:
    levels: list[dict[str, Any]] = []
    rows: list[tuple[Any, ...]] = []
    for built in request.review.built:
        levels += [_common(built.cells)] * len(built.ports)
        rows += [(name, p.fewest, p.links / p.wirings, p.most, p.disconnected) for name, p in built.ports.items()]
    columns = ["port", "fewest", "mean", "most", "blocks_disconnected"]
    return Finding(
        tables.with_levels(request.results.plan, levels, rows, columns), "Each port's links, over the blocks."
    )


def _flaws(request: Request) -> Finding:
    flawed = [built for built in request.review.built if built.flaws]
    levels = tables.with_levels(request.results.plan, [_common(built.cells) for built in flawed], [], [])
    frame = levels.loc[levels.index.repeat([len(built.flaws) for built in flawed])].reset_index(drop=True)
    frame["block"] = [block for built in flawed for block in built.flawed]
    frame["flaw"] = pd.Series([flaw for built in flawed for flaw in built.flaws], dtype=object)
    affected = len({(built.cells[0].task, block) for built in flawed for block in built.flawed})
    words = f"Blocks with a flaw, counted once for each task: {affected}."
    return Finding(frame, words if flawed else "No block has a flaw.")


def _unflawed(request: Request) -> Finding:
    before, again = map(request.pooled, (request.results, request.review.unflawed()))
    pairs = [(old, new) for old, new in zip(before, again, strict=True) if new.blocks != old.blocks]
    rows = [(old.value, new.value, new.low, new.high, new.blocks, old.side != new.side) for old, new in pairs]
    changed = [
        ", ".join([old.name, *(level_name(*level) for level in old.levels.items())])
        for old, new in pairs
        if old.side != new.side
    ]
    words = f"Without the flawed blocks, {len(changed)} of {len(pairs)} contrasts change their verdict"
    named = f", among them {'; '.join(changed[:3])}" if changed else ""
    if emptied := sum(not new.blocks for _, new in pairs):
        named += f"; no block is left for {emptied} of them"
    return Finding(
        _frame(request, [old for old, _ in pairs], rows, "with_all estimate low high blocks verdict_changes"),
        f"{words}{named}." if pairs else "No contrast rests on a flawed block.",
    )


def _decisions(request: Request) -> Finding:
    rows: list[tuple[Any, ...]] = []
    for number, decision in enumerate(decisions.stored(request.results.record), 1):
        details = [astuple(point) for point in decision.points] or [(None, None, None, decision.summary)]
        rows += [(number, decision.kind, decision.blocks, *detail) for detail in details]
    return Finding(
        pd.DataFrame(rows, columns=["decision", "kind", "blocks", "task", "axis", "value", "reason"]),
        "Each decision was stored before its trials ran. Refined values are exploratory until they are confirmed.",
    )


def _claims(request: Request) -> Finding:
    found = judgements(request.results)
    parts = [(verdict, where, estimate) for verdict in found for where, estimate in verdict.parts]
    rows = [(v.name, v.word, where, e.value, e.low, e.high, e.blocks, *e.verdict[1:], e.note) for v, where, e in parts]
    names = {word: [each.name for each in found if each.word == word] for word in dict.fromkeys(v.word for v in found)}
    columns = "claim verdict claimed estimate low high blocks band_low band_high note"
    frame = _frame(request, [estimate for *_, estimate in parts], rows, columns)
    return Finding(
        frame[["claim", "verdict", *frame.columns.drop(["claim", "verdict"])]],
        "".join(f"{word.capitalize()}: {', '.join(each)}. " for word, each in names.items())
        + "A claim holds if its band, which allows for all the estimates read with it, lies on the claimed side."
        + " They were judged once, at the planned blocks, and the run was extended since."
        * bool(layout.extensions(request.results.means.ledger)),
    )


def _calibration(request: Request) -> Finding:
    words = "The null is the mean score of random actions, or chance where that is known."
    return Finding(tables.calibration(request.results), words)


class Extra(NamedTuple):
    make: Callable[[Request], Finding]
    help: str
    applies: Callable[[Plan], object] = lambda plan: True
    leading: bool = False


def _reviewed(table: str) -> Callable[[Plan], bool]:
    return lambda plan: table in plan.system.review


GENERAL = {
    "claims": Extra(_claims, "Which of the claims fixed beforehand held", lambda plan: plan.claims, leading=True),
    "calibration": Extra(_calibration, "What random actions earn", lambda plan: "normalised" in plan.outcomes),
    "decisions": Extra(
        _decisions, "Refinement and added blocks", lambda plan: plan.refine or plan.precision or plan.refined
    ),
    "crossings": Extra(_crossings, "Where a contrast changes sign", lambda plan: plan.contrasts and plan.axes),
    "variance": Extra(_variance, "Variance between and within blocks", lambda plan: plan.trials > 1),
    "power": Extra(_power, "Blocks needed to find an effect", lambda plan: plan.contrasts and not plan.census),
    "pairing": Extra(_pairing, "Review: what paired cells really share", _reviewed("pairing")),
    "ports": Extra(_ports, "Review: the links of each port", _reviewed("ports")),
    "flaws": Extra(_flaws, "Review: disconnected ports", _reviewed("flaws")),
    "unflawed": Extra(
        _unflawed,
        "Review: contrasts without the flawed blocks",
        lambda plan: plan.contrasts and _reviewed("unflawed")(plan),
    ),
}


def _own(analysis: Analysis) -> Extra:
    return Extra(lambda request: analysis.make(Evidence(request.results)), analysis.help, leading=analysis.leading)


def extras(plan: Plan) -> dict[str, Extra]:
    """Those that have something to say of a plan: its claims, its system's own, and then the rest."""
    own = {name: _own(analysis) for name, analysis in plan.analyses.items()}
    every = {"claims": GENERAL["claims"]} | own | GENERAL
    return {name: extra for name, extra in every.items() if extra.applies(plan)}


def find(name: str, request: Request) -> Finding:
    """A general table is given even where it has no rows, so that a script can ask any run for it."""
    offered = extras(request.results.plan)
    if not (extra := (GENERAL | offered).get(name)):
        raise BrainlessError(f"no table '{name[:64]}'. {hint(name, ['cells', 'contrasts', 'trials', *offered])}")
    frame, words = extra.make(request)
    partial = request.results.complete_blocks and bool(request.results.means.failed.any())
    return Finding(frame, words + " Blocks with a failed trial are left out of any estimate." * partial)
