"""The scene of a cell. A picture is read once, at the launch, and the record keeps its pixels."""

import json
from collections.abc import Mapping

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.base import Cell
from brainless_engine.systems.lanes import Floats
from brainless_engine.systems.lens import pictures
from brainless_engine.systems.lens.scene import BUILT_IN, Patch, blocks, painted
from brainless_engine.systems.preparations import Preparation


def preparations(cell: Cell) -> list[Preparation]:
    path = cell.settings["picture"]
    return [Preparation("scene", {"picture": path, "tiles": cell.settings["tiles"]}, local=True)] if path else []


def count(cell: Cell) -> int:
    """Of its patches."""
    return int(cell.settings["tiles"] if cell.settings["picture"] else BUILT_IN)


def read(picture: str, tiles: int) -> bytes:
    scene = pictures.load(picture).scene
    if (count := len(blocks(scene))) != tiles:
        advice = f"start a new run with tiles = {count} and blocks = {count}" if count else "it can have no block"
        raise BrainlessError(
            f"{count} tiles of the picture {picture} have contour, and the plan says {tiles}; {advice}"
        )
    return json.dumps(scene.tolist()).encode()


def of(cell: Cell, prepared: Mapping[str, bytes]) -> tuple[Floats, list[Patch]]:
    """With the patch of each block."""
    scene = next((np.array(json.loads(prepared[each.file])) for each in preparations(cell)), painted())
    return scene, blocks(scene)
