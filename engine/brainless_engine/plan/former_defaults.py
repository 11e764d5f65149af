"""Keeps the meaning of a run's plan after a default has changed, or a parameter has been added.

A parameter whose default has changed declares the old one as `formerly`. A run relies on that former default if its
stored plan has the value and its text does not set the parameter. The text is then read with the value written out.

`legacy` says that the run was begun by release 0.2.0 or earlier. Only such a run can rely on the former defaults of
[analysis], [refine], [precision] and [claims].
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from brainless_engine.plan.document import has, parse
from brainless_engine.plan.faults import Key
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.settings import CLAIM_OUTCOME, PLAIN
from brainless_engine.plan.toml_edits import put
from brainless_engine.systems.parameters import Parameter, Value
from brainless_engine.systems.registry import MODELS, TASKS, defaults

INTERVAL = ("analysis", "interval")


def add_newer_parameters(stored: Plan) -> None:
    """Give a stored plan's cells the parameters that came after it, at the values that change none of its numbers."""
    missing = []
    for cell in stored.cells:
        usual = defaults(cell.model_kind, cell.task_kind)
        if names := usual.keys() - cell.values.keys():
            cell.values.update({name: usual[name] for name in names})
            missing.append((cell, names))
    former = _former_values(stored) if missing else {}  # which of them have an effect depends on the others
    for cell, names in missing:
        cell.values.update({name: former[cell.model, name] for name in names if (cell.model, name) in former})


def with_former_defaults(file: PlanFile, stored: Plan, legacy: bool = False, interval: bool = False) -> PlanFile:
    """Return a run's plan, or one that extends it, with the former defaults that the run relies on written out.

    The former kind of interval is written only if `interval` is set. It covers less than 95%, so neither the run's
    results nor a copy of its plan should take it for the author's choice.
    """
    former = {key: value for key, value in former_defaults(file, stored, legacy).items() if interval or key != INTERVAL}
    text = file.effective()
    for key, value in former.items():
        text = put(text, key, value)
    return replace(file, text=text, overrides=()) if former else file


def former_defaults(file: PlanFile, stored: Plan, legacy: bool) -> dict[Key, Value]:
    """Return the former defaults that the stored plan has and the file does not set, by their key in a plan."""
    values = _former_values(stored)
    if not (legacy or values or stored.system.former_blocks):
        return {}
    document, former = parse(file.effective(), file.source), dict[Key, Value]()
    if stored.blocks == stored.system.former_blocks and not has(document, ("blocks",)):
        former["blocks",] = stored.blocks
    for (model, name), value in values.items():
        for cell in stored.cells:
            tables = ("models", model), ("tasks", cell.task), ("conditions", cell.condition), ("sweep",)
            relies = cell.model == model and cell.values.get(name) == value
            if relies and has(document, tables[0]) and not any(has(document, (*table, name)) for table in tables):
                former[*tables[0], name] = value  # under the model, so that every other table still wins over it
    for table, settings, parameters in _settings_tables(stored) if legacy else ():
        # Writing a key into a table that the file lacks would turn that table on.
        if settings and (table == ("analysis",) or has(document, table)):
            for each in parameters:
                key = (*table, each.name)
                if getattr(settings, each.name) == each.formerly and not has(document, key):
                    former[key] = getattr(settings, each.name)
    return former


def _settings_tables(stored: Plan) -> Iterator[tuple[Key, object, Sequence[Parameter]]]:
    """Yield each table that acts on results: its key, its stored settings if it has any, and its parameters."""
    yield from (((name,), getattr(stored, name), parameters) for name, (parameters, _) in PLAIN.items())
    yield from ((("claims", name), claim, [CLAIM_OUTCOME]) for name, claim in stored.claims.items())


def _former_values(stored: Plan) -> dict[tuple[str, str], Value]:
    """Return the former default of each parameter that has an effect in some cell, by model and name.

    A plan may not set a parameter that has no effect, so those keep today's default.
    """
    return {
        (cell.model, each.name): each.formerly
        for cell in stored.cells
        for each in (*MODELS[cell.model_kind].parameters, *TASKS[cell.task_kind].parameters)
        if each.formerly is not None and not each.lacks(cell.settings)
    }
