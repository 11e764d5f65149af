"""Matches a plan's numbers to those of a run's stored plan, where they differ only by rounding.

A run may have the level 0.30000000000000004 where its plan now gives 0.3. Its trials were computed with the former,
so that is the value that any further trials of those cells must have.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from brainless_engine.plan.rounding import Numbers
from brainless_engine.plan.schema import Plan


def aligned(plan: Plan, stored: Plan) -> Plan:
    """Return `plan` with the stored plan's number wherever its own is only another rounding of that number."""
    ours, theirs = _numbers(plan), _numbers(stored)
    swaps: dict[str, dict[float, float]] = defaultdict(dict)
    for name, own in ours.items():
        known = Numbers(theirs[name])
        for number in own - theirs[name]:
            if (old := known.find(number)) is not None and old not in own and old not in swaps[name].values():
                swaps[name][number] = old
    if not any(swaps.values()):
        return plan

    def swapped(name: str, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(swapped(name, item) for item in value)
        return swaps[name].get(value, value)

    def table(values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: swapped(name, value) for name, value in values.items()}

    return replace(
        plan,
        axes=table(plan.axes),
        cells=tuple(replace(cell, point=table(cell.point), values=table(cell.values)) for cell in plan.cells),
        claims={
            name: replace(claim, above=claim.above and table(claim.above), below=claim.below and table(claim.below))
            for name, claim in plan.claims.items()
        },
    )


def _numbers(plan: Plan) -> dict[str, set[float]]:
    """Return the floats that each parameter takes in any cell."""
    found: dict[str, set[float]] = defaultdict(set)
    for name, value in {item for cell in plan.cells for item in (cell.values | cell.point).items()}:
        found[name].update(_floats(value))
    return found


def _floats(value: object) -> Iterator[float]:
    return (item for item in (value if isinstance(value, tuple) else (value,)) if isinstance(item, float))
