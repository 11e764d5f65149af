"""Decides what a run does once its trials are in: add blocks until intervals are narrow, then refine an axis.

A decision depends only on the finished rows of one revision of the plan. It is stored with its inputs before any
of its trials run, so anyone can make it again.
"""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from brainless_engine.analysis.bootstrap import FEW_BLOCKS
from brainless_engine.analysis.curves import curves, panels
from brainless_engine.analysis.means import BlockMeans
from brainless_engine.analysis.midpoints import Level, midpoints
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.plan.refinement import with_points
from brainless_engine.plan.schema import MAIN, Plan, Precision, Refine, RefinedValue
from brainless_engine.plan.search.cells import with_champions
from brainless_engine.plan.search.schema import Champion
from brainless_engine.runs.record import Record, layout
from brainless_engine.runs.search.history import History
from brainless_engine.systems.parameters import Value, format_value


class Input(BaseModel, frozen=True):
    """One figure that a decision was based on."""

    levels: dict[str, Value]
    figure: float  # an estimate, or the width of its interval


class Decision(BaseModel, frozen=True):
    """One step of the precision rule or of refinement, or the end of a search, as the record stores it."""

    kind: Literal["precision", "refinement", "search"]
    revision: int  # the revision of the plan whose rows it read; applying it makes the next revision
    blocks: int  # in that next revision
    points: tuple[RefinedValue, ...] = ()
    champions: tuple[Champion, ...] = ()
    summary: str
    inputs: list[Input]

    def apply(self, plan: Plan) -> Plan:
        """Return the next revision of the plan."""
        if plan.search:
            return with_champions(plan, self.champions, plan.search.points)
        if self.kind == "precision":
            return replace(plan, blocks=self.blocks, settled=self.blocks == plan.blocks)
        return replace(with_points(plan, self.points), rounds=plan.rounds + 1, settled=plan.settled and not self.points)


def decide(record: Record, plan: Plan, revision: int) -> Decision:
    """Make the next decision for a plan that is undecided, and whose trials are all in the record."""
    if plan.search:
        return _champions(History.read(record, plan), revision)
    means = BlockMeans(record, plan)
    # A decision looks once, when the revision's trials are in. A later extension must not change what it saw.
    extended = any(number <= revision for number in layout.extensions(means.ledger))
    results = Results(record, means=means, sequential=extended)
    if plan.precision and not plan.settled:
        return _more_blocks(results, plan.precision, revision)
    assert plan.refine
    return _more_points(results, plan.refine, revision)


def _champions(history: History, revision: int) -> Decision:
    """Choose the champions of a search whose candidates have all been tried."""
    search, champions = history.search, tuple(history.champions())
    lacking = search.repeats * len(search.arms) - len(champions)
    summary = (
        f"after {search.points:,} points, {len(champions):,} champion{'' if len(champions) == 1 else 's'} to score"
    )
    summary += f"; in {lacking:,} of the searches, every point had a failed trial or no score" if lacking else ""
    return Decision(
        kind="search", revision=revision, blocks=history.plan.blocks, champions=champions, summary=summary, inputs=[]
    )


def _more_blocks(results: Results, precision: Precision, revision: int) -> Decision:
    """Decide by the widest interval whether to add blocks.

    An estimate with no interval is ignored, since more blocks would not undo its failed trials.
    """
    plan, outcomes = results.plan, [precision.outcome]
    estimates = results.contrasts(outcomes, plan.primary) if plan.primary else results.cells(outcomes)
    widths = [Input(levels=e.levels, figure=e.high - e.low) for e in estimates if math.isfinite(e.high - e.low)]
    widest = max((each.figure for each in widths), default=0.0)
    blocks = next_blocks(plan.blocks, widest, precision)
    seen, outcome = "there is no interval", f"going on to {blocks:,}" if blocks > plan.blocks else "stopped"
    if widths:
        lacking = len(estimates) - len(widths)
        seen = f"the widest interval is {widest:.3g}" + (
            f", and {lacking} of {len(estimates)} have none" if lacking else ""
        )
        if blocks == plan.blocks:
            narrow = ", the rest narrow enough" if lacking else ", narrow enough"
            outcome += ", at the cap" if widest > precision.width else narrow
    summary = f"at {plan.blocks:,} block{'s' if plan.blocks > 1 else ''} {seen}: {outcome}"
    return Decision(kind="precision", revision=revision, blocks=blocks, summary=summary, inputs=widths)


