"""Whom to credit for PDNE."""

from brainless_engine.systems.base import Cell


def credits(cell: Cell) -> list[str]:
    return ["PDNE follows Yadav (arXiv:2603.13635), and its test of memory follows Geisel and Tanaka's commentary."]
