"""Measures a network's structure: its nodes' roles, and how well the signs between them agree with the circuit's.

A node is specific if just one of the two channels reads it out.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats, Mask
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne.kinds import FLOWS, ORIENTED, ROLES, Convention, expected_signs

Roles = NDArray[np.int64]  # each node's place in ROLES, whose first two are the channels
Edge = tuple[int, int, float]  # source, destination, weight


class Chance(NamedTuple):
    """The sign agreement that is expected if the E and I labels mean nothing."""

    level: float
    exact: bool  # whether it is from every labelling, and not from a sample of them


def roles_of(readout_weights: Floats, threshold: float) -> Roles:
    """Give each node its role. A channel reads it if its weight is above `threshold` times the channel's largest."""
    size = abs(readout_weights)
    e, i = size > threshold * size.max(axis=1, keepdims=True)
    return np.select([e & ~i, i & ~e, e & i], range(3), ROLES.index("peripheral"))


def oriented(weights: Floats, readout_weights: Floats, roles: Roles) -> Floats:
    """Return the weights with each specific node's sign flipped, if need be, so that it adds to its own channel.

    tanh is odd, so negating an undriven node's edges, in and out, negates its activity and its readout weight and
    changes no prediction. The plain sign of such an edge therefore means nothing, and this one stays the same.
    """
    turn = np.select([roles == 0, roles == 1], list(np.sign(readout_weights)), 1)
    return np.asarray(turn[:, None] * weights * turn)


def mean(values: Floats) -> float:
    """Average with an exact sum. The mean of no values is NaN."""
    return math.fsum(values) / len(values) if len(values) else math.nan


def population_matrix(weights: Floats, roles: Roles) -> dict[str, float]:
    """Average the edges that carry each flow; NaN if there is none. `weights` is [destination, source]."""
    blocks = {flow: weights[np.ix_(roles == to, roles == source)] for flow, (source, to) in FLOWS.items()}
    return {flow: mean(block[block != 0]) for flow, block in blocks.items()}


def read(convention: Convention, weights: Floats, readout_weights: Floats, roles: Roles) -> Floats:
    """Return the weights whose signs a convention counts: the oriented ones, or the plain ones."""
    return oriented(weights, readout_weights, roles) if convention is ORIENTED else weights


def agreement(matrix: Mapping[str, float], expected: Mapping[str, int]) -> float:
    """Average over the expected signs: 1 for a match, -1 for the opposite sign, and 0 for a missing entry."""
    return sum(sign * ((matrix[flow] > 0) - (matrix[flow] < 0)) for flow, sign in expected.items()) / len(expected)


def _scores(edges: list[Edge], is_i: Mask, expected: Mapping[str, int]) -> NDArray[np.int64]:
    """Count the matching signs minus the opposite ones, for each labelling in `is_i` [node, labelling]."""
    scores = np.zeros(is_i.shape[1], np.int64)
    labelled = ~is_i, is_i
    for flow, sign in expected.items():
        (of_source, of_destination), total = (labelled[channel] for channel in FLOWS[flow]), np.zeros(len(scores))
        for source, destination, weight in edges:
            total += weight * (of_source[source] & of_destination[destination])
        scores += sign * np.sign(total).astype(np.int64)
    return scores


def chance(weights: Floats, roles: Roles, expected: Mapping[str, int], most: int, rng: np.random.Generator) -> Chance:
    """Average the agreement over all ways to deal the E and I labels among the specific nodes.

    Only the labels of nodes with an edge among them matter. If those can be dealt in at most `most` ways, all are
    counted. Otherwise that many are drawn, which has no bias, and a standard error of at most 1 / sqrt(most).
    """
    specific = np.flatnonzero(roles < 2)
    among = weights[np.ix_(specific, specific)]
    linked = np.flatnonzero(among.any(axis=0) | among.any(axis=1))
    among = among[np.ix_(linked, linked)]
    edges = [(source, to, float(among[to, source])) for to, source in np.argwhere(among).tolist()]
    nodes, i_count = len(specific), int(np.count_nonzero(roles == 1))

    if 2 ** len(linked) > most:
        is_i, left = np.empty((len(linked), most), bool), np.full(most, i_count)
        for node in range(len(linked)):  # deal each its label from those that are left
            is_i[node] = rng.integers(nodes - node, size=most) < left
            left -= is_i[node]
        return Chance(int(_scores(edges, is_i, expected).sum()) / (most * len(expected)), False)

    is_i = (np.arange(2 ** len(linked)) >> np.arange(len(linked))[:, None]) % 2 == 1
    sums = np.bincount(is_i.sum(axis=0), _scores(edges, is_i, expected))[: i_count + 1]  # by the I labels used up
    total = sum(int(each) * math.comb(nodes - len(linked), i_count - used) for used, each in enumerate(sums))
    return Chance(total / (math.comb(nodes, i_count) * len(expected)), True)


def entries(convention: Convention, weights: Floats, readout_weights: Floats, roles: Roles) -> dict[str, float]:
    """Return a network's population matrix under one convention, keyed by the names of its columns."""
    matrix = population_matrix(read(convention, weights, readout_weights, roles), roles)
    return {convention.entry(flow): entry for flow, entry in matrix.items()}


def sign_statistics(
    convention: Convention, weights: Floats, readout_weights: Floats, settings: Settings, rng: np.random.Generator
) -> dict[str, float]:
    """Compute all the columns that one convention fills. A node keeps its orientation while labels are permuted."""
    roles, expected = roles_of(readout_weights, settings["role_threshold"]), expected_signs(settings)
    counted = read(convention, weights, readout_weights, roles)
    found = agreement(population_matrix(counted, roles), expected)
    level, exact = chance(counted, roles, expected, settings["permutations"], rng)
    figures = {convention.agreement: found, convention.chance: level, convention.excess: found - level}
    return entries(convention, weights, readout_weights, roles) | figures | {"chance_exact": int(exact)}
