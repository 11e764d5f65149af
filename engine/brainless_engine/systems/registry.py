"""The systems that plans can name. This is the only module outside a system that imports it."""

from functools import cache

from brainless_engine.systems.base import Cell, Kind, System
from brainless_engine.systems.closed_loop.system import ClosedLoop
from brainless_engine.systems.parameters import Settings

SYSTEMS: tuple[System, ...] = (ClosedLoop(),)
MODELS: dict[str, Kind] = {name: kind for system in SYSTEMS for name, kind in system.models.items()}
TASKS: dict[str, Kind] = {name: kind for system in SYSTEMS for name, kind in system.tasks.items()}
_BY_MODEL = {name: system for system in SYSTEMS for name in system.models}


def system_of(cell: Cell | str) -> System:
    """The system of a cell, or of a kind of model."""
    return _BY_MODEL[cell if isinstance(cell, str) else cell.model_kind]


@cache
def defaults(model_kind: str, task_kind: str) -> Settings:
    """Every parameter of a model and a task, at its default or the task's preset."""
    model, task = MODELS[model_kind], TASKS[task_kind]
    return {p.name: task.preset.get(p.name, p.default) for p in (*model.parameters, *task.parameters)}
