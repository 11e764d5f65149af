"""Reads the weights that trainings start from, out of a user's file or an earlier run. The record keeps them."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.errors import BrainlessError
from brainless_engine.systems import user_files
from brainless_engine.systems.npz import npz_bytes
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.ping.digits import Digits
from brainless_engine.systems.ping.images import Part
from brainless_engine.systems.ping.kinds import DRAWN, PRETRAINED
from brainless_engine.systems.preparations import Preparation

KIND = "start"
MOST_BYTES = 500 * user_files.MEGABYTE
MOST_WEIGHT = 1e6  # far above any that works, and low enough that sums stay finite in float32
AXES = {"w_in": "[pixel, E cell]", "w_out": "[E cell, class]"}
Matrices = Mapping[str, NDArray[np.float32]]  # one network's, by their names in `AXES`. One may be missing


class Start(NamedTuple):
    """What is known of some starting networks, apart from their weights."""

    name: str  # of the file or the run
    checksum: str
    networks: int
    shapes: dict[str, list[int]]  # of one network's matrices
    seen: list[str]  # the fingerprints of the digits that an earlier run learned from


def preparation(settings: Settings) -> Preparation | None:
    """Declare the preparation that reads the starting weights, if the settings name a file or a run."""
    if settings["start"] in (DRAWN, PRETRAINED):
        return None
    return Preparation(KIND, {name: settings[name] for name in ("start", "start_condition")}, ".npz", local=True)


def read_file(given: str) -> bytes:
    """Read an .npz of one network's matrices or of a stack of them, and return what a record stores."""
    with user_files.reading("start", given, MOST_BYTES) as file:
        stacks = {name: _checked(name, array) for name, array in file.arrays().items() if name in AXES}
        if not stacks:
            raise ValueError(f"it has no array {' or '.join(f'{name} {axes}' for name, axes in AXES.items())}")
        if len(counts := [len(stack) for stack in stacks.values()]) > 1 and counts[0] != counts[1]:
            raise ValueError(f"its two arrays hold {counts[0]:,} and {counts[1]:,} networks")
    networks = [{name: stack[number] for name, stack in stacks.items()} for number in range(counts[0])]
    return stored(file.name, file.checksum, networks, [])


def _checked(name: str, array: NDArray[Any]) -> NDArray[np.float32]:
    """Check one array of a user's file, and return it as a stack of matrices."""
    if array.ndim not in (2, 3) or not array.size:
        raise ValueError(f"{name} has the shape {array.shape}. It must be {AXES[name]}, or a stack of those")
    if array.dtype.kind not in "fiu" or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers")
    if (lowest := float(array.min())) < 0:
        raise ValueError(f"{name} has weights down to {lowest:g}, and excitatory synapses cannot be below 0")
    if (highest := float(array.max())) > MOST_WEIGHT:
        raise ValueError(f"{name} has weights up to {highest:g}, and the limit is {MOST_WEIGHT:,.0f}")
    return array.astype(np.float32, order="C").reshape(-1, *array.shape[-2:])


def stored(name: str, checksum: str, networks: Sequence[Matrices], seen: list[str]) -> bytes:
    """Return the .npz that a record stores. Each matrix is an array of its own, so that a training reads only two."""
    start = Start(name, checksum, len(networks), {key: list(each.shape) for key, each in networks[0].items()}, seen)
    arrays = {f"{key}_{number}": matrix for number, own in enumerate(networks) for key, matrix in own.items()}
    return npz_bytes({"about": json.dumps(start).encode(), **arrays})


def load(data: bytes) -> Start:
    with np.load(io.BytesIO(data)) as arrays:
        return Start(*json.loads(arrays["about"].item()))


def matrices(data: bytes, number: int) -> Matrices:
    """Return the matrices of one of the stored networks."""
    with np.load(io.BytesIO(data)) as arrays:
        return {name: arrays[f"{name}_{number}"] for name in load(data).shapes}


def fingerprints(part: Part) -> list[str]:
    """Return a short hash of each image, by which it is known again in another data set."""
    return [hashlib.sha256(image.tobytes()).hexdigest()[:16] for image in part.images]


def check(start: Start, cells: int, digits: Digits | None, trainings: int) -> None:
    """Raise unless that many trainings of that many E cells can start from these networks, and be scored fairly.

    `digits` is None before a download.
    """
    if trainings > start.networks:
        raise BrainlessError(
            f"start: {start.name} has weights for {start.networks:,} of the {trainings:,} blocks, and blocks that share"
            ' a network are not independent. Use fewer blocks, or trainings = "shared" for results about one network'
        )
    if not digits:
        return
    pixels, classes = digits.train.images.shape[1], len(digits.classes)
    for name, wanted in (("w_in", [pixels, cells]), ("w_out", [cells, classes])):
        if (shape := start.shapes.get(name, wanted)) != wanted:
            raise BrainlessError(
                f"start: {name} of {start.name} is {shape[0]:,} × {shape[1]:,}, and must be {AXES[name]}."
                f" The data has {pixels:,} pixels and {classes} classes, and e_cells is {cells:,}"
            )
    if start.seen and (learned := len(set(start.seen).intersection(fingerprints(digits.score)))):
        raise BrainlessError(
            f"start: {start.name} learned from {learned:,} of the digits that this run scores on. Use the same data,"
            " seed and partition as that run, or data with a test part that it never saw"
        )
