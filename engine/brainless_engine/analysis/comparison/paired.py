"""Estimates the difference between two runs' cells within the blocks that they share."""

from collections.abc import Sequence
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from brainless_engine.analysis import bootstrap
from brainless_engine.analysis.results import Estimate
from brainless_engine.analysis.spread import combined
from brainless_engine.analysis.verdicts import Reading, judge


class Difference(NamedTuple):
    """A later run's mean less the first run's; for geometric means, their ratio. NaN means withheld."""

    estimate: float = nan
    low: float = nan
    high: float = nan
    blocks: int = 0
    verdict: str = "unclear"
    note: str = ""


IDENTICAL = "identical in every block"


def differences(pairs: Sequence[tuple[Estimate, Estimate]]) -> list[Difference]:
    """Estimate the second of each pair of cells less the first. The verdicts allow for all the pairs."""
    return [_difference(first, second, len(pairs)) for first, second in pairs]


def _difference(first: Estimate, second: Estimate, among: int) -> Difference:
    """Take the difference in each block that both have finished, and treat it as a contrast within one run is."""
    ours, theirs = first.results, second.results
    blocks, here, there = np.intersect1d(ours.blocks(first), theirs.blocks(second), return_indices=True)
    if isnan(first.value) or isnan(second.value) or not blocks.size:
        return Difference(note=first.note or second.note or "no block in common")
    terms = np.array([-ours.series(first)[here], theirs.series(second)[there]])
    values = bootstrap.snapped(terms.sum(axis=0), terms)[None]
    spreads = [combined([(-1, ours.spread(first)), (1, theirs.spread(second))])]
    extra = (theirs.calibration_error(second) - ours.calibration_error(first))[None]
    ((mean, low, high),) = bootstrap.intervals(values, spreads, ours.settings_for(blocks.size), extra)
    (verdict,) = judge(values, spreads, Reading(among, ours.sequential or theirs.sequential), extra.var(axis=1))
    # As within a run, a verdict needs the interval itself to lie on its side.
    word = verdict.word if (low if verdict.side > 0 else -high) > 0 else "unclear"
    estimate, low, high = first.unlogged([mean, low, high])
    notes = dict.fromkeys([first.note, second.note, "" if values.any() else IDENTICAL])  # on blocks that are left out
    return Difference(estimate, low, high, blocks.size, word, "; ".join(filter(None, notes)))
