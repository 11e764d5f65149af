"""The lens as a system: a block is one patch of the scene. Nothing is random, so a block has one trial."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import nan
from typing import Any

import numpy as np

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Analysis
from brainless_engine.systems.base import Arrays, Cell, Column, Cost, FixedBlocks, Progress, Rows
from brainless_engine.systems.interface import System
from brainless_engine.systems.lens import cable, oja, persistence, stored_scene
from brainless_engine.systems.lens.cable import BRANCHES, WAITING, Lens
from brainless_engine.systems.lens.kinds import LENS, PATCHES
from brainless_engine.systems.lens.outcomes import COLUMNS, DEPARTURES
from brainless_engine.systems.lens.scene import BUILT_IN, TILES, Four, Patch, measure
from brainless_engine.systems.preparations import Job, Preparation
from brainless_engine.systems.seeds import Seeds


class DendriticLens(System):
    name = "lens"
    block = "patch"
    blocks = BUILT_IN
    trials = 1

    def __init__(self) -> None:
        self.models, self.tasks = {LENS.name: LENS}, {PATCHES.name: PATCHES}
        self.analyses = {
            "persistence": Analysis(
                persistence.table,
                "Retention and slope together: does what lasts longer stay steeper?",
                persistence.applies,
            )
        }

    def fixed_blocks(self, cell: Cell) -> FixedBlocks:
        picture = cell.settings["picture"]
        most, scene = (len(TILES), "a picture has at most") if picture else (BUILT_IN, "the scene has just")
        return FixedBlocks(most, f"{scene} {most} patches, and nothing in the lens is random")

    def faults(self, cell: Cell, seeds: Seeds, trials: int) -> Iterator[tuple[str, str]]:
        if len(cell.settings["weights"]) != BRANCHES:
            yield "weights", f"must be {BRANCHES} numbers, one for each branch"

    def scope(self, cell: Cell) -> str:
        return "Nothing is random: an interval describes the variety of patches in this one scene."

    def subject(self, cell: Cell) -> str:
        return "for the patches of this one scene"

    def preparations(self, cell: Cell, seeds: Seeds, blocks: range) -> Sequence[Preparation]:
        return stored_scene.preparations(cell)

    def prepare(self, preparation: Preparation, job: Job) -> bytes:
        return stored_scene.read(**preparation.signature)

    path_parameters = ("picture",)

    def origin(self, preparation: Preparation, data: bytes) -> tuple[str, str]:
        return stored_scene.origin(preparation.signature["picture"], data)

    def check_local_data(self, cell: Cell, seeds: Seeds, blocks: int, prepared: Mapping[str, bytes]) -> None:
        stored_scene.check_blocks(cell, blocks, prepared)

    def columns(self, cell: Cell) -> Sequence[Column]:
        return *COLUMNS, *(column for pulse, column in DEPARTURES.items() if cell.settings[pulse])

    def bundle(self, cell: Cell) -> Hashable:
        """Group the cells that have the same scene and the same columns."""
        return tuple(cell.settings[name] for name in ("picture", *DEPARTURES))

    def cost(self, cells: Sequence[Cell], trials: int) -> Cost:
        runs = 2 + 3 * sum(cells[0].settings[pulse] for pulse in DEPARTURES)
        lessons = {tuple(cell.settings[name] for name in ("adaptations", "weights", "measurement")) for cell in cells}
        return Cost(
            5e-4 * runs * len(cells) + 4e-4 * sum(actions for actions, *_ in lessons), 2**21 + 1000 * len(cells)
        )

    def streams(self, cell: Cell, block: int, trial: int) -> Mapping[str, Sequence[str | int]]:
        return {}

    def run(
        self, cells: Sequence[Cell], blocks: Sequence[int], trials: int, seeds: Seeds, prepared: Mapping[str, bytes]
    ) -> Rows:
        scene, patches = stored_scene.of(cells[0], prepared)
        rows = [_row(cell, scene, patches, block) for block in blocks for cell in cells]
        return {name: [row[name] for row in rows] for name in rows[0]}

    def replay(
        self, cell: Cell, row: Mapping[str, Any], seeds: Seeds, prepared: Mapping[str, bytes], progress: Progress
    ) -> Arrays:
        scene, patches = stored_scene.of(cell, prepared)
        lens, x, weights = _trial(cell, scene, patch := patches[row["block"]])
        current, original = cable.simulate(lens, x, weights), cable.simulate(lens.original, x, oja.UNIFORM)
        arrays = {"raw": current.retention, "scene": scene, "patch": patch, "x": x, "weights": weights}
        for prefix, each in (("", current), ("original_", original)):
            arrays |= {prefix + name: getattr(each, name) for name in ("voltages", "currents", "activity", "slope")}
        return {name: np.array(value) for name, value in arrays.items()}


def _trial(cell: Cell, scene: Floats, patch: Patch) -> tuple[Lens, Four, Four]:
    """Return the lens, the inputs and the adapted weights of a cell on one patch."""
    x = measure(scene, patch, cell.settings["measurement"])
    return Lens.of(cell.settings), x, oja.adapt(tuple(cell.settings["weights"]), x, cell.settings["adaptations"])


def _row(cell: Cell, scene: Floats, patches: Sequence[Patch], block: int) -> dict[str, Any]:
    """Simulate a cell on one block's patch, and return its trial row."""
    patch, following = patches[block], patches[(block + 1) % len(patches)]
    lens, x, weights = _trial(cell, scene, patch)
    current = cable.simulate(lens, x, weights)
    moved = cable.simulate(lens, measure(scene, following, cell.settings["measurement"]), weights)
    pulses = {column.name: pulse for pulse, column in DEPARTURES.items() if cell.settings[pulse]}
    return {
        "raw": current.retention,
        "slope": current.slope[WAITING],
        "peak_slope": current.slope.max(),
        "activity": current.activity[WAITING],
        "soma_peak": current.soma.max(),
        "soma_peak_tick": float(current.soma.argmax()) if current.soma.max() > 0 else nan,
        "cosine": oja.cosine(weights, x),
        "moved_peak": nan if following == patch else moved.soma.max(),
        "patch_column": patch.column,
        "patch_row": patch.row,
        **{name: cable.departure(lens, x, weights, pulse) for name, pulse in pulses.items()},
        "error": "",
    }


SYSTEM = DendriticLens()
