"""The closed-loop system: a block is one wiring, and a trial is one world on it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from types import MappingProxyType
from typing import Any

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.base import Arrays, Cell, Column, Construction, Cost, Kind, Period, Progress, Rows
from brainless_engine.systems.calibration import Calibration
from brainless_engine.systems.closed_loop import construction, interventions, measures, null, streams, trace
from brainless_engine.systems.closed_loop.batch import Batch, run_blocks
from brainless_engine.systems.closed_loop.cost import cost
from brainless_engine.systems.closed_loop.lineup import NOTHING, Lineup, kept_columns, line_up, task_of
from brainless_engine.systems.closed_loop.measures import MEASURES, NAMED, score_course
from brainless_engine.systems.closed_loop.models import MODELS
from brainless_engine.systems.closed_loop.network import Wiring
from brainless_engine.systems.closed_loop.recovery import view as recovery
from brainless_engine.systems.closed_loop.task import networked
from brainless_engine.systems.closed_loop.tasks import TASKS
from brainless_engine.systems.closed_loop.wirings import builder, files, graph, saving, words
from brainless_engine.systems.closed_loop.wirings.parameters import from_file
from brainless_engine.systems.interface import System
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.preparations import Job, Preparation
from brainless_engine.systems.seeds import Seeds

NOT_FINITE = "the network's state overflowed (a membrane, target or weight is not finite)"
COLUMNS = (  # those that every cell has, besides its task's score
    Column("normalised", float, "null-adjusted: 0 is random action, 1 the best score", outcome=True),
    Column("ticks", int, "World steps run"),
    Column("scored_ticks", int, "Those after the warm-up"),
    Column("calibration", str, "The id of the calibration behind `normalised`"),
)
_TICK_PARAMETERS = (
    *(name for each in interventions.INTERVENTIONS for name in (each.at, each.until)),
    *(name for measure in MEASURES for name in measure.tick_parameters),
)
_calibration = lru_cache(maxsize=256)(Calibration.model_validate_json)


@cache
def _network_parameters(model: Kind) -> set[str]:
    """Name the parameters that act only through a model's network."""
    return {"input_gain", *(parameter.name for parameter in model.parameters)} - {"pairing_key", "mechanism_key"}


def _files(cell: Cell) -> list[Preparation]:
    """List the preparation of a cell's wiring file, if it has one."""
    return [files.preparation(cell.settings["wiring"])] if from_file(cell.settings) else []


def _on_file(cell: Cell) -> bool:
    """Say whether a network from a file acts in a cell."""
    return from_file(cell.settings) and networked(cell.settings)


