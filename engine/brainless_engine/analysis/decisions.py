"""What a run does once its trials are in: add blocks until intervals are narrow, then refine an axis.

A decision depends only on the finished rows of one revision of the plan. It is stored with its inputs before any
of its trials run, so anyone can make it again.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any, Literal

from pydantic import BaseModel

from brainless_engine.analysis.bootstrap import FEW_BLOCKS
from brainless_engine.analysis.curves import curves, panels
from brainless_engine.analysis.means import BlockMeans
from brainless_engine.analysis.results import Results
from brainless_engine.plan.refinement import with_points
from brainless_engine.plan.schema import Plan, Point, Precision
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
    primary = dict(islice(plan.contrasts.items(), 1))
    if plan.precision and not plan.settled:
        outcomes = [plan.precision.outcome]
        estimates = results.contrasts(outcomes, primary) if primary else results.cells(outcomes)
        widths = [Input(levels=e.levels, figure=e.high - e.low) for e in estimates if math.isfinite(e.high - e.low)]
        widest = max((each.figure for each in widths), default=0.0)
        blocks = next_blocks(plan.blocks, widest, plan.precision)
        if blocks > plan.blocks:
            outcome = f"going on to {blocks:,}"
        else:
            outcome = "stopped, " + (
                "with no interval"
                if not widths
                else "narrow enough"
                if widest <= plan.precision.width
                else "at the cap"
            )
        summary = f"at {plan.blocks:,} blocks the widest interval is {widest:.3g}: {outcome}"
        return Decision(kind="precision", revision=revision, blocks=blocks, summary=summary, inputs=widths)

    assert plan.refine
    axis, estimates, points = plan.refine.axis, results.contrasts(["raw"], primary), []
    for (task, _, _), own in panels(estimates).items():
        lines = [
            [(e.levels[axis], math.log(e.value) if e.ratio else e.value) for e in c.estimates]
            for c in curves(own, axis)
        ]
        points += [Point(str(task), axis, *choice) for choice in midpoints(lines, plan.refine.points)]
    chosen = "; ".join(f"{point.task} at {spell(point.value)}" for point in points) or "no gap is left"
    return Decision(
        kind="refinement",
        revision=revision,
        blocks=plan.blocks,
        points=tuple(points),
        summary=f"round {plan.rounds + 1} of {plan.refine.rounds} on {axis}: {chosen}",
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
    ledger, made = record.ledger(), {decision.revision: decision for decision in stored(record)}
    plans = [record.stored_plan(ledger, number).plan for number in range(1, layout.revision(ledger) + 1)]
    faults = [
        f"a decision names revision {number}, which has no successor" for number in made.keys() - range(1, len(plans))
    ]
    for number, (plan, following) in enumerate(pairwise(plans), 1):
        if (decision := made.get(number)) is None:
            if (plan.refined, plan.rounds) != (following.refined, following.rounds) or following.settled:
                faults.append(f"revision {number + 1} rests on a decision that is missing")
            continue
        again = decide(record, plan, number) if plan.undecided else None
        if again is None or (again.kind, again.blocks, again.points) != (
            decision.kind,
            decision.blocks,
            decision.points,
        ):
            faults.append(
                f"the decision on revision {number} differs; the rows give: {again.summary if again else 'none'}"
            )
        elif len(again.inputs) != len(decision.inputs) or not all(
            new.levels == old.levels and math.isclose(new.figure, old.figure, rel_tol=1e-9, abs_tol=1e-12)
            for new, old in zip(again.inputs, decision.inputs, strict=True)
        ):
            faults.append(f"the inputs of the decision on revision {number} are not those of the rows")
        elif again.apply(plan) != following:
            faults.append(f"revision {number + 1} is not what its decision makes")
    return f"{len(made)} made again from the rows", faults
