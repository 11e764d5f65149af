"""A plug-in's own measure, and the built-in measures of a plug-in's model."""

import re
from pathlib import Path

import numpy as np
import pytest

from brainless_engine.plan.expand import resolve
from brainless_engine.plan.faults import PlanError
from brainless_engine.plugins import PluginError, load
from brainless_engine.systems.closed_loop.measures import NAMED
from tests.engine.plugins import tutorial
from tests.engine.systems.closed_loop import plain_measures, test_insides
from tests.engine.systems.closed_loop.test_measures import close, replayed
from tests.engine.systems.direct import plan_of, rows

(SYNCHRONY,) = re.findall(
    r"```python\n(import numpy.*?)```", (Path(__file__).parents[3] / "docs" / "measures.md").read_text(), re.DOTALL
)


def loaded(tmp_path, text):
    (tmp_path / "mine.py").write_text(text)
    return load(tmp_path / "mine.py")


def measuring(*names, model="falandays"):
    tables = {"models": {model: {}}, "tasks": {"tracking": {"ticks": 200, "warmup": 50}}}
    return resolve({"name": "x", "measures": list(names), "sweep": {"input_gain": [1, 0]}, **tables})


class Hebb(test_insides.Falandays):
    def __init__(self, wiring, settings):
        super().__init__(wiring, settings)
        self.target = 2 * self.target

    def fire(self, sensory, previous):
        return 1.0 * (self.level(sensory, previous) >= self.target)

    def advance(self, sensory, previous, spikes):
        self.membrane = self.level(sensory, previous) * (1 - spikes)
        error = abs(self.membrane - self.target)
        self.weights += 0.01 * self.mask * spikes[:, None] * (previous - self.weights)
        self.target = self.target + 0.01 * (spikes - 0.1)
        return error


def test_a_plugins_model_has_every_measure_and_keeps_its_score(tmp_path):
    loaded(tmp_path, tutorial.MODEL)
    bare = plan_of("memory_capacity", model="hebb", scale=0.4, **test_insides.SHORT)
    plan = bare.measuring(NAMED)
    found, (cell,) = rows(plan, range(1), 2), plan.cells
    arrays, weights = replayed(plan, cell, 0, 0, found), np.zeros((30, 30))
    spikes, weights[tuple(arrays["synapses"].T)] = arrays["spikes"][20:], arrays["weights"][-1]
    expected = plain_measures.of_spikes(spikes) | {
        "transfer_entropy": plain_measures.transfer_entropy(spikes, arrays["synapses"]),
        "spectral_radius": abs(np.linalg.eigvals(weights)).max(),
        **dict(zip(test_insides.NAMES, test_insides.plainly(Hebb, plan, cell), strict=True)),
    }
    assert expected["causal_branching"] > 0
    assert {name: found[name][0, 0, 0] for name in NAMED} == close(expected)
    assert found["raw"][0, 0, 0] == arrays["raw"] > 0


def test_the_manuals_measure_is_that_of_a_replay_and_may_be_undefined(tmp_path):
    assert loaded(tmp_path, SYNCHRONY) == ("synchrony",)
    plan = measuring("synchrony")
    found = rows(plan, range(1), 4)
    spikes = replayed(plan, plan.cells[0], 0, 3, found)["spikes"][50:]
    assert found["synchrony"][0, 0, 3] == pytest.approx(spikes.mean(axis=1).var() / spikes.var(axis=0).mean())
    assert np.isnan(found["synchrony"][0, 1]).all()
    assert plan.columns["synchrony"].outcome


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("compute=lambda trial: trial.spikes.mean(axis=0)", "line 2: mine must return one number"),
        ("compute=lambda trial: trial.spike", "line 2: AttributeError"),
        ("compute=lambda trial: trial.weights.fill(0)", "read-only"),
        ("compute=lambda trial: 2, high=1", "mine gave 2, outside"),
        ("compute=lambda trial: 0, low=1, high=1", "low must be below high"),
        ("compute=lambda trial: 0, source='tally'", "cannot set source"),
        ("jump=1", "compute must be a function"),
    ],
)
def test_a_mistake_in_a_measure_is_named(tmp_path, fields, message):
    text = f"from brainless_engine.plugins import Measure\nMINE = Measure(name='mine', help='x', {fields})"
    with pytest.raises(PluginError, match=message):
        loaded(tmp_path, text) and rows(measuring("mine"), range(1), 4)


def test_a_model_with_no_membrane_has_no_target_error(tmp_path):
    model = "MINE = Model(name='mine', help='x', step=lambda net, sensory, previous, spikes: None)"
    loaded(tmp_path, f"from brainless_engine.plugins import Model\n{model}")
    with pytest.raises(PlanError, match="no cell has a network with what target_error needs"):
        measuring("target_error", model="mine")
