"""All that is shown of a run: its cells and contrasts, split and banded as its analysis settings ask."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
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
        estimates = results.everything(outcomes, expressions)
        if results.settings.by:
            estimates = _split(results, estimates, outcomes, expressions)
    if results.settings.bands:
        add_bands(by_panel(estimates, axis))
    return estimates


def _split(
    results: Results, whole: list[Estimate], outcomes: Sequence[str], expressions: Mapping[str, str] | None
) -> list[Estimate]:
    """Each estimate once for each value that its trials drew, with that as a further level. Other tasks' stay whole."""
    column = results.settings.by
    parts = {
        value: results.with_means(means).everything(outcomes, expressions)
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
        split = [replace(parts[value][index], levels=estimate.levels | {column: value}) for value in values]
        estimates += split or [estimate]
    return estimates
