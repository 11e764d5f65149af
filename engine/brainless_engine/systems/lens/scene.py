"""The scene, its patches, and the two ways to measure a patch as four inputs.

A scene is brightness from 0 to 1, as [row, column] from the top left.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from brainless_engine.kernels.lanes import Floats

COLUMNS, ROWS, SIDE = 48, 32, 8
MEASUREMENTS = ("contour", "brightness")
LEAST_CONTOUR = 0.1  # a tile is a block if the vector of its four contour inputs is at least this long

Four = tuple[float, ...]  # a number for each branch


class Patch(NamedTuple):
    """An 8 x 8 part of the scene, given by its top left pixel."""

    column: int
    row: int


PRESETS = {"vertical edge": Patch(24, 6), "horizontal edge": Patch(32, 0), "flat": Patch(10, 12)}
TILES = tuple(Patch(column, row) for row in range(0, ROWS, SIDE) for column in range(0, COLUMNS, SIDE))


@cache
def painted() -> Floats:
    """Draw the built-in scene: a disc, a rectangle and stripes on a gentle ramp."""
    row, column = np.indices((ROWS, COLUMNS))
    scene = 0.15 + 0.15 * column / (COLUMNS - 1)
    scene[(column - 13) ** 2 + (row - 15) ** 2 <= 81] = 0.9
    scene[4:16, 28:44] = 0.8
    stripes = np.s_[20:30, 26:46]
    scene[stripes][(column + row)[stripes] % 10 < 5] = 0.65
    scene.flags.writeable = False
    return scene


def measure(scene: Floats, patch: Patch, measurement: str) -> Four:
    """Measure a patch as four inputs, from the mean brightness of its quadrants NW, NE, SE and SW.

    "brightness" gives those means, and "contour" the absolute difference between each and the next.
    """
    half = SIDE // 2
    corners = (
        (patch.row + down, patch.column + across) for down, across in ((0, 0), (0, half), (half, half), (half, 0))
    )
    # Summed exactly, so that quadrants with the same pixels in another order have no contour at all.
    means = tuple(math.fsum(scene[top : top + half, left : left + half].flat) / half**2 for top, left in corners)
    if measurement == "brightness":
        return means
    return tuple(abs(mean - following) for mean, following in zip(means, (*means[1:], means[0]), strict=True))


def has_contour(scene: Floats, patch: Patch) -> bool:
    return math.hypot(*measure(scene, patch, "contour")) >= LEAST_CONTOUR


def blocks(scene: Floats) -> list[Patch]:
    """List the tiles that have enough contour to be blocks, in reading order. The measurement does not affect this."""
    return [tile for tile in TILES if has_contour(scene, tile)]


BUILT_IN_BLOCKS = len(blocks(painted()))
