"""A grid of characters to draw one frame of an animation on, since plotext is too slow for moving pictures."""

from collections.abc import Callable
from copy import copy
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rich.cells import cell_len

_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])  # of a braille character, by [row, column]


class Ink(IntEnum):
    """The role of a character, for which the widget that shows it picks a colour."""

    PLAIN = 0
    FAINT = 1
    MAIN = 2
    OTHER = 3
    STRONG = 4
    CURSOR = 5


class Canvas:
    """Characters and their inks, counted from the top left.

    A character holds 2 x 4 braille dots, or just one dot if the canvas is `coarse`, as it is in ASCII.
    """

    def __init__(self, width: int, height: int, coarse: bool = False) -> None:
        self.width, self.height, self.coarse = width, height, coarse
        self.across, self.down = (1, 1) if coarse else (2, 4)
        self.characters = np.full((height, width), " ")
        self.inks = np.zeros((height, width), np.uint8)

    def part(self, left: int, top: int, width: int, height: int) -> Self:
        """Return a window onto this canvas, with coordinates of its own. Drawing on it draws here."""
        part, window = copy(self), np.s_[top : top + max(0, height), left : left + max(0, width)]
        part.characters, part.inks = self.characters[window], self.inks[window]
        part.height, part.width = part.inks.shape
        return part

    def cover(self, other: Self) -> None:
        """Replace all that is drawn here with what is on another canvas of this size."""
        self.characters[:], self.inks[:] = other.characters, other.inks

    def write(self, column: int, row: int, text: str, ink: Ink = Ink.PLAIN) -> None:
        """Write text, cut off at the edge. Each character must be one cell wide, which `narrow` ensures."""
        if 0 <= row < self.height and 0 <= column < self.width:
            text = text[: self.width - column]
            self.characters[row, column : column + len(text)] = list(text)
            self.inks[row, column : column + len(text)] = ink

    def titled(self, name: str, *facts: str) -> "Canvas":
        """Write a heading with the name and as many of the facts as fit, and return the canvas below it."""
        facts = tuple(filter(None, facts))
        while facts and len(name) + len(", ".join(facts)) + 1 > self.width:
            facts = facts[:-1]
        self.write(0, 0, "─" * self.width, Ink.FAINT)
        self.write(0, 0, f"{name} ", Ink.STRONG)
        self.write(len(name) + 1, 0, f"{', '.join(facts)} " if facts else "")
        return self.part(0, 1, self.width, self.height - 1)

    def fitted(self, aspect: float) -> "Canvas":
        """Return the largest central part that looks `aspect` times as wide as it is high."""
        height = min(self.height, max(1, round(self.width / aspect / 2)))
        width = min(self.width, round(2 * aspect * height))
        return self.part((self.width - width) // 2, (self.height - height) // 2, width, height)

    def blank(self) -> NDArray[np.bool_]:
        """Return an array of unlit dots as [row, column], to be lit and given to `stamp`."""
        return np.zeros((self.height * self.down, self.width * self.across), np.bool_)

    def stamp(self, dots: NDArray[np.bool_], ink: Ink) -> None:
        """Draw the lit dots, replacing each character that holds one."""
        if self.coarse:
            lit, drawn = dots, np.full(dots.shape, "." if ink == Ink.FAINT else "*")
        else:
            bits = np.einsum("rdca,da->rc", dots.reshape(self.height, 4, self.width, 2), _BITS)
            lit, drawn = bits > 0, (0x2800 + bits).astype(np.uint32).view("U1")
        self.characters[lit], self.inks[lit] = drawn[lit], ink

    def bands(self, lit: NDArray[np.bool_], ink: Ink) -> None:
        """Draw rows of dots, given as [row, column], evenly spaced from the top. No row is merged with another."""
        dots = self.blank()
        dots[np.arange(len(lit)) * len(dots) // max(1, len(lit)), : lit.shape[1]] = lit
        self.stamp(dots, ink)

    # From here on, x and y run from 0 to 1, with y upwards.

    def points(self, x: ArrayLike, y: ArrayLike, ink: Ink) -> None:
        """Draw a dot at each point, leaving out those that are outside the canvas or not finite."""
        dots = self.blank()
        x, y = np.broadcast_arrays(x, y)
        inside = (x >= 0) & (x <= 1) & (y >= 0) & (y <= 1) & bool(dots.size)
        dots[_index(1 - y[inside], dots.shape[0]), _index(x[inside], dots.shape[1])] = True
        self.stamp(dots, ink)

    def line(self, x: ArrayLike, y: ArrayLike, ink: Ink) -> None:
        """Draw a line through the points in turn, with a gap at each NaN."""
        x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
        steps = np.nan_to_num(np.maximum(abs(np.diff(x)) * self.width * 2, abs(np.diff(y)) * self.height * 4))
        reached = np.append(0, np.cumsum(np.ceil(steps) + 1))
        along = np.arange(reached[-1] + 1)
        self.points(np.interp(along, reached, x), np.interp(along, reached, y), ink)

    def mark(self, x: float, y: float, symbol: str, ink: Ink) -> None:
        """Write one character at a point, or at the nearest edge if the point is outside."""
        self.write(self.column(x), self.row(y), symbol, ink)

    def ball(self, x: float, y: float, ink: Ink) -> None:
        """Draw a round marker at a point, or at the nearest edge if the point is outside."""
        self.mark(x, y, "●", ink)

    def box(self, left: float, bottom: float, right: float, top: float, ink: Ink) -> None:
        """Fill a rectangle, as far as it is inside the canvas. However small it is, it can be seen."""
        if right >= 0 and left <= 1 and top >= 0 and bottom <= 1:
            self._fill(np.clip([left, right], 0, 1), 1 - np.clip([top, bottom], 0, 1), ink)

    def _fill(self, across: ArrayLike, down: ArrayLike, ink: Ink) -> None:
        window = between(down, self.height), between(across, self.width)
        self.characters[window], self.inks[window] = "█", ink

    def rule(self, x: float) -> None:
        """Mark a time with a dotted vertical line, behind whatever is drawn."""
        if self.width and 0 <= x <= 1:
            empty = self.characters[:, self.column(x)] == " "
            empty[:1] = True  # so that it shows even in a full picture
            self.characters[empty, self.column(x)], self.inks[empty, self.column(x)] = "┊", Ink.STRONG

    def column(self, x: float) -> int:
        """Return the column that holds x, or the nearest one if x is outside."""
        return int(_index(np.clip(x, 0, 1), self.width))

    def row(self, y: float) -> int:
        """Return the row that holds y, or the nearest one if y is outside."""
        return int(_index(np.clip(1 - y, 0, 1), self.height))

    def cursor(self, x: float, moving: bool) -> None:
        """Draw a vertical line that hides nothing.

        A moving cursor keeps to the top row, or every row would be sent to the terminal again.
        """
        if self.width:
            place = np.s_[: 1 if moving else None, self.column(x)]
            characters, inks = self.characters[place], self.inks[place]
            inks[:] = np.where(characters == " ", Ink.OTHER, Ink.CURSOR)
            characters[characters == " "] = "│"

    def __str__(self) -> str:
        return "\n".join(map("".join, self.characters))


def _index(share: ArrayLike, count: int) -> NDArray[np.int64]:
    """Find which of `count` equal parts each share, from 0 to 1, falls in."""
    return np.asarray(np.minimum(np.multiply(share, count), count - 1), np.int64)


def between(shares: ArrayLike, count: int) -> slice:
    """Select the parts, of `count` equal ones, from that of one share to that of another."""
    first, last = _index(shares, count)
    return slice(first, last + 1)


def narrow(text: str) -> str:
    """Make a user's text fit for a canvas, by replacing each character that is not printed one cell wide."""
    return "".join(each if each.isprintable() and cell_len(each) == 1 else "?" for each in text)


class Backdrops:
    """The parts of an animation that stand still, kept so that each is drawn only when its size or scale changes."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[object, Canvas]] = {}

    def paint(self, canvas: Canvas, name: str, draw: Callable[[Canvas], None], scale: object = None) -> None:
        """Fill the canvas with the named backdrop, which `draw` makes on a blank canvas if it is needed anew."""
        key = type(canvas), canvas.width, canvas.height, canvas.coarse, scale
        if name not in self._kept or self._kept[name][0] != key:
            draw(drawn := type(canvas)(canvas.width, canvas.height, canvas.coarse))
            self._kept[name] = key, drawn
        canvas.cover(self._kept[name][1])
