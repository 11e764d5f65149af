"""A canvas whose lines and dots are pixels, so that whatever draws a replay on a terminal can draw a movie too.

A pixel is a byte that indexes `PALETTE`: its ink times `LEVELS`, plus how much of it that ink covers.
"""

from functools import cache
from pathlib import Path
from typing import Self

import matplotlib
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor, ImageDraw, ImageFont

from brainless_console.render.canvas import Canvas, Ink, between

Pixels = NDArray[np.uint8]
WIDE, HIGH = 8, 16  # the pixels of one character
DOT = 2  # the side of a dot, in pixels
LEVELS = 8
FINER = 3  # lines are drawn this many times as large and then reduced, which smooths their edges
# These are dark on white, and the two hues are Okabe and Ito's blue and vermilion, which are safe for colour blindness.
_COLOURS = {
    Ink.PLAIN: "#333333",
    Ink.FAINT: "#999999",
    Ink.MAIN: "#0072b2",
    Ink.OTHER: "#d55e00",
    Ink.STRONG: "#000000",
    Ink.CURSOR: "#d55e00",
}
PALETTE = np.concatenate([np.linspace(255, ImageColor.getrgb(_COLOURS[ink]), LEVELS) for ink in Ink]).astype(np.uint8)


def _inked(coverage: ArrayLike, ink: int) -> Pixels:
    """Turn coverages from 0 to 255 into pixels of an ink. A pixel with none is 0, whatever the ink."""
    levels = np.rint(np.multiply(coverage, (LEVELS - 1) / 255))
    return np.where(levels, ink * LEVELS + levels, 0).astype(np.uint8)


def _solid(ink: Ink) -> int:
    return (ink + 1) * LEVELS - 1


@cache
def _letter(character: str, ink: int) -> Pixels:
    """Draw one character, in the fixed-width font that matplotlib carries, which has box drawing and arrows."""
    if "▁" <= character <= "█":  # the font's blocks would leave seams between the lines of a bar
        filled = np.arange(HIGH, 0, -1) <= (ord(character) - ord("▁") + 1) * HIGH // 8
        return _inked(np.outer(filled, np.full(WIDE, 255)), ink)
    name = "DejaVuSansMono-Bold.ttf" if ink == Ink.STRONG else "DejaVuSansMono.ttf"
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), 13.3)
    image = Image.new("L", (WIDE, HIGH))
    ImageDraw.Draw(image).text((0, 12), character, 255, font, "ls")
    return _inked(np.asarray(image), ink)


class PixelCanvas(Canvas):
    """Characters, as on a terminal, over a layer of pixels that holds everything else."""

    def __init__(self, width: int, height: int, coarse: bool = False) -> None:
        super().__init__(width, height)
        self.across, self.down = WIDE // DOT, HIGH // DOT
        self.pixels = np.zeros((height * HIGH, width * WIDE), np.uint8)

    def part(self, left: int, top: int, width: int, height: int) -> Self:
        part = super().part(left, top, width, height)
        part.pixels = self.pixels[top * HIGH :, left * WIDE :][: part.height * HIGH, : part.width * WIDE]
        return part

    def cover(self, other: Self) -> None:
        super().cover(other)
        self.pixels[:] = other.pixels

    def stamp(self, dots: NDArray[np.bool_], ink: Ink) -> None:
        self.pixels[dots.repeat(DOT, axis=0).repeat(DOT, axis=1)] = _solid(ink)

    def bands(self, lit: NDArray[np.bool_], ink: Ink) -> None:
        """Draw the rows as strips that fill the height, so that a few of them are not lost in a large picture."""
        if lit.size:
            strips = lit[np.arange(len(self.pixels)) * len(lit) // len(self.pixels)].repeat(DOT, axis=1)
            self.pixels[:, : strips.shape[1]][strips] = _solid(ink)

    def _places(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.float64]:
        """Turn points into pixels from the top left, as [point, 2]. The edges leave room for a line's width."""
        x, y = np.broadcast_arrays(np.atleast_1d(x), y)
        height, width = self.pixels.shape
        return np.column_stack([1 + x * (width - 2), 1 + (1 - y) * (height - 2)])

    def _smooth(self, image: Image.Image, corner: ArrayLike, ink: Ink) -> None:
        """Reduce a mask that was drawn `FINER` times as large, and ink it in with its top left at that pixel."""
        left, top = np.asarray(corner)
        coverage = np.asarray(image.reduce(FINER))
        window = self.pixels[top : top + image.height // FINER, left : left + image.width // FINER]
        covered = coverage > 255 // LEVELS
        window[covered] = _inked(coverage[covered], ink)

    def line(self, x: ArrayLike, y: ArrayLike, ink: Ink) -> None:
        places = self._places(x, y)
        finite = np.isfinite(places).all(axis=1)
        if not finite.any():
            return
        ends = places[finite].min(axis=0) - 2, places[finite].max(axis=0) + 3
        corner, opposite = np.clip(ends, 0, self.pixels.shape[::-1]).astype(int)
        if (opposite > corner).all():
            image = Image.new("L", tuple(FINER * (opposite - corner)))
            width = FINER if ink == Ink.FAINT else 2 * FINER
            for piece in np.split((places - corner) * FINER, np.flatnonzero(~finite)):
                if len(points := piece[np.isfinite(piece).all(axis=1)]) > 1:
                    ImageDraw.Draw(image).line(points.ravel().tolist(), 255, width)
            self._smooth(image, corner, ink)

    def ball(self, x: float, y: float, ink: Ink) -> None:
        side = min(HIGH - 2, *self.pixels.shape)
        middle = self._places(x, y)[0]
        corner = np.clip(np.rint(middle - side / 2), 0, np.subtract(self.pixels.shape[::-1], side)).astype(int)
        image = Image.new("L", (FINER * side, FINER * side))
        ImageDraw.Draw(image).ellipse((0, 0, image.width - 1, image.height - 1), 255)
        self._smooth(image, corner, ink)

    def _fill(self, across: ArrayLike, down: ArrayLike, ink: Ink) -> None:
        self.pixels[between(down, self.height * HIGH), between(across, self.width * WIDE)] = _solid(ink)

    def rule(self, x: float) -> None:
        if 0 <= x <= 1:
            dashes = np.arange(len(self.pixels)) % 8 < 4
            self.pixels[dashes, between([x, x], self.width * WIDE)] = _solid(Ink.STRONG)

    def cursor(self, x: float, moving: bool) -> None:
        self.box(x, 0, x, 1, Ink.CURSOR)

    def flattened(self) -> Pixels:
        """Return the pixels with the characters drawn over them."""
        pixels = self.pixels.copy()
        cells = pixels.reshape(self.height, HIGH, self.width, WIDE)
        rows, columns = np.nonzero(self.characters != " ")
        if len(rows):
            written = self.characters[rows, columns].tolist(), self.inks[rows, columns].tolist()
            letters = np.array(list(map(_letter, *written)))
            cells[rows, :, columns] = np.where(letters, letters, cells[rows, :, columns])
        return pixels
