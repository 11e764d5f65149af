"""All that is shown of a run: its cells and contrasts, split and banded as its analysis settings ask."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from brainless_engine.analysis.bands import add_bands
from brainless_engine.analysis.curves import Panel, by_panel, panel
from brainless_engine.analysis.results import Estimate, Results
from brainless_engine.analysis.trajectories import quantities, trajectories


def survey(
    results: Results,
    outcomes: Sequence[str] = (),
    expressions: Mapping[str, str] | None = None,
    axis: str | None = None,
) -> list[Estimate]:
    """Cells, then contrasts. A band runs along `axis`, or else along the first one.

    A recorded quantity stands in for an outcome, and gives each cell's course over the ticks of a trial.
    """
    if len(outcomes) == 1 and outcomes[0] in quantities(results.plan):
        estimates = [
            each for task in results.plan.factors["task"] for each in trajectories(results, outcomes[0], str(task))
        ]
    else:
        estimates = split(results, lambda part: part.everything(outcomes, expressions))
    if results.settings.bands:
        add_bands(by_panel(estimates, axis))
    return estimates


def split(results: Results, estimator: Callable[[Results], list[Estimate]]) -> list[Estimate]:
    """Each estimate once for each value of `by` that its trials drew, as a further level. Other tasks' stay whole."""
    column, whole = results.settings.by, estimator(results)
    if not column:
        return whole
    parts = {
        value: estimator(results.with_means(means))
        for value, means in results.means.split(results.record, column).items()
    }
    # One with no blocks yet is split like the others of its panel, so that they all have the same factors.
    own = [[value for value, part in parts.items() if part[index].blocks] for index in range(len(whole))]
    in_panel: dict[Panel, set[int]] = defaultdict(set)
    for estimate, values in zip(whole, own, strict=True):
        in_panel[panel(estimate)].update(values)
    estimates = []
    for index, estimate in enumerate(whole):
        values = own[index] or sorted(in_panel[panel(estimate)])
        own_parts = [replace(parts[value][index], levels=estimate.levels | {column: value}) for value in values]
        estimates += own_parts or [estimate]
    return estimates
