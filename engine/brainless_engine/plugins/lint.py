"""Finds Python that would quietly spoil a plug-in's numbers. This catches accidents; it is not a sandbox."""

import ast
from collections.abc import Iterator

# The hash covers one file, and a worker is sent nothing else.
LIBRARIES = (
    *("brainless_engine", "numba", "numpy", "scipy"),
    *("__future__", "cmath", "collections", "dataclasses", "enum", "fractions", "functools", "itertools", "math"),
    *("operator", "statistics", "typing"),
)
_READERS = {"fromfile", "genfromtxt", "load", "loadmat", "loadtxt", "memmap", "open"}
_UNFILLED = {"empty", "empty_like", "ndarray"}
_SEEDED = {"Generator", "default_rng"}
_UNSEEDED = "these random numbers would not follow from the plan's seed; take them from the `rng` of draw or wire"


def find_faults(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Yield each doubtful line of a plug-in, as its number and what is wrong with it."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from ((node.lineno, said) for each in names if (said := _import_fault(each.name, each.asname)))
            case ast.ImportFrom(module, names, level):
                modules = ((f"{'.' * level}{module or ''}.{each.name}", each.asname) for each in names)
                yield from ((node.lineno, fault) for each in modules if (fault := _import_fault(*each)))
            case ast.Attribute(owner, name) if _last_name(owner) == "random" and name not in _SEEDED:
                yield node.lineno, _UNSEEDED
            case ast.Call(function, [], []) if _last_name(function) == "default_rng":
                yield node.lineno, _UNSEEDED
            case ast.Call(function, [_, *_]) if _last_name(function) in _READERS - _defined(tree):
                yield node.lineno, "a plug-in may not read files, which its hash would not cover; put the data in it"
            case ast.Call(function, [_, *_]) if _last_name(function) in _UNFILLED - _defined(tree):
                yield node.lineno, f"{_last_name(function)} leaves whatever was in memory in its array; use np.zeros"
            case ast.FunctionDef():
                yield from _rebound(node)


def _last_name(node: ast.expr) -> str:
    """Return the name that an expression ends in, such as `load` for `np.load`."""
    return getattr(node, "attr", getattr(node, "id", ""))


def _defined(tree: ast.Module) -> set[str]:
    """Name the functions that the plug-in itself defines."""
    return {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}


def _import_fault(name: str, alias: str | None) -> str:
    """Say what is wrong with importing this dotted name, or nothing if it is allowed."""
    parts = name.split(".")
    if "random" in parts and parts[-1] not in _SEEDED and (name != "numpy.random" or alias):
        return _UNSEEDED
    if parts[0] not in LIBRARIES:
        return f"a plug-in is one file, and may import only {', '.join(LIBRARIES)}"
    return ""


def _rebound(function: ast.FunctionDef) -> Iterator[tuple[int, str]]:
    """Find where a function assigns to the name of its output array, when it should fill the array."""
    outputs = {each.arg for each in function.args.args} & {"receptors", "spikes"}
    for node in ast.walk(function):
        if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name) and target.id in outputs:
            yield node.lineno, f"this makes a new {target.id}, which nothing reads; write {target.id}[:] = ..."
