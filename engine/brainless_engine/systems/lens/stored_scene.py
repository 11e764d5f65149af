"""Stores and loads a cell's scene. A picture is read once, at the launch, and the record keeps its pixels."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from brainless_engine.disk import expanded
from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Cell
from brainless_engine.systems.lens import pictures
from brainless_engine.systems.lens.scene import LEAST_CONTOUR, Patch, blocks, painted
from brainless_engine.systems.preparations import Preparation


def preparations(cell: Cell) -> list[Preparation]:
    """List the preparation that reads a cell's picture, or nothing if it uses the built-in scene."""
    path = cell.settings["picture"]
    return [Preparation("scene", {"picture": path}, local=True)] if path else []


def read(picture: str) -> bytes:
    """Read a picture file, and return its scene as the JSON that a record stores."""
    return json.dumps(pictures.load(picture).scene.tolist()).encode()


def origin(picture: str, stored: bytes) -> tuple[str, str]:
    """Return the picture's file name and hash. If the file is gone or has changed, hash the stored pixels instead."""
    path = expanded(picture)
    with suppress(BrainlessError, OSError):
        if read(picture) == stored:
            return path.name, f"sha256-{hashlib.sha256(path.read_bytes()).hexdigest()}"
    return path.name, f"pixels-sha256-{hashlib.sha256(stored).hexdigest()}"


def of(cell: Cell, prepared: Mapping[str, bytes]) -> tuple[Floats, list[Patch]]:
    """Return a cell's scene, and the patch of each block."""
    scene = next((np.array(json.loads(prepared[each.file])) for each in preparations(cell)), painted())
    return scene, blocks(scene)


def check_blocks(cell: Cell, planned: int, prepared: Mapping[str, bytes]) -> None:
    """Refuse a plan unless it has exactly one block for each of its picture's patches.

    Otherwise the default number of blocks could silently leave out the bottom of the picture.
    """
    if (picture := cell.settings["picture"]) and (count := len(of(cell, prepared)[1])) != planned:
        raise BrainlessError(
            f"the picture {picture} has {count} tiles with contour, and each is a block; set blocks = {count}"
            if count
            else f"the picture {picture} has no tile with a contour of {LEAST_CONTOUR}, so it gives no block"
        )
