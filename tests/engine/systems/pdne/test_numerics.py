import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.linalg import block_diag
from scipy.signal import lfilter, periodogram
from scipy.special import expit
from scipy.stats import pearsonr

from brainless_engine.errors import BrainlessError
from brainless_engine.plan.files import PlanFile
from brainless_engine.systems.pdne.controls import likeness
from brainless_engine.systems.pdne.evaluation import Evaluator, radius
from brainless_engine.systems.pdne.kinds import SETS
from brainless_engine.systems.pdne.network import Network
from brainless_engine.systems.pdne.signals import Signals
from brainless_engine.systems.pdne.stimuli import stimulus
from brainless_engine.systems.pdne.tanh import tanh
from brainless_engine.systems.pdne.targets import Targets
from tests.engine.systems.pdne import plainly
from tests.engine.systems.pdne.plainly import DEFAULTS, signals

REJECTED = (np.inf, np.inf)
rngs = st.integers(0, 2**32).map(np.random.default_rng)


def shuffled(weights, rng):
    order = rng.permutation(len(weights))
    return np.ascontiguousarray(weights[np.ix_(order, order)])


def cycle(weights):
    return np.roll(np.diag(weights), 1, axis=0)


def sparse(rng, nodes, degree):
    return rng.uniform(-1, 1, (nodes, nodes)) * (rng.random((nodes, nodes)) < degree / nodes)


def evaluator(settings=DEFAULTS):
    return Evaluator(signals(settings["train"], settings), signals(settings["select"], settings), settings)


def test_tanh_is_right_to_the_last_digits():
    x = np.r_[np.linspace(-30, 30, 20_001), 10.0 ** np.linspace(-300, 300, 601)]
    np.testing.assert_allclose(tanh(x), np.tanh(x), rtol=1e-15, atol=0)


def test_stimuli_are_read_from_text():
    short = DEFAULTS | {"ticks": 10, "pulse_ticks": 2}
    assert stimulus("3@1, 2,9 + -.5 @ 3-6", short).tolist() == [0, 3, 3, 2.5, -0.5, -0.5, 0, 0, 0, 3]
    for text in ("", "3", "3@", "nan@1", "1e9@1", "3@1;2@1", "3@10", "3@5-5", "3@-1"):
        with pytest.raises(BrainlessError, match=r"is not a stimulus|holds no tick"):
            stimulus(text, short)


@pytest.mark.parametrize("name", SETS)
def test_the_circuit_matches_the_reference_trajectories(shared, name):
    found, key = signals(DEFAULTS[name], DEFAULTS), name.replace("_", "")
    with np.load(shared / "data" / "pdne" / "wilson_cowan.npz") as data:
        assert np.array_equal(found.stimuli[:, 0], data[f"s_{key}"])
        np.testing.assert_allclose(found.targets, data[f"y_{key}"], rtol=0, atol=1e-6)


def test_another_circuit_and_the_rescaled_circuits_match_scipy():
    def solved(slowing):
        def rates(time, state):
            e, i = state
            of_e, of_i = expit(5 * (12 * e - 9 * i + 3 - 2.5)), expit(4 * (11 * e - i - 1.5))
            return (of_e - e) / (10 * slowing), (of_i - i) / (5 * slowing)

        return solve_ivp(rates, (0, 39), (0.02, 0.02), "DOP853", range(40), rtol=1e-10, atol=1e-12).y

    weights = {"weight_e_to_e": 12.0, "weight_i_to_e": -9.0, "weight_e_to_i": 11.0, "weight_i_to_i": -1.0}
    other = DEFAULTS | weights | {"ticks": 40, "slope_e": 5.0, "threshold_i": 1.5, "start_activity": 0.02}
    np.testing.assert_allclose(signals("3@0-40", other).targets[0], solved(1), atol=1e-6)
    unrelated = signals("3@0-40", other | {"arm": "unrelated", "unrelated_signals": "circuits"}).targets[0]
    np.testing.assert_allclose(unrelated, [solved(0.7)[0], solved(1.4)[0]], atol=1e-6)


def test_the_unrelated_signals_are_scipys_filters_and_owe_nothing_to_the_couplings():
    other = DEFAULTS | {"arm": "unrelated", "tau_e": 8.0, "slow_factor": 2.0, "weight_e_to_e": 1.0, "threshold_e": 9.0}
    drives, targets = signals(DEFAULTS["train"], other)
    for channel, (tau, sections) in enumerate([(0.7 * 8, 5), (2 * 8, 3)]):
        smooth, shift = ((2 * each - 1) / (2 * each + 1) for each in (tau, 1.4 * 8 / sections))
        expected = lfilter([0, 1 - smooth], [1, -smooth], (drives[:, 0] / 3) ** 2)
        for _ in range(sections):
            expected = lfilter([-shift, 1], [1, -shift], expected)
        np.testing.assert_allclose(targets[:, channel], expected, atol=1e-12)


def test_the_unrelated_signals_have_the_circuits_spectrum_and_hardly_correlate_with_it():
    cell, seen = PlanFile.open("pdne-memory").plan().cells[3], f"{DEFAULTS['train']}; {DEFAULTS['select']}"
    own, true = (signals(seen, each).targets[:, :, 10:] for each in (cell.settings, DEFAULTS))
    for channel, found in enumerate(likeness(Targets(cell.settings))):
        correlations = [pearsonr(own[:, channel].ravel(), true[:, each].ravel()).statistic for each in range(2)]
        spectra = [periodogram(each[:, channel])[1].sum(axis=0) for each in (own, true)]
        shared = np.minimum(*(each / each.sum() for each in spectra)).sum()
        assert (*found.correlations, found.spectrum_shared) == pytest.approx((*correlations, shared), abs=1e-3)
        assert max(map(abs, correlations)) < 0.25
        assert shared > 0.9