class ClosedLoop(System):
    name = "closed_loop"
    block = "wiring"
    models = MODELS
    tasks = TASKS
    measures = NAMED
    blocks = 32
    trials = 4
    review = ("pairing", "ports", "flaws", "unflawed")
    analyses = MappingProxyType(
        {name: each for measure in MEASURES for name, each in measure.analyses.items()}
        | {"recovery": recovery.ANALYSIS}
    )

    formats = MappingProxyType({"graphml": saving.GRAPHML})
    path_parameters = ("wiring",)

    def faults(self, cell: Cell, seeds: Seeds, trials: int) -> Iterator[tuple[str, str]]:
        # The null controller may meet the calibration's worlds, since that is how a null is measured again.
        same_worlds = seeds == null.SEEDS and cell.settings["pairing_key"] == streams.USUAL_WORLDS
        if same_worlds and cell.settings["controller"] != "null":
            yield "partition", "this seed and partition are the calibration's own; change one, so that worlds differ"
        if "warmup" in cell.settings and cell.settings["warmup"] >= cell.settings["ticks"]:
            yield "warmup", f"must be below ticks, which is {cell.settings['ticks']} for {cell.task}"
        if (controller := cell.settings["controller"]) not in (offered := task_of(cell).controllers):
            yield "controller", f"{cell.task} has no controller '{controller}'. Allowed: {', '.join(offered)}"
        yield from task_of(cell).faults(cell.settings)
        yield from builder.faults(MODELS[cell.model_kind], cell.settings)
        last = task_of(cell).most_ticks(cell.settings)
        for name in _TICK_PARAMETERS:
            if cell.settings[name] > last:
                yield name, f"{cell.settings[name]} is never reached: {cell.task} ends by tick {last}"
        for each in interventions.INTERVENTIONS:
            yield from each.faults(cell.settings)
        chances = () if MODELS[cell.model_kind].step else cell.settings.get("input_probabilities", ())
        given, receptors = len(chances), task_of(cell).receptors
        if given not in (0, receptors):
            yield "input_probabilities", f"has {given} values, and {cell.task} has {receptors} receptors"
        for measure in measures.used([cell.settings]):
            yield from measure.faults(cell.settings, trials)

    def lacks(self, name: str, settings: Settings) -> str:
        if networked(settings):
            return ""
        # The cell's own model, which may be a plug-in, is one whose parameters are all among the settings.
        networks = map(_network_parameters, list(MODELS.values()))
        return "controller = reservoir" if any(name in own and own <= settings.keys() for own in networks) else ""

    def unit(self, cell: Cell) -> str:
        if _on_file(cell) and cell.settings["construction_scope"] == "block":
            return words.unit(cell.settings)
        return streams.SCOPES[cell.settings["construction_scope"]][0]

    def scope(self, cell: Cell) -> str:
        shared = streams.SCOPES[cell.settings["construction_scope"]][1]
        return shared or (words.scope(cell.settings) if _on_file(cell) else "")

    def subject(self, cell: Cell) -> str:
        return words.subject(cell.settings) if _on_file(cell) else ""

    def data_used(self, cell: Cell, seeds: Seeds, blocks: int, trials: int, prepared: Mapping[str, bytes]) -> str:
        return "".join(words.describe(cell.settings, prepared[each.file]) for each in _files(cell))

    def fitted(self, cell: Cell, read: Callable[[Preparation], bytes]) -> Cell:
        prepared = {each.file: read(each) for each in _files(cell)}
        file = (
            builder.file_wiring(MODELS[cell.model_kind], task_of(cell), cell.settings, prepared) if prepared else None
        )
        if not file:
            return cell
        if name := min(file.decided.keys() & cell.point.keys(), default=None):
            raise BrainlessError(f"wiring: {cell.values['wiring']} decides {name}, so that cannot be an axis")
        return replace(cell, values=cell.values | dict(file.decided))

    def origin(self, preparation: Preparation, data: bytes) -> tuple[str, str]:
        about = graph.unpack(data).about
        return about["name"], about["checksum"]

    def preparation(self, cell: Cell) -> Preparation:
        """Describe the calibration of a cell's task."""
        return null.preparation(task_of(cell), cell.settings)

    def preparations(self, cell: Cell, seeds: Seeds, blocks: range) -> Sequence[Preparation]:
        return [self.preparation(cell), *_files(cell)]

    def prepare(self, preparation: Preparation, job: Job) -> bytes:
        if preparation.kind == files.KIND:
            return files.prepare(preparation.signature["wiring"])
        return null.calibrate(preparation).model_dump_json().encode()

    def columns(self, cell: Cell) -> Sequence[Column]:
        model, task, settings = MODELS[cell.model_kind], task_of(cell), cell.settings
        return (
            task.score_column,
            *COLUMNS,
            *kept_columns(cell),
            *(column for each in measures.used([settings]) for column in each.columns(model, task, settings)),
            *(each.column for each in measures.named(cell, model)),
        )

    def samples(self, cell: Cell, quantity: str = "") -> Sequence[int]:
        task, settings = task_of(cell), cell.settings
        return [tick for each in measures.used([settings]) for tick in each.ticks(task, settings, quantity)]

    def periods(self, cell: Cell) -> Sequence[Period]:
        return interventions.periods(cell.settings)

    def bundle(self, cell: Cell) -> Hashable:
        """Bundle the cells that have the same wiring, and the same draws for the worlds, shuffles and any noise."""
        model, task, settings = MODELS[cell.model_kind], task_of(cell), cell.settings
        drawn_by = *(task.drawn_by or ()), *streams.NAMES
        worlds = cell.model_kind, cell.task_kind, task.bearings, *map(cell.values.get, drawn_by)
        if not networked(cell.settings):
            return worlds
        apart = (measure.asked(settings) for measure in MEASURES if measure.apart)
        wired = map(cell.values.get, ("dtype", *(model.wired_by or ())))
        return *worlds, model.has_noise(settings), *apart, *wired

    def cost(self, cells: Sequence[Cell], trials: int) -> Cost:
        return cost(cells, trials)

    def streams(self, cell: Cell, block: int, trial: int) -> Mapping[str, Sequence[str | int]]:
        model, task, settings = MODELS[cell.model_kind], task_of(cell), cell.settings
        return {name: streams.keys(name, model, task, settings, block, trial) for name in streams.used(model, settings)}

    def wiring(
        self, cell: Cell, block: int, seeds: Seeds, trial: int = 0, prepared: Mapping[str, bytes] = NOTHING
    ) -> Wiring:
        """Draw the wiring of a cell's block, or of one of its trials where each has its own."""
        return Batch(Lineup([cell], prepared), block, [trial], seeds).wiring()

    def draws(self, cell: Cell, block: int, trial: int, seeds: Seeds) -> Floats:
        """Draw the random numbers that make one trial's world."""
        return Batch(Lineup([cell]), block, [trial], seeds).draws.ravel()

    def construction(
        self, cell: Cell, block: int, trials: int, seeds: Seeds, prepared: Mapping[str, bytes] = NOTHING
    ) -> Construction:
        groups = streams.by_wiring(cell.settings, trials) if networked(cell.settings) else ()
        wirings = (self.wiring(cell, block, seeds, group.start, prepared) for group in groups)
        return construction.inspect(task_of(cell), wirings, Batch(Lineup([cell]), block, range(trials), seeds).draws)

    def replay(
        self, cell: Cell, row: Mapping[str, Any], seeds: Seeds, prepared: Mapping[str, bytes], progress: Progress
    ) -> Arrays:
        batch = Batch(Lineup([cell], prepared), row["block"], [row["trial"]], seeds)
        return trace.trace(batch, row["ticks"], progress)

    def run(
        self, cells: Sequence[Cell], blocks: Sequence[int], trials: int, seeds: Seeds, prepared: Mapping[str, bytes]
    ) -> Rows:
        if from_file(cells[0].settings):  # a cell that the run has added, as by refinement, may not be fitted yet
            cells = [self.fitted(cell, lambda each: prepared[each.file]) for cell in cells]
        sharing, parts, order = len(streams.by_wiring(cells[0].settings, trials)[0]), defaultdict(list), []
        for lineup, places in line_up(cells, sharing, prepared):
            order += places
            for name, values in run_blocks(lineup, blocks, trials, seeds).items():
                parts[name].append(values)

        # Courses that no cell records are left out, since another task of the plan may keep a column of that name.
        course = score_course.NAME
        if course in parts and lineup.task.totals and not any(self.samples(cell, course) for cell in cells):
            del parts[course]

        # Each is [block, cell, trial], with the cells as they were given.
        given = np.argsort(order)
        rows = {name: np.hstack(part)[:, given] for name, part in parts.items()}
        raw, nulls = rows["raw"], [_calibration(prepared[self.preparation(cell).file]) for cell in cells]
        rows["normalised"] = np.stack([each.adjust(raw[:, index]) for index, each in enumerate(nulls)], axis=1)
        rows["ticks"] = rows.pop("tick")
        rows["scored_ticks"] = rows["ticks"] - [[cell.settings.get("warmup", 0)] for cell in cells]
        return {name: values.ravel() for name, values in rows.items()} | {
            "calibration": [each.id for each in nulls for _ in range(trials)] * len(blocks),
            "error": [NOT_FINITE if failed else "" for failed in np.isnan(raw).ravel().tolist()],
        }


SYSTEM = ClosedLoop()
