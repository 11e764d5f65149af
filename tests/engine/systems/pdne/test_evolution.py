import json
from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from brainless_engine.systems.pdne import structure
from brainless_engine.systems.pdne.channels import expected_signs
from brainless_engine.systems.pdne.evaluation import Evaluator
from brainless_engine.systems.pdne.evolution import Evolution, starting_network
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.trial import UNSCORED
from tests.engine.systems.pdne import plainly
from tests.engine.systems.pdne.plainly import DEFAULTS, FLOWS, predict, signals
from tests.engine.systems.pdne.synthetic import flipped, statistics

SIGNS = expected_signs(DEFAULTS)


def start(seed=0):
    return starting_network(np.random.default_rng(seed), DEFAULTS)


def planned(*overrides):
    return PlanFile.open("pdne-memory", overrides).plan()


def rows_of(plan, cells, blocks=(0,)):
    return plan.system.run(cells, blocks, plan.trials, plan.seeds, {})


def test_starting_networks():
    networks = [start(seed) for seed in range(60)]
    for network in networks:
        assert abs(np.linalg.eigvals(network.weights)).max() == pytest.approx(0.2)
        assert (network.weights.min(), network.weights.trace()) == (0, 0)
        assert [network.driven.sum(), *network.readout.sum(axis=1)] == [12, 12, 12]
    assert 23 < np.mean([network.edges for network in networks]) < 28  # 24, and a few more for having a cycle


def test_growth_draws_what_the_settings_say():
    rng, before = np.random.default_rng(0), start()
    skewed = DEFAULTS | {"inward_chance": 0.8, "driven_chance": 0.3, "readout_chance": 0.6, "new_weight": 2.0}
    grown = [before.grown(rng, skewed) for _ in range(2000)]
    assert all(map(np.array_equal, grown[0].without(25), before))
    assert {each.edges - before.edges for each in grown} == {1, 2, 3, 4, 5}
    inward, outward = np.array([(each.weights[25, :25], each.weights[:25, 25]) for each in grown]).swapaxes(0, 1)
    assert np.count_nonzero(inward) / np.count_nonzero(inward + outward) == pytest.approx(0.8, abs=0.02)
    assert (inward.min(), inward.max()) == pytest.approx((-2, 2), abs=0.01)
    assert any(each.weights[25, 25] for each in grown)
    means = np.mean([(each.gain[25], each.driven[0, 25], *each.readout[:, 25]) for each in grown], axis=0)
    assert means == pytest.approx([0.505, 0.3, 0.6, 0.6], abs=0.035)


class Scripted:
    """Scores a network by its size alone."""

    def __init__(self, errors):
        self.errors = lambda network, bar: errors(network.nodes)


@pytest.mark.parametrize(
    ("errors", "sizes", "evaluations"),
    [
        (lambda n: (1 / n, 1 / n), [26, 27, 28], 1 + 3 * (5 + 1)),
        (lambda n: (1 / n, n), [25, 25, 25], 1 + 3 * (5 + 26)),  # both errors must agree
        (lambda n: (1 - 1e-9 * n, 1 - 1e-9 * n), [20, 20, 16], 1 + 5 + 26 + 4),  # a tie prunes, and does not grow
        (lambda n: (0.1 / n, 1 / n), [26, 27, 28], 1 + 3 * (5 + 1 + 5) + 1),  # one error under the target
        (lambda n: (0.129 / n, 0.129 / n), [26], 1 + 5 + 1 + 5),  # then both
    ],
)
def test_the_steps_of_an_evolution(errors, sizes, evaluations):
    settings = DEFAULTS | {"steps": 3, "driven_chance": 1, "readout_chance": 1}  # so that every new node has an effect
    evolution = Evolution(start(), Scripted(errors), np.random.default_rng(0), settings)
    stages = list(evolution.selected())
    assert [(stage.step, stage.network.nodes) for stage in stages] == list(enumerate(sizes, 1))
    assert stages[-1].evaluations == evaluations


