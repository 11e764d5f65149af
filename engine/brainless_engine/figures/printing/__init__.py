"""Draws a figure's description for print, with matplotlib. This needs the `reports` extra."""

from brainless_engine.figures.description import Figure
from brainless_engine.figures.printing.layout import Layout
from brainless_engine.figures.printing.sheet import POINTS_PER_INCH, Printable
from brainless_engine.figures.printing.style import styled

__all__ = ["Printable", "draw"]
MILLIMETRES_PER_INCH = 25.4


def draw(figure: Figure, width: float, title: str = "") -> Printable:
    """Draw the rows of panels, `width` millimetres wide and as high as they need."""
    with styled():
        return Layout(width / MILLIMETRES_PER_INCH * POINTS_PER_INCH).figure(figure, title)
