"""SORN against the plain reference, its declared choices, and its place beside Falandays."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from brainless_engine.plan.expand import resolve
from brainless_engine.systems.closed_loop.models import MODELS
from brainless_engine.systems.closed_loop.tasks import TASKS
from brainless_engine.systems.registry import SYSTEMS
from tests.engine.systems import reference
from tests.engine.systems.direct import plan_of


def replayed(task="tracking", **settings):
    plan = plan_of(task, model="sorn", **({"ticks": 400} if task != "delayed_cue" else {}), **settings)
    return plan.system.replay(
        plan.cells[0], {"block": 1, "trial": 2, "ticks": 1}, plan.seeds, {}, lambda share: None
    ), plan


@pytest.mark.parametrize("task", ["tracking", "pong", "cartpole", "delayed_cue"])
@pytest.mark.parametrize("weights", [True, False])
@pytest.mark.parametrize("targets", [True, False])
def test_every_spike_weight_and_threshold(task, weights, targets):
    arrays, plan = replayed(task, adapt_weights=weights, adapt_targets=targets, scale=0.7)
    score, _ = reference.trial(task, plan.cells[0].values, *plan.seeds, 1, 2, course := [])
    assert arrays["groups"].tolist() == ["excitatory"] * 53 + ["inhibitory"] * 11
    assert 0 < arrays["spikes"][:, :53].mean() < 1
    assert arrays["spikes"][:, 53:].any()
    np.testing.assert_array_equal(arrays["spikes"], [state.spikes for state in course[1:]])
    for name in ("weights", "targets"):
        np.testing.assert_array_equal(arrays[name], [getattr(course[frame], name) for frame in arrays["sample_frames"]])
    assert arrays["raw"] == pytest.approx(score, abs=1e-12)


def row_sums(arrays, sample):
    return np.bincount(arrays["synapses"][:, 0], arrays["weights"][sample])


def test_scale_0_has_no_transmission_or_learning_but_keeps_its_inhibition():
    arrays, _ = replayed(scale=0)
    assert not arrays["weights"].any()
    assert arrays["spikes"][:, 53:].any()
    np.testing.assert_array_equal(arrays["targets"][0], replayed()[0]["targets"][0])


def test_initial_scale_leaves_the_maintained_sum_alone_even_without_stdp():
    arrays, _ = replayed(scale=0.5, initial_scale=3, stdp_rate=0)
    np.testing.assert_allclose(row_sums(arrays, 0), 1.5)
    np.testing.assert_allclose(row_sums(arrays, 1), 0.5)
    np.testing.assert_allclose(row_sums(replayed(scale=0.5, initial_scale=3, adapt_weights=False)[0], -1), 1.5)


def test_a_pruned_synapse_never_returns():
    gone = replayed(stdp_rate=0.05)[0]["weights"] == 0
    assert gone.any()
    np.testing.assert_array_equal(gone, np.logical_or.accumulate(gone))


def test_threshold_range_holds_the_weights():
    (usual, _), (wide, _) = replayed(), replayed(threshold_range=2)
    np.testing.assert_array_equal(wide["targets"][0], 4 * usual["targets"][0])
    np.testing.assert_array_equal(wide["weights"][0], usual["weights"][0])


@pytest.mark.parametrize(("nodes", "links"), [(64, 6), (200, 20)])
def test_models_side_by_side_have_like_ports_and_the_same_worlds(nodes, links):
    models = {name: {"nodes": nodes} for name in ("falandays", "sorn")}
    plan = resolve({"name": "t", "models": models, "tasks": {"pong": {}}, "contrasts": {"c": "sorn - falandays"}})
    first, second = (plan.system.construction(cell, 3, 2, plan.seeds) for cell in plan.cells)
    assert list(first.links.values()) == list(second.links.values()) == [[links]] * len(first.links)
    np.testing.assert_array_equal(first.parts["worlds"], second.parts["worlds"])


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda system: system.name)
def test_a_name_means_one_type_and_range_throughout_a_system(system):
    declared = [parameter for kind in (system.models | system.tasks).values() for parameter in kind.parameters]
    for one, other in combinations(declared, 2):
        assert one.name != other.name or one.allowed == other.allowed, one.name


def test_a_preset_reaches_one_model_only_unless_it_is_the_size():
    models = Counter(parameter.name for model in MODELS.values() for parameter in model.parameters)
    assert {models[name] for task in TASKS.values() for name in task.preset if name != "nodes"} == {1}
