"""Measures of how much the nodes fire, how much that varies, and how alike they are."""

import math
from typing import Any

from brainless_engine.kernels.lanes import compiled
from brainless_engine.systems.closed_loop.measures.named import NamedMeasure
from brainless_engine.systems.closed_loop.measures.sums import Sums

SATURATED = 0.9  # of the frames


@compiled
def _participation_ratio(sums: Sums) -> float:
    """Return trace(C)² / sum(C²), for the covariance C of the nodes. Its constant factor cancels."""
    trace = squares = 0.0
    for node in range(len(sums.products)):
        for other in range(node):
            covariance = sums.frames * sums.products[node, other] - sums.shifted[node] * sums.shifted[other]
            squares += 2.0 * covariance * covariance
        variance = sums.frames * sums.products[node, node] - sums.shifted[node] * sums.shifted[node]
        trace, squares = trace + variance, squares + variance * variance
    return trace * trace / squares if squares > 0.0 else math.nan


@compiled
def summarise(sums: Sums, found: Any) -> None:
    """Set this file's measures in the record `found`."""
    frames, nodes = sums.frames, len(sums.totals)
    spikes = silent = saturated = 0.0
    for total in sums.totals:
        spikes += total
        silent += total == 0.0
        saturated += total / frames > SATURATED
    # Measured from the first frame, activity that never changes has a variance of exactly 0.
    first = second = 0.0
    for frame in range(frames):
        step = sums.active[frame] - sums.active[0]
        first, second = first + step, second + step * step
    mean, variance = spikes / frames, max(0.0, frames * second - first * first) / frames / frames
    found.mean_rate, found.silent_share, found.saturated_share = mean / nodes, silent / nodes, saturated / nodes
    found.fano_factor = variance / mean if mean > 0.0 else math.nan
    found.susceptibility = variance / nodes
    found.participation_ratio = _participation_ratio(sums)


def tallied(name: str, help: str, **limits: Any) -> NamedMeasure:
    """Declare a measure that `tally.py` works out. By default it costs nothing beyond the tally itself."""
    limits.setdefault("nanoseconds", lambda *sizes: 0.0)
    return NamedMeasure(name=name, help=help, source="tally", **limits)


PARTICIPATION_RATIO = tallied(
    "participation_ratio",
    "effective number of dimensions of the spikes",
    low=1,
    jump=4,
    relative_jump=1,
    nanoseconds=lambda frames, nodes, synapses: nodes**2 * (2 + frames / 600),
)
MEASURES = (
    tallied("mean_rate", "spikes per node and frame", low=0, high=1, jump=0.05, relative_jump=1),
    tallied("silent_share", "share of nodes that never spike", low=0, high=1, jump=0.5),
    tallied("saturated_share", "share of nodes that spike in over 90% of frames", low=0, high=1, jump=0.5),
    tallied("fano_factor", "variance of a frame's spike count, over its mean", low=0, jump=4, relative_jump=2),
    tallied("susceptibility", "variance of a frame's spike count, per node", low=0, jump=2, relative_jump=2),
    PARTICIPATION_RATIO,
)