@given(rngs, st.integers(1, 140), st.floats(1.5, 6))
def test_the_radius_of_a_random_graph_is_numpys(rng, nodes, degree):
    weights = sparse(rng, nodes, degree)
    assert radius(weights) == pytest.approx(abs(np.linalg.eigvals(weights)).max(), rel=1e-9)


@settings(max_examples=150)
@given(rngs, st.lists(st.integers(1, 40), min_size=1, max_size=4), st.sampled_from([0, 0.3, 4]))
def test_the_radius_of_chained_cycles_is_their_greatest_geometric_mean(rng, lengths, decades):
    """Every eigenvalue of a cycle ties for the lead. With no spread of weights, the cycles tie as well."""
    rings = [rng.choice([-1, 1], length) * 10 ** -rng.uniform(0, decades, length) for length in lengths]
    weights = block_diag(*map(cycle, rings))
    owner = np.repeat(range(len(lengths)), lengths)
    weights += sparse(rng, len(weights), 2) * (owner[:, None] > owner)
    expected = max(np.exp(np.log(abs(ring)).mean()) for ring in rings)
    assert radius(shuffled(weights, rng)) == pytest.approx(expected, rel=1e-9 if decades < 1 else 1e-5)


@given(rngs, st.integers(1, 140))
def test_a_graph_with_no_cycle_has_a_radius_of_exactly_zero(rng, nodes):
    assert radius(shuffled(np.tril(sparse(rng, nodes, 8), -1), rng)) == 0


@settings(max_examples=150)
@given(rngs, st.integers(2, 12))
def test_the_radius_converges_on_equal_weights(rng, nodes):
    """They give repeated eigenvalues, which no method finds to full precision unless they lead a positive matrix."""
    weights = np.sign(sparse(rng, nodes, 2))
    assert radius(abs(weights)) == pytest.approx(abs(np.linalg.eigvals(abs(weights))).max(), rel=1e-4)
    assert radius(weights) == pytest.approx(abs(np.linalg.eigvals(weights)).max(), abs=0.02)


@pytest.mark.parametrize("name", ["small", "evolved"])
def test_the_stored_networks_have_their_errors(shared, name):
    network, errors = plainly.stored(shared, name)
    assert evaluator().errors(network) == pytest.approx(errors, rel=0.002)


def drawn(rng, nodes, inputs=1, channels=2):
    weights = sparse(rng, nodes, 2)
    weights[0, 0], readout = 0.7, rng.random((channels, nodes)) < 0.5
    readout[:, 0] = True
    return Network(weights, rng.uniform(0.1, 3, nodes), rng.random((inputs, nodes)) < 0.6, readout)


@given(rngs, st.integers(1, 40), st.integers(1, 19), st.integers(1, 19), st.integers(12, 40), st.integers(0, 5))
def test_any_network_on_any_stimuli_is_fitted_as_numpy_fits_it(rng, nodes, trained, scored, ticks, warmup):
    given = {"ticks": ticks, "warmup": warmup, "ridge": 1e-3, "leak": 0.4, "radius": 0.9, "input_weight": 0.5}
    given = DEFAULTS | given | {"pulse_ticks": 6, "substeps": 1}
    texts = ("; ".join(f"{rng.uniform(1.5, 4):.2f}@{rng.integers(9)}" for _ in range(n)) for n in (trained, scored))
    sets, network = [signals(text, given) for text in texts], drawn(rng, nodes)
    cap = rng.choice([0.3, 1, np.inf])
    fits = Evaluator(*sets, given).fit(network, cap), plainly.fit(network, *sets, given, cap)
    for ours, theirs in zip(*fits, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-8)


@given(rngs, st.integers(1, 30), st.integers(1, 4), st.integers(1, 6), st.booleans())
def test_any_inputs_channels_and_lengths_are_fitted_as_numpy_fits_them(rng, nodes, inputs, channels, ragged):
    given, network, sets = DEFAULTS | {"warmup": 3, "ridge": 1e-3}, drawn(rng, nodes, inputs, channels), []
    for count in rng.integers(1, 12, 2):
        ended = np.arange(30) >= rng.integers(6 if ragged else 30, 31, (count, 1, 1))
        stimuli, targets = rng.normal(size=(count, inputs, 30)), rng.normal(size=(count, channels, 30))
        sets.append(Signals(np.where(ended, 0, stimuli), np.where(ended, np.nan, targets)))
    scorer, cap = Evaluator(*sets, given), rng.choice([1.1, np.inf])
    for ours, theirs in zip(scorer.fit(network, cap), plainly.fit(network, *sets, given, cap), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-8)
    states = plainly.states(network, sets[1].stimuli, given).swapaxes(1, 2)
    np.testing.assert_allclose(scorer.activity(network), np.where(ended[..., 3:], np.nan, states), atol=1e-9)


def test_a_score_owes_nothing_to_the_networks_before_it():
    rng, used = np.random.default_rng(1), evaluator()
    for nodes in (30, 7, 60, 31, 1, 30):
        network = drawn(rng, nodes)
        assert used.errors(network) == evaluator().errors(network) != REJECTED


def test_rejections():
    network, scorer = drawn(np.random.default_rng(2), 12), evaluator()
    errors = scorer.errors(network)
    assert scorer.errors(network, errors) == errors
    for lowered in ([0.99, 1], [1, 0.99]):
        assert scorer.errors(network, np.multiply(errors, lowered)) == REJECTED
    assert scorer.errors(network._replace(weights=np.tril(network.weights, -1))) == REJECTED
    for kept in ([[True], [False]], [[False], [True]]):
        assert scorer.errors(network._replace(readout=network.readout & kept)) == REJECTED
