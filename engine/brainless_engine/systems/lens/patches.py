"""Chooses the patches that are a cell's blocks, and those that Oja's rule may learn from without seeing them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.lens.scene import COLUMNS, ROWS, SIDE, TILES, Four, Patch, blocks, has_contour, measure

CONTOUR, ALL = "contour", "all"


class Place(NamedTuple):
    """A patch in one of several scenes."""

    scene: int
    patch: Patch

    def overlaps(self, other: "Place") -> bool:
        """Whether the two share a pixel."""
        apart = max(abs(own - theirs) for own, theirs in zip(self.patch, other.patch, strict=True))
        return self.scene == other.scene and apart < SIDE


def chosen(text: str) -> Sequence[Patch] | None:
    """Parse the `patches` setting. None stands for the tiles with contour, which depend on the scene."""
    if text.lower() in (CONTOUR, ALL):
        return TILES if text.lower() == ALL else None
    found = []
    for part in text.strip("; ").split(";"):
        if not (numbers := re.fullmatch(r"[\s(]*([0-9]{1,4})\s*,\s*([0-9]{1,4})[\s)]*", part)):
            raise BrainlessError(f"must be {CONTOUR}, {ALL}, or COLUMN,ROW pairs as in 24,6; 32,0, not '{part[:40]}'")
        patch = Patch(*map(int, numbers.groups()))
        if patch.column > COLUMNS - SIDE or patch.row > ROWS - SIDE:
            raise BrainlessError(f"{part.strip()} is outside the scene; the last is {COLUMNS - SIDE},{ROWS - SIDE}")
        if patch in found:
            raise BrainlessError(f"has {part.strip()} twice, and a copy is no replicate")
        found.append(patch)
    return tuple(found)


def places(scenes: Sequence[Floats], text: str) -> list[Place]:
    """List the blocks that the `patches` setting gives, scene by scene."""
    return [Place(number, patch) for number, scene in enumerate(scenes) for patch in chosen(text) or blocks(scene)]


def others(scenes: Sequence[Floats], held_out: Sequence[Place], measurement: str) -> list[Four]:
    """Measure every patch with contour, at any position in any scene, that shares no pixel with one held out."""
    found = []
    for number, scene in enumerate(scenes):
        own, near = _with_contour(scene.tobytes(), measurement), [each for each in held_out if each.scene == number]
        found += [x for patch, x in own.items() if not (near and any(map(Place(number, patch).overlaps, near)))]
    return found


@lru_cache(maxsize=128)  # every block asks for nearly the same patches
def _with_contour(pixels: bytes, measurement: str) -> dict[Patch, Four]:
    """Measure the patches of a scene that have contour, at every position."""
    scene = np.frombuffer(pixels).reshape(ROWS, COLUMNS)
    every = (Patch(column, row) for row in range(ROWS - SIDE + 1) for column in range(COLUMNS - SIDE + 1))
    return {patch: measure(scene, patch, measurement) for patch in every if has_contour(scene, patch)}
