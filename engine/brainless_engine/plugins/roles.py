"""The description of one of a plug-in's compiled functions, such as `sense` or `step`, and of what it may do."""

from typing import Any, Literal, NamedTuple


class Role(NamedTuple):
    function: Any
    arguments: str  # their usual names
    returns: Literal["nothing", "True, False or nothing", "a number", "two numbers", "an action"] = "nothing"
    writes: tuple[str, ...] = ()  # the world's fields that it may change
    whole: tuple[str, ...] = ()  # the fields that must stay whole numbers
    arrays: tuple[str, ...] = ()  # the fields that are arrays
    effectors: int = 2  # how many floats an action has
