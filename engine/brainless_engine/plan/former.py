"""Keeps the meaning of a run's plan after a default has changed."""

from collections.abc import Iterator

from brainless_engine.plan.document import Table, find, parse
from brainless_engine.plan.editing import put
from brainless_engine.plan.faults import Key
from brainless_engine.plan.files import PlanFile
from brainless_engine.plan.schema import HEAD, Plan
from brainless_engine.systems.parameters import Value


def with_former_defaults(file: PlanFile, ran: Plan) -> PlanFile:
    """A run's plan, or one that extends it, with each former default that the run relies on written out."""
    if not ran.system.former_defaults:
        return file
    text = file.effective()
    unstated = dict(_unstated(parse(text, file.source), ran))
    for key, value in unstated.items():
        text = put(text, key, value)
    return PlanFile(text, file.source) if unstated else file


def states_interval(file: PlanFile) -> bool:
    return find(parse(file.effective(), file.source), ("analysis", "interval"))[1] is not None


def _unstated(document: Table, ran: Plan) -> Iterator[tuple[Key, Value]]:
    """A parameter is given its key under the model, where every other table can override it as before."""

    def stated(*key: str) -> bool:
        return find(document, key)[1] is not None

    for name, former in ran.system.former_defaults.items():
        if name in (parameter.name for parameter in HEAD):
            if getattr(ran, name) == former and not stated(name):
                yield (name,), former
            continue
        for cell in ran.cells:
            tables = ("models", cell.model), ("tasks", cell.task), ("conditions", cell.condition), ("sweep",)
            if cell.values.get(name) == former and stated(*tables[0]) and not any(stated(*t, name) for t in tables):
                yield (*tables[0], name), former
