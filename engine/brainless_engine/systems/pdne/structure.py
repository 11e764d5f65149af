"""Measures a network's structure: its nodes' roles, and how well the signs between them agree with those expected.

A node is specific if just one channel reads it out.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainless_engine.kernels.lanes import Floats
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne.channels import channels, expected_signs, flows
from brainless_engine.systems.pdne.kinds import ORIENTED, Convention

Roles = NDArray[np.int64]  # each node's place in `role_names`: its channel's if it is specific
Edge = tuple[int, int, float]  # source, destination, weight


class Chance(NamedTuple):
    """The sign agreement that is expected if the channels' labels mean nothing."""

    level: float
    exact: bool  # whether it is from every labelling, and not from a sample of them


def roles_of(readout_weights: Floats, threshold: float) -> Roles:
    """Give each node its role. A channel reads it if its weight is above `threshold` times the channel's largest."""
    size = abs(readout_weights)
    counts = size > threshold * size.max(axis=1, keepdims=True)
    readers, shared = counts.sum(axis=0), len(counts)
    return np.select([readers == 1, readers > 1], [counts.argmax(axis=0), shared], shared + 1)


def oriented(weights: Floats, readout_weights: Floats, roles: Roles) -> Floats:
    """Return the weights with each specific node's sign flipped, if need be, so that it adds to its own channel.

    tanh is odd, so negating an undriven node's edges, in and out, negates its activity and its readout weight and
    changes no prediction. The plain sign of such an edge therefore means nothing, and this one stays the same.
    """
    turn = np.select([roles == channel for channel in range(len(readout_weights))], list(np.sign(readout_weights)), 1)
    return np.asarray(turn[:, None] * weights * turn)


def mean(values: Floats) -> float:
    """Average with an exact sum. The mean of no values is NaN."""
    return math.fsum(values) / len(values) if len(values) else math.nan


def population_matrix(weights: Floats, roles: Roles, settings: Settings) -> dict[str, float]:
    """Average the edges that carry each flow; NaN if there is none. `weights` is [destination, source]."""
    blocks = {flow: weights[np.ix_(roles == to, roles == source)] for flow, (source, to) in flows(settings).items()}
    return {flow: mean(block[block != 0]) for flow, block in blocks.items()}


def read(convention: Convention, weights: Floats, readout_weights: Floats, roles: Roles) -> Floats:
    """Return the weights whose signs a convention counts: the oriented ones, or the plain ones."""
    return oriented(weights, readout_weights, roles) if convention is ORIENTED else weights


def agreement(matrix: Mapping[str, float], expected: Mapping[str, int]) -> float:
    """Average over the expected signs: 1 for a match, -1 for the opposite sign, and 0 for a missing entry."""
    return sum(sign * ((matrix[flow] > 0) - (matrix[flow] < 0)) for flow, sign in expected.items()) / len(expected)


def _scores(edges: list[Edge], labels: NDArray[np.int8], settings: Settings) -> NDArray[np.int64]:
    """Count the matching signs minus the opposite ones, for each labelling in `labels` [node, labelling]."""
    scores, places = np.zeros(labels.shape[1], np.int64), flows(settings)
    for flow, sign in expected_signs(settings).items():
        (of_source, of_destination), total = (labels == channel for channel in places[flow]), np.zeros(len(scores))
        for source, destination, weight in edges:
            total += weight * (of_source[source] & of_destination[destination])
        scores += sign * np.sign(total).astype(np.int64)
    return scores


def _deals(counts: Sequence[int]) -> int:
    """Count the ways to deal out so many labels of each kind, one to a node."""
    if min(counts) < 0:
        return 0
    return math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))


def chance(weights: Floats, roles: Roles, settings: Settings, rng: np.random.Generator) -> Chance:
    """Average the agreement over all ways to deal the channels' labels among the specific nodes.

    Only the labels of nodes with an edge among them matter. If those can be dealt in at most `permutations` ways, all
    are counted. Otherwise that many are drawn, which has no bias, and a standard error of at most 1 over its root.
    """
    kinds, most, signs = len(channels(settings)), settings["permutations"], len(expected_signs(settings))
    specific = np.flatnonzero(roles < kinds)
    among = weights[np.ix_(specific, specific)]
    linked = np.flatnonzero(among.any(axis=0) | among.any(axis=1))
    among = among[np.ix_(linked, linked)]
    edges = [(source, to, float(among[to, source])) for to, source in np.argwhere(among).tolist()]
    counts = np.bincount(roles[specific], minlength=kinds)

    if kinds ** len(linked) > most:
        labels = np.empty((len(linked), most), np.int8)
        beyond = np.repeat((len(specific) - counts.cumsum(dtype=np.int16))[:-1, None], most, axis=1)
        for node in range(len(linked)):  # `beyond` counts the labels that are left of the channels after each one
            later = rng.integers(len(specific) - node, size=most) < beyond
            labels[node] = later.sum(axis=0)
            beyond -= later
        return Chance(int(_scores(edges, labels, settings).sum()) / (most * signs), False)

    labels = (np.arange(kinds ** len(linked)) // kinds ** np.arange(len(linked))[:, None] % kinds).astype(np.int8)
    # Labellings that use up the same labels can be completed in as many ways, and so have the same weight.
    codes = (kinds ** np.arange(len(linked))) @ np.sort(labels, axis=0)
    _, firsts, groups = np.unique(codes, return_index=True, return_inverse=True)
    sums = np.bincount(groups, _scores(edges, labels, settings))
    left = ((counts - np.bincount(labels[:, first], minlength=kinds)).tolist() for first in firsts)
    total = sum(int(each) * _deals(rest) for each, rest in zip(sums, left, strict=True))
    return Chance(total / (_deals(counts.tolist()) * signs), True)


def entries(convention: Convention, weights: Floats, readout_weights: Floats, settings: Settings) -> dict[str, float]:
    """Return a network's population matrix under one convention, keyed by the names of its columns."""
    roles = roles_of(readout_weights, settings["role_threshold"])
    matrix = population_matrix(read(convention, weights, readout_weights, roles), roles, settings)
    return {convention.entry(flow): entry for flow, entry in matrix.items()}


def sign_statistics(
    convention: Convention, weights: Floats, readout_weights: Floats, settings: Settings, rng: np.random.Generator
) -> dict[str, float]:
    """Compute all the columns that one convention fills. A node keeps its orientation while labels are permuted."""
    roles, expected = roles_of(readout_weights, settings["role_threshold"]), expected_signs(settings)
    matrix = entries(convention, weights, readout_weights, settings)
    if not expected:
        return matrix
    found = agreement({flow: matrix[convention.entry(flow)] for flow in expected}, expected)
    level, exact = chance(read(convention, weights, readout_weights, roles), roles, settings, rng)
    figures = {convention.agreement: found, convention.chance: level, convention.excess: found - level}
    return matrix | figures | {"chance_exact": int(exact)}
