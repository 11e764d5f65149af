"""Keeps the meaning of a run's plan after a default has changed, or a parameter has been added."""

from collections.abc import Iterator
from dataclasses import replace

from brainless_engine.plan.document import Table, find, parse
from brainless_engine.plan.faults import Key
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import Plan
from brainless_engine.plan.toml_edits import put
from brainless_engine.systems.parameters import Value
from brainless_engine.systems.registry import MODELS, TASKS, defaults


def add_newer_parameters(ran: Plan) -> None:
    """Give a stored plan's cells the parameters that came after it, at the values that change none of its numbers."""
    missing = []
    for cell in ran.cells:
        usual = defaults(cell.model_kind, cell.task_kind)
        if names := usual.keys() - cell.values.keys():
            cell.values.update({name: usual[name] for name in names})
            missing.append((cell, names))
    former = _former_values(ran) if missing else {}  # which of them have an effect depends on the others
    for cell, names in missing:
        cell.values.update({name: former[cell.model, name] for name in names if (cell.model, name) in former})


def with_former_defaults(file: PlanFile, ran: Plan) -> PlanFile:
    """A run's plan, or one that extends it, with each former default that the run relies on written out."""
    if not (_former_values(ran) or ran.system.former_blocks):
        return file
    text = file.effective()
    unstated = dict(_unstated(parse(text, file.source), ran))
    for key, value in unstated.items():
        text = put(text, key, value)
    return replace(file, text=text, overrides=()) if unstated else file


def states_interval(file: PlanFile) -> bool:
    return find(parse(file.effective(), file.source), ("analysis", "interval"))[1] is not None


def _former_values(ran: Plan) -> dict[tuple[str, str], Value]:
    """By model and name, each parameter's former default, if that parameter has an effect in a cell of that model.

    A plan may not set any other, so those keep today's default.
    """
    return {
        (cell.model, each.name): each.formerly
        for cell in ran.cells
        for each in (*MODELS[cell.model_kind].parameters, *TASKS[cell.task_kind].parameters)
        if each.formerly is not None and not each.lacks(cell.values)
    }


def _unstated(document: Table, ran: Plan) -> Iterator[tuple[Key, Value]]:
    """A parameter is given its key under the model, where every other table can override it as before."""

    def stated(*key: str) -> bool:
        return find(document, key)[1] is not None

    if ran.blocks == ran.system.former_blocks and not stated("blocks"):
        yield ("blocks",), ran.blocks
    for (model, name), former in _former_values(ran).items():
        for cell in ran.cells:
            tables = ("models", model), ("tasks", cell.task), ("conditions", cell.condition), ("sweep",)
            relies = cell.model == model and cell.values.get(name) == former
            if relies and stated(*tables[0]) and not any(stated(*table, name) for table in tables):
                yield (*tables[0], name), former
