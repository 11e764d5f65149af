"""The course of a recorded quantity over a trial: each cell's mean at each sample, with intervals over blocks."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.schema import Plan
from brainless_engine.runs.snapshot import Snapshot
from brainless_engine.systems.lanes import Floats


def quantities(plan: Plan) -> dict[str, str]:
    """What a plan records, each with its meaning."""
    return {name: column.help for name, column in plan.columns.items() if column.type is list}


def trajectories(results: Results, quantity: str, task: str, survivors: bool = False) -> list[Estimate]:
    """Estimates for the task's recording cells, with the further level `tick`.

    A cell's curve ends where its shortest trial did, since the trials that last longer are not a fair sample.
    With `survivors` it goes on among those still running, and each such estimate says how many they are.
    """
    plan = results.plan
    if not quantities(plan):
        raise BrainlessError("this run recorded nothing; set samples in its plan, as in samples = 50")
    for given, known in ((quantity, list(quantities(plan))), (task, list(map(str, plan.factors["task"])))):
        if given not in known:
            raise BrainlessError(f"the run has no '{given[:60]}'. {hint(given, known)}")
    ticks = {cell.id: plan.system.samples(cell) for cell in plan.cells if cell.task == task}
    sums, counts = _totals(results, quantity, ticks)
    samples = {cell.id: len(plan.system.samples(cell)) for cell in plan.cells}
    found: dict[int, list[Estimate]] = {cell: [] for cell in ticks}
    for sample, (total, count) in enumerate(zip(sums, counts, strict=True)):
        # A sample is analysed as a score would be, with the same rules for failed trials and the same resamples.
        means = results.means.without(results.means.absent | ((count == 0) & (results.means.failed == 0)))
        means.outcomes = {quantity: np.where(count > 0, total / np.maximum(count, 1), np.nan)}
        for estimate in results.with_means(means, samples).cells([quantity]):
            (cell,) = estimate.weights
            if sample >= len(ticks.get(cell, ())):
                continue
            blocks = results.blocks(estimate)
            running, started = count[cell, blocks].sum(), len(blocks) * plan.trials
            if running < started and not results.means.failed[cell, blocks].any():
                if not (survivors and running):
                    continue
                estimate.note = "; ".join(filter(None, [estimate.note, f"{running:,} of {started:,} trials still run"]))
            estimate.levels = estimate.levels | {"tick": ticks[cell][sample]}
            found[cell].append(estimate)
    return [estimate for course in found.values() for estimate in course]


def _totals(results: Results, quantity: str, ticks: Mapping[int, Sequence[int]]) -> tuple[Floats, NDArray[np.int32]]:
    """The sum over the trials that reached a sample, and their count, as [sample, cell id, block]."""
    shape = max(map(len, ticks.values())), *results.means.done.shape
    sums, counts = np.zeros(shape), np.zeros(shape, np.int32)
    for rows in Snapshot(results.record, "trials").read([quantity], ticks, range(shape[2])):
        if rows[quantity].null_count < len(rows):
            lengths = pc.list_value_length(rows[quantity]).fill_null(0).to_numpy()
            samples = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
            place = samples, *(rows[name].to_numpy().repeat(lengths) for name in ("cell", "block"))
            np.add.at(sums, place, pc.list_flatten(rows[quantity]).to_numpy())
            np.add.at(counts, place, 1)
    return sums, counts
