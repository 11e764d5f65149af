"""Expands a design into cells, and checks what only shows once its tables are put together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from brainless_engine.errors import hint
from brainless_engine.plan import estimate
from brainless_engine.plan.contrasts import Factors, GroupChecker, Levels
from brainless_engine.plan.design import Design, Layer
from brainless_engine.plan.faults import Key, PlanError, first_faults
from brainless_engine.plan.follow_ups import with_follow_ups
from brainless_engine.plan.limits import MOST_CELLS, MOST_ESTIMATES, MOST_MEMORY, MOST_RECORDED, MOST_TRIALS
from brainless_engine.plan.schema import AnalysisSettings, Plan
from brainless_engine.plan.search.table import with_search
from brainless_engine.plan.settings import PLAIN, head
from brainless_engine.plan.unused_overrides import check_overrides
from brainless_engine.plugins import loading
from brainless_engine.systems.base import Cell
from brainless_engine.systems.registry import defaults, offered, system_of
from brainless_engine.systems.shadowing import withheld

UNUSED = "in no cell"  # the words of a fault that is mended by deleting its key


def resolve(document: Mapping[str, Any], overridden: Mapping[Key, str] | None = None, recorded: bool = False) -> Plan:
    """Return the plan that a parsed TOML document describes, or raise a PlanError with all its faults.

    `overridden` has the option that set each key. A `recorded` plan has already run, so it may vary a parameter that
    its system ignores.
    """
    design = Design(document)
    # A setting that was refused leaves a gap, which must not be reported again as something else.
    sound = not any(
        len(fault.key) > 1 and fault.key[0].strip().lower() not in ("contrasts", "claims", *PLAIN)
        for fault in design.faults
    )
    cells = tuple(_cells(design, sound, recorded)) if design.complete and _check_expandable(design) else ()
    parsed = _check_contrasts(design, cells if sound else ())
    if cells:
        usual: dict[str, Any] = {p.name: p.default for p in head(system_of(cells[0]))}
        if fixed := min(filter(None, map(system_of(cells[0]).fixed_blocks, cells)), default=None):
            usual["blocks"] = fixed.blocks
        given = usual | design.head
        cells = _with_measures(design, cells, given.pop("measures"))
        plan = Plan(
            **given,
            axes=design.points.axes,
            cells=cells,
            contrasts={name: str(entry.value).strip() for name, entry in design.contrasts.items()},
            analysis=AnalysisSettings(**design.plain["analysis"]),
            labels={name: layer.label for name, layer in design.conditions.items() if layer.label},
        )
        _check_whole(design, plan, sound)
        if sound and parsed:
            plan = with_follow_ups(design, plan)
            if design.searches and not design.faults:
                plan = with_search(design, plan)
            if not (recorded or design.faults):
                _check_estimates(design, plan)
        if overridden and not design.faults:
            check_overrides(design, cells, overridden)
    if design.faults:
        raise PlanError(first_faults(design.faults))
    return plan


def _check_expandable(design: Design) -> bool:
    """Add a fault if the models and tasks are of different systems, clash as plug-ins, or make too many cells.

    Return whether there was none, so that the cells can be made.
    """
    before = len(design.faults)
    first = next(iter(design.models.values())).kind
    assert first
    system = system_of(first.name)
    for layer in (*design.models.values(), *design.tasks.values()):
        if layer.kind not in (*system.models.values(), *system.tasks.values()):
            allowed = ", ".join([*offered(system.models), *offered(system.tasks)])
            design.fault(layer.key, f"does not go with {first.name}. Allowed: {allowed}")
    _check_plugins(design)
    count = design.points.count * sum(
        (1 if "model" in layer.only else len(design.models)) * (1 if "task" in layer.only else len(design.tasks))
        for layer in design.conditions.values()
    )
    if count > MOST_CELLS:
        design.fault(design.keys.get("sweep", ()), f"the plan has {count:,} cells; the limit is {MOST_CELLS:,}")
    return len(design.faults) == before


def _check_plugins(design: Design) -> None:
    """Check that plug-ins agree with the other kinds on shared parameters. Tests do this for the built-in kinds."""
    layers = {layer.kind: layer for layer in (*design.models.values(), *design.tasks.values()) if layer.kind}
    for kind, layer in layers.items():
        for fault in loading.faults(kind, layers):
            design.fault(layer.key, fault)


def _pairs(design: Design) -> list[tuple[str, str, dict[str, Layer]]]:
    """Return each model and task that share a cell, with the conditions that exist for that pair."""
    found: dict[tuple[str, str], dict[str, Layer]] = {}
    for label, layer in design.conditions.items():
        models = [layer.only["model"]] if "model" in layer.only else design.models
        for pair in product(models, [layer.only["task"]] if "task" in layer.only else design.tasks):
            found.setdefault(pair, {})[label] = layer
    rows, columns = ({label: place for place, label in enumerate(each)} for each in (design.models, design.tasks))
    return [(*pair, found[pair]) for pair in sorted(found, key=lambda pair: (rows[pair[0]], columns[pair[1]]))]


def _cells(design: Design, sound: bool, recorded: bool) -> Iterator[Cell]:
    """Yield the cells in order, and then add a fault for each model, task or setting that none of them uses."""
    effective: set[Key] = set()  # the settings that have an effect in some cell
    inert: dict[Key, str] = {}  # for a setting that had no effect in some cell, the reason
    used: set[Key] = set()  # the models and tasks that are in some cell
    varying = {entry.key for entry in design.axes.values()}
    varying |= {entry.key for layer in design.conditions.values() for entry in layer.settings.values()}
    count = 0
    for model, task, conditions in _pairs(design):
        model_layer, task_layer = design.models[model], design.tasks[task]
        assert model_layer.kind
        assert task_layer.kind
        used |= {model_layer.key, task_layer.key}
        declared = {p.name: p for p in (*model_layer.kind.parameters, *task_layer.kind.parameters)}
        pair = model_layer.kind.name, task_layer.kind.name
        for name in withheld((kind.name for kind in design.kinds), pair):
            declared.pop(name, None)
        system = system_of(model_layer.kind.name)
        preset = dict(defaults(*pair))
        for point in design.points:
            for condition in conditions:
                given = [
                    (name, entry)
                    for entries in design.settings_at(model, task, condition, point)
                    for name, entry in entries.items()
                    if name in declared
                ]
                cell = Cell(count, model, task, point, condition, *pair, preset | {n: e.value for n, e in given})
                settings = cell.settings
                for name, entry in given:
                    if entry.key in effective:
                        continue
                    varied = entry.key in varying and not recorded
                    if lacking := declared[name].lacks(settings) or (varied and system.lacks(name, settings)):
                        inert[entry.key] = f"it needs {lacking}"
                    else:
                        effective.add(entry.key)
                yield cell
                count += 1

    for layer in (*design.models.values(), *design.tasks.values()):
        if sound and layer.key not in used:
            design.fault(layer.key, f"is {UNUSED}, because every condition is confined to another")
    layers = (*design.models.values(), *design.tasks.values(), *design.conditions.values())
    for name, (key, _) in (*(item for layer in layers for item in layer.settings.items()), *design.axes.items()):
        if key not in effective and (sound or key not in inert):
            reason = inert.get(key) or design.clash(name, design.kinds) or "no model or task that it reaches has it"
            design.fault(key, f"has an effect {UNUSED}: {reason}")


def _with_measures(design: Design, cells: tuple[Cell, ...], names: Sequence[str]) -> tuple[Cell, ...]:
    """Give every cell the named measures, and add a fault for each that is unknown or that no cell can have."""
    if not names:
        return cells
    system, key = system_of(cells[0]), design.keys["measures"]
    known = offered(system.measures)
    taken = {column.name for cell in cells for column in system.columns(cell)}
    for name in names:
        if name not in known:
            choices = hint(name, known) if known else f"{cells[0].model_kind} has none besides its own outcomes"
            design.fault(key, f"unknown measure '{name[:40]}'. {choices}")
        elif name in taken:
            design.fault(key, f"'{name}' is also a column of one of the plan's tasks; rename that one")
    kinds = tuple(known[name].name for name in names if name in known)
    cells = tuple(replace(cell, measures=kinds) for cell in cells)
    given = {column.name for cell in cells for column in system.columns(cell)}
    if lacking := [name for name in names if name in known and name not in given]:
        design.fault(key, f"no cell has a network with what {' or '.join(lacking)} needs")
    return cells


def _check_contrasts(design: Design, cells: tuple[Cell, ...]) -> bool:
    """Add a fault for each contrast that is not valid, and return whether all of them are."""
    before = len(design.faults)
    factors: Factors = {
        "model": tuple(design.models),
        "task": tuple(design.tasks),
        **design.points.axes,
        "condition": tuple(design.conditions),
    }
    levels, checker = Levels(factors), GroupChecker(cells)
    for key, expression in design.contrasts.values():
        if design.crowded:
            return False
        try:
            if not isinstance(expression, str):
                raise ValueError('must be text, such as "targets - both"')
            contrast = levels.parse(expression)
            if cells:
                checker.check(contrast)
        except ValueError as error:
            design.fault(key, str(error))
    return len(design.faults) == before


def _check_estimates(design: Design, plan: Plan) -> None:
    """Add a fault if the contrasts would give more estimates than the limit."""
    count = round(estimate.contrast_estimates(plan, plan.contrasts.values()) * plan.growth)
    if count > MOST_ESTIMATES:
        design.fault(
            design.keys.get("contrasts", ()),
            f"{len(plan.contrasts):,} contrasts over {sum(plan.expected_cells.values()):,} cells give {count:,} "
            f"estimates; the limit is {MOST_ESTIMATES:,}. Keep the main ones, and ask results --contrast for any other",
        )


def _check_whole(design: Design, plan: Plan, sound: bool) -> None:
    """Add the faults that each cell's system finds, and those of a plan that passes a limit on its size."""
    for cell in plan.cells if sound else ():
        for name, message in plan.system.faults(cell, plan.seeds, plan.trials):
            entries = design.setters(cell, name)
            design.fault(entries[-1].key if entries else design.keys.get(name, (name,)), message)
    if sound and loading.declarations(kind.name for kind in design.kinds):
        forms = {(column.name, column.type is list) for cell in plan.cells for column in plan.system.columns(cell)}
        for name in sorted(name for name, recorded in forms if recorded and (name, False) in forms):
            design.fault(design.keys["tasks"], f"one task keeps a column '{name}', so the others cannot record theirs")
    if sound and plan.fixed_blocks:
        for name, given, most in (("blocks", plan.blocks, plan.fixed_blocks.blocks), ("trials", plan.trials, 1)):
            if given > most:
                message = f"must be at most {most}, since more would not be replicates: {plan.fixed_blocks.reason}"
                design.fault(design.keys.get(name, ()), message)
    if plan.total > MOST_TRIALS:
        design.fault(design.keys.get("blocks", ()), f"the plan has {plan.total:,} trials; the limit is {MOST_TRIALS:,}")
    elif (memory := estimate.worker_memory(plan)) > MOST_MEMORY:
        limit = f"the limit is {MOST_MEMORY / 2**30:.0f} GiB"
        design.fault((), f"a worker would need about {memory / 2**30:,.0f} GiB; {limit}. Use fewer nodes or trials")
    elif (size := estimate.recorded(plan)) > MOST_RECORDED:
        limit = f"the budget is {MOST_RECORDED / 2**20:,.0f} MiB"
        design.fault((), f"recording could take {size / 2**20:,.0f} MiB; {limit}. Use fewer samples, cells or blocks")
