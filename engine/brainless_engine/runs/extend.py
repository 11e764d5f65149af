"""Works out the next revision of a run's plan, for an extension that must keep every cell and claim of the run."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import count

from brainless_engine.errors import RecordError
from brainless_engine.plan.alignment import aligned
from brainless_engine.plan.document import find, parse
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.former_defaults import with_former_defaults
from brainless_engine.plan.refinement import with_points
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.search.cells import with_champions
from brainless_engine.plan.toml_edits import put
from brainless_engine.runs.local_files import fitted
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import format_value


def next_revision(
    old: Plan,
    written: PlanFile,
    blocks: int | None,
    file: PlanFile | None,
    legacy: bool = False,
    fit: Callable[[Plan], Plan] = fitted,
) -> tuple[str, Plan]:
    """Return the text and the plan of an extension to more `blocks`, to the plan in `file`, or both.

    `old` is the run's stored plan and `written` its text. `legacy` is as in `former_defaults.py`. `fit` gives a new
    plan the settings that follow from its files.
    """
    given = with_former_defaults(file, old, legacy) if file else replace(written, recorded=True)
    if old.search:
        return _next_search(old, given, blocks, fit)
    if blocks is not None:
        given = replace(given, overrides=[*given.overrides, f"blocks={blocks}"])
    new = given.plan()
    if new.search:
        raise RecordError("an extension cannot add a search to a run; that needs a new run")
    if more := [name for name in new.measures if name not in old.measures]:
        raise RecordError(f"the run's trials lack {', '.join(more)}; add that with `measure`, and then extend it")
    if new.measures != old.measures:  # the plan that it was launched with lacks those that were added since
        new = (given := with_measures(given, old.measures)).plan()
    if blocks is None and new.precision and new.blocks < old.blocks:  # under that rule, `blocks` is only the start
        return next_revision(old, written, old.blocks, file, legacy, fit)
    # More blocks alone must not bring in any default that has changed since the launch.
    new = (
        _with_stored_ids(old, _with_refined_points(old, aligned(fit(new), old)))
        if file
        else replace(old, blocks=new.blocks)
    )
    if new.blocks < old.blocks:
        raise RecordError(f"the run has {old.blocks:,} blocks and cannot shrink to {new.blocks:,}")
    if new == old:
        raise RecordError(f"the run has all of those cells and {old.blocks:,} blocks already; resume finishes it")
    if claims_with_contrasts(new) != claims_with_contrasts(old):
        raise RecordError("claims are fixed before a run, so an extension cannot change them or how they are judged")
    return given.effective(), replace(new, settled=False)


def _next_search(old: Plan, given: PlanFile, blocks: int | None, fit: Callable[[Plan], Plan]) -> tuple[str, Plan]:
    """Return the text and the plan of a search with more points, more fresh `blocks`, or both."""
    assert old.search
    # The population stays as it is, though by default a larger budget would have a larger one.
    kept = [f"search.population={old.search.population}", *([f"search.fresh_blocks={blocks}"] if blocks else [])]
    given = with_measures(given, old.measures) if old.measures else given
    given = replace(given, text=given.effective(), overrides=kept)
    new = aligned(fit(given.plan()), old)
    assert new.search
    grown = replace(old, blocks=new.blocks, search=replace(old.search, points=new.search.points))
    if with_champions(new, old.search.champions, old.search.decided) != grown:
        raise RecordError("a search can gain only points and fresh blocks; any other change needs a new run")
    if new.blocks < old.blocks or new.search.points < old.search.points or grown == old:
        has = f"{old.search.points:,} points, in generations of {old.search.population:,}"
        raise RecordError(f"the search has {has}, and {old.blocks:,} fresh blocks; give more of either, and no fewer")
    return given.effective(), grown


def with_measures(file: PlanFile, names: Sequence[str]) -> PlanFile:
    """Return a plan with these measures written in place of its own."""
    text = file.effective()
    return replace(file, text=put(text, find(parse(text), ("measures",))[0], list(names)), overrides=())


def claims_with_contrasts(plan: Plan) -> object:
    """Return each claim with its contrast's expression. Together they fix what the claim means."""
    return {name: (claim, plan.contrasts.get(claim.contrast)) for name, claim in plan.claims.items()}


def _with_refined_points(old: Plan, new: Plan) -> Plan:
    """Return the new plan with the points that the run's refinement has already added."""
    if lost := {point.axis for point in old.refined} - new.axes.keys():
        raise RecordError(f"this plan has no axis {min(lost)}, which the run has refined")
    return replace(with_points(new, old.refined), rounds=old.rounds, settled=old.settled)


def _with_stored_ids(old: Plan, new: Plan) -> Plan:
    """Give the new plan's cells the ids that they have in the old one, and fresh ids to the others.

    Raises if the new plan lacks or changes an old cell, or has other seeds or another number of trials.
    """
    for name in ("seed", "partition", "trials"):
        if (before := getattr(old, name)) != (after := getattr(new, name)):
            raise RecordError(f"the run has {name} = {before!r}, and this plan has {after!r}; that needs a new run")
    shared = [axis for axis in old.axes if axis in new.axes]

    def labels(cell: Cell) -> Hashable:
        return cell.model, cell.task, cell.condition, *(cell.point[axis] for axis in shared)

    def settings(cell: Cell) -> Hashable:
        return cell.model_kind, cell.task_kind, frozenset(cell.values.items())

    # Several cells are alike where an axis does not reach their model or task. They have the same trials.
    alike: dict[Hashable, list[Cell]] = defaultdict(list)
    for cell in new.cells:
        alike[labels(cell), settings(cell)].append(cell)
    ids = {}
    for cell in old.cells:
        if not (matches := alike[labels(cell), settings(cell)]):
            same_labels = [other for other in new.cells if labels(other) == labels(cell)]
            raise RecordError(
                f"this plan {_describe_difference(cell, same_labels)}. An extension must keep every cell as it is"
            )
        ids[matches.pop(0).id] = cell.id
    fresh = count(len(old.cells))
    return replace(
        new, cells=tuple(replace(cell, id=ids[cell.id] if cell.id in ids else next(fresh)) for cell in new.cells)
    )


def _describe_difference(cell: Cell, same_labels: list[Cell]) -> str:
    """Say how the new plan loses an old cell: by changing one of its settings, or by leaving it out."""
    if same_labels:
        before, after = ({"model": c.model_kind, "task": c.task_kind} | c.values for c in (cell, same_labels[0]))
        for name, value in before.items():
            if after.get(name, value) != value:
                return f"changes {name} from {format_value(value)} to {format_value(after[name])} in the cell ({cell})"
    return f"lacks the cell ({cell})"
