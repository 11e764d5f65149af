"""Stores and loads a cell's scenes. A picture is read once, at the launch, and the record keeps its pixels."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from brainless_engine.disk import expanded
from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Cell
from brainless_engine.systems.lens import patches, pictures
from brainless_engine.systems.lens.scene import BUILT_IN_BLOCKS, LEAST_CONTOUR, TILES, painted
from brainless_engine.systems.preparations import Preparation


def paths(cell: Cell) -> Sequence[str]:
    """List the paths of a cell's pictures. It has none if it uses the built-in scene."""
    given = cell.settings["picture"]
    return given if isinstance(given, tuple) else [given] if given else []


def preparations(cell: Cell) -> list[Preparation]:
    """List the preparations that read a cell's pictures."""
    return [Preparation("scene", {"picture": path}, local=True) for path in paths(cell)]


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


def of(cell: Cell, prepared: Mapping[str, bytes]) -> tuple[list[Floats], list[patches.Place]]:
    """Return a cell's scenes, and the place of each block."""
    scenes = [np.array(json.loads(prepared[each.file])) for each in preparations(cell)] or [painted()]
    return scenes, patches.places(scenes, cell.settings["patches"])


def source(cell: Cell) -> tuple[object, ...]:
    """Return the settings that decide a cell's blocks. Only cells that agree in them are paired patch by patch."""
    return cell.settings["picture"], patches.chosen(cell.settings["patches"])


def scenes_in_words(cell: Cell) -> str:
    return f"these {count} scenes" if (count := len(paths(cell))) > 1 else "this one scene"


def most_blocks(cell: Cell) -> int:
    """Count a cell's blocks without reading a file, taking every tile of a picture to have contour."""
    count, own = len(paths(cell)), patches.chosen(cell.settings["patches"])
    return max(1, count) * len(own or TILES) if count or own else BUILT_IN_BLOCKS


def check_blocks(cell: Cell, planned: int, prepared: Mapping[str, bytes]) -> None:
    """Refuse a plan that would leave out some of the patches that it asks for, or count a picture twice."""
    scenes, places = of(cell, prepared)
    named = f"the picture {paths(cell)[0]} has" if len(paths(cell)) == 1 else "the pictures have"
    if len({scene.tobytes() for scene in scenes}) < len(scenes):
        raise BrainlessError("picture: two of the list give the same scene, and a copy is no replicate")
    if not places:
        raise BrainlessError(f"picture: {named} no tile with a contour of {LEAST_CONTOUR}, which gives no block")
    if len(places) != planned and source(cell) != ("", None):
        given = "patches has" if source(cell)[1] else named
        raise BrainlessError(
            f"{given} {len(places)} {'in all' if source(cell)[1] else 'tiles with contour'}, and each is a block, but"
            f" the plan has {planned}. Leave blocks out to have them counted. Every cell needs the same number, so to"
            ' sweep pictures, set patches = "all" or choose some'
        )
