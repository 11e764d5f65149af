"""What tasks and models have in common: functions that each play a part, and parameters that the loop relies on."""

import inspect
import pickle
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import FunctionType, ModuleType
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar

import numpy as np

from brainless_engine.plugins.declarations import Declaration
from brainless_engine.plugins.interface import Model, Task
from brainless_engine.plugins.source import PluginError, Source, line_of
from brainless_engine.systems.parameters import Parameter

T = TypeVar("T")


class Role(NamedTuple):
    """One of an author's compiled functions, and what it may do."""

    function: Any
    arguments: str  # their usual names
    returns: Literal["nothing", "True, False or nothing", "a number", "two numbers"] = "nothing"
    writes: tuple[str, ...] = ()  # the world's fields that it may change
    whole: tuple[str, ...] = ()  # those that must stay whole numbers


def compiled_roles(source: Source, kind: Task | Model, **roles: Role) -> Any:
    """A module with each role. It is compiled when first asked for, so that declaring needs no numba.

    Kernels can call through a module, and numba's cache knows one by its name, which is the same in every process.
    """
    for name, role in roles.items():
        plain = getattr(role.function, "py_func", role.function)
        try:
            inspect.signature(plain if isinstance(plain, FunctionType) else lambda: None).bind(*role.arguments.split())
        except TypeError:
            source.refuse(line_of(plain, kind.line), f"{name} must be a function of ({role.arguments})")
    module = ModuleType(f"{source.module}_{kind.name}")

    def find(name: str) -> Any:
        if name not in roles:
            raise AttributeError(name)
        from brainless_engine.plugins import checked

        return vars(module).setdefault(name, checked.twin(source, f"{kind.name}.{name}", roles[name], kind.line))

    vars(module)["__getattr__"] = find
    sys.modules[module.__name__] = module
    return module


def repeatable(source: Source, line: int, name: str, make: Callable[[np.random.Generator], T]) -> T:
    """What `make` gives, which must follow from its generator alone."""
    first, second = (make(np.random.default_rng(0)) for _ in range(2))
    if pickle.dumps(first) != pickle.dumps(second):
        source.refuse(line, f"{name} gives other numbers when it is called again; take all chance from its `rng`")
    return first


def absent(declared: Declaration) -> Callable[..., NoReturn]:
    """Stands for each function of a plug-in that is known only from a record."""

    def missing(*arguments: object) -> NoReturn:
        raise PluginError(f"this needs the plug-in {declared.key}, from {declared.file}; supply it with --plugin FILE")

    return missing


def standard(own: Sequence[Parameter], needed: Sequence[Parameter], *optional: Parameter) -> list[Parameter]:
    """An author's parameters, with those of `needed` that they lack. Of the loop's own, only the default is theirs."""
    if not isinstance(own, tuple | list) or not all(isinstance(each, Parameter) for each in own):
        raise PluginError("parameters must be a list of Parameter")
    usual = {each.name: each for each in (*needed, *optional)}
    found = [each for each in needed if each.name not in (other.name for other in own)]
    for each in own:
        try:
            known = usual.get(each.name)
            found.append(replace(known, default=known.read(each.default)) if known else each)
        except ValueError as error:
            raise PluginError(f"the default of {each.name} {error}") from None
    return found
