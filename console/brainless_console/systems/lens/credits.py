"""Whom to credit for the lens."""

from brainless_engine.systems.base import Cell


def credits(cell: Cell) -> list[str]:
    return ["The idea of the lens is from the interactive page “Watch the local lens”; most constants are our own."]
