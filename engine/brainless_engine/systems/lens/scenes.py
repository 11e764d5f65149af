"""The scene of a cell. A picture is read once, at the launch, and the record keeps its pixels."""

import json
from collections.abc import Mapping

import numpy as np

from brainless_engine.systems.base import Cell
from brainless_engine.systems.lanes import Floats
from brainless_engine.systems.lens.scene import Patch, blocks, painted
from brainless_engine.systems.preparations import Preparation


def preparations(cell: Cell) -> list[Preparation]:
    path = cell.settings["picture"]
    return [Preparation("scene", {"picture": path}, local=True)] if path else []


def of(cell: Cell, prepared: Mapping[str, bytes]) -> tuple[Floats, list[Patch]]:
    """With the patch of each block."""
    scene = next((np.array(json.loads(prepared[each.file])) for each in preparations(cell)), painted())
    return scene, blocks(scene)