@pytest.mark.parametrize(("judge", "judged"), [("every", np.array), ("mean", lambda errors: np.array([sum(errors)]))])
def test_the_short_cuts_change_no_decision(judge, judged):
    """Against the rules as they are stated, with every candidate scored in full."""
    scorer = Evaluator(signals(DEFAULTS["train"], DEFAULTS), signals(DEFAULTS["select"], DEFAULTS), DEFAULTS)
    stages = Evolution(
        start(), scorer, np.random.default_rng(1), DEFAULTS | {"target_error": 0, "judge": judge}
    ).selected()
    rng, network = np.random.default_rng(1), start()

    def errors(candidate):
        return judged([round(each, 6) for each in scorer.errors(candidate)])

    for _ in range(30):
        before = network.nodes
        for _ in range(round(0.2 * before)):
            candidate = network.without(int(rng.random() * network.nodes))
            network = candidate if all(errors(candidate) <= errors(network)) else network
        if network.nodes < before:
            assert next(stages).network.encode() == network.encode()
        candidates, bar = (network.grown(rng, DEFAULTS) for _ in range(26)), errors(network)
        network = next((each for each in candidates if all(errors(each) < bar)), network)
        assert next(stages).network.encode() == network.encode()


@pytest.fixture(scope="module")
def short():
    plan = planned("steps=10", "trials=2")
    return plan, rows_of(plan, plan.cells[:3], blocks=(0, 1))


def test_the_arms_share_a_start_and_the_unselected_one_matches_the_evolved_size(short):
    plan, rows = short
    histories = np.reshape([json.loads(each) for each in rows["history"]], (2, 3, 2))  # [block, arm, trial]
    starts = [{(each["edges"][0], each["selection_e"][0]) for each in block.ravel()} for block in histories]
    assert [len(starts[0]), len(starts[1]), len(starts[0] | starts[1])] == [1, 1, 2]
    evolved, unexposed, unselected = rows["nodes"].reshape(2, 3, 2).swapaxes(0, 1)
    assert (unexposed == 25).all()
    assert (unselected == np.maximum(evolved, 25)).all()
    for errors in (each[name] for each in histories[:, 0].ravel() for name in ("selection_e", "selection_i")):
        assert all(after <= before for before, after in pairwise(errors))
        assert errors[-1] < errors[0]
    unrelated = json.loads(rows_of(planned("steps=1"), planned("steps=1").cells[3:])["history"][0])
    assert unrelated["edges"][0] == histories[0, 0, 0]["edges"][0]
    assert unrelated["selection_e"][0] != histories[0, 0, 0]["selection_e"][0]
    assert rows_of(plan, plan.cells[2:3], blocks=(1,))["network"] == rows["network"][10:]


def test_the_numbers_of_version_1_are_the_same_on_every_machine(short):
    plan, rows = short
    assert (plan.system.models["pdne"].version, rows["raw"][0], rows["evaluations"][0]) == (1, 0.05148697498749026, 46)


def test_a_row_describes_its_attached_network(short):
    _, rows = short
    network, train = Network.decode(rows["network"][0]), signals(DEFAULTS["train"], DEFAULTS)
    selection, _, _ = plainly.fit(network, train, signals(DEFAULTS["select"], DEFAULTS), DEFAULTS)
    zero_shot, weights, _ = plainly.fit(network, train, signals(DEFAULTS["zero_shot"], DEFAULTS), DEFAULTS)
    e, i = (abs(each) > 0.05 * abs(each).max() for each in weights)
    into_i = network.weights[i & ~e][:, e & ~i]
    expected = {
        "raw": zero_shot.mean(),
        "zero_shot_i": zero_shot[1],
        "selection_e": selection[0],
        "share_e": np.mean(e & ~i),
        "share_shared": np.mean(e & i),
        "gain_i": network.gain[i & ~e].mean(),
        "density": np.mean(network.weights != 0),
        "e_to_i": into_i[into_i != 0].mean() if into_i.any() else np.nan,
    }
    assert {name: rows[name][0] for name in expected} == pytest.approx(expected, rel=0.002, nan_ok=True)


@pytest.mark.parametrize("quiet", ["0@50", "0.5@50", "1.5@50"])
def test_one_quiet_stimulus_adds_at_most_its_share_to_the_error(short, quiet):
    plan = planned("steps=10", f"zero_shot={DEFAULTS['zero_shot']}; {quiet}")
    added = 19 * rows_of(plan, plan.cells[:1])["raw"][0] - 18 * short[1]["raw"][0]
    assert 0 < added < (0.001 if quiet == "0@50" else 1.000001)  # with no pulse, silence is the right prediction


