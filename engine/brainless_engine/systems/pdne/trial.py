"""One trial: a starting network, the course that each arm takes from it, and what is measured at the end."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from brainless_engine.systems.base import Arrays, Column
from brainless_engine.systems.parameters import Settings
from brainless_engine.systems.pdne import structure
from brainless_engine.systems.pdne.evaluation import Evaluator, Fit
from brainless_engine.systems.pdne.evolution import Evolution, Stage, starting_network
from brainless_engine.systems.pdne.kinds import EVOLVED, FLOWS, ROLES, UNEXPOSED, UNSELECTED, arrow, expected_signs
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.wilson_cowan import Signals, signals
from brainless_engine.systems.seeds import Seeds

UNSCORED = "the network has no finite error: its ridge is too small to solve for the readout, or a target is constant"
ROLE_NAMES = dict(zip(ROLES, ("E-specific", "I-specific", "shared", "peripheral"), strict=True))
_OUTCOMES = {
    "raw": "zero-shot error, the mean of both channels; lower is better",
    "zero_shot_e": "zero-shot error of E",
    "zero_shot_i": "zero-shot error of I",
    "selection_error": "error on the selection set, the mean of both channels",
    "selection_e": "selection error of E",
    "selection_i": "selection error of I",
    "nodes": "nodes of the final network",
    "edges": "edges of the final network",
    "density": "edges over the square of the nodes",
    **{f"share_{role}": f"share of the nodes that are {name}" for role, name in ROLE_NAMES.items()},
    "gain": "mean gain of the nodes",
    "sign_agreement": "agreement with the circuit's signs, from -1 to 1; a missing entry counts 0",
    "sign_chance": "mean agreement when the E and I labels are permuted",
    "sign_excess": "agreement less its chance level",
}
# A network can lack these, so they are no outcomes. The structure table averages them and counts the missing.
SOMETIMES = {
    **{flow: f"mean weight of the edges that carry {arrow(flow)}" for flow in FLOWS},
    **{f"gain_{role}": f"mean gain of the {name} nodes" for role, name in ROLE_NAMES.items()},
}
COLUMNS = (
    *(Column(name, float, help, outcome=True) for name, help in _OUTCOMES.items()),
    *(Column(name, float, f"The {help}; empty with none") for name, help in SOMETIMES.items()),
    Column("chance_exact", int, "1 if sign_chance counts every labelling, 0 if it draws a sample"),
    Column("steps", int, "Steps taken"),
    Column("evaluations", int, "Networks tried on the way"),
    Column("network", bytes, "The final network, as JSON"),
    Column("history", bytes, "Its size and selection errors after each step, as JSON"),
)

Watch = Callable[[str, float, Sequence[Stage]], None]  # is told the arm, the share done and the stages so far


def streams(arm: str, block: int, trial: int) -> dict[str, tuple[str | int, ...]]:
    own = "pdne", arm, block, trial
    return {"start": ("pdne", block), "evolution": own, "labels": own}


def history(stages: Sequence[Stage]) -> dict[str, list[Any]]:
    rows = [(each.step, each.network.nodes, each.network.edges, *each.errors) for each in stages]
    names = "step", "nodes", "edges", "selection_e", "selection_i"
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def predict(network: Network, stimuli: str, settings: Settings) -> tuple[Signals, Fit]:
    """Any set of stimuli with their true responses, and the network's prediction of them."""
    scored = signals(stimuli, settings)
    return scored, Evaluator(signals(settings["train"], settings), scored, settings).fit(network)


