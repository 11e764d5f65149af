"""Draws a picture of shapes on a canvas, which may be the terminal's or a movie's."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brainless_console.render.canvas import Canvas, Ink, narrow
from brainless_engine.figures.shapes import Ball, Box, Circle, Dots, Label, Line, Picture

FURTHEST = 20  # in widths of the picture. Places further out are moved in, since a line costs time by its length
_AROUND = np.linspace(0, 2 * np.pi, 97)


def draw_picture(canvas: Canvas, title: str, picture: Picture) -> None:
    """Draw a heading, and below it the picture as large as it fits. A shape whose place is not finite is left out."""
    (left, right), (bottom, top) = picture.x, picture.y
    field = canvas.titled(title, *map(narrow, picture.facts)).fitted((right - left) / (top - bottom))
    if not field.inks.size:
        return

    def at(x: ArrayLike, y: ArrayLike) -> tuple[Any, Any]:
        return _shares(x, left, right), _shares(y, bottom, top)

    for shape in picture.shapes:
        ink, (x, y) = Ink[shape.style.upper()], at(shape.x, shape.y)
        match shape:
            case Line():
                field.line(np.atleast_1d(x), y, ink)
            case Dots():
                field.points(np.atleast_1d(x), y, ink)
            case _ if np.isnan(x + y):
                pass
            case Circle(radius=radius):
                field.line(*at(shape.x + radius * np.cos(_AROUND), shape.y + radius * np.sin(_AROUND)), ink)
            case Box():
                wide, high = abs(shape.width) / 2, abs(shape.height) / 2
                field.box(*at(shape.x - wide, shape.y - high), *at(shape.x + wide, shape.y + high), ink)
            case Ball():
                field.ball(x, y, ink)
            case Label():
                text = narrow(str(shape.text))
                column = min(field.column(x) - len(text) // 2, field.width - len(text))
                field.write(max(0, column), field.row(y), text, ink)


def _shares(places: ArrayLike, low: float, high: float) -> Any:
    """Turn places into shares of the way from low to high, with NaN for those that are not finite."""
    places = np.asarray(places, float)
    with np.errstate(over="ignore"):
        return np.where(np.isfinite(places), np.clip((places - low) / (high - low), -FURTHEST, FURTHEST), np.nan)
