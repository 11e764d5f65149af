"""The checks that a plug-in's tasks and models have in common."""

import inspect
import pickle
import sys
from collections.abc import Callable, Collection
from dataclasses import MISSING, fields
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from brainless_engine.plugins.roles import Role
from brainless_engine.plugins.source import PluginError, Source, line_of
from brainless_engine.systems.base import Kind

T = TypeVar("T")


def refuse_other_fields(kind: Kind, allowed: Collection[str]) -> None:
    """Refuse a declaration that sets a field which only built-in tasks and models may."""
    for field in fields(kind):
        changed = field.default is not MISSING and getattr(kind, field.name) is not field.default
        if changed and field.name not in allowed:
            raise PluginError(f"a plug-in cannot set {field.name}, which is for built-in tasks and models")


def compile_lazily(source: Source, line: int, kind: Kind, **roles: Role) -> Any:
    """Check each function's arguments, and return a module that has the functions, compiled with run-time checks.

    Each is compiled when first asked for, so that declaring needs no numba. Kernels can call through a module, and the
    kernel cache knows one by its name, which is the same in every process.
    """
    for name, role in roles.items():
        plain = getattr(role.function, "py_func", role.function)
        try:
            inspect.signature(plain if isinstance(plain, FunctionType) else lambda: None).bind(*role.arguments.split())
        except TypeError:
            source.refuse(line_of(plain, line), f"{name} must be a function of ({role.arguments})")
    module = ModuleType(f"{source.module}_{kind.name}")

    def find(name: str) -> Any:
        if name not in roles:
            raise AttributeError(name)
        from brainless_engine.plugins.compiler import compile_role

        return vars(module).setdefault(name, compile_role(source, f"{kind.name}.{name}", roles[name], line))

    vars(module)["__getattr__"] = find
    sys.modules[module.__name__] = module
    return module


def repeatable(source: Source, line: int, name: str, make: Callable[[np.random.Generator], T]) -> T:
    """Return what `make` draws, after checking that it draws the same again from the same seed."""
    first, second = (make(np.random.default_rng(0)) for _ in range(2))
    if pickle.dumps(first) != pickle.dumps(second):
        source.refuse(line, f"{name} gives other numbers when it is called again; take all chance from its `rng`")
    return first
