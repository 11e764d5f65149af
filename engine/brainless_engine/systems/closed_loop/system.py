"""The closed-loop system: a block is one wiring, and a trial is one world on it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from brainless_engine.systems.base import Arrays, Cell, Column, Construction, Cost, Progress, Rows, System
from brainless_engine.systems.calibration import Calibration
from brainless_engine.systems.closed_loop import construction, interventions, null, recording, streams, trace
from brainless_engine.systems.closed_loop.loop import Loop
from brainless_engine.systems.closed_loop.models import MODELS
from brainless_engine.systems.closed_loop.models.model import Wiring
from brainless_engine.systems.closed_loop.tasks import TASKS
from brainless_engine.systems.lanes import WIDTH, Floats
from brainless_engine.systems.preparations import Job, Preparation
from brainless_engine.systems.seeds import Seeds

NOT_FINITE = "the network's state overflowed (a membrane, target or weight is not finite)"
_calibration = lru_cache(maxsize=256)(Calibration.model_validate_json)


class ClosedLoop(System):
    name = "closed_loop"
    block = "wiring"
    models = MODELS
    tasks = TASKS
    blocks = 32
    trials = 4
    review = ("pairing", "ports", "flaws", "unflawed")

    def faults(self, cell: Cell, seeds: Seeds) -> Iterator[tuple[str, str]]:
        # The null controller may meet the calibration's worlds, since that is how a null is measured again.
        same_worlds = seeds == null.SEEDS and cell.settings["pairing_key"] == streams.USUAL_WORLDS
        if same_worlds and cell.settings.get("controller") != "null":
            yield "partition", "this seed and partition are the calibration's own; change one, so that worlds differ"
        if "warmup" in cell.settings and cell.settings["warmup"] >= cell.settings["ticks"]:
            yield "warmup", f"must be below ticks, which is {cell.settings['ticks']} for {cell.task}"
        last = TASKS[cell.task_kind].most_ticks(cell.settings)
        for name in (*interventions.NAMES, "sample_until"):
            if cell.settings[name] > last:
                yield name, f"{cell.settings[name]} is never reached: {cell.task} ends by tick {last}"
        given, receptors = len(cell.settings.get("input_probabilities", ())), TASKS[cell.task_kind].receptors
        if given not in (0, receptors):
            yield "input_probabilities", f"has {given} values, and {cell.task} has {receptors} receptors"

    def unit(self, cell: Cell) -> str:
        return streams.SCOPES[cell.settings["construction_scope"]][0]

    def scope(self, cell: Cell) -> str:
        return streams.SCOPES[cell.settings["construction_scope"]][1]

    def preparation(self, cell: Cell) -> Preparation:
        return null.preparation(TASKS[cell.task_kind], cell.settings)

    def preparations(self, cell: Cell, seeds: Seeds, blocks: range) -> Sequence[Preparation]:
        return [self.preparation(cell)]

    def prepare(self, preparation: Preparation, job: Job) -> bytes:
        return null.calibrate(preparation).model_dump_json().encode()

    def columns(self, cell: Cell) -> Sequence[Column]:
        task = TASKS[cell.task_kind]
        return (
            Column("raw", float, task.score_help, outcome=True),
            Column("normalised", float, "null-adjusted: 0 is random action, 1 the best score", outcome=True),
            Column("ticks", int, "World steps run"),
            Column("scored_ticks", int, "Those after the warm-up"),
            Column("calibration", str, "The id of the calibration behind `normalised`"),
            *task.kept,
            *(recording.COLUMNS if cell.settings["samples"] else ()),
        )

    def samples(self, cell: Cell) -> Sequence[int]:
        return recording.ticks(TASKS[cell.task_kind], cell.settings)

    def bundle(self, cell: Cell) -> Hashable:
        """The same wiring and the same draws for the worlds, the shuffles and any noise."""
        model = MODELS[cell.model_kind]
        shared = (*model.wired_by, *TASKS[cell.task_kind].drawn_by, *streams.NAMES)
        return cell.model_kind, cell.task_kind, model.noisy(cell.settings), *(cell.settings[name] for name in shared)

    def cost(self, cells: Sequence[Cell], trials: int) -> Cost:
        model, task, shared = MODELS[cells[0].model_kind], TASKS[cells[0].task_kind], cells[0].settings
        nodes, synapses, fixed = shared["nodes"], model.synapses(shared), model.fixed(shared)
        # Lanes are refilled as they come free, but a long trial holds its lane however idle the others are.
        lengths = [task.usual_ticks(cell.settings) for cell in cells]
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
        queue = trials * (400 * len(cells) + 16 * task.draws(shared)) + sample * len(cells) * max(samples)
        return Cost(seconds, int(network + queue), sample * sum(samples))

    def streams(self, cell: Cell, block: int, trial: int) -> Mapping[str, Sequence[str | int]]:
        return streams.keys(MODELS[cell.model_kind], TASKS[cell.task_kind], cell.settings, block, trial)

    def wiring(self, cell: Cell, block: int, seeds: Seeds, trial: int = 0) -> Wiring:
        rng = seeds.generator("construction", self.streams(cell, block, trial)["construction"])
        return MODELS[cell.model_kind].wire(rng, cell.settings, TASKS[cell.task_kind].receptors)

    def draws(self, cell: Cell, block: int, trial: int, seeds: Seeds) -> Floats:
        rng = seeds.generator("world", self.streams(cell, block, trial)["world"])
        return TASKS[cell.task_kind].draw(rng, cell.settings)

    def construction(self, cell: Cell, block: int, trials: int, seeds: Seeds) -> Construction:
        draws = np.array([self.draws(cell, block, trial, seeds) for trial in range(trials)])
        wirings = (self.wiring(cell, block, seeds, group.start) for group in streams.by_wiring(cell.settings, trials))
        return construction.inspect(TASKS[cell.task_kind], wirings, draws)

    def _loop(self, cells: Sequence[Cell], block: int, trials: Sequence[int], seeds: Seeds, taped: int = 0) -> Loop:
        """For trials that share a wiring."""
        first = cells[0]
        model, task = MODELS[first.model_kind], TASKS[first.task_kind]
        draws, orders = np.array([self.draws(first, block, trial, seeds) for trial in trials]), []
        if shuffled := next((cell for cell in cells if cell.settings["shuffle_at"]), None):
            keys = (self.streams(shuffled, block, trial)["input-shuffle"] for trial in trials)
            orders = [seeds.generator("input-shuffle", each).permutation(task.receptors) for each in keys]
        driven = trials if model.noisy(first.settings) else ()
        noise = [seeds.seed("drive", self.streams(first, block, trial)["drive"]) for trial in driven]
        wiring = self.wiring(first, block, seeds, trials[0])
        return Loop(model, task, wiring, [cell.settings for cell in cells], draws, orders, taped, noise)

    def replay(
        self, cell: Cell, row: Mapping[str, Any], seeds: Seeds, prepared: Mapping[str, bytes], progress: Progress
    ) -> Arrays:
        model, task = MODELS[cell.model_kind], TASKS[cell.task_kind]
        frames = row["ticks"] * task.frames
        trace.admit(model, cell.settings, frames)
        taped = -(-trace.most_frames(model, cell.settings) // task.frames)
        loop = self._loop([cell], row["block"], [row["trial"]], seeds, taped)
        return trace.trace(model, task, loop, cell.settings, lambda done: progress(min(1.0, done / frames)))

    def run(
        self, cells: Sequence[Cell], blocks: Sequence[int], trials: int, seeds: Seeds, prepared: Mapping[str, bytes]
    ) -> Rows:
        first = cells[0]
        model, task = MODELS[first.model_kind], TASKS[first.task_kind]
        # Frozen lanes are quicker only when all of them are frozen, so they run together.
        order = np.argsort([model.plastic(cell.settings) for cell in cells], kind="stable")
        queue, parts = [cells[index] for index in order], defaultdict(list)
        groups = streams.by_wiring(first.settings, trials)
        for block, group in product(blocks, groups):
            loop = self._loop(queue, block, group, seeds)
            loop.advance()
            parts["raw"].append(loop.trials.scores)
            for name in ("tick", *(column.name for column in task.kept)):
                parts[name].append(loop.trials.worlds[name].copy())  # a view would keep every field alive
            for name, samples in recording.columns(loop.recorder, loop.trials.scores).items():
                parts[name].append(np.fromiter(samples, object))
            del loop  # or two wirings would be in memory at once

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
