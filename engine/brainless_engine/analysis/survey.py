"""All that is shown of a run: its cells and contrasts, split and banded as its analysis settings ask."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from brainless_engine.analysis.bands import add_bands
from brainless_engine.analysis.curves import by_panel
from brainless_engine.analysis.results import Estimate, Results


def survey(
    results: Results,
    outcomes: Sequence[str] = (),
    expressions: Mapping[str, str] | None = None,
    axis: str | None = None,
) -> list[Estimate]:
    """Cells, then contrasts. A band runs along `axis`, or else along the first one."""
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
    estimates = []
    for index, estimate in enumerate(whole):
        drawn = {value: part[index] for value, part in parts.items() if part[index].blocks}
        estimates += [replace(each, levels=each.levels | {column: value}) for value, each in drawn.items()] or [
            estimate
        ]
    return estimates
