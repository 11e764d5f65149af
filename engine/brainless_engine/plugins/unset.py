"""Finds where a local variable may be read before it is set. Python would raise there, but numba reads a 0."""

from collections.abc import Collection, Mapping
from typing import Any

from numba.core import ir
from numba.core.analysis import compute_cfg_from_blocks


def _merges(statement: Any) -> bool:
    """Say whether numba made up a statement, to carry a variable, set or not, to where two branches meet."""
    match statement:
        case ir.Assign(value=ir.Var() as value):
            return bool(value.unversioned_name == statement.target.unversioned_name)
        case ir.Assign(value=ir.Expr(op="null")):
            return True
    return False


def sets(statement: Any) -> str:
    """Name the variable that a statement gives a value, if there is one."""
    return statement.target.unversioned_name if isinstance(statement, ir.Assign) and not _merges(statement) else ""


def doubtful_reads(blocks: Mapping[int, Any], variables: Collection[str]) -> dict[int, list[str]]:
    """Map the id of each statement to those of `variables` that it reads and no earlier statement is sure to set."""
    found = {}
    for label, earlier in compute_cfg_from_blocks(blocks).dominators().items():
        known = {sets(statement) for other in earlier - {label} for statement in blocks[other].body}
        for statement in blocks[label].body:
            if not _merges(statement):
                target = statement.target if isinstance(statement, ir.Assign) else None
                read = {each.unversioned_name for each in statement.list_vars() if each is not target}
                found[id(statement)] = sorted(name for name in read - known if name in variables)
                known.add(sets(statement))
    return found
