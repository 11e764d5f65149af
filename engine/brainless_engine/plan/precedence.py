"""Says which value wins when several tables of a plan set the same parameter.

Every table wins over the defaults of the model and the task, which `registry.kind_defaults` gives.
"""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")

_WEAKEST_FIRST = ("models", "tasks", "conditions", "sweep")


def weakest_first(by_table: Mapping[str, T]) -> list[T]:
    """Return the values of these tables in order of precedence, so that the last one wins."""
    return [by_table[table] for table in _WEAKEST_FIRST if table in by_table]


def wins_over(table: str, other: str) -> bool:
    return _WEAKEST_FIRST.index(table) > _WEAKEST_FIRST.index(other)
