"""Prune and grow a network, keeping only the changes that its selection errors favour."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne.evaluation import REJECTED, Errors, Evaluator, radius
from brainless_engine.systems.pdne.kinds import start_members
from brainless_engine.systems.pdne.network import Network


class Stage(NamedTuple):
    """An evolution after some step."""

    step: int
    network: Network
    errors: Errors  # on the selection set, rounded as they were compared
    evaluations: int  # so far


def starting_network(rng: np.random.Generator, settings: Settings) -> Network:
    nodes, low, found = settings["start_nodes"], settings["start_weight_low"], 0.0
    while not found > 0:
        exists = (rng.random((nodes, nodes)) < settings["start_degree"] / nodes) & ~np.eye(nodes, dtype=bool)
        weights = np.where(exists, low + (1 - low) * rng.random((nodes, nodes)), 0.0)
        found = radius(weights)
    gain = settings["gain_low"] + (settings["gain_high"] - settings["gain_low"]) * rng.random(nodes)
    sets = np.array([rng.permutation(nodes) < start_members(settings) for _ in range(3)])
    return Network(weights * (settings["radius"] / found), gain, sets[0], sets[1:])


class Evolution:
    def __init__(self, start: Network, evaluator: Evaluator, rng: np.random.Generator, settings: Settings) -> None:
        self.evaluator, self.rng, self.settings = evaluator, rng, settings
        self.step, self.evaluations, self.network, self.errors = 0, 0, start, REJECTED
        self.errors = self._score(start, math.inf)

    @property
    def stage(self) -> Stage:
        return Stage(self.step, self.network, self.errors, self.evaluations)

    def _score(self, candidate: Network, to_beat: float) -> Errors:
        self.evaluations += 1
        decimals = self.settings["decimals"]
        e, i = self.evaluator.errors(candidate, to_beat + 1 / 10**decimals)  # beyond what rounding could save
        return round(e, decimals), round(i, decimals)

    def _prune(self) -> bool:
        before = self.network.nodes
        for _ in range(round(self.settings["prune_share"] * before)):
            candidate = self.network.without(int(self.rng.random() * self.network.nodes))
            e, i = self._score(candidate, self.errors[0])
            if e <= self.errors[0] and i <= self.errors[1]:
                self.network, self.errors = candidate, (e, i)
        return self.network.nodes < before

    def _grow(self) -> None:
        for _ in range(self.settings["grow_attempts"]):
            candidate = self.network.grown(self.rng, self.settings)
            e, i = self._score(candidate, self.errors[0])
            if e < self.errors[0] and i < self.errors[1]:
                self.network, self.errors = candidate, (e, i)
                return

    def selected(self) -> Iterator[Stage]:
        """Each step in turn. The extra pruning near the target belongs to the growth before it."""
        steps, target = self.settings["steps"], self.settings["target_error"]
        while target < max(self.errors) < math.inf and self.step < steps:
            if self._prune():
                self.step += 1
                yield self.stage
                if self.step == steps:
                    return
            self._grow()
            self.step += 1
            if min(self.errors) < target:
                self._prune()
            yield self.stage

    def unselected(self, nodes: int) -> Iterator[Stage]:
        """Growth to that size, with every addition accepted."""
        while self.network.nodes < nodes:
            self.network = self.network.grown(self.rng, self.settings)
            self.step, self.errors = self.step + 1, self._score(self.network, math.inf)
            yield self.stage
