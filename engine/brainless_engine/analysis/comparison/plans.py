"""Lists what differs between the plans of several runs."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from brainless_engine.analysis.comparison.matching import place
from brainless_engine.analysis.results import Results
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.search.schema import SETTINGS
from brainless_engine.systems.base import Cell
from brainless_engine.systems.parameters import Value, format_value

ABSENT = "-"


def _listed(values: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(map(format_value, values))) or ABSENT


def _search(plan: Plan) -> dict[str, str]:
    """Describe a plan's search, if it has one."""
    if not (search := plan.search):
        return {}
    keys = ("method", "points", "population", "repeats", "outcome", "contrast", "goal")
    return {
        "blocks": format_value(search.blocks),
        "search.fresh_blocks": format_value(plan.blocks),
        **{f"search.{key}": format_value(getattr(search, key)) or ABSENT for key in keys},
        "search.held_out": _listed(search.held_out),
        "search.each_task": format_value(any("task" in arm.levels for arm in search.arms)),
        **{f"search.space.{name}": str(dimension) for name, dimension in search.space.items()},
    }


def _files(results: Results) -> dict[str, str]:
    """Give the start of the hash of each data file that a run read, since a file can change under one name."""
    system, record, ledger = results.plan.system, results.record, results.means.ledger
    return {
        f"version of {system.path_of(each)[1]}": system.origin(each, record.read(name, ledger))[1][:19]
        for name, (_, each) in results.plan.all_preparations.items()
        if each.local and name in ledger
    }


def _design(results: Results) -> dict[str, str]:
    """Describe all of a run's plan but its parameters, by the names that a plan file has for them."""
    plan = results.plan
    tables: dict[str, Any] = {"analysis": plan.analysis, "refine": plan.refine, "precision": plan.precision}
    tables |= {f"claims.{name}": claim for name, claim in plan.claims.items()}
    versions = results.record.stored_plan(results.means.ledger).dynamics
    return {
        **{name: format_value(getattr(plan, name)) for name in ("name", "seed", "partition", "blocks", "trials")},
        "models": _listed(c.model if c.model == c.model_kind else f"{c.model} ({c.model_kind})" for c in plan.cells),
        "tasks": _listed(c.task if c.task == c.task_kind else f"{c.task} ({c.task_kind})" for c in plan.cells),
        "conditions": _listed(plan.factors["condition"]),
        "measures": _listed(plan.cells[0].measures),  # a plug-in's is named with its hash
        **_search(plan),
        **{f"contrasts.{name}": expression for name, expression in plan.contrasts.items()},
        **{f"{name}.{k}": format_value(v) for name, own in tables.items() if own for k, v in asdict(own).items()},
        **_files(results),
        **{f"version of {name}": str(version) for name, version in versions.items()},
    }


def _if_different(name: str, texts: Sequence[str]) -> list[list[str]]:
    return [[name, *texts]] if len(set(texts)) > 1 else []


def _parameters(plans: Sequence[Plan], factors: Sequence[str]) -> Iterable[list[str]]:
    """Yield a row for each axis that differs, and for each parameter that differs between corresponding cells.

    Its label names the tasks, models or conditions in which it differs, unless that is all of them.
    """
    for axis in dict.fromkeys(axis for plan in plans for axis in plan.axes):
        yield from _if_different(axis, [_listed(plan.axes.get(axis) or _values(plan.cells, axis)) for plan in plans])
    groups: dict[tuple[object, ...], dict[int, Cell]] = {}
    for number, plan in enumerate(plans):
        for cell in plan.cells:
            groups.setdefault(tuple(place(cell, factors).values()), {})[number] = cell
    matched = [group for group in groups.values() if len(group) > 1]
    names = dict.fromkeys(name for plan in plans for cell in plan.cells for name in cell.values)
    for name in (name for name in names if not any(name in plan.axes for plan in plans)):
        differing = [group for group in matched if len(set(_values(group.values(), name))) > 1]
        if not matched:  # then all that can be compared is which values each plan has
            if all(values := [_values(plan.cells, name) for plan in plans]):
                yield from _if_different(name, list(map(_listed, values)))
        elif differing:
            cells, everywhere = ([min(each.items())[1] for each in own] for own in (differing, matched))
            where = [
                own
                for factor in ("task", "model", "condition", SETTINGS)
                if (own := _levels(cells, factor)) != _levels(everywhere, factor)
            ]
            columns = ([group[number] for group in differing if number in group] for number in range(len(plans)))
            label = f"{name} ({'; '.join(where)})" if where else name
            yield [label, *(_listed(_values(column, name)) for column in columns)]


def _levels(cells: Iterable[Cell], factor: str) -> str:
    return _listed(cell.levels[factor] for cell in cells if factor in cell.levels)


def _values(cells: Iterable[Cell], name: str) -> list[Value]:
    return [cell.values[name] for cell in cells if name in cell.values]


def differences(runs: Sequence[Results], factors: Sequence[str]) -> list[list[str]]:
    """Give a row for each setting that differs: its name, and then its value in each run."""
    designs = [_design(results) for results in runs]
    names = dict.fromkeys(name for design in designs for name in design)
    rows = [row for name in names for row in _if_different(name, [design.get(name, ABSENT) for design in designs])]
    # That a model, task or file is missing from a run is said once, and not again for its version.
    rows = [row for row in rows if not row[0].startswith("version of") or len(set(row[1:]) - {ABSENT}) > 1]
    return [*rows, *_parameters([each.plan for each in runs], factors)]
