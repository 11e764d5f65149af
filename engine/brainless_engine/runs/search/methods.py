"""The methods of search. Each gives a generation's positions in the unit cube, as [candidate, dimension].

They depend on the plan's seeds and on the scores of earlier generations, and on nothing else.
"""

import warnings
from collections.abc import Iterator
from itertools import count

import numpy as np

from brainless_engine.kernels.lanes import Floats
from brainless_engine.runs.search.history import History

SPREAD = 0.25  # the standard deviation of an evolution's first generation, around the middle of the cube


def proposals(history: History, repeat: int, arm: int) -> Iterator[Floats]:
    """Yield each generation's positions. Before the next is taken, `history` must have the last one and its scores."""
    if history.search.method == "evolve":
        return _evolve(history, repeat, arm)
    return _sobol(history) if history.search.method == "sobol" else _saltelli(history)


def _seed(history: History, *keys: int) -> int:
    return history.plan.seeds.seed("search", keys) % 2**32


def _sobol(history: History) -> Iterator[Floats]:
    """Yield one scrambled Sobol sequence, a generation at a time."""
    from scipy.stats import qmc

    sequence = qmc.Sobol(len(history.search.space), rng=_seed(history))
    while True:
        # Any number of points fills the space well, though SciPy advises a power of 2.
        with warnings.catch_warnings(action="ignore"):
            positions = sequence.random(history.search.population)
        yield positions


def _saltelli(history: History) -> Iterator[Floats]:
    """Yield Saltelli's design, in rows of the points A, B, and A with each dimension in turn taken from B.

    Each generation has a scrambling of its own, as it has blocks of its own, so generations are independent replicates.
    """
    from scipy.stats import qmc

    dimensions = len(history.search.space)
    from_b = np.vstack([np.zeros(dimensions), np.ones(dimensions), np.eye(dimensions)])  # [point, dimension]
    for generation in count():
        sequence = qmc.Sobol(2 * dimensions, rng=_seed(history, generation))
        a, b = np.hsplit(sequence.random(history.search.population // len(from_b)), 2)
        yield np.where(from_b, b[:, None], a[:, None]).reshape(-1, dimensions)


def _evolve(history: History, repeat: int, arm: int) -> Iterator[Floats]:
    """Yield the generations of CMA-ES. The first candidate of each is the centre that the others are drawn around."""
    from cmaes import CMA

    dimensions, drawn = len(history.search.space), history.search.population - 1
    strategy = CMA(np.full(dimensions, 0.5), SPREAD, np.tile([0.0, 1.0], (dimensions, 1)), population_size=drawn)
    for generation in count():
        strategy.reseed_rng(_seed(history, repeat, generation))
        yield np.clip([strategy.mean, *(strategy.ask() for _ in range(drawn))], 0, 1)
        # Once the distribution has shrunk to a point or a line, further updates would only divide by zero.
        if not strategy.should_stop():
            members = history.search.members(generation)
            told = slice(members.start + 1, members.stop)
            order = np.argsort(-history.merits(repeat, arm, told), kind="stable")
            strategy.tell(
                [(position, rank) for rank, position in enumerate(history.positions[repeat, arm, told][order])]
            )
