"""Curves that long work reports as it goes, such as a training's loss. They are only for watching its progress."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

MOST_POINTS = 120
SECONDS_APART = 0.25


class ProgressCurve(BaseModel, frozen=True):
    label: str
    share: float  # the share of the work that is done
    series: dict[str, list[float | None]]  # the first series is the x axis; None stands for a value that is not finite


listener: ContextVar[Callable[[ProgressCurve], None] | None] = ContextVar(
    "listener", default=None
)  # of a worker's thread
_due = ContextVar("due", default=0.0)


def report(label: str, share: float, **series: Sequence[float] | NDArray[Any]) -> None:
    """Send the whole curve so far to the thread's listener, as series of equal length.

    Call it from the thread that was given the work. Long series are thinned. A report that closely follows another is
    dropped, unless the work is done.
    """
    if not (tell := listener.get()) or (share < 1 and time.monotonic() < _due.get()):
        return
    _due.set(time.monotonic() + SECONDS_APART)
    tell(thinned(label, share, series))


def thinned(label: str, share: float, series: Mapping[str, Sequence[float] | NDArray[Any]]) -> ProgressCurve:
    """Make a curve of at most `MOST_POINTS` from series of equal length."""
    length = len(next(iter(series.values())))
    kept = np.linspace(0, length - 1, min(length, MOST_POINTS)).round().astype(int)
    short = {
        name: [float(f"{value:.6g}") if math.isfinite(value) else None for value in np.asarray(values)[kept].tolist()]
        for name, values in series.items()
    }
    return ProgressCurve(label=label, share=share, series=short)
