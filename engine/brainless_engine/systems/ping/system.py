"""PING as a system: a block is one training with its own loop and digits, and a trial presents one input."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from brainless_engine.systems.analyses import Analysis
from brainless_engine.systems.base import Arrays, Cell, Column, Cost, Progress, Rows
from brainless_engine.systems.interface import System
from brainless_engine.systems.ping import digits, earlier, kinds, rhythm, starts, tables, training
from brainless_engine.systems.ping.block import DRIVEN, SCORED, Block, scored, streams, trained, training_of
from brainless_engine.systems.ping.forward import seconds_of
from brainless_engine.systems.ping.images import PIXELS
from brainless_engine.systems.ping.network import steps_of
from brainless_engine.systems.ping.sources import DOWNLOAD_TEST_DIGITS
from brainless_engine.systems.preparations import Job, Preparation
from brainless_engine.systems.seeds import Seeds

LIT_PIXELS = 105  # the sum of a usual digit's grey levels, in white pixels


def _some_trained(cells: Sequence[Cell]) -> bool:
    return any(map(trained, cells))


class Ping(System):
    name = "ping"
    block = "draw of the network, with its training if it has one"
    models = {kinds.MODEL.name: kinds.MODEL}  # noqa: RUF012
    tasks = {task.name: task for task in (kinds.MNIST, kinds.DRIVE, kinds.TRAINED_DRIVE)}  # noqa: RUF012
    blocks = kinds.BLOCKS
    trials = kinds.TRIALS
    confirming_blocks = 20  # each may be a training, and takes its own share of the digits
    former_blocks = 20
    analyses = {  # noqa: RUF012
        "training": Analysis(tables.epochs, "Loss, accuracy and rates in each epoch of each training", _some_trained),
        "digits": Analysis(tables.provenance, "Which digits were used, and where they came from", _some_trained),
    }

    def faults(self, cell: Cell, seeds: Seeds, trials: int) -> Iterator[tuple[str, str]]:
        if abs(round(1 / cell.settings["dt"]) * cell.settings["dt"] - 1) > 1e-9:
            yield "dt", "must divide 1 ms, as 0.05, 0.1 and 0.25 do, since the rhythm is measured in bins of 1 ms"
        yield from ((name, "is not a path") for name in ("data", "start") if "\0" in cell.settings.get(name, ""))
        at, until, duration = (cell.settings[name] for name in ("loop_at", "loop_until", "duration"))
        if at >= duration:
            yield "loop_at", f"must be before the trial's end at {duration} ms"
        elif until and not at < until <= duration:
            yield "loop_until", f"must be after loop_at, and no later than the trial's end at {duration} ms"

    def unit(self, cell: Cell) -> str:
        if not trained(cell):
            return "draw of the weights"
        own = " with its own digits" if scored(cell) else ""
        return f"training{own}" if _each_trains(cell) else f"draw of the loop{own}, for one trained network"

    def scope(self, cell: Cell) -> str:
        return f"All blocks share one training, so intervals are {subject}." if (subject := self.subject(cell)) else ""

    def subject(self, cell: Cell) -> str:
        return "for this one trained network" if trained(cell) and not _each_trains(cell) else ""

    def data_used(self, cell: Cell, seeds: Seeds, blocks: int, trials: int, prepared: Mapping[str, bytes]) -> str:
        if not trained(cell):
            return ""
        data = digits.stored(cell.settings, seeds, prepared)
        words = digits.describe(cell.settings, data, blocks * scored(cell), trials)
        if start := _start(cell, prepared):
            used = blocks if _each_trains(cell) else 1
            words += f"; {' and '.join(start.shapes)} start from {start.name}: {used:,} of its {start.networks:,}"
        return words

    def preparations(self, cell: Cell, seeds: Seeds, blocks: range) -> Sequence[Preparation]:
        if not trained(cell):
            return ()
        own = blocks if _each_trains(cell) else blocks[:1]
        trainings = (each for block in own for each in training.stages(training_of(cell, seeds, block)))
        return digits.preparation(cell.settings, seeds), *trainings

    def prepare(self, preparation: Preparation, job: Job) -> bytes:
        if preparation.kind == digits.KIND:
            return digits.prepare(preparation.signature)
        if preparation.kind == starts.KIND:
            given = preparation.signature
            if kinds.from_run(given):
                return earlier.read(job.open_run("start", given["start"]), given["start_condition"])
            return starts.read_file(given["start"])
        return training.prepare(preparation, job)

    def check_local_data(self, cell: Cell, seeds: Seeds, blocks: int, prepared: Mapping[str, bytes]) -> None:
        data = digits.stored(cell.settings, seeds, prepared) if trained(cell) else None
        if start := _start(cell, prepared):
            starts.check(start, cell.settings["e_cells"], data, blocks if _each_trains(cell) else 1)
        if scored(cell):
            digits.share(cell.settings, len(data.score.labels) if data else DOWNLOAD_TEST_DIGITS, blocks)

    path_parameters = ("data", "start")

    def origin(self, preparation: Preparation, data: bytes) -> tuple[str, str]:
        if preparation.kind == starts.KIND:
            return starts.load(data)[:2]
        about = digits.load(data).about
        name, checksum = next(iter(about["sha256"].items()))  # of a folder, that of the training images
        return (about["source"] if about["source"] == preparation.signature["data"] else name), f"sha256-{checksum}"

    def columns(self, cell: Cell) -> Sequence[Column]:
        return SCORED if scored(cell) else DRIVEN

    def bundle(self, cell: Cell) -> Hashable:
        """Group the cells that have the same task and draw the same loop."""
        return cell.task_kind, *(cell.settings[name] for name in ("e_cells", "i_cells", "loop_sparsity"))

    def cost(self, cells: Sequence[Cell], trials: int) -> Cost:
        shared, seconds, memory, recorded = cells[0].settings, 0.0, 0.0, 0
        synapses = shared["e_cells"] * (2 * shared["i_cells"] + shared.get("inputs", PIXELS))
        for cell in cells:
            settings, steps = cell.settings, steps_of(cell.settings)
            lit = LIT_PIXELS if scored(cell) else settings.get("inputs", PIXELS)
            spikes = lit * settings["input_rate"] * settings["duration"] / 1000
            seconds += 2e-3 + trials * (seconds_of(settings) + spikes * (3e-8 + 7e-11 * settings["e_cells"]))
            saved = trained(cell) * steps * (settings["e_cells"] + settings["i_cells"])
            memory = max(memory, trials * (48 * steps + 8 * spikes) + 80 * spikes + saved)
            recorded += 4 * (rhythm.HIGHEST * settings["duration"] // 1000 + 1)
        return Cost(seconds + 2e-8 * synapses, int(memory + 48 * synapses + 3e7 * trained(cells[0])), recorded)

    def streams(self, cell: Cell, block: int, trial: int) -> Mapping[str, Sequence[str | int]]:
        return streams(cell, block, trial)

    def replay(
        self, cell: Cell, row: Mapping[str, Any], seeds: Seeds, prepared: Mapping[str, bytes], progress: Progress
    ) -> Arrays:
        return Block(row["block"], seeds, prepared).trace(cell, row["trial"])

    def run(
        self, cells: Sequence[Cell], blocks: Sequence[int], trials: int, seeds: Seeds, prepared: Mapping[str, bytes]
    ) -> Rows:
        parts = []
        for number in blocks:
            block = Block(number, seeds, prepared)
            parts += [block.rows(cell, trials) for cell in cells]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _start(cell: Cell, prepared: Mapping[str, bytes]) -> starts.Start | None:
    """Describe the networks of the file or run that a cell's trainings start from, if it has been read."""
    given = starts.preparation(cell.settings) if trained(cell) else None
    return starts.load(prepared[given.file]) if given and given.file in prepared else None


def _each_trains(cell: Cell) -> bool:
    """Whether each block of a cell has a training of its own."""
    return bool(cell.settings["trainings"] == "per_block")


SYSTEM = Ping()
