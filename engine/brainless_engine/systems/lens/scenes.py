"""The scene of a cell. A picture is read once, at the launch, and the record keeps its pixels."""

import json
from collections.abc import Mapping

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.base import Cell
from brainless_engine.systems.lanes import Floats
from brainless_engine.systems.lens import pictures
from brainless_engine.systems.lens.scene import LEAST_CONTOUR, Patch, blocks, painted
from brainless_engine.systems.preparations import Preparation


def preparations(cell: Cell) -> list[Preparation]:
    path = cell.settings["picture"]
    return [Preparation("scene", {"picture": path}, local=True)] if path else []


def read(picture: str) -> bytes:
    return json.dumps(pictures.load(picture).scene.tolist()).encode()


def of(cell: Cell, prepared: Mapping[str, bytes]) -> tuple[Floats, list[Patch]]:
    """With the patch of each block."""
    scene = next((np.array(json.loads(prepared[each.file])) for each in preparations(cell)), painted())
    return scene, blocks(scene)


def admit(cell: Cell, planned: int, prepared: Mapping[str, bytes]) -> None:
    """A picture's patches are taken whole. The default count of blocks would leave out its lowest ones, unasked."""
    if (picture := cell.settings["picture"]) and (count := len(of(cell, prepared)[1])) != planned:
        raise BrainlessError(
            f"the picture {picture} has {count} tiles with contour, and each is a block; set blocks = {count}"
            if count
            else f"the picture {picture} has no tile with a contour of {LEAST_CONTOUR}, so it gives no block"
        )