class Trial:
    """Its arms share a starting network, and the unselected one grows to the size of the evolved one."""

    def __init__(self, settings: Settings, block: int, trial: int, seeds: Seeds, watch: Watch) -> None:
        self._settings, self._place, self._seeds, self._watch = settings, (block, trial), seeds, watch
        self._courses: dict[str, list[Stage]] = {}

    def _rng(self, stream: str, arm: str) -> np.random.Generator:
        return self._seeds.generator(stream, streams(arm, *self._place)[stream])

    def _evaluator(self, settings: Settings) -> Evaluator:
        return Evaluator(signals(settings["train"], settings), signals(settings["select"], settings), settings)

    def course(self, arm: str) -> list[Stage]:
        if arm not in self._courses:
            settings = {**self._settings, "arm": arm}
            start = starting_network(self._rng("start", arm), settings)
            evolution = Evolution(start, self._evaluator(settings), self._rng("evolution", arm), settings)
            stages, steps = [evolution.stage], settings["steps"]
            if arm == UNSELECTED:
                stages += evolution.unselected(self.course(EVOLVED)[-1].network.nodes)
            elif arm != UNEXPOSED:
                for stage in evolution.selected():
                    self._watch(arm, stages[-1].step / steps, stages)
                    stages.append(stage)
                self._watch(arm, 1.0, stages)
            self._courses[arm] = stages
        return self._courses[arm]

    def row(self, arm: str) -> dict[str, Any]:
        settings, stages = {**self._settings, "arm": arm}, self.course(arm)
        steps, network, selection, evaluations = stages[-1]
        _, fit = predict(network, settings["zero_shot"], settings)
        if not math.isfinite(sum(fit.errors) + sum(selection)):
            return {"error": UNSCORED}
        roles, expected = structure.roles_of(fit.weights, settings["role_threshold"]), expected_signs(settings)
        matrix = structure.population_matrix(network.weights, roles)
        agreement = structure.agreement(matrix, expected)
        chance = structure.chance(network.weights, roles, expected, settings["permutations"], self._rng("labels", arm))
        return matrix | {
            **dict(zip(("raw", "zero_shot_e", "zero_shot_i"), _with_mean(*fit.errors), strict=True)),
            **dict(zip(("selection_error", "selection_e", "selection_i"), _with_mean(*selection), strict=True)),
            "nodes": network.nodes,
            "edges": network.edges,
            "density": network.edges / network.nodes**2,
            **{f"share_{role}": structure.mean(roles == index) for index, role in enumerate(ROLES)},
            "gain": structure.mean(network.gain),
            **{f"gain_{role}": structure.mean(network.gain[roles == index]) for index, role in enumerate(ROLES)},
            "sign_agreement": agreement,
            "sign_chance": chance.level,
            "sign_excess": agreement - chance.level,
            "chance_exact": int(chance.exact),
            "steps": steps,
            "evaluations": evaluations,
            "network": network.encode(),
            "history": json.dumps(history(stages), separators=(",", ":")).encode(),
            "error": "",
        }

    def trace(self, arm: str) -> Arrays:
        """The final network with its zero-shot predictions, and its structure after every step."""
        settings, stages = {**self._settings, "arm": arm}, self.course(arm)
        network, threshold = stages[-1].network, settings["role_threshold"]
        scored, final = predict(network, settings["zero_shot"], settings)
        evaluator = self._evaluator(settings)
        fits = [evaluator.fit(stage.network) for stage in stages]
        roles = [structure.roles_of(fit.weights, threshold) for fit in fits]
        matrices: list[Mapping[str, float]] = [
            structure.population_matrix(stage.network.weights, own) for stage, own in zip(stages, roles, strict=True)
        ]
        arrays = history(stages) | {
            **network._asdict(),
            "raw": self.row(arm).get("raw", math.nan),
            "readout_weights": final.weights,
            "role": np.array(ROLES)[roles[-1]],
            "stimuli": scored.stimuli,
            "targets": scored.targets,
            "predicted": final.predicted,
            "role_counts": [np.bincount(own, minlength=len(ROLES)) for own in roles],
            **{flow: [matrix[flow] for matrix in matrices] for flow in FLOWS},
            "example_targets": signals(settings["select"], settings).targets[0],
            "example_predicted": [fit.predicted[0] for fit in fits],
        }
        return {name: np.asarray(values) for name, values in arrays.items()}


def _with_mean(e: float, i: float) -> tuple[float, float, float]:
    return (e + i) / 2, e, i
