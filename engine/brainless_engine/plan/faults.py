"""The faults of a plan, each with its key and line in the file, and the error that carries them."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from brainless_engine.errors import BrainlessError, hint
from brainless_engine.plan.limits import MOST_FAULTS

Key = tuple[str, ...]
MOST_OFFERED = 30


class Fault(NamedTuple):
    key: Key  # as the file spells it; empty for the file as a whole
    message: str
    line: int | None = None
    source: str = ""  # the file, or the option that set the key

    def __str__(self) -> str:
        place = f"{self.source}:{self.line}" if self.line else self.source
        return ": ".join(filter(None, (place, ".".join(self.key)[:120], self.message)))


class PlanError(BrainlessError):
    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__("\n".join(map(str, faults)))
        self.faults = list(faults)


def first_faults(faults: list[Fault], source: str = "") -> list[Fault]:
    """Return as many faults as are reported at once, with a last one that says so if there are more."""
    more = Fault((), f"has more than {MOST_FAULTS} faults; these are the first", source=source)
    return [*faults[:MOST_FAULTS], more] if len(faults) > MOST_FAULTS else faults


def label_hint(name: str, labels: Iterable[str]) -> str:
    """Return a `hint` among a plan's own labels, of which there may be too many to list or to search."""
    first = list(islice(labels, MOST_OFFERED + 1))
    if len(first) <= MOST_OFFERED:
        return hint(name, first)
    return f"Allowed: {', '.join(first[:5])} and the plan's others"
