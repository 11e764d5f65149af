"""Computes the spectral radius without LAPACK, whose last digits vary with the CPU.

The eigenvalues of a graph are those of its strongly connected components. So a graph with no cycle has a radius of
exactly 0, and each component alone is balanced, reduced to Hessenberg form and given Francis's QR steps
(Golub and Van Loan, Matrix Computations, section 7.5).
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, compiled

Words = NDArray[np.uint64]
_EPSILON = 2.0**-52
_MOST_SWEEPS = 300  # for one eigenvalue; a handful is usual
_index: Any = np.uint64  # unsigned, so that compiled code does not test for negative indices


def radius_room(nodes: int) -> tuple[Words, Words, Floats]:
    """Allocate the working arrays of `spectral_radius`, for up to that many nodes."""
    return np.zeros((nodes // 64 + 1, nodes), np.uint64), np.zeros(nodes, np.uint64), np.zeros((nodes, nodes | 1))


@compiled
def _has_path(reach: Words, node: Any, other: Any) -> Any:
    """Return 1 if `reach` has a path from `other` to `node`, and otherwise 0."""
    return (reach[_index(other) >> _index(6), node] >> (_index(other) & _index(63))) & _index(1)


@compiled
def _find_paths(weights: Floats, reach: Words) -> None:
    """Fill `reach` [word, node] with a bit for each node from which a path leads to that one (Warshall's algorithm)."""
    nodes = len(weights)
    words = nodes // 64 + 1
    for node in range(nodes):
        for word in range(words):
            bits = _index(0)
            for bit in range(_index(min(64, nodes - 64 * word))):
                bits |= _index(weights[node, _index(64 * word) + bit] != 0.0) << bit
            reach[word, node] = bits
    for via in range(nodes):
        for word in range(words):
            bits = reach[word, via]
            for node in range(nodes):
                reach[word, node] |= bits * _has_path(reach, node, via)


@compiled
def _balance(h: Floats, size: int) -> None:
    """Scale by powers of two, which is exact, until each row has about the same norm as its column."""
    settled = False
    while not settled:
        settled = True
        for node in range(size):
            row = column = 0.0
            for other in range(size):
                if other != node:
                    row, column = row + abs(h[node, other]), column + abs(h[other, node])
            factor = 1.0
            while 0.0 < 8.0 * column * factor * factor < row:
                factor *= 2.0
            while 0.0 < 8.0 * row < column * factor * factor:
                factor *= 0.5
            if factor != 1.0:
                settled = False
                for other in range(size):
                    h[node, other] /= factor
                    h[other, node] *= factor


@compiled
def _reduce(h: Floats, size: int) -> None:
    """Reduce a matrix to Hessenberg form by elimination with pivoting, which skips the zeros of a sparse graph."""
    for column in range(size - 2):
        below = pivot = _index(column + 1)
        for row in range(below, _index(size)):
            if abs(h[row, column]) > abs(h[pivot, column]):
                pivot = row
        for other in range(size):
            h[below, other], h[pivot, other] = h[pivot, other], h[below, other]
        for other in range(size):
            h[other, below], h[other, pivot] = h[other, pivot], h[other, below]
        for row in range(_index(column + 2), _index(size)):
            if h[row, column] != 0.0:
                factor, h[row, column] = h[row, column] / h[below, column], 0.0
                for place in range(below, _index(size)):
                    h[row, place] -= factor * h[below, place]
                for other in range(size):
                    h[other, below] += factor * h[other, row]


@compiled
def _sweep(h: Floats, low: int, high: int, trace: float, product: float) -> None:
    """Make one QR step on rows `low` to `high`, with the two shifts that have this sum and product."""
    x = h[low, low] * (h[low, low] - trace) + h[low, low + 1] * h[low + 1, low] + product
    y = h[low + 1, low] * (h[low, low] + h[low + 1, low + 1] - trace)
    z = h[low + 1, low] * h[low + 2, low + 1]
    for row in range(low, high):
        # The last reflection has two rows. Its third is then the second again, with no weight, and is stored first.
        a, b, c, left = _index(row), _index(row + 1), _index(min(row + 2, high)), _index(max(row - 1, low))
        if row > low:
            x, y, z = h[a, left], h[b, left], h[c, left] * (c != b)
        length = math.copysign(math.sqrt(x * x + y * y + z * z), x)
        if length == 0.0:
            continue
        if row > low:
            h[c, left], h[b, left], h[a, left] = 0.0, 0.0, -length
        x += length
        u, v, x, y, z = y / x, z / x, x / length, y / length, z / length
        for place in range(a, _index(high + 1)):
            first, second, third = h[a, place], h[b, place], h[c, place]
            total = first + u * second + v * third
            h[c, place], h[b, place], h[a, place] = third - total * z, second - total * y, first - total * x
        for place in range(_index(low), _index(min(row + 3, high) + 1)):
            first, second, third = h[place, a], h[place, b], h[place, c]
            total = first + u * second + v * third
            h[place, c], h[place, b], h[place, a] = third - total * z, second - total * y, first - total * x


@compiled
def _largest(h: Floats, size: int) -> float:
    """Return the greatest magnitude among a Hessenberg matrix's eigenvalues, or NaN if they do not converge."""
    scale = 0.0
    for row in range(1, size):
        scale = max(scale, abs(h[row, row - 1]), abs(h[row - 1, row]), abs(h[row, row]))
    largest, high, sweeps = 0.0, size - 1, 0
    while high >= 0:
        low = high
        while low > 0 and abs(h[low, low - 1]) > _EPSILON * scale:
            low -= 1
        if low == high:
            largest, high, sweeps = max(largest, abs(h[high, high])), high - 1, 0
            continue
        upper, lower, across = h[high - 1, high - 1], h[high, high], h[high - 1, high] * h[high, high - 1]
        trace, product = upper + lower, upper * lower - across
        if low == high - 1:
            gap = (upper - lower) * (upper - lower) + 4.0 * across
            pair = abs(trace) + math.sqrt(gap) if gap >= 0.0 else math.sqrt(trace * trace - gap)
            largest, high, sweeps = max(largest, 0.5 * pair), high - 2, 0
            continue
        sweeps += 1
        if sweeps > _MOST_SWEEPS:
            return math.nan
        if sweeps % 10 == 0:  # a pure cycle is a fixed point of the usual shifts
            nudge = abs(h[high, high - 1]) + abs(h[high - 1, high - 2])
            centre = lower + 0.75 * nudge
            trace, product = 2.0 * centre, centre * centre + 0.4375 * nudge * nudge
        _sweep(h, low, high, trace, product)
    return largest


@compiled
def spectral_radius(weights: Floats, reach: Words, members: Words, h: Floats) -> float:
    """Return the greatest magnitude among the eigenvalues of `weights`. The other arrays are from `radius_room`."""
    _find_paths(weights, reach)
    radius = 0.0
    for first in range(len(weights)):
        size = 0
        for node in range(len(weights) * int(_has_path(reach, first, first))):
            if _has_path(reach, first, node) & _has_path(reach, node, first):
                if node < first:  # its component has had its turn
                    break
                members[size] = node
                size += 1
        for row in range(size):
            for column in range(size):
                h[row, column] = weights[members[row], members[column]]
        _balance(h, size)
        _reduce(h, size)
        largest = _largest(h, size)
        if math.isnan(largest):
            return largest
        radius = max(radius, largest)
    return radius
