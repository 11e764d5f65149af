"""PDNE as a system: a block is one starting network and its evolution."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.systems import progress_curves
from brainless_engine.systems.analyses import Analysis
from brainless_engine.systems.base import Arrays, Cell, Column, Cost, Format, Progress, Rows
from brainless_engine.systems.interface import System
from brainless_engine.systems.pdne import controls, kinds, memory, summary
from brainless_engine.systems.pdne.columns import columns
from brainless_engine.systems.pdne.evolution import Stage
from brainless_engine.systems.pdne.graphml import graphml
from brainless_engine.systems.pdne.stimuli import listed, stimuli
from brainless_engine.systems.pdne.trial import Trial, history, streams
from brainless_engine.systems.seeds import Seeds


class Pdne(System):
    name = "pdne"
    block = "evolution"
    models = {kinds.MODEL.name: kinds.MODEL}  # noqa: RUF012
    tasks = {kinds.TASK.name: kinds.TASK}  # noqa: RUF012
    blocks = 10
    trials = 1
    analyses = {  # noqa: RUF012
        "memory": Analysis(
            memory.falsify,
            "Whether evolved networks store the circuit's signs",
            controls.evolved,
            leading=True,
        ),
        "structure": Analysis(summary.structure, "Each statistic of the final networks, with its spread over runs"),
        "unrelated": Analysis(
            controls.unrelated_signals, "How the unrelated control's signals compare with E and I", controls.unrelated
        ),
    }
    formats = {"graphml": Format(graphml, "the final network, for graph tools")}  # noqa: RUF012

    def faults(self, cell: Cell, seeds: Seeds, trials: int) -> Iterator[tuple[str, str]]:
        settings = cell.settings
        if settings["warmup"] > settings["ticks"] - 2:
            yield "warmup", f"must leave at least two of the {settings['ticks']} ticks"
        if settings["gain_low"] > settings["gain_high"]:
            yield "gain_low", f"must not exceed gain_high, which is {settings['gain_high']:g}"
        if not kinds.start_members(settings):
            yield "start_share", f"leaves none of the {settings['start_nodes']} starting nodes driven or read out"
        if not kinds.expected_signs(settings):
            yield "weight_e_to_e", "all four couplings are 0, which leaves no sign to agree with"
        rescaled = (settings["arm"], settings["unrelated_signals"]) == (kinds.UNRELATED, kinds.CIRCUITS)
        factor = min(settings["fast_factor"], settings["slow_factor"]) if rescaled else 1
        if settings["substeps"] * (shortest := factor * min(settings["tau_e"], settings["tau_i"])) < 1:
            yield "substeps", f"is too few for a time constant of {shortest:g} ticks; a step must not be longer"
        for name in kinds.SETS:
            try:
                stimuli(settings[name], settings)
            except BrainlessError as error:
                yield name, str(error)

    def scope(self, cell: Cell) -> str:
        if cell.settings["arm"] == kinds.UNRELATED:
            return "An unrelated arm's errors are on its own two channels."
        covered = "Intervals cover the draw of networks and of their evolutions, on these fixed stimuli."
        if cell.settings["variance_floor"] or cell.settings["error_cap"]:
            return covered
        return f"{covered} Errors have no variance floor or cap, as up to release 0.2.0."

    def columns(self, cell: Cell) -> Sequence[Column]:
        return list(columns(cell.settings).values())

    def bundle(self, cell: Cell) -> Hashable:
        """Group the arms that have the same settings, except the unrelated arm, which shares no work.

        The unselected arm grows to the evolved one's size, so those two must run together.
        """
        return tuple({**cell.settings, "arm": cell.settings["arm"] == kinds.UNRELATED}.items())

    def cost(self, cells: Sequence[Cell], trials: int) -> Cost:
        settings = cells[0].settings
        steps = settings["steps"] * any(cell.settings["arm"] != kinds.UNEXPOSED for cell in cells)
        train, select, zero_shot = (len(listed(settings[name])) * settings["ticks"] for name in kinds.SETS)
        # A step adds a fifth of a node on average, and most attempts at growth fail. Seconds on a 3 GHz AVX2 core.
        usual, most = settings["start_nodes"] + steps / 8, settings["start_nodes"] + steps
        attempts = steps * (0.5 * settings["grow_attempts"] + settings["prune_share"] * usual)
        evaluation = 2e-5 + 2.2e-9 * usual * (train + select) + 2e-11 * usual**2 * train + 5e-10 * usual**3
        seconds = trials * (attempts * evaluation + len(cells) * (0.02 + 1e-6 * settings["permutations"]))
        held = 8 * most * (train + max(select, zero_shot) + 4 * most) + 8 * steps * usual**2
        kept = trials * len(cells) * (150 * most + 40 * steps + 30 * settings["start_nodes"] * settings["start_degree"])
        return Cost(seconds, int(held + 2 * most * settings["permutations"]), int(kept))

    def streams(self, cell: Cell, block: int, trial: int) -> Mapping[str, Sequence[str | int]]:
        return streams(cell.settings["arm"], block, trial)

    def replay(
        self, cell: Cell, row: Mapping[str, Any], seeds: Seeds, prepared: Mapping[str, bytes], progress: Progress
    ) -> Arrays:
        trial = Trial(cell.settings, row["block"], row["trial"], seeds, lambda arm, share, stages: progress(share))
        return trial.trace(cell.settings["arm"])

    def run(
        self, cells: Sequence[Cell], blocks: Sequence[int], trials: int, seeds: Seeds, prepared: Mapping[str, bytes]
    ) -> Rows:
        rows = []
        for block in blocks:
            each = [Trial(cells[0].settings, block, trial, seeds, partial(_report, block)) for trial in range(trials)]
            rows += [trial.row(cell.settings["arm"]) for cell in cells for trial in each]
        own = self.columns(cells[0])
        numbers = {c.name: np.array([row.get(c.name) for row in rows], float) for c in own if c.type is float}
        return {name: [row.get(name) for row in rows] for name in ("error", *(c.name for c in own))} | numbers


def _report(block: int, arm: str, share: float, stages: Sequence[Stage]) -> None:
    """Report an evolution's size and errors so far, for the Monitor page."""
    so_far = history(stages)
    with np.errstate(divide="ignore"):
        errors = {f"log10_error_{name}": np.log10(so_far[f"selection_{name.lower()}"]) for name in "EI"}
    progress_curves.report(f"{arm} {block}", share, step=so_far["step"], nodes=so_far["nodes"], **errors)


SYSTEM = Pdne()
