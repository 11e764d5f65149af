"""Experiments on a run's final networks: other stimuli, and lesions. They are made when a view asks for them."""

from functools import cached_property

import numpy as np

from brainless_engine.errors import BrainlessError
from brainless_engine.kernels.lanes import Floats, Mask
from brainless_engine.systems.analyses import Evidence
from brainless_engine.systems.base import Cell
from brainless_engine.systems.pdne.channels import role_names
from brainless_engine.systems.pdne.controls import targets_in
from brainless_engine.systems.pdne.evaluation import Evaluator, means
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.signals import Signals
from brainless_engine.systems.pdne.structure import Roles, roles_of
from brainless_engine.systems.pdne.targets import PROBES
from brainless_engine.systems.pdne.trial import evaluator

# So that a view comes at once, it takes the first runs only, and fewer of them if the stimuli are long.
MOST_RUNS, FEWEST_RUNS, MOST_TICKS = 50, 10, 250_000


def silenced(network: Network, nodes: Mask) -> Network:
    """Hold these nodes at 0. Removing them would change the spectral radius, and so rescale every other weight."""
    return network._replace(gain=np.where(nodes, 0.0, network.gain))


class Experiments:
    """Runs the final networks of one cell again."""

    def __init__(self, evidence: Evidence, cell: Cell) -> None:
        self._evidence, self._cell = evidence, cell
        self.targets, self._arm = targets_in(evidence, cell), cell.settings["arm"]
        self._zero_shot = evaluator(self.targets, "zero_shot", self._arm)

    @cached_property
    def networks(self) -> list[Network]:
        """The network of the first trial of each of the first runs. A failed one is an error, as it has none."""
        ticks = sum(self.targets.true(name).targets[:, 0].size for name in ("train", "zero_shot"))
        rows, count = self._evidence.rows(self._cell), max(FEWEST_RUNS, min(MOST_RUNS, MOST_TICKS // ticks))
        for block, error in zip(self._evidence.blocks, rows["error"][:count, 0], strict=False):
            if error:
                raise BrainlessError(f"block {block} failed: {error}. Ask for the complete blocks to see the others")
        return [Network.decode(each) for each in rows["network"][:count, 0]]

    def roles(self, network: Network) -> Roles:
        return roles_of(self._zero_shot.fit(network).weights, self._cell.settings["role_threshold"])

    def probed(self) -> Floats:
        """Return the errors on the probes as [run, probe, channel], with no cap."""
        scorer = evaluator(self.targets, PROBES, self._arm)
        return np.array([scorer.stimulus_errors(scorer.fit(network).predicted) for network in self.networks])

    def lesioned(self, refit: bool) -> Floats:
        """Return what lesions multiply the zero-shot error by, as [run, role, lesion, channel].

        The first lesion silences a role's nodes, and the second as many nodes drawn at random. Both are NaN where no
        node has the role. With `refit`, the readouts are fitted again on the nodes that are left.
        """
        roles, found = role_names(self._cell.settings), []
        for block, network in zip(self._evidence.blocks, self.networks, strict=False):
            own, kept = self.roles(network), None if refit else self._zero_shot.fit(network).weights
            before = self._errors(network, kept)
            rng = self._evidence.seeds.generator("lesion", ("pdne", block))
            ratios = np.full((len(roles), 2, len(before)), np.nan)
            for role in np.unique(own):
                for lesion, nodes in enumerate([own == role, rng.permutation(own == role)]):
                    ratios[role, lesion] = self._errors(silenced(network, nodes), kept) / before
            found.append(ratios)
        return np.array(found)

    def _errors(self, network: Network, readout_weights: Floats | None) -> Floats:
        """Return each channel's zero-shot error with no cap, using these readout weights or else fitting new ones."""
        if readout_weights is None:
            return np.array(self._zero_shot.errors(network))
        return means(self._zero_shot.stimulus_errors(readout_weights @ self._zero_shot.activity(network)).T)

    def on_stimulus(self, text: str) -> tuple[Evaluator, Signals, str]:
        """Return an evaluator for the stimulus that a user names, its signals, and the set that has it, if any."""
        signals, origin = self.targets.find(text, self._arm)
        return Evaluator(self.targets.of_arm("train", self._arm), signals, self._cell.settings), signals, origin
