"""What a run does once its trials are in: add blocks until intervals are narrow, then refine an axis.

A decision depends only on the finished rows of one revision of the plan. It is stored with its inputs before any
of its trials run, so anyone can make it again.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal

from pydantic import BaseModel

from brainless_engine.analysis.bootstrap import FEW_BLOCKS
from brainless_engine.analysis.curves import curves, panels
from brainless_engine.analysis.means import BlockMeans
from brainless_engine.analysis.results import Results
from brainless_engine.plan.refinement import with_points
from brainless_engine.plan.schema import Plan, Point, Precision, Refine
from brainless_engine.runs import layout
from brainless_engine.runs.record import Record
from brainless_engine.systems.parameters import Value, spell

REASONS = ("the sign changes", "next to an extremum", "the largest change")  # in order of priority


class Input(BaseModel, frozen=True):
    levels: dict[str, Value]
    figure: float  # an estimate, or the width of its interval


class Decision(BaseModel, frozen=True):
    kind: Literal["precision", "refinement"]
    revision: int  # of the plan whose rows it read; it makes the next
    blocks: int  # in that next revision
    points: tuple[Point, ...] = ()
    summary: str
    inputs: list[Input]

    def apply(self, plan: Plan) -> Plan:
        if self.kind == "precision":
            return replace(plan, blocks=self.blocks, settled=self.blocks == plan.blocks)
        return replace(with_points(plan, self.points), rounds=plan.rounds + 1, settled=plan.settled and not self.points)


def decide(record: Record, plan: Plan, revision: int) -> Decision:
    """For a plan that is undecided, and whose trials are all in the record."""
    results = Results(record, means=BlockMeans(record, plan))
    if plan.precision and not plan.settled:
        return _more_blocks(results, plan.precision, revision)
    assert plan.refine
    return _more_points(results, plan.refine, revision)


def _more_blocks(results: Results, precision: Precision, revision: int) -> Decision:
    """An estimate with no interval has no say, since more blocks would not undo its failed trials."""
    plan, outcomes = results.plan, [precision.outcome]
    estimates = results.contrasts(outcomes, plan.primary) if plan.primary else results.cells(outcomes)
    widths = [Input(levels=e.levels, figure=e.high - e.low) for e in estimates if math.isfinite(e.high - e.low)]
    widest = max((each.figure for each in widths), default=0.0)
    blocks = next_blocks(plan.blocks, widest, precision)
    seen, outcome = "there is no interval", f"going on to {blocks:,}" if blocks > plan.blocks else "stopped"
    if widths:
        lacking = len(estimates) - len(widths)
        seen = f"the widest interval is {widest:.3g}" + f", and {lacking} of {len(estimates)} have none" * bool(lacking)
        if blocks == plan.blocks:
            outcome += ", at the cap" if widest > precision.width else f", {'the rest ' * bool(lacking)}narrow enough"
    summary = f"at {plan.blocks:,} block{'s' * (plan.blocks > 1)} {seen}: {outcome}"
    return Decision(kind="precision", revision=revision, blocks=blocks, summary=summary, inputs=widths)


def _more_points(results: Results, refine: Refine, revision: int) -> Decision:
    plan, axis, points = results.plan, refine.axis, []
    estimates = results.contrasts(["raw"], plan.primary)
    for (task, _, _), own in panels(estimates).items():
        lines = [
            [(e.levels[axis], math.log(e.value) if e.ratio else e.value) for e in c.estimates]
            for c in curves(own, axis)
        ]
        points += [Point(str(task), axis, *choice) for choice in midpoints(lines, refine.points)]
    chosen = "; ".join(f"{point.task} at {spell(point.value)}" for point in points) or "no gap is left"
    return Decision(
        kind="refinement",
        revision=revision,
        blocks=plan.blocks,
        points=tuple(points),
        summary=f"round {plan.rounds + 1} of {refine.rounds} on {axis}: {chosen}",
        inputs=[Input(levels=e.levels, figure=e.value) for e in estimates if math.isfinite(e.value)],
    )


def next_blocks(blocks: int, widest: float, precision: Precision) -> int:
    """The same number, to stop. The rule never sees an estimate, so it cannot stop on significance.

    Each look is a chance to stop on a spread that is small by luck, which costs coverage. So it jumps to a little
    beyond the predicted need, and never stops among the first few blocks.
    """
    if blocks >= FEW_BLOCKS and widest <= precision.width:
        return blocks
    need = 1.1 * blocks * min(widest / precision.width, 3) ** 2
    return max(blocks, min(precision.max_blocks, max(FEW_BLOCKS, blocks + 4, math.ceil(need))))


def midpoints(lines: Sequence[Sequence[tuple[Any, float]]], count: int) -> list[tuple[int | float, str]]:
    """Up to `count` new levels with their reasons, for curves given as ascending (level, estimate)."""
    chosen: dict[int | float, str] = {}
    for priority, _, middle in sorted(gap for line in lines for gap in _gaps(line)):
        chosen.setdefault(middle, REASONS[priority])
    return list(chosen.items())[:count]


def _gaps(line: Sequence[tuple[Any, float]]) -> Iterator[tuple[int, float, int | float]]:
    """(priority, minus the change, geometric midpoint). A gap from 0 has no such midpoint, and is skipped."""
    changes = [after - before for (_, before), (_, after) in pairwise(line)]
    for index, ((low, before), (high, after)) in enumerate(pairwise(line)):
        exact = math.sqrt(max(0, low) * max(0, high))
        # Four digits, so that it can be typed, or more where four do not fall inside the gap.
        rounded = [round(exact)] if isinstance(low, int) else [float(f"{exact:.{digits}g}") for digits in (4, 8, 12)]
        if low > 0 and math.isfinite(changes[index]) and (inside := [each for each in rounded if low < each < high]):
            turning = any(changes[index] * other < 0 for other in changes[max(0, index - 1) : index + 2])
            yield 0 if before * after < 0 else 1 if turning else 2, -abs(changes[index]), inside[0]


def stored(record: Record) -> list[Decision]:
    ledger = record.ledger()
    return [record.parse(name, Decision.model_validate_json, ledger) for name in layout.parts(ledger, layout.DECISIONS)]


def replay(record: Record) -> tuple[str, list[str]]:
    """Make every decision again from the rows. Gives what was checked, and each way in which the record differs."""
    ledger, decisions, plans = record.ledger(), stored(record), record.plans()
    made = {decision.revision: decision for decision in decisions}
    faults = [
        f"{name} is not the decision on a revision that has a successor"
        for name, each in zip(layout.parts(ledger, layout.DECISIONS), decisions, strict=True)
        if name != layout.decision_file(each.revision) or not 0 < each.revision < len(plans)
    ]
    waiting = 0
    for number, (plan, following) in enumerate(pairwise(plans), 1):
        if (decision := made.get(number)) is None:
            if (plan.refined, plan.rounds) != (following.refined, following.rounds) or following.settled:
                faults.append(f"revision {number + 1} rests on a decision that is missing")
        elif decision.apply(plan) != following:
            faults.append(f"revision {number + 1} is not what its decision makes")
        elif (BlockMeans(record, plan).leading < plan.blocks).any():
            waiting += 1  # a repair has set rows aside, and the run has yet to compute them again
        elif not plan.undecided:
            faults.append(f"revision {number} left nothing to decide")
        elif difference := _difference(decide(record, plan, number), decision):
            faults.append(f"the decision on revision {number} {difference}")
    unchecked = f"; {waiting} cannot be until the run is resumed" * bool(waiting)
    return f"{len(made) - waiting} made again from the rows{unchecked}", faults


def _difference(again: Decision, decision: Decision) -> str:
    if (again.kind, again.blocks, again.points) != (decision.kind, decision.blocks, decision.points):
        return f"differs; the rows give: {again.summary}"
    alike = len(again.inputs) == len(decision.inputs) and all(
        new.levels == old.levels and math.isclose(new.figure, old.figure, rel_tol=1e-9, abs_tol=1e-12)
        for new, old in zip(again.inputs, decision.inputs, strict=True)
    )
    return "" if alike else "has inputs that are not those of the rows"
