"""The space of a search. A method picks positions in the unit cube, and each dimension turns its share into a value."""

import math
from dataclasses import dataclass
from typing import Any

from brainless_engine.systems.parameters import Value, format_value

STEPS = 1000  # a range has at least this many values, each with as few digits as that allows


@dataclass(frozen=True)
class Dimension:
    """One searched parameter: a list of choices, or else a range."""

    choices: tuple[Value, ...] = ()
    low: float = 0.0
    high: float = 0.0
    log: bool = False
    whole: bool = False

    def value(self, share: float) -> Value:
        """Return the value at a share of the way from 0 to 1. Choices and whole numbers get an equal stretch each."""
        if self.choices:
            return self.choices[min(int(share * len(self.choices)), len(self.choices) - 1)]
        low, high = (self.low - 0.5, self.high + 0.5) if self.whole else (self.low, self.high)
        number = low * (high / low) ** share if self.log else low + share * (high - low)
        if self.whole:
            return int(min(max(round(number), self.low), self.high))
        reach = number * min(1.0, math.log(high / low)) if self.log else high - low
        return min(max(round(number, -math.floor(math.log10(reach / STEPS))), low), high) + 0.0

    def share(self, value: Any) -> float:
        """Return how far along this dimension a value lies, from 0 to 1."""
        if self.choices:
            return (self.choices.index(value) + 0.5) / len(self.choices)
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return float(value - self.low) / (self.high - self.low)

    @property
    def extremes(self) -> tuple[Value, ...]:
        """The two ends of a range, or all the choices."""
        return self.choices or ((int(self.low), int(self.high)) if self.whole else (self.low, self.high))

    def __str__(self) -> str:
        if self.choices:
            return " or ".join(map(format_value, self.choices))
        return f"{format_value(self.low)} to {format_value(self.high)}" + (" (log)" if self.log else "")
