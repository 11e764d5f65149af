"""The lens as a system: a block is one patch of a scene. Nothing is random, so a block has one trial."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import combinations
from math import nan
from typing import Any

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.analyses import Analysis
from brainless_engine.systems.base import Arrays, Cell, Column, Cost, FixedBlocks, Progress, Rows
from brainless_engine.systems.interface import System
from brainless_engine.systems.lens import cable, oja, patches, persistence, stored_scene
from brainless_engine.systems.lens.cable import BRANCHES, WAITING, Lens
from brainless_engine.systems.lens.kinds import LENS, OTHERS, PATCHES
from brainless_engine.systems.lens.outcomes import COLUMNS, DEPARTURES, PICTURE
from brainless_engine.systems.lens.patches import Place
from brainless_engine.systems.lens.scene import BUILT_IN_BLOCKS, Four, measure
from brainless_engine.systems.preparations import Job, Preparation
from brainless_engine.systems.seeds import Seeds


class DendriticLens(System):
    name = "lens"
    block = "patch"
    blocks = BUILT_IN_BLOCKS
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

    def fixed_blocks(self, cell: Cell) -> FixedBlocks | None:
        try:
            most = stored_scene.most_blocks(cell)
        except BrainlessError:  # which `faults` reports
            return None
        bound = "at most" if stored_scene.paths(cell) and not patches.chosen(cell.settings["patches"]) else "just"
        return FixedBlocks(most, f"there are {bound} {most} patches, and nothing in the lens is random")

    def count_blocks(self, cell: Cell, read: Callable[[Preparation], bytes]) -> int:
        return len(stored_scene.of(cell, {each.file: read(each) for each in stored_scene.preparations(cell)})[1])

    def faults(self, cell: Cell, seeds: Seeds, trials: int) -> Iterator[tuple[str, str]]:
        if len(cell.settings["weights"]) != BRANCHES:
            yield "weights", f"must be {BRANCHES} numbers, one for each branch"
        if fault := Lens.of(cell.settings).fault:
            yield "input_duration", fault
        try:
            patches.chosen(cell.settings["patches"])
        except BrainlessError as error:
            yield "patches", str(error)

    def scope(self, cell: Cell) -> str:
        chosen = [Place(0, patch) for patch in patches.chosen(cell.settings["patches"]) or ()]
        overlap = any(one.overlaps(other) for one, other in combinations(chosen, 2))
        return (
            f"Nothing is random: an interval describes the variety of patches in {stored_scene.scenes_in_words(cell)}."
            + (" Some overlap, so they are not independent samples of it." if overlap else "")
        )

    def subject(self, cell: Cell) -> str:
        return f"for the patches of {stored_scene.scenes_in_words(cell)}"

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
        several = [PICTURE] if len(stored_scene.paths(cell)) > 1 else []
        return *COLUMNS, *several, *(column for pulse, column in DEPARTURES.items() if cell.settings[pulse])

    def bundle(self, cell: Cell) -> Hashable:
        """Group the cells that have the same scene and the same columns."""
        return tuple(cell.settings[name] for name in ("picture", "patches", *DEPARTURES))

    def cost(self, cells: Sequence[Cell], trials: int) -> Cost:
        runs = 2 + 3 * sum(cells[0].settings[pulse] for pulse in DEPARTURES)
        learning = "adaptations", "weights", "measurement", "learning_rate", "learn_from"
        actions = sum(lesson[0] for lesson in {tuple(cell.settings[name] for name in learning) for cell in cells})
        return Cost(5e-4 * runs * len(cells) + 4e-4 * actions, 2**21 + 1000 * len(cells))

    def streams(self, cell: Cell, block: int, trial: int) -> Mapping[str, Sequence[str | int]]:
        return {}

    def run(
        self, cells: Sequence[Cell], blocks: Sequence[int], trials: int, seeds: Seeds, prepared: Mapping[str, bytes]
    ) -> Rows:
        scenes, places = stored_scene.of(cells[0], prepared)
        rows = [_row(cell, scenes, places, block) for block in blocks for cell in cells]
        found = {each.name: [row.get(each.name, nan) for row in rows] for each in self.columns(cells[0])}
        return found | {"error": [row["error"] for row in rows]}

    def replay(
        self, cell: Cell, row: Mapping[str, Any], seeds: Seeds, prepared: Mapping[str, bytes], progress: Progress
    ) -> Arrays:
        scenes, places = stored_scene.of(cell, prepared)
        lens, (x, _, weights) = Lens.of(cell.settings), _inputs_and_weights(cell, scenes, places, row["block"])
        number, patch = places[row["block"]]
        current, original = cable.simulate(lens, x, weights), cable.simulate(lens.original, x, oja.UNIFORM)
        arrays = {"raw": current.retention, "scene": scenes[number], "patch": patch, "x": x, "weights": weights}
        for prefix, each in (("", current), ("original_", original)):
            arrays |= {prefix + name: getattr(each, name) for name in ("voltages", "currents", "activity", "slope")}
        return {name: np.array(value) for name, value in arrays.items()}


def _inputs_and_weights(
    cell: Cell, scenes: Sequence[Floats], places: Sequence[Place], block: int
) -> tuple[Four, Four, Four]:
    """Return the inputs of a block's patch, those of the next block's, and the weights after learning."""
    settings, scored = cell.settings, (places[block], places[(block + 1) % len(places)])
    x, following = (measure(scenes[number], patch, settings["measurement"]) for number, patch in scored)
    weights, lesson = tuple(settings["weights"]), (settings["adaptations"], settings["learning_rate"])
    if settings["learn_from"] == OTHERS and settings["adaptations"]:
        return (
            x,
            following,
            oja.adapt_to_many(weights, patches.others(scenes, scored, settings["measurement"]), *lesson),
        )
    return x, following, oja.adapt(weights, x, *lesson)


def _row(cell: Cell, scenes: Sequence[Floats], places: Sequence[Place], block: int) -> dict[str, Any]:
    """Simulate a cell on one block's patch, and return its trial row."""
    (number, patch), lens = places[block], Lens.of(cell.settings)
    where = {"patch_column": patch.column, "patch_row": patch.row, PICTURE.name: number}
    try:
        x, following, weights = _inputs_and_weights(cell, scenes, places, block)
    except BrainlessError as error:
        return where | {"error": str(error)}
    current, moved = cable.simulate(lens, x, weights), cable.simulate(lens, following, weights)
    pulses = {column.name: pulse for pulse, column in DEPARTURES.items() if cell.settings[pulse]}
    return where | {
        "raw": current.retention,
        "slope": current.slope[WAITING],
        "peak_slope": current.slope.max(),
        "activity": current.activity[WAITING],
        "soma_peak": current.soma.max(),
        "soma_peak_tick": float(current.soma.argmax()) if current.soma.max() > 0 else nan,
        "cosine": oja.cosine(weights, x),
        "moved_peak": nan if len(places) == 1 else moved.soma.max(),
        **{name: cable.departure(lens, x, weights, pulse) for name, pulse in pulses.items()},
        "error": "",
    }


SYSTEM = DendriticLens()