def _more_points(results: Results, refine: Refine, revision: int) -> Decision:
    """Choose new values of the refined axis for each task, from the curves of the primary contrast."""
    plan, axis, points = results.plan, refine.axis, []
    published = refine.rule == "published"
    estimates = results.contrasts(["raw" if published else MAIN], plan.primary)

    def level(estimate: Estimate) -> Level:
        value = math.log(estimate.value) if estimate.ratio else estimate.value
        return Level(estimate.levels[axis], value, (value > 0) - (value < 0) if published else estimate.side)

    for (task, _, _), own in panels(estimates).items():
        lines = [[level(each) for each in curve.estimates] for curve in curves(own, axis)]
        points += [RefinedValue(str(task), axis, *choice) for choice in midpoints(lines, refine.points, published)]
    lacking = any(math.isnan(each.value) for each in estimates)
    none = "no gap is left between two estimates" if lacking else "no gap is left"
    chosen = "; ".join(f"{point.task} at {format_value(point.value)}" for point in points) or none
    return Decision(
        kind="refinement",
        revision=revision,
        blocks=plan.blocks,
        points=tuple(points),
        summary=f"round {plan.rounds + 1} of {refine.rounds} on {axis}: {chosen}",
        inputs=[Input(levels=e.levels, figure=e.value) for e in estimates if math.isfinite(e.value)],
    )


def next_blocks(blocks: int, widest: float, precision: Precision) -> int:
    """Return how many blocks the run should have next. The same number means that it stops.

    The rule sees only the widest interval and never an estimate, so it cannot stop on significance.

    Each look is a chance to stop on a spread that is small by luck, which costs coverage. The guard sets a floor
    under the width, and the rule goes a little beyond the predicted need, so that there are few looks.
    """
    if blocks >= FEW_BLOCKS and widest <= precision.width:
        return blocks
    need = 1.1 * blocks * min(widest / precision.width, 3) ** 2
    return max(blocks, min(precision.max_blocks, max(FEW_BLOCKS, blocks + 4, math.ceil(need))))


def stored(record: Record) -> list[Decision]:
    """Read the decisions that a record holds."""
    ledger = record.ledger()
    return [record.parse(name, Decision.model_validate_json, ledger) for name in layout.parts(ledger, layout.DECISIONS)]


def recheck(record: Record) -> tuple[str, list[str]]:
    """Make every stored decision again from the rows. Return what was checked, and each fault that was found."""
    ledger, decisions = record.ledger(), stored(record)
    made = {decision.revision: decision for decision in decisions}
    faults = [
        f"{name} is not the decision on a revision that has a successor"
        for name, each in zip(layout.parts(ledger, layout.DECISIONS), decisions, strict=True)
        if name != layout.decision_file(each.revision) or not 0 < each.revision < layout.revision(ledger)
    ]
    waiting = 0
    for number, (plan, following) in enumerate(pairwise(record.plans()), 1):
        if layout.addition_file(number + 1) in ledger:
            if following.measuring(plan.cells[0].measures) != plan:
                faults.append(f"revision {number + 1} does more than add measures")
        elif (decision := made.get(number)) is None:
            if _decided(plan) != _decided(following) or following.settled:
                faults.append(f"revision {number + 1} rests on a decision that is missing")
        elif decision.apply(plan) != following:
            faults.append(f"revision {number + 1} is not what its decision makes")
        elif (BlockMeans(record, plan).leading < plan.blocks).any() or (
            plan.search and not History.read(record, plan).complete
        ):
            waiting += 1  # a repair has set rows aside, and the run has yet to compute them again
        elif not plan.undecided:
            faults.append(f"revision {number} left nothing to decide")
        elif difference := _difference(decide(record, plan, number), decision):
            faults.append(f"the decision on revision {number} {difference}")
    unchecked = f"; {waiting} cannot be until the run is resumed" if waiting else ""
    return f"{len(made) - waiting} made again from the rows{unchecked}", faults


def _decided(plan: Plan) -> object:
    """Return the parts of a plan that only a decision may change."""
    return plan.refined, plan.rounds, plan.search and (plan.search.champions, plan.search.decided)


def _difference(again: Decision, decision: Decision) -> str:
    """Say how a decision that was made again differs from the stored one, or return "" if they agree."""
    if any(getattr(again, name) != getattr(decision, name) for name in ("kind", "blocks", "points", "champions")):
        return f"differs; the rows give: {again.summary}"
    alike = len(again.inputs) == len(decision.inputs) and all(
        new.levels == old.levels and math.isclose(new.figure, old.figure, rel_tol=1e-9, abs_tol=1e-12)
        for new, old in zip(again.inputs, decision.inputs, strict=True)
    )
    return "" if alike else "has inputs that are not those of the rows"
