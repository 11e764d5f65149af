"""Links receptors and effectors to the nodes that a plan names."""

from fnmatch import fnmatchcase
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brainless_engine.errors import hint
from brainless_engine.kernels.lanes import Mask


class NamedPorts(NamedTuple):
    """The nodes that each port of one kind may be linked to."""

    allowed: Mask  # [node, port]
    whole: bool  # whether a port has all of its nodes, or draws among them

    @classmethod
    def of(cls, text: str, names: list[str], count: int, kind: str) -> Self:
        """Read groups of names, with semicolons between them, for `count` ports of a kind such as "receptor".

        With a group for each port, the port has all its nodes. Fewer groups are each shared by an equal run of ports.
        """
        groups = [group for group in text.split(";") if group.strip()]
        if not groups or count % len(groups):
            raise ValueError(
                f"{kind}_nodes has {len(groups)} groups, and the task has {count} {kind}s. Give a group for each, or"
                f" a number of groups that divides {count}, with semicolons between them"
            )
        allowed = np.zeros((len(names), len(groups)), np.bool_)
        for place, group in enumerate(groups):
            for pattern in filter(None, map(str.strip, group.split(","))):
                allowed[_matching(pattern, names, kind), place] = True
            if not allowed[:, place].any():
                raise ValueError(f"group {place + 1} of {kind}_nodes names no node")
        return cls(allowed.repeat(count // len(groups), axis=1), len(groups) == count)

    def links(self, drawn: NDArray[Any], among: int, rng: np.random.Generator) -> Mask:
        """Return the links as [node, port]. A port that draws takes the share that it has of `among` in `drawn`."""
        if self.whole:
            return self.allowed
        counts = np.maximum(1, np.round(np.count_nonzero(drawn, axis=0) / among * self.allowed.sum(axis=0)))
        keys = np.where(self.allowed, rng.random(self.allowed.shape), np.inf)
        return np.asarray(keys <= np.sort(keys, axis=0)[counts.astype(np.intp) - 1, np.arange(len(counts))])


def _matching(pattern: str, names: list[str], kind: str) -> list[int]:
    """Return the node with this name, or else all those that it matches as a pattern."""
    if pattern in names:
        return [names.index(pattern)]
    if found := [place for place, name in enumerate(names) if fnmatchcase(name, pattern)]:
        return found
    guess = hint(pattern, names).partition("Allowed: ")[0]
    raise ValueError(
        f"{kind}_nodes has {pattern[:40]!r}, which names none of the nodes that can be a port. {guess}They begin with"
        f" {', '.join(names[:5])}"
    )
