"""Prune and grow a network, keeping only the changes that its selection errors favour."""

import math
from collections.abc import Callable, Iterator
from operator import le, lt
from typing import NamedTuple

import numpy as np

from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne.channels import channels, inputs
from brainless_engine.systems.pdne.evaluation import Errors, Evaluator, radius
from brainless_engine.systems.pdne.kinds import EVERY, start_members
from brainless_engine.systems.pdne.network import Network


class Stage(NamedTuple):
    """The state of an evolution after some step."""

    step: int
    network: Network
    errors: Errors  # on the selection set, rounded as they were compared
    evaluations: int  # networks tried so far, including those rejected without being scored


def starting_network(rng: np.random.Generator, settings: Settings) -> Network:
    """Draw random networks until one has a cycle, and scale it to the plan's spectral radius."""
    nodes, low, found = settings["start_nodes"], settings["start_weight_low"], 0.0
    while not found > 0:
        exists = (rng.random((nodes, nodes)) < settings["start_degree"] / nodes) & ~np.eye(nodes, dtype=bool)
        weights = np.where(exists, low + (1 - low) * rng.random((nodes, nodes)), 0.0)
        found = radius(weights)
    gain = settings["gain_low"] + (settings["gain_high"] - settings["gain_low"]) * rng.random(nodes)
    driven, readout = (
        np.array([rng.permutation(nodes) < start_members(settings) for _ in names(settings)])
        for names in (inputs, channels)
    )
    return Network(weights * (settings["radius"] / found), gain, driven, readout)


def _futile(grown: Network, every: bool) -> bool:
    """Whether a new last node cannot help, because it gets no input or cannot reach `every` readout, or else any."""
    silent = not (any(grown.driven[:, -1].tolist()) or grown.weights[-1].any())
    return silent or not ((all if every else any)(grown.readout[:, -1].tolist()) or grown.weights[:, -1].any())


class Evolution:
    """One network that is pruned and grown step by step."""

    def __init__(self, start: Network, evaluator: Evaluator, rng: np.random.Generator, settings: Settings) -> None:
        self.evaluator, self.rng, self.settings = evaluator, rng, settings
        self.step, self.evaluations, self._every = 0, 1, settings["judge"] == EVERY
        self._keep(start, self._score(start))

    @property
    def stage(self) -> Stage:
        return Stage(self.step, self.network, self.errors, self.evaluations)

    def _keep(self, network: Network, errors: Errors) -> None:
        """Make this the current network, and forget which removals were tried on the one before."""
        self.network, self.errors = network, errors
        self._needed: set[int] = set()  # nodes whose removal from this network has been tried and rejected
        # A candidate with an error above its limit is sure to be rejected, whatever rounding could save.
        rounding = 1 / 10 ** self.settings["decimals"]
        self._limits = tuple((each if self._every else math.fsum(errors)) + rounding for each in errors)

    def _score(self, candidate: Network, limits: float | Errors = math.inf) -> Errors:
        """Return a candidate's rounded selection errors. Scoring stops early at an error above its limit."""
        return tuple(round(each, self.settings["decimals"]) for each in self.evaluator.errors(candidate, limits))

    def _try(self, candidate: Network, better: Callable[[float, float], bool]) -> bool:
        """Keep a candidate if its errors, or their mean, are `better` than the present ones. Return whether it is."""
        errors = self._score(candidate, self._limits)
        kept = all(map(better, errors, self.errors)) if self._every else better(*map(math.fsum, (errors, self.errors)))
        if kept:
            self._keep(candidate, errors)
        return kept

    def _prune(self) -> bool:
        """Try removing random nodes, and keep each removal that raises no error. Return whether any was kept."""
        before = self.network.nodes
        for _ in range(round(self.settings["prune_share"] * before)):
            self.evaluations += 1
            if (node := int(self.rng.random() * self.network.nodes)) in self._needed:
                continue
            self._needed.add(node)
            self._try(self.network.without(node), le)
        return self.network.nodes < before

    def _grow(self) -> None:
        """Try adding a random node, until one lowers the errors or the attempts run out."""
        for _ in range(self.settings["grow_attempts"]):
            self.evaluations += 1
            candidate = self.network.grown(self.rng, self.settings)
            if not _futile(candidate, self._every) and self._try(candidate, lt):
                return

    def selected(self) -> Iterator[Stage]:
        """Evolve until the target error or the last step, and yield the stage after each step.

        The extra pruning near the target counts as part of the growth step before it.
        """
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
        """Grow to that many nodes, accepting every addition, and yield the stage after each."""
        while self.network.nodes < nodes:
            grown = self.network.grown(self.rng, self.settings)
            self._keep(grown, self._score(grown))
            self.step, self.evaluations = self.step + 1, self.evaluations + 1
            yield self.stage
