"""Checks a plan's [search] against its cells, and fills in what the table leaves out."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from brainless_engine.errors import hint
from brainless_engine.plan.contrasts import Contrast, parse_contrast
from brainless_engine.plan.design import Design
from brainless_engine.plan.limits import MOST_CELLS, MOST_MEMORY, MOST_SEARCHED
from brainless_engine.plan.schema import GEOMETRIC, Plan
from brainless_engine.plan.search.cells import with_values
from brainless_engine.plan.search.schema import OWN, SETTINGS, Arm, Search
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value, format_value
from brainless_engine.systems.shadowing import shadowed

FEWEST_GROUPS = 16  # of `sensitivity`'s points, each on blocks of its own; its intervals rest on their differences
SOBOL_POPULATION = 256


class _Refused(Exception):
    """A fault of one key of [search], as its name and a message."""


def with_search(design: Design, plan: Plan) -> Plan:
    """Return the plan with its search, and add any fault to `design`. Its cells and contrasts must be valid."""
    try:
        searching = _resolved(design, plan)
    except _Refused as refused:
        name, message = refused.args
        design.fault(design.plain_keys.get(("search", name), design.keys["search"]), message)
        return plan
    _check_space(design, searching)
    return searching


def _resolved(design: Design, plan: Plan) -> Plan:
    """Make the plan that has the search. Its cells gain the factor `settings`, and its blocks are the fresh ones."""
    given = design.plain["search"]
    if not design.space:
        raise _Refused("", "needs a parameter to search, as in [search.space] and leak = { from = 0, to = 1 }")
    if plan.refine or plan.precision or plan.claims:
        raise _Refused("", "does not go with [refine], [precision] or [claims]; use them in a plan of its champion")
    if SETTINGS in (*plan.axes, *design.space):
        raise _Refused("", f"names its champions in a column '{SETTINGS}', so no parameter of that name can vary")
    if given["repeats"] > 1 and given["method"] != "evolve":
        raise _Refused("repeats", "goes with method = evolve; the other methods gain more from more points")
    if given["fresh_blocks"] and plan.fixed_blocks:
        raise _Refused("fresh_blocks", f"there are none: {plan.fixed_blocks.reason}")

    tasks = {str(task).casefold(): str(task) for task in plan.factors["task"]}
    for name in given["held_out"]:
        if name.casefold() not in tasks:
            raise _Refused("held_out", f"the plan has no task '{name[:40]}'. {hint(name, tasks.values())}")
    held_out = tuple(tasks[name.casefold()] for name in given["held_out"])
    if held_out and given["each_task"]:
        raise _Refused("held_out", "does not go with each_task, which scores a champion on its own task only")
    if not (tuned := [cell for cell in plan.cells if cell.task not in held_out]):
        raise _Refused("held_out", "leaves no task to search on")

    named = {name.casefold(): expression for name, expression in plan.contrasts.items()}
    expression = named.get(given["contrast"].casefold(), given["contrast"])
    try:
        contrast = parse_contrast(expression, plan.factors) if expression else None
        arms = tuple(_arms(tuned, contrast, given["each_task"]))
    except ValueError as error:
        raise _Refused("contrast", str(error)) from None
    outcome = _outcome(plan, arms, contrast, given["outcome"].lower().replace("normalized", "normalised"))
    if (lower := plan.lower_is_better(outcome)) and contrast and given["goal"] == "best":
        raise _Refused("goal", f"say high or low: lower {outcome} is better, and a contrast can be written either way")
    population, points = _sizes(given, len(design.space))
    search = Search(
        method=given["method"],
        space={name: entry.value for name, entry in design.space.items()},
        points=points,
        population=population,
        blocks=plan.blocks,
        repeats=given["repeats"],
        outcome=outcome,
        contrast=expression,
        ratio=bool(contrast and contrast.ratio),
        goal=("low" if lower else "high") if given["goal"] == "best" else given["goal"],
        held_out=held_out,
        arms=arms,
    )
    usual = plan.blocks if plan.fixed_blocks else max(plan.blocks, plan.system.confirming_blocks)
    plan = replace(
        plan,
        blocks=given["fresh_blocks"] or usual,
        axes=plan.axes | {SETTINGS: (OWN,)},
        cells=tuple(with_values(cell, {}, cell.id) for cell in plan.cells),
        search=search,
    )
    if (cells := sum(plan.expected_cells.values())) > MOST_CELLS:
        raise _Refused("repeats", f"its champions would bring the plan to {cells:,} cells; the limit is {MOST_CELLS:,}")
    if plan.expected_total > MOST_SEARCHED:
        raise _Refused("points", f"makes {plan.expected_total:,} trials; the limit for a search is {MOST_SEARCHED:,}")
    return plan


def _arms(cells: list[Cell], contrast: Contrast | None, each_task: bool) -> Iterator[Arm]:
    """Yield the arms of these cells. Each averages one cell, or one group of the contrast, over its tasks."""
    joined = (not each_task and "task", contrast and contrast.factor)
    by_id, found = {cell.id: cell for cell in cells}, defaultdict(list)
    for group in contrast.groups(cells) if contrast else ({cell.id: 1.0} for cell in cells):
        first, *others = (by_id[cell].levels for cell in group)
        shared = (
            (factor, level)
            for factor, level in first.items()
            if factor not in joined and all(each[factor] == level for each in others)
        )
        found[tuple(shared)].append(group)
    for levels, groups in found.items():
        yield Arm(dict(levels), {cell: weight / len(groups) for group in groups for cell, weight in group.items()})


def _outcome(plan: Plan, arms: tuple[Arm, ...], contrast: Contrast | None, given: str) -> str:
    """Return the outcome of the objective: the given one, the main one of a lone task, or else `normalised`."""
    cells = [plan.cells[cell] for arm in arms for cell in arm.weights]
    shared = [name for name in plan.outcomes if all(name in plan.averaged_columns[cell.id] for cell in cells)]
    geometric = plan.geometric.issuperset(cell.id for cell in cells)
    if geometric := geometric and (not contrast or contrast.ratio or contrast.balanced):
        shared.append(GEOMETRIC)
    if given and given not in shared:
        raise _Refused("outcome", f"is not an outcome of every cell that is searched. {hint(given, shared)}")
    if not given and any(len({plan.cells[cell].task for cell in arm.weights}) > 1 for arm in arms):
        if "normalised" not in shared:
            raise _Refused("outcome", f"name the outcome to average over the tasks. Allowed: {', '.join(shared)}")
        return "normalised"
    if not (given or geometric or contrast) and not plan.geometric.isdisjoint(cell.id for cell in cells):
        raise _Refused("outcome", f"name one, since the tasks' main outcomes differ. Allowed: {', '.join(shared)}")
    return given or (GEOMETRIC if geometric else "raw")


def _sizes(given: dict[str, Any], dimensions: int) -> tuple[int, int]:
    """Return the number of candidates in a generation, and the number in all, which stays within the budget."""
    method, points, population = given["method"], given["points"], given["population"]
    if method == "sobol":
        return population or SOBOL_POPULATION, points
    if method == "evolve":
        # A large population averages noise away, and one that is a multiple of 8 fills the lanes.
        population = population or 8 * min(max(1, round(math.sqrt(points) / 12)), 8)
        fewest = 2
        if population < 5:
            raise _Refused("population", "must be at least 5 for evolve")
    else:
        # Each row of Saltelli's design has two points and one more for each dimension. Sobol rows come in powers of 2.
        row, fewest = dimensions + 2, FEWEST_GROUPS
        population = population or row * 2 ** min(max(0, (points // (row * FEWEST_GROUPS)).bit_length() - 1), 8)
        if population % row or (population // row).bit_count() != 1:
            raise _Refused("population", f"must be {row} times a power of 2, for {dimensions} parameters")
    if points < fewest * population:
        raise _Refused("points", f"must be at least {fewest * population:,}, for {fewest} generations of {population}")
    return population, points - points % population


def _check_space(design: Design, plan: Plan) -> None:
    """Add a fault for each searched parameter that has no effect, or that is not valid at one of its extremes."""
    assert plan.search
    system, space = plan.system, plan.search.space
    own = [plan.cells[cell] for cell in plan.search.cells]
    # One searched parameter may give another its effect, so each is also tried beside every extreme of the others.
    extremes: list[dict[str, Value]] = [{name: value} for name, each in space.items() for value in each.extremes]
    trials = [(values, with_values(cell, values, 0)) for values in extremes for cell in own]
    for name, (key, _) in design.space.items():
        if name in system.path_parameters and name not in shadowed(kind.name for kind in design.kinds):
            design.fault(key, "names a file, which cannot be searched; put it in [sweep], for a search on each")
        declared = design.parameters[name]
        lacks = (
            declared.lacks(cell.settings) or system.lacks(name, cell.settings)
            for _, cell in trials
            if name in cell.values
        )
        if all(reasons := list(lacks)):
            reason = f"it needs {reasons[0]}" if reasons else "no model or task that is searched has it"
            design.fault(key, f"has an effect in no cell: {reason}")
    for values, cell in trials:
        ((name, value),) = values.items()
        key, at = design.space[name].key, f"at {format_value(value)}"
        for other, message in system.faults(cell, plan.seeds, plan.trials):
            design.fault(key, f"{at}, {other} {message}")
        if not design.faults and system.cost([cell], plan.trials).memory > MOST_MEMORY:
            design.fault(key, f"{at}, a worker would need more than the limit of {MOST_MEMORY / 2**30:.0f} GiB")
