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
from brainless_engine.systems.pdne.channels import channels, inputs, role_names
from brainless_engine.systems.pdne.evaluation import Errors, Evaluator
from brainless_engine.systems.pdne.evolution import Evolution, Stage, starting_network
from brainless_engine.systems.pdne.kinds import EVOLVED, UNEXPOSED, UNSELECTED, conventions
from brainless_engine.systems.pdne.targets import Targets
from brainless_engine.systems.seeds import Seeds

UNSCORED = "the network has no finite error: its ridge is too small to solve for the readout, or a target is constant"

Watch = Callable[[str, float, Sequence[Stage]], None]  # is told the arm, the share done and the stages so far


def streams(arm: str, block: int, trial: int) -> dict[str, tuple[str | int, ...]]:
    """Return the keys of a trial's random streams. All arms and trials of a block share the starting network."""
    own = "pdne", arm, block, trial
    return {"start": ("pdne", block), "evolution": own, "labels": own}


def history(stages: Sequence[Stage], settings: Settings) -> dict[str, list[Any]]:
    """Return the size and the selection errors at each stage, as columns."""
    rows = [(each.step, each.network.nodes, each.network.edges, *each.errors) for each in stages]
    names = "step", "nodes", "edges", *(f"selection_{name}" for name in channels(settings))
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def evaluator(targets: Targets, scored: str, arm: str) -> Evaluator:
    """Make the evaluator that fits an arm's readouts on the training set, and scores them on the named set."""
    return Evaluator(targets.of_arm("train", arm), targets.of_arm(scored, arm), targets.settings)


class TrialArms:
    """Runs the arms of one trial. They share a starting network, and the unselected one grows to the evolved size."""

    def __init__(self, targets: Targets, block: int, trial: int, seeds: Seeds, watch: Watch) -> None:
        self._targets, self._settings = targets, targets.settings
        self._block_and_trial, self._seeds, self._watch = (block, trial), seeds, watch
        self._stages: dict[str, list[Stage]] = {}

    def _rng(self, stream: str, arm: str) -> np.random.Generator:
        return self._seeds.generator(stream, streams(arm, *self._block_and_trial)[stream])

    def stages(self, arm: str) -> list[Stage]:
        """Run an arm, unless it has been run already, and return its stages from the start on."""
        if arm not in self._stages:
            settings = {**self._settings, "arm": arm}
            start = starting_network(self._rng("start", arm), settings)
            scorer = evaluator(self._targets, "select", arm)
            evolution = Evolution(start, scorer, self._rng("evolution", arm), settings)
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
        fit, names = (
            evaluator(self._targets, "zero_shot", arm).fit(network, settings["error_cap"]),
            role_names(settings),
        )
        if not math.isfinite(sum(fit.errors) + sum(selection)):
            return {"error": UNSCORED}
        roles, signs = structure.roles_of(fit.weights, settings["role_threshold"]), dict[str, Any]()
        for convention in conventions(settings):
            signs |= structure.sign_statistics(
                convention, network.weights, fit.weights, settings, self._rng("labels", arm)
            )
        return signs | {
            **_error_columns(fit.errors, "raw", "zero_shot", settings),
            **_error_columns(selection, "selection_error", "selection", settings),
            "nodes": network.nodes,
            "edges": network.edges,
            "density": network.edges / network.nodes**2,
            **{f"share_{role}": structure.mean(roles == index) for index, role in enumerate(names)},
            "gain": structure.mean(network.gain),
            **{f"gain_{role}": structure.mean(network.gain[roles == index]) for index, role in enumerate(names)},
            "steps": steps,
            "evaluations": evaluations,
            "network": network.encode(),
            "history": json.dumps(history(stages, settings), separators=(",", ":")).encode(),
            "error": "",
        }

    def trace(self, arm: str) -> Arrays:
        """Return a replay's arrays: the final network, its zero-shot predictions, and the structure at each step."""
        settings, stages = {**self._settings, "arm": arm}, self.stages(arm)
        network, threshold = stages[-1].network, settings["role_threshold"]
        scored, names = self._targets.of_arm("zero_shot", arm), list(role_names(settings))
        final, scorer = evaluator(self._targets, "zero_shot", arm).fit(network), evaluator(self._targets, "select", arm)
        # Only the first stimulus's predictions are kept, since long recordings would fill the memory.
        fits = [(fit := scorer.fit(stage.network))._replace(predicted=fit.predicted[0].copy()) for stage in stages]
        several = len(inputs(settings)) > 1  # with one input, no array has an axis for it
        roles = [structure.roles_of(fit.weights, threshold) for fit in fits]
        entries = defaultdict(list)
        for stage, fit in zip(stages, fits, strict=True):
            for convention in conventions(settings):
                for name, entry in structure.entries(convention, stage.network.weights, fit.weights, settings).items():
                    entries[name].append(entry)
        arrays = history(stages, settings) | {
            **network._asdict(),
            "driven": network.driven if several else network.driven[0],
            "inputs": inputs(settings),
            "channels": channels(settings),
            "raw": self.row(arm).get("raw", math.nan),
            "readout_weights": final.weights,
            "role": np.array(names)[roles[-1]],
            "stimuli": scored.stimuli if several else scored.stimuli[:, 0],
            "targets": scored.targets,
            "predicted": final.predicted,
            "role_counts": [np.bincount(own, minlength=len(names)) for own in roles],
            **entries,
            "example_targets": self._targets.of_arm("select", arm).targets[0],
            "example_predicted": [fit.predicted for fit in fits],
        }
        return {name: np.asarray(values) for name, values in arrays.items()}


def _error_columns(errors: Errors, mean: str, prefix: str, settings: Settings) -> dict[str, float]:
    """Name the channels' mean error and each channel's own as a row's columns."""
    each = {f"{prefix}_{name}": error for name, error in zip(channels(settings), errors, strict=True)}
    return {mean: math.fsum(errors) / len(errors)} | each
