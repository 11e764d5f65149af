"""Measures of avalanches, which are runs of frames whose spike count A is above the median of its positive values.

An avalanche's size is the sum of A, and its duration is its number of frames. Each exponent is that of a discrete power
law from the smallest value seen, fitted by maximum likelihood (Clauset, Shalizi and Newman 2009). Graded activity is
rounded to whole spikes in each frame.
"""

import math
from typing import Any

from brainless_engine.kernels.lanes import compiled
from brainless_engine.systems.closed_loop.measures.firing import tallied
from brainless_engine.systems.closed_loop.measures.sums import Sums

FEWEST = 50  # avalanches that a fit needs
TERMS = 12  # of the zeta function that are summed one by one


@compiled
def _count(sums: Sums, frame: int) -> int:
    return min(max(0, int(sums.active[frame] + 0.5)), len(sums.totals))


@compiled
def _median(sums: Sums) -> float:
    """Return the median of the positive counts, or 0 if there is none."""
    histogram = sums.histogram
    for count in range(len(histogram)):
        histogram[count] = 0
    for frame in range(sums.frames):
        histogram[_count(sums, frame)] += 1
    positive, seen, median = sums.frames - histogram[0], 0, 0.0
    for count in range(1, len(histogram)):
        for middle in ((positive - 1) // 2, positive // 2):
            if seen <= middle < seen + histogram[count]:
                median += 0.5 * count
        seen += histogram[count]
    return median


@compiled
def _expected_logarithm(exponent: float, least: float) -> float:
    """Return the mean of ln(x / least) under the power law, with the Euler-Maclaurin formula for its tail."""
    total, weighted = 1.0, 0.0
    for term in range(1, TERMS):
        logarithm = math.log(1.0 + term / least)
        chance = math.exp(-exponent * logarithm)
        total, weighted = total + chance, weighted + chance * logarithm
    a, far, logarithm = exponent, least + TERMS, math.log(1.0 + TERMS / least)
    chance, cube = math.exp(-a * logarithm), 720.0 * far * far * far
    tail = far / (a - 1.0) + 0.5 + a / (12.0 * far) - a * (a + 1.0) * (a + 2.0) / cube
    slope = -far / ((a - 1.0) * (a - 1.0)) + 1.0 / (12.0 * far) - (3.0 * a * (a + 2.0) + 2.0) / cube
    return (weighted + chance * (logarithm * tail - slope)) / (total + chance * tail)


@compiled
def _exponent(events: int, logarithms: float, least: float, most: float) -> float:
    """Fit the exponent, given the sum of the events' logarithms. It is NaN if they are too few, or all equal."""
    if events < FEWEST or least == most:
        return math.nan
    seen = logarithms / events - math.log(least)
    # The likelihood is highest where the expected logarithm is the one seen. The secant method finds that place,
    # starting from the paper's approximation.
    last = 1.0 + 1.0 / (seen + math.log(least / (least - 0.5)))
    exponent, last_miss = 1.001 * last, math.log(_expected_logarithm(last, least) / seen)
    for _ in range(100):
        miss = math.log(_expected_logarithm(exponent, least) / seen)
        if abs(miss) < 1e-11:
            return exponent
        following = exponent - miss * (exponent - last) / (miss - last_miss)
        last, last_miss, exponent = exponent, miss, max(following, 0.5 * (1.0 + exponent))
    return math.nan


@compiled
def summarise(sums: Sums, found: Any) -> None:
    """Set this file's measures in the record `found`."""
    threshold = int(_median(sums))
    events = size = duration = 0
    size_logs = duration_logs = largest = longest = 0.0
    smallest = shortest = math.inf
    for frame in range(sums.frames + 1):
        count = _count(sums, frame) if frame < sums.frames else 0
        if count > threshold:
            size, duration = size + count, duration + 1
        elif duration:
            size_logs += math.log(size)
            duration_logs += math.log(duration) if duration > 1 else 0.0
            smallest, largest = min(smallest, size), max(largest, size)
            shortest, longest = min(shortest, duration), max(longest, duration)
            events, size, duration = events + 1, 0, 0
    found.avalanche_count = events
    found.avalanche_size_exponent = _exponent(events, size_logs, smallest, largest)
    found.avalanche_duration_exponent = _exponent(events, duration_logs, shortest, longest)


MEASURES = (
    tallied("avalanche_count", "avalanches in a trial", low=0, jump=100, relative_jump=1),
    tallied("avalanche_size_exponent", "power-law exponent of avalanche sizes", low=1, relative_jump=1),
    tallied("avalanche_duration_exponent", "power-law exponent of avalanche durations", low=1, relative_jump=1),
)
