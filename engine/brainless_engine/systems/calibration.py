"""A task's null score: what random actions earn. Null-adjusted scores put it at 0 and the best score at 1."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

KIND = "calibration"


class Calibration(BaseModel, frozen=True):
    """The null score and the best score of a task with given options."""

    id: str
    signature: dict[str, Any]
    method: Literal["empirical", "analytic"]
    null_mean: float
    upper_bound: float
    scores: list[float]  # one for each random trajectory; none if the null is analytic

    @property
    def standard_error(self) -> float:
        return float(np.std(self.scores, ddof=1) / len(self.scores) ** 0.5) if self.scores else 0.0

    @property
    def geometric_mean(self) -> float:
        """The null score for a task whose main outcome is the geometric mean."""
        return float(np.exp(np.mean(np.log(self.scores))))

    @property
    def span(self) -> float:
        """The best score minus the null; NaN if random actions already earn the best."""
        return self.upper_bound - self.null_mean if self.upper_bound > self.null_mean else np.nan

    def adjust(self, raw: Any) -> Any:
        """Convert a raw score to a null-adjusted one. It is not clipped, so a score below the null is negative."""
        return (raw - self.null_mean) / self.span
