"""Records in lanes: plain code for one record, which LLVM runs for all the lanes at once.

The records' fields are held as [field, lane]. A function that loads one lane's record, works on it and stores it can
then be turned into vector instructions, with its branches turned into masks. If LLVM cannot do that, the lanes are
run in turn. Either way the numbers are the same. `record_lanes.py` defines these operations for compiled code.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats


def load_record(held: Floats, lane: int, like: NDArray[Any]) -> Any:
    """Return a copy of a lane's record, of the type that the array `like` holds. All its fields must be float64."""


def store_record(held: Floats, lane: int, record: Any) -> None:
    """Copy a record into a lane."""


def each_lane(function: Callable[..., None], lanes: int, *arguments: Any) -> None:
    """Call `function(lane, *arguments)` for a constant number of lanes. No call may read what another writes."""
    for lane in range(lanes):
        function(lane, *arguments)


def multiply_add(first: float, second: float, third: float) -> float:
    """Return first × second + third, rounded only once."""
    exact = math.isfinite(first * second + third)
    return float(Fraction(first) * Fraction(second) + Fraction(third)) if exact else first * second + third
