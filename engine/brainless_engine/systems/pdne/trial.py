"""One trial: a starting network, how each arm changes it, and what is measured at the end."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from brainless_engine.systems.base import Arrays
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne import structure
from brainless_engine.systems.pdne.evaluation import Evaluator, Fit
from brainless_engine.systems.pdne.evolution import Evolution, Stage, starting_network
from brainless_engine.systems.pdne.kinds import EVOLVED, ROLES, UNEXPOSED, UNSELECTED, conventions
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.wilson_cowan import Signals, signals
from brainless_engine.systems.seeds import Seeds

UNSCORED = "the network has no finite error: its ridge is too small to solve for the readout, or a target is constant"

Watch = Callable[[str, float, Sequence[Stage]], None]  # is told the arm, the share done and the stages so far


def streams(arm: str, block: int, trial: int) -> dict[str, tuple[str | int, ...]]:
    """Return the keys of a trial's random streams. All arms and trials of a block share the starting network."""
    own = "pdne", arm, block, trial
    return {"start": ("pdne", block), "evolution": own, "labels": own}


def history(stages: Sequence[Stage]) -> dict[str, list[Any]]:
    """Return the size and the selection errors at each stage, as columns."""
    rows = [(each.step, each.network.nodes, each.network.edges, *each.errors) for each in stages]
    names = "step", "nodes", "edges", "selection_e", "selection_i"
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def predict(network: Network, stimuli: str, settings: Settings, cap: float = 0) -> tuple[Signals, Fit]:
    """Fit a network's readout on the training set. Return `stimuli` with their targets, and the fit's predictions."""
    scored = signals(stimuli, settings)
    return scored, Evaluator(signals(settings["train"], settings), scored, settings).fit(network, cap)


class Trial:
    """Runs the arms of one trial. They share a starting network, and the unselected one grows to the evolved size."""

    def __init__(self, settings: Settings, block: int, trial: int, seeds: Seeds, watch: Watch) -> None:
        self._settings, self._block_and_trial, self._seeds, self._watch = settings, (block, trial), seeds, watch
        self._stages: dict[str, list[Stage]] = {}

    def _rng(self, stream: str, arm: str) -> np.random.Generator:
        return self._seeds.generator(stream, streams(arm, *self._block_and_trial)[stream])

    def _evaluator(self, settings: Settings) -> Evaluator:
        return Evaluator(signals(settings["train"], settings), signals(settings["select"], settings), settings)

    def stages(self, arm: str) -> list[Stage]:
        """Run an arm, unless it has been run already, and return its stages from the start on."""
        if arm not in self._stages:
            settings = {**self._settings, "arm": arm}
            start = starting_network(self._rng("start", arm), settings)
            evolution = Evolution(start, self._evaluator(settings), self._rng("evolution", arm), settings)
            stages, steps = [evolution.stage], settings["steps"]
            if arm == UNSELECTED:
                stages += evolution.unselected(self.stages(EVOLVED)[-1].network.nodes)
            elif arm != UNEXPOSED:
                for stage in evolution.selected():
                    self._watch(arm, stages[-1].step / steps, stages)
                    stages.append(stage)
                self._watch(arm, 1.0, stages)
            self._stages[arm] = stages
        return self._stages[arm]

    def row(self, arm: str) -> dict[str, Any]:
        """Measure an arm's final network, and return its trial row."""
        settings, stages = {**self._settings, "arm": arm}, self.stages(arm)
        steps, network, selection, evaluations = stages[-1]
        _, fit = predict(network, settings["zero_shot"], settings, settings["error_cap"])
        if not math.isfinite(sum(fit.errors) + sum(selection)):
            return {"error": UNSCORED}
        roles, signs = structure.roles_of(fit.weights, settings["role_threshold"]), dict[str, Any]()
        for convention in conventions(settings):
            signs |= structure.sign_statistics(
                convention, network.weights, fit.weights, settings, self._rng("labels", arm)
            )
        return signs | {
            **dict(zip(("raw", "zero_shot_e", "zero_shot_i"), _with_mean(*fit.errors), strict=True)),
            **dict(zip(("selection_error", "selection_e", "selection_i"), _with_mean(*selection), strict=True)),
            "nodes": network.nodes,
            "edges": network.edges,
            "density": network.edges / network.nodes**2,
            **{f"share_{role}": structure.mean(roles == index) for index, role in enumerate(ROLES)},
            "gain": structure.mean(network.gain),
            **{f"gain_{role}": structure.mean(network.gain[roles == index]) for index, role in enumerate(ROLES)},
            "steps": steps,
            "evaluations": evaluations,
            "network": network.encode(),
            "history": json.dumps(history(stages), separators=(",", ":")).encode(),
            "error": "",
        }

    def trace(self, arm: str) -> Arrays:
        """Return a replay's arrays: the final network, its zero-shot predictions, and the structure at each step."""
        settings, stages = {**self._settings, "arm": arm}, self.stages(arm)
        network, threshold = stages[-1].network, settings["role_threshold"]
        scored, final = predict(network, settings["zero_shot"], settings)
        evaluator = self._evaluator(settings)
        fits = [evaluator.fit(stage.network) for stage in stages]
        roles = [structure.roles_of(fit.weights, threshold) for fit in fits]
        entries = defaultdict(list)
        for stage, fit, own in zip(stages, fits, roles, strict=True):
            for convention in conventions(settings):
                for name, entry in structure.entries(convention, stage.network.weights, fit.weights, own).items():
                    entries[name].append(entry)
        arrays = history(stages) | {
            **network._asdict(),
            "raw": self.row(arm).get("raw", math.nan),
            "readout_weights": final.weights,
            "role": np.array(ROLES)[roles[-1]],
            "stimuli": scored.stimuli,
            "targets": scored.targets,
            "predicted": final.predicted,
            "role_counts": [np.bincount(own, minlength=len(ROLES)) for own in roles],
            **entries,
            "example_targets": signals(settings["select"], settings).targets[0],
            "example_predicted": [fit.predicted[0] for fit in fits],
        }
        return {name: np.asarray(values) for name, values in arrays.items()}


def _with_mean(e: float, i: float) -> tuple[float, float, float]:
    """Return the mean of the two channels' errors, and then each of them."""
    return (e + i) / 2, e, i
