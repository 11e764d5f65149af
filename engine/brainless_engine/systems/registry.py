"""The systems that plans can name: each folder here, whose `system.py` defines `SYSTEM`."""

from functools import cache
from importlib import import_module
from pathlib import Path

from brainless_engine.systems.base import Cell, Kind, System
from brainless_engine.systems.parameters import Settings

SYSTEMS: tuple[System, ...] = tuple(
    import_module(f"{__package__}.{path.parent.name}.system").SYSTEM
    for path in sorted(Path(__file__).parent.glob("*/system.py"))
)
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
