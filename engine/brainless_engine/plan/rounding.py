"""Rounds computed numbers, so that a level such as 0.3 is the same in every table and contrast, on every machine."""

import math
from bisect import bisect
from collections.abc import Iterable, Sequence

DIGITS = 10  # the significant digits that a range keeps
NOISE = 1e-14  # the relative error that a few floating-point operations can leave


def rounded(value: float, scale: float = 0.0) -> float:
    """Round to `DIGITS`. A value that is only noise beside numbers of size `scale` becomes 0."""
    return 0.0 if abs(value) < NOISE * scale else float(f"{value:.{DIGITS}g}")


def denoised(value: float, scale: float = 0.0) -> float:
    """Round a value only if that removes nothing but noise: 0.1 + 0.2 becomes 0.3, and pi stays as it is."""
    short = rounded(value, scale)
    return short if abs(short - value) <= NOISE * max(abs(value), scale) else value


def spaced(first: float, last: float, points: int, log: bool) -> list[float]:
    """Return the values of a range. Its ends stay as they are given, and those between them are rounded."""
    scale = 0.0 if log else max(abs(first), abs(last))
    return [first, *(rounded(value, scale) for value in _between(first, last, points, log)), last]


def _between(first: float, last: float, points: int, log: bool) -> list[float]:
    """Return the unrounded values of a range, without its two ends."""
    shares = [step / (points - 1) for step in range(1, points - 1)]
    if log:
        return [math.exp((1 - share) * math.log(first) + share * math.log(last)) for share in shares]
    return [first + share * (last - first) for share in shares]


def axis_levels(values: Sequence[float]) -> list[float]:
    """Round values computed in Python to the levels of an axis. Evenly spaced ones get the values of that range."""
    if len(values) < 3 or not all(map(math.isfinite, values)):
        return [denoised(value) for value in values]
    first, *inner, last = values
    for log in (True, False) if min(values) > 0 else (False,):
        scale = 0.0 if log else max(abs(first), abs(last))
        pairs = zip(inner, _between(first, last, len(values), log), strict=True)
        # The margin is wider than the noise, since the errors of a running sum or of a logarithm add up.
        if all(math.isclose(*pair, rel_tol=100 * NOISE, abs_tol=100 * NOISE * scale) for pair in pairs):
            levels = spaced(denoised(first, scale), denoised(last, scale), len(values), log)
            if len(set(levels)) == len(levels):
                return levels
    scale = max(map(abs, values)) if min(values) < 0 < max(values) else 0.0
    return [denoised(value, scale) for value in values]


class Numbers:
    """Known numbers, each of which can be found by any number that differs from it only by rounding."""

    def __init__(self, known: Iterable[float]) -> None:
        self._known = sorted(known)
        self._scale = max(map(abs, self._known), default=0.0)

    def find(self, number: float) -> float | None:
        """Return the known number that differs from this one only by rounding, or None."""
        place = bisect(self._known, number)
        beside = self._known[max(0, place - 1) : place + 1]
        nearest = min(beside, key=lambda known: abs(known - number), default=None)
        if nearest is None:
            return None
        noise = 0.0 if nearest and number else NOISE * self._scale  # an error around 0 is not relative to 0
        return nearest if math.isclose(nearest, number, rel_tol=10.0 ** (1 - DIGITS), abs_tol=noise) else None
