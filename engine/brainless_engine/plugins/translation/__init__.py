"""Translates a model's functions for one trial into ones for eight trials side by side, if they are simple enough.

Loops and indices are the same in every lane, since the trials share a wiring. Each number becomes a vector, and each
`if` a mask. Only code that is sure to give the same bits is translated: no index can be out of range, no variable can
be unset, and no whole number can overflow. Anything else raises `Untranslatable`.
"""

import ast
import math
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from brainless_engine.kernels.lanes import MATHS, compiled, filled, load_at, some, store_at, where, zero
from brainless_engine.plugins.source import Source
from brainless_engine.plugins.translation.expressions import EVERYWHERE, Sort, Untranslatable, Value
from brainless_engine.plugins.translation.statements import Statements
from brainless_engine.systems.closed_loop.model import Model

# The names that a translation uses.
_OPERATIONS = {
    **{each.__name__: each for each in (filled, load_at, some, store_at, where, zero, np.int64, np.uint64)},
    **MATHS,
    "inf": math.inf,
    "nan": math.nan,
}
# For each function: the arrays that it is given, the one that it may change besides the model's state, and its lanes.
_ROLES = {
    "step": (("sensory", "previous", "spikes"), "spikes", EVERYWHERE),
    "adapt_weights": (("previous", "spikes"), "net.weights", "adapting"),
    "adapt_targets": (("previous", "spikes"), "net.targets", "adapting"),
}


def translate(source: Source, model: Model, numeric: Sequence[str]) -> dict[str, Callable[..., Any]]:
    """Translate a model's `step` and rules, given the names of its numeric parameters.

    Their arrays are then [row × lane]. A rule takes one more argument, the mask of the lanes that adapt. Each returns
    a mask of the lanes that divided by zero, where the original would have raised.
    """
    definitions = {}
    for part in ast.walk(source.parse()):
        if isinstance(part, ast.Global):  # numba reads the file's constants later, when they may have changed
            raise Untranslatable(part.lineno)
        if isinstance(part, ast.FunctionDef):
            definitions[part.name, min([part.lineno, *(each.lineno for each in part.decorator_list)])] = part
    fields = {
        "starts": Sort.STARTS,
        "sources": Sort.SOURCES,
        **dict.fromkeys(("targets", *(["noise"] if model.noisy else []), *model.state), Sort.BY_NODE),
        **dict.fromkeys(("weights", *model.synapse_state), Sort.BY_SYNAPSE),
        **dict.fromkeys(numeric, Sort.FLOAT),
    }
    state, translated = [f"net.{name}" for name in (*model.state, *model.synapse_state)], {}
    for role, (arrays, changes, mask) in _ROLES.items():
        if function := getattr(model, role):
            # The kernel cache knows a function by its module's name, which is the same in every process.
            module = ModuleType(f"brainless_lanes_{source.digest}_{model.name}_{role}")
            writer = Statements(source.module, definitions, fields, {changes, *state}, mask)
            try:
                exec(_text(writer, function, arrays), vars(module))
            except (RecursionError, SyntaxError):  # it is nested too deeply
                raise Untranslatable(writer.line) from None
            vars(module).update(_OPERATIONS)
            sys.modules[module.__name__], translated[role] = module, compiled(module.translated)
    return translated


def _text(writer: Statements, function: Any, arrays: Sequence[str]) -> str:
    """Write the translation of a function, under the name `translated`."""
    arguments = [Value("net", Sort.NET), *(Value(name, Sort.BY_NODE) for name in arrays)]
    names = [each.code for each in arguments] + [writer.mask] * (writer.mask != EVERYWHERE)
    writer.block(writer.enter(function, arguments))
    lines = [
        f"def translated({', '.join(names)}):",
        f"{EVERYWHERE} = zero() == 0.0",
        f"doubts = ~{EVERYWHERE}",
        *(f"{name} = zero()" for name in sorted(writer.variables)),
        *writer.lines,
        "return doubts",
    ]
    return "\n    ".join(lines)
