"""PDNE as a system: a block is one starting network and its evolution."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from brainless_engine.systems import progress_curves
from brainless_engine.systems.analyses import Analysis
from brainless_engine.systems.base import Arrays, Cell, Column, Cost, Format, Progress, Rows
from brainless_engine.systems.interface import System
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne import controls, kinds, memory, recordings, split, summary, targets
from brainless_engine.systems.pdne.channels import channels, label
from brainless_engine.systems.pdne.columns import columns
from brainless_engine.systems.pdne.evolution import Stage
from brainless_engine.systems.pdne.faults import faults
from brainless_engine.systems.pdne.graphml import graphml
from brainless_engine.systems.pdne.stimuli import listed
from brainless_engine.systems.pdne.trial import TrialArms, history, streams
from brainless_engine.systems.preparations import Job, Preparation
from brainless_engine.systems.seeds import Seeds

RECORDED_TICKS = "recorded_ticks"  # a value of a cell that no plan can set


class Pdne(System):
    name = "pdne"
    block = "evolution"
    models = {kinds.MODEL.name: kinds.MODEL}  # noqa: RUF012
    tasks = kinds.TASKS
    blocks = 10
    trials = 1
    analyses = {  # noqa: RUF012
        "memory": Analysis(
            memory.falsify,
            "Whether evolved networks store the circuit's signs",
            controls.testable,
            leading=True,
        ),
        "structure": Analysis(summary.structure, "Each statistic of the final networks, with its spread over runs"),
        "unrelated": Analysis(
            controls.unrelated_signals,
            "How the unrelated control's signals compare with the true ones",
            controls.unrelated,
        ),
    }
    formats = {"graphml": Format(graphml, "the final network, for graph tools")}  # noqa: RUF012

    def faults(self, cell: Cell, seeds: Seeds, trials: int) -> Iterator[tuple[str, str]]:
        return faults(cell)

    def scope(self, cell: Cell) -> str:
        if cell.settings["arm"] == kinds.UNRELATED:
            return "An unrelated arm's errors are on its own channels."
        covered = "Intervals cover the draw of networks and of their evolutions, on these fixed stimuli."
        if cell.task_kind == kinds.RECORDINGS.name:
            return (
                "Intervals cover the draw of networks and of their evolutions, not that of recordings or their split."
            )
        if cell.settings["variance_floor"] or cell.settings["error_cap"] or cell.task_kind != kinds.WILSON_COWAN.name:
            return covered
        return f"{covered} Errors have no variance floor or cap, as up to release 0.2.0."

    def subject(self, cell: Cell) -> str:
        return "for these recordings" if cell.task_kind == kinds.RECORDINGS.name else ""

    def data_used(self, cell: Cell, seeds: Seeds, blocks: int, trials: int, prepared: Mapping[str, bytes]) -> str:
        found = targets.recordings_of(cell, prepared)
        return split.describe(found, cell.settings) if found else ""

    def fitted(self, cell: Cell, read: Callable[[Preparation], bytes]) -> Cell:
        """Give a cell of recordings the ticks in each of its sets, from which its cost is estimated."""
        if cell.task_kind != kinds.RECORDINGS.name:
            return cell
        found = recordings.load(read(recordings.preparation(cell.settings)))
        ticks = [len(own) * found.signals.targets.shape[2] for own in split.members(found, cell.settings).values()]
        return replace(cell, values=cell.values | {RECORDED_TICKS: tuple(ticks)})

    def preparations(self, cell: Cell, seeds: Seeds, blocks: range) -> Sequence[Preparation]:
        return targets.preparations(cell)

    def prepare(self, preparation: Preparation, job: Job) -> bytes:
        return targets.prepare(preparation)

    def check_local_data(self, cell: Cell, seeds: Seeds, blocks: int, prepared: Mapping[str, bytes]) -> None:
        if found := targets.recordings_of(cell, prepared):
            split.check(found, cell.settings)

    path_parameters = ("data",)

    def origin(self, preparation: Preparation, data: bytes) -> tuple[str, str]:
        return recordings.load(data).origin

    def columns(self, cell: Cell) -> Sequence[Column]:
        return list(columns(cell.settings).values())

    def bundle(self, cell: Cell) -> Hashable:
        """Group the arms that have the same settings, except the unrelated arm, which shares no work.

        The unselected arm grows to the evolved one's size, so those two must run together.
        """
        return cell.task_kind, tuple({**cell.settings, "arm": cell.settings["arm"] == kinds.UNRELATED}.items())

    def cost(self, cells: Sequence[Cell], trials: int) -> Cost:
        settings = cells[0].settings
        steps = settings["steps"] * any(cell.settings["arm"] != kinds.UNEXPOSED for cell in cells)
        train, select, zero_shot = _ticks(settings)
        # A step adds a fifth of a node on average, and most attempts at growth fail. Seconds on a 3 GHz AVX2 core.
        usual, most = settings["start_nodes"] + steps / 8, settings["start_nodes"] + steps
        attempts = steps * (0.5 * settings["grow_attempts"] + settings["prune_share"] * usual)
        evaluation = (
            2e-5
            + 2.2e-9 * usual * (train + select)
            + 1e-11 * len(channels(settings)) * usual**2 * train
            + 5e-10 * usual**3
        )
        seconds = trials * (attempts * evaluation + len(cells) * (0.02 + 1e-6 * settings["permutations"]))
        held = 8 * most * (train + max(select, zero_shot) + 4 * most) + 8 * steps * usual**2
        kept = trials * len(cells) * (150 * most + 40 * steps + 30 * settings["start_nodes"] * settings["start_degree"])
        return Cost(seconds, int(held + 2 * most * settings["permutations"]), int(kept))

    def streams(self, cell: Cell, block: int, trial: int) -> Mapping[str, Sequence[str | int]]:
        return streams(cell.settings["arm"], block, trial)

    def replay(
        self, cell: Cell, row: Mapping[str, Any], seeds: Seeds, prepared: Mapping[str, bytes], progress: Progress
    ) -> Arrays:
        own = targets.targets_of(cell, prepared)
        trial = TrialArms(own, row["block"], row["trial"], seeds, lambda arm, share, stages: progress(share))
        return trial.trace(cell.settings["arm"])

    def run(
        self, cells: Sequence[Cell], blocks: Sequence[int], trials: int, seeds: Seeds, prepared: Mapping[str, bytes]
    ) -> Rows:
        rows, shared = [], targets.targets_of(cells[0], prepared)
        for block in blocks:
            each = [
                TrialArms(shared, block, trial, seeds, partial(_report, shared.settings, block))
                for trial in range(trials)
            ]
            rows += [trial.row(cell.settings["arm"]) for cell in cells for trial in each]
        own = self.columns(cells[0])
        numbers = {c.name: np.array([row.get(c.name) for row in rows], float) for c in own if c.type is float}
        return {name: [row.get(name) for row in rows] for name in ("error", *(c.name for c in own))} | numbers


def _ticks(settings: Settings) -> Sequence[int]:
    """Count the ticks in each set of stimuli."""
    if "ticks" not in settings:
        return tuple(settings.get(RECORDED_TICKS, (0, 0, 0)))  # which is not known until the file is read
    return [len(listed(settings[name])) * settings["ticks"] for name in kinds.SETS]


def _report(settings: Settings, block: int, arm: str, share: float, stages: Sequence[Stage]) -> None:
    """Report an evolution's size and its first two errors so far, for the Monitor page."""
    so_far, shown = history(stages, settings), channels(settings)[:2]
    with np.errstate(divide="ignore"):
        errors = {f"log10_error_{label(name)}": np.log10(so_far[f"selection_{name}"]) for name in shown}
    progress_curves.report(f"{arm} {block}", share, step=so_far["step"], nodes=so_far["nodes"], **errors)


SYSTEM = Pdne()
