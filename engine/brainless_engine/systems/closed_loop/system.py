"""The closed-loop system: a block is one wiring, and a trial is one world on it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from types import MappingProxyType
from typing import Any

import numpy as np

from brainless_engine.systems.base import Arrays, Cell, Column, Construction, Cost, Progress, Rows, System
from brainless_engine.systems.calibration import Calibration
from brainless_engine.systems.closed_loop import (
    construction,
    controllers,
    decoder,
    interventions,
    null,
    recording,
    streams,
    trace,
)
from brainless_engine.systems.closed_loop.loop import Loop
from brainless_engine.systems.closed_loop.models import MODELS
from brainless_engine.systems.closed_loop.models.model import Wiring
from brainless_engine.systems.closed_loop.tasks import TASKS
from brainless_engine.systems.closed_loop.tasks.probes import LABEL
from brainless_engine.systems.closed_loop.tasks.task import Task
from brainless_engine.systems.lanes import WIDTH, Floats
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.preparations import Job, Preparation
from brainless_engine.systems.seeds import Seeds

NOT_FINITE = "the network's state overflowed (a membrane, target or weight is not finite)"
_OF_THE_NETWORK = {"input_gain", *(p.name for model in MODELS.values() for p in model.parameters)}
_OF_THE_NETWORK -= {"pairing_key", "mechanism_key"}
_calibration = lru_cache(maxsize=256)(Calibration.model_validate_json)


def _task(cell: Cell) -> Task:
    return TASKS[cell.task_kind].shaped(cell.settings)


def _networked(cell: Cell) -> bool:
    return bool(cell.settings["controller"] == "reservoir")


def _kept(cell: Cell) -> tuple[Column, ...]:
    """The fields of the world that go into the trial rows."""
    return tuple(dict.fromkeys((*_task(cell).kept, *[LABEL] * decoder.asked(cell.settings))))


class ClosedLoop(System):
    name = "closed_loop"
    block = "wiring"
    models = MODELS
    tasks = TASKS
    blocks = 32
    trials = 4
    review = ("pairing", "ports", "flaws", "unflawed")
    analyses = MappingProxyType({"decoder": decoder.ANALYSIS})

    def faults(self, cell: Cell, seeds: Seeds) -> Iterator[tuple[str, str]]:
        # The null controller may meet the calibration's worlds, since that is how a null is measured again.
        same_worlds = seeds == null.SEEDS and cell.settings["pairing_key"] == streams.USUAL_WORLDS
        if same_worlds and cell.settings["controller"] != "null":
            yield "partition", "this seed and partition are the calibration's own; change one, so that worlds differ"
        if "warmup" in cell.settings and cell.settings["warmup"] >= cell.settings["ticks"]:
            yield "warmup", f"must be below ticks, which is {cell.settings['ticks']} for {cell.task}"
        if (controller := cell.settings["controller"]) not in (offered := controllers.offered(_task(cell))):
            yield "controller", f"{cell.task} has no controller '{controller}'. Allowed: {', '.join(offered)}"
        yield from _task(cell).faults(cell.settings)
        last = _task(cell).most_ticks(cell.settings)
        for name in (*interventions.NAMES, "sample_until"):
            if cell.settings[name] > last:
                yield name, f"{cell.settings[name]} is never reached: {cell.task} ends by tick {last}"
        given, receptors = len(cell.settings.get("input_probabilities", ())), _task(cell).receptors
        if given not in (0, receptors):
            yield "input_probabilities", f"has {given} values, and {cell.task} has {receptors} receptors"

    def trial_faults(self, cell: Cell, trials: int) -> Iterator[tuple[str, str]]:
        yield from decoder.faults(cell.settings, trials)

    def lacks(self, name: str, settings: Settings) -> str:
        return "controller = reservoir" * (settings["controller"] != "reservoir" and name in _OF_THE_NETWORK)

    def unit(self, cell: Cell) -> str:
        return streams.SCOPES[cell.settings["construction_scope"]][0]

    def scope(self, cell: Cell) -> str:
        return streams.SCOPES[cell.settings["construction_scope"]][1]

    def preparation(self, cell: Cell) -> Preparation:
        return null.preparation(_task(cell), cell.settings)

    def preparations(self, cell: Cell, seeds: Seeds, blocks: range) -> Sequence[Preparation]:
        return [self.preparation(cell)]

    def prepare(self, preparation: Preparation, job: Job) -> bytes:
        return null.calibrate(preparation).model_dump_json().encode()

    def columns(self, cell: Cell) -> Sequence[Column]:
        task = _task(cell)
        return (
            Column("raw", float, task.score_help, outcome=True),
            Column("normalised", float, "null-adjusted: 0 is random action, 1 the best score", outcome=True),
            Column("ticks", int, "World steps run"),
            Column("scored_ticks", int, "Those after the warm-up"),
            Column("calibration", str, "The id of the calibration behind `normalised`"),
            *_kept(cell),
            *(recording.COLUMNS if cell.settings["samples"] and _networked(cell) else ()),
            *[decoder.FEATURES] * decoder.asked(cell.settings),
        )

    def samples(self, cell: Cell) -> Sequence[int]:
        return recording.ticks(_task(cell), cell.settings) if _networked(cell) else ()

    def bundle(self, cell: Cell) -> Hashable:
        """The same wiring and the same draws for the worlds, the shuffles and any noise."""
        model, task, settings = MODELS[cell.model_kind], _task(cell), cell.settings
        worlds = cell.model_kind, cell.task_kind, task.bearings, *map(settings.get, (*task.drawn_by, *streams.NAMES))
        if not _networked(cell):
            return worlds
        return *worlds, model.noisy(settings), decoder.asked(settings), *(settings[name] for name in model.wired_by)

    def cost(self, cells: Sequence[Cell], trials: int) -> Cost:
        model, task, shared = MODELS[cells[0].model_kind], _task(cells[0]), cells[0].settings
        nodes, synapses, fixed = shared["nodes"], model.synapses(shared), model.fixed(shared)
        # Lanes are refilled as they come free, but a long trial holds its lane however idle the others are.
        lengths = [task.usual_ticks(cell.settings) for cell in cells]
        queue = trials * (600 * len(cells) + 16 * task.draws(shared))
        if not _networked(cells[0]):
            return Cost(
                1e-9 * trials * sum(6e4 + 40 * length for length in lengths), queue + 8 * task.most_ticks(shared)
            )
        longest, wirings = max(lengths), len(streams.by_wiring(shared, trials))
        each = trials // wirings
        ticks = wirings * max(sum(lengths) * each / WIDTH, longest * -(-lengths.count(longest) * each // WIDTH))
        samples = [recording.count(task, cell.settings) for cell in cells]
        # Nanoseconds on a 3 GHz AVX2 core. A synapse costs more once the weights outgrow the cache.
        frame = 500 + 12 * nodes + 1.7 * min(max(1, synapses / 1e5), 3.5) * synapses + 0.45 * fixed
        building = wirings * (9e5 + 25 * nodes**2) + 4e4 * trials
        noise = model.noisy(shared) * 15 * nodes * sum(lengths) * trials
        seconds = 1e-9 * (
            (ticks * frame + noise) * task.frames + building + 2 * synapses * trials * (len(cells) + sum(samples))
        )
        sample = 8 * len(recording.COLUMNS) * trials
        network = 40_000 + 20 * nodes**2 + 8 * WIDTH * synapses
        features = trials * sum(decoder.size(cell.settings) for cell in cells)
        queue += sample * len(cells) * max(samples) + 6 * features
        return Cost(seconds, int(network + queue), sample * sum(samples) + features)

    def streams(self, cell: Cell, block: int, trial: int) -> Mapping[str, Sequence[str | int]]:
        return streams.keys(MODELS[cell.model_kind], _task(cell), cell.settings, block, trial)

    def wiring(self, cell: Cell, block: int, seeds: Seeds, trial: int = 0) -> Wiring:
        rng = seeds.generator("construction", self.streams(cell, block, trial)["construction"])
        return MODELS[cell.model_kind].wire(rng, cell.settings, _task(cell).receptors)

    def draws(self, cell: Cell, block: int, trial: int, seeds: Seeds) -> Floats:
        rng = seeds.generator("world", self.streams(cell, block, trial)["world"])
        return _task(cell).draw(rng, cell.settings)

    def construction(self, cell: Cell, block: int, trials: int, seeds: Seeds) -> Construction:
        draws = np.array([self.draws(cell, block, trial, seeds) for trial in range(trials)])
        groups = streams.by_wiring(cell.settings, trials) if _networked(cell) else ()
        wirings = (self.wiring(cell, block, seeds, group.start) for group in groups)
        return construction.inspect(_task(cell), wirings, draws)

    def _loop(self, cells: Sequence[Cell], block: int, trials: Sequence[int], seeds: Seeds, taped: int = 0) -> Loop:
        """For trials that share a wiring."""
        first = cells[0]
        model, task = MODELS[first.model_kind], _task(first)
        draws, orders = np.array([self.draws(first, block, trial, seeds) for trial in trials]), []
        if shuffled := next((cell for cell in cells if cell.settings["shuffle_at"]), None):
            keys = (self.streams(shuffled, block, trial)["input-shuffle"] for trial in trials)
            orders = [seeds.generator("input-shuffle", each).permutation(task.receptors) for each in keys]
        driven = trials if model.noisy(first.settings) else ()
        noise = [seeds.seed("drive", self.streams(first, block, trial)["drive"]) for trial in driven]
        wiring = self.wiring(first, block, seeds, trials[0])
        return Loop(model, task, wiring, [cell.settings for cell in cells], draws, orders, taped, noise)

    def _controlled(
        self, cells: Sequence[Cell], block: int, trials: Sequence[int], seeds: Seeds, taped: int = 0
    ) -> controllers.Trials:
        """For cells whose controllers are not the network."""

        def control(number: int) -> np.random.Generator:
            random = next(cell for cell in cells if cell.settings["controller"] == "null")
            return seeds.generator("control", self.streams(random, block, trials[number])["control"])

        draws = [self.draws(cells[0], block, trial, seeds) for trial in trials]
        return controllers.Trials(_task(cells[0]), [cell.settings for cell in cells], draws, control, taped)

    def _batch(self, cells: Sequence[Cell], block: int, trials: Sequence[int], seeds: Seeds) -> Rows:
        """Columns by cell and then trial, for trials that share a wiring."""
        if _networked(cells[0]):
            loop = self._loop(cells, block, trials, seeds)
            loop.advance()
            scores, worlds = loop.trials.scores, loop.trials.worlds
            rows = {name: np.fromiter(each, object) for name, each in recording.columns(loop.recorder, scores).items()}
            if len(loop.trials.features):
                rows["features"] = decoder.packed(loop.trials.features, [cell.settings for cell in cells])
        else:
            done = self._controlled(cells, block, trials, seeds)
            scores, worlds, rows = done.scores, done.worlds, {}
        fields = ("tick", *(column.name for column in _kept(cells[0])))
        return rows | {"raw": scores} | {name: worlds[name].copy() for name in fields}  # a view would keep every field

    def replay(
        self, cell: Cell, row: Mapping[str, Any], seeds: Seeds, prepared: Mapping[str, bytes], progress: Progress
    ) -> Arrays:
        model, task = MODELS[cell.model_kind], _task(cell)
        if not _networked(cell):
            done = self._controlled([cell], row["block"], [row["trial"]], seeds, task.most_ticks(cell.settings))
            return trace.without_network(task, cell.settings, self.draws(cell, row["block"], row["trial"], seeds), done)
        frames = row["ticks"] * task.frames
        trace.admit(model, cell.settings, frames)
        taped = -(-trace.most_frames(model, cell.settings) // task.frames)
        loop = self._loop([cell], row["block"], [row["trial"]], seeds, taped)
        return trace.trace(model, task, loop, cell.settings, lambda done: progress(min(1.0, done / frames)))

    def run(
        self, cells: Sequence[Cell], blocks: Sequence[int], trials: int, seeds: Seeds, prepared: Mapping[str, bytes]
    ) -> Rows:
        first = cells[0]
        model, task = MODELS[first.model_kind], _task(first)
        # Frozen lanes are quicker only when all of them are frozen, so they run together. Short trials come last, to
        # fill the lanes beside the long ones.
        order = np.lexsort(np.transpose([(-task.usual_ticks(c.settings), model.plastic(c.settings)) for c in cells]))
        queue, parts = [cells[index] for index in order], defaultdict(list)
        groups = streams.by_wiring(first.settings, trials)
        for block, group in product(blocks, groups):
            for name, values in self._batch(queue, block, group, seeds).items():
                parts[name].append(values)

        # Each is [block, cell, trial], with the cells as they were given.
        shape = len(blocks), len(groups), len(cells), -1
        rows = {
            name: np.reshape(part, shape).swapaxes(1, 2).reshape(-1, len(cells), trials)[:, np.argsort(order)]
            for name, part in parts.items()
        }
        raw, nulls = rows["raw"], [_calibration(prepared[self.preparation(cell).file]) for cell in cells]
        rows["normalised"] = np.stack([each.adjust(raw[:, index]) for index, each in enumerate(nulls)], axis=1)
        rows["ticks"] = rows.pop("tick")
        rows["scored_ticks"] = rows["ticks"] - [[cell.settings.get("warmup", 0)] for cell in cells]
        return {name: values.ravel() for name, values in rows.items()} | {
            "calibration": [each.id for each in nulls for _ in range(trials)] * len(blocks),
            "error": [NOT_FINITE if failed else "" for failed in np.isnan(raw).ravel().tolist()],
        }


SYSTEM = ClosedLoop()
