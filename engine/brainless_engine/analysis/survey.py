"""Collects the estimates that are shown of a run: its cells and contrasts, split as its analysis settings ask."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from brainless_engine.analysis.curves import Panel, panel
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.trajectories import quantities, trajectories


def survey(
    results: Results, outcomes: Sequence[str] = (), expressions: Mapping[str, str] | None = None, thin: bool = True
) -> list[Estimate]:
    """Estimate a run's cells and then its contrasts.

    If the one outcome is a recorded quantity, estimate them at each sampled tick. A long curve of
    that kind is thinned for plotting, unless `thin` is false.
    """
    if len(outcomes) == 1 and outcomes[0] in quantities(results.plan):
        wanted = results.plan.contrasts if expressions is None else expressions
        tasks = map(str, results.plan.factors["task"])
        return [each for task in tasks for each in trajectories(results, outcomes[0], task, False, thin, wanted)]
    return split(results, lambda part: part.everything(outcomes, expressions))


def split(results: Results, estimator: Callable[[Results], list[Estimate]]) -> list[Estimate]:
    """Run `estimator` on the trials that drew each value of the column `by`, which becomes a further factor.

    The estimates of tasks that lack the column are not split.
    """
    if not (column := results.settings.by):
        return estimator(results)
    selections = results.means.split(results.record, column)
    values_drawn = sum((~means.absent & means.done).any(axis=1) for means in selections.values())
    counts = {
        cell: max(1, count) for cell, count in enumerate(np.broadcast_to(values_drawn, len(results.by_id)).tolist())
    }
    whole = estimator(results.with_means(results.means, counts))
    parts = {value: estimator(results.with_means(means, counts)) for value, means in selections.items()}
    # An estimate with no blocks yet is split like the others of its panel, so that all have the same factors.
    values_by_estimate = [[value for value, part in parts.items() if part[index].blocks] for index in range(len(whole))]
    in_panel: dict[Panel, set[int]] = defaultdict(set)
    for estimate, values in zip(whole, values_by_estimate, strict=True):
        in_panel[panel(estimate)].update(values)
    estimates = []
    for index, estimate in enumerate(whole):
        values = values_by_estimate[index] or sorted(in_panel[panel(estimate)])
        split_estimates = [replace(parts[value][index], levels=estimate.levels | {column: value}) for value in values]
        estimates += split_estimates or [estimate]
    return estimates