def test_flipping_undriven_nodes_changes_no_prediction_and_only_the_sources_statistic():
    plan, rng = planned("steps=60"), np.random.default_rng(0)
    rows = rows_of(plan, plan.cells[:1])
    network, unoriented = Network.decode(rows["network"][0]), set()
    before = predict(network, DEFAULTS["zero_shot"], DEFAULTS)
    for _ in range(10):
        weights, _ = flipped(network.weights, before.weights, ~network.driven[0] & (rng.random(network.nodes) < 0.5))
        after = predict(network._replace(weights=weights), DEFAULTS["zero_shot"], DEFAULTS)
        np.testing.assert_allclose(after.predicted, before.predicted, atol=1e-3)
        found = statistics(weights, after.weights)
        for name in ("agreement", *FLOWS):
            np.testing.assert_equal(found[f"oriented_{name}"], rows[f"oriented_{name}"][0])
        unoriented.add(found["sign_agreement"])
    assert len(unoriented) > 1


def test_a_constant_target_fails_the_trial_with_its_cause():
    plan = planned("steps=1", "start_activity=0", "threshold_e=100", "threshold_i=100")
    rows = rows_of(plan, plan.cells[:3])
    assert rows["error"] == [UNSCORED] * 3
    assert np.isnan(rows["raw"]).all()


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("warmup=199", "at least two"),
        ("gain_low=2", "gain_high"),
        ("start_share=0.01", "leaves none"),
        ("train=3@20;x", "'x' is not a stimulus"),
        ("ticks=100", "holds no tick"),
        ("fast_factor=0.01 substeps=5 unrelated_signals=circuits", "time constant of 0.05"),
        ("weight_e_to_e=0 weight_e_to_i=0 weight_i_to_e=0", "no sign"),
    ],
)
def test_settings_that_do_not_fit_are_refused(setting, words):
    with pytest.raises(PlanError, match=words):
        planned(*setting.split())


def test_entries_are_named_by_the_way_that_the_signal_flows():
    roles = structure.roles_of(np.array([[1, 0.05, -0.5, 0, -1], [0, -9, 1, 0.4, 0]]), 0.05)
    assert roles.tolist() == [0, 1, 2, 3, 0]
    weights = np.zeros((5, 5))
    weights[1, 0], weights[1, 4], weights[0, 1], weights[2, 0], weights[1, 1] = 0.5, 0.25, -0.75, -9, 3
    matrix = structure.population_matrix(weights, roles, DEFAULTS)
    assert matrix == pytest.approx({"e_to_e": np.nan, "e_to_i": 0.375, "i_to_e": -0.75, "i_to_i": 3}, nan_ok=True)
    assert structure.agreement(matrix, SIGNS) == 2 / 3
    assert structure.agreement(structure.population_matrix(weights.T, roles, DEFAULTS), SIGNS) == -2 / 3


THREE = {"channels": ("a", "b", "c"), "excitatory": ("a_to_b", "c_to_c"), "inhibitory": ("b_to_c", "b_to_a")}


@given(st.integers(0, 2**32), st.integers(1, 7), st.floats(0.02, 0.5), st.sampled_from([{}, THREE]))
def test_chance_is_the_mean_over_every_labelling(seed, nodes, density, own):
    rng, settings, kinds = np.random.default_rng(seed), DEFAULTS | own, 3 if own else 2
    weights = rng.uniform(-0.6, 1, (nodes, nodes)) * (rng.random((nodes, nodes)) < density)
    roles, agreements = rng.choice([*range(kinds), *range(kinds + 2)], nodes), []
    for labels in set(permutations(roles[roles < kinds])):
        dealt = roles.copy()
        dealt[roles < kinds] = labels
        matrix = structure.population_matrix(weights, dealt, settings)
        agreements.append(structure.agreement(matrix, expected_signs(settings)))
    assert structure.chance(weights, roles, settings, rng) == (pytest.approx(np.mean(agreements)), True)


@pytest.mark.parametrize(
    ("own", "roles"), [({}, np.arange(20) % 4 // 3), (THREE, np.arange(12) % 6 // 2 - np.eye(12, dtype=int)[2])]
)
def test_a_sampled_chance_level_is_near_the_exact_one(own, roles):
    rng, shape = np.random.default_rng(0), (len(roles), len(roles))
    signs = {"excitatory": ("a_to_b", "a_to_a"), "inhibitory": ("c_to_b",)} if own else {}
    weights = rng.uniform(-0.5, 1, shape) * (rng.random(shape) < 24 / len(roles) ** 2)
    settings = (DEFAULTS | own | signs | {"permutations": most} for most in (2**20, 2**14))
    exact, sampled = (structure.chance(weights, roles, each, rng) for each in settings)
    assert (exact.exact, sampled.exact) == (True, False)
    assert sampled.level == pytest.approx(exact.level, abs=0.012)
    assert abs(exact.level) > 0.1
