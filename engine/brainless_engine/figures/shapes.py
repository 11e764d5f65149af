"""The shapes in which a task describes its world at one moment. Replays and movies both draw them.

Places are in the world's own units, with y upwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from brainless_engine.errors import BrainlessError

Style = Literal["main", "other", "faint", "strong", "plain"]  # a role, for which the theme has a colour


@dataclass(frozen=True)
class Line:
    """A line through the points in turn, with a gap at each NaN."""

    x: ArrayLike
    y: ArrayLike
    style: Style = "main"


@dataclass(frozen=True)
class Dots:
    """A small dot at each point."""

    x: ArrayLike
    y: ArrayLike
    style: Style = "faint"


@dataclass(frozen=True)
class Circle:
    """The outline of a circle."""

    x: float
    y: float
    radius: float
    style: Style = "faint"


@dataclass(frozen=True)
class Box:
    """A filled rectangle, given by its centre and its size."""

    x: float
    y: float
    width: float
    height: float
    style: Style = "main"


@dataclass(frozen=True)
class Ball:
    """A marker as large as a letter. It stays at the edge if its place is outside the picture."""

    x: float
    y: float
    style: Style = "other"


@dataclass(frozen=True)
class Label:
    """Text that is centred on a place."""

    x: float
    y: float
    text: str
    style: Style = "strong"


Shape = Line | Dots | Circle | Box | Ball | Label


@dataclass(frozen=True)
class Picture:
    """Shapes, each drawn over those before it, within ranges of x and y that are shown on the same scale."""

    shapes: Sequence[Shape]
    x: tuple[float, float] = (0.0, 1.0)
    y: tuple[float, float] = (0.0, 1.0)
    facts: Sequence[str] = ()  # for the heading, which drops the last of them where there is no room

    def __post_init__(self) -> None:
        for name, ends in (("x", self.x), ("y", self.y)):
            if np.shape(ends) != (2,) or not (ends[0] < ends[1] and isfinite(ends[1] - ends[0])):
                raise BrainlessError(f"a picture's {name} must be (lowest, highest)")
        if not isinstance(self.facts, list | tuple) or not all(isinstance(each, str) for each in self.facts):
            raise BrainlessError("a picture's facts must be a list of texts")
        if not isinstance(self.shapes, list | tuple) or not all(isinstance(each, Shape) for each in self.shapes):
            raise BrainlessError("a picture's shapes must be a list of Line, Dots, Circle, Box, Ball and Label")
        for shape in self.shapes:
            _check(shape)


def _check(shape: Shape) -> None:
    """Refuse a shape that could not be drawn, so that the error points to the code that made the picture."""
    name = type(shape).__name__
    if shape.style not in get_args(Style):
        raise BrainlessError(f"the style of a {name} must be one of {', '.join(get_args(Style))}")
    numbers = [np.asarray(value) for field, value in vars(shape).items() if field not in ("style", "text")]
    numeric = all(each.dtype.kind in "biuf" for each in numbers)
    if isinstance(shape, Line | Dots):
        lengths = {each.shape for each in numbers if each.ndim}
        if not numeric or len(lengths) > 1 or any(len(each) > 1 for each in lengths):
            raise BrainlessError(f"x and y of a {name} must be numbers, or equally long lists of numbers")
    elif not numeric or any(each.ndim for each in numbers):
        raise BrainlessError(f"a {name} takes single numbers, such as past.x[-1] for the present x")
