"""The systems that plans can name: each folder here, whose `system.py` defines `SYSTEM`.

A plug-in's task or model joins them as NAME@HASH, so that any number of its versions can be known at once. Only a
cell has that name; a plan says NAME, which means the version that is loaded.
"""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path

from brainless_engine.systems.base import Cell, Kind
from brainless_engine.systems.interface import System
from brainless_engine.systems.parameters import Parameter, Settings
from brainless_engine.systems.shadowing import SHADOWED

SYSTEMS: tuple[System, ...] = tuple(
    import_module(f"{__package__}.{path.parent.name}.system").SYSTEM
    for path in sorted(Path(__file__).parent.glob("*/system.py"))
)
MODELS: dict[str, Kind] = {name: kind for system in SYSTEMS for name, kind in system.models.items()}
TASKS: dict[str, Kind] = {name: kind for system in SYSTEMS for name, kind in system.tasks.items()}
MEASURES: dict[str, Kind] = {name: kind for system in SYSTEMS for name, kind in system.measures.items()}
KINDS = ChainMap(MODELS, TASKS, MEASURES)
_BY_MODEL = {name: system for system in SYSTEMS for name in system.models}
ALIASES: dict[str, str] = {}  # a loaded plug-in's NAME to its NAME@HASH


def register(system: System, table: str, kind: Kind) -> None:
    """Add a plug-in to a system's "models", "tasks" or "measures"."""
    everyone = {"models": MODELS, "tasks": TASKS, "measures": MEASURES}[table]
    getattr(system, table)[kind.name] = everyone[kind.name] = kind
    if table == "models":
        _BY_MODEL[kind.name] = system
    defaults.cache_clear()


def parameters_of(kinds: Iterable[Kind]) -> dict[str, Parameter]:
    """Return the parameters of these kinds by name. A plug-in's wins over the feature that it shadows."""
    kinds = list(kinds)
    own = {p.name: p for kind in kinds for p in kind.parameters if p.name in SHADOWED.get(kind.name, ())}
    return {p.name: p for kind in kinds for p in kind.parameters} | own


def plan_name(kind: Kind) -> str:
    """Return the name that a plan uses for a model or task: for a plug-in, without its hash."""
    return kind.name.partition("@")[0]


def offered(kinds: Mapping[str, Kind]) -> dict[str, Kind]:
    """Select the models or tasks that a plan can name, keyed by that name."""
    named = ((plan_name(kind), kind) for kind in list(kinds.values()))  # a copy: another thread may register one
    return {name: kind for name, kind in named if ALIASES.get(name, name) == kind.name}


def system_of(cell: Cell | str) -> System:
    """Return the system of a cell, or of the model with this name."""
    return _BY_MODEL[cell if isinstance(cell, str) else cell.model_kind]


@cache
def defaults(model_kind: str, task_kind: str) -> Settings:
    """Return `kind_defaults` for the model and the task with these names."""
    return kind_defaults(MODELS[model_kind], TASKS[task_kind])


def kind_defaults(model: Kind | None, task: Kind | None) -> Settings:
    """Return every parameter of a model and a task, at the task's preset or else at its default."""
    preset = task.preset if task else {}
    return {p.name: preset.get(p.name, p.default) for kind in (model, task) if kind for p in kind.parameters}
