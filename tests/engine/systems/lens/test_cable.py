"""The scene, the cable and Oja's rule, against closed forms and the exact solution."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from brainless_engine.errors import BrainlessError
from brainless_engine.systems.lens import oja
from brainless_engine.systems.lens.bench import CONTROLS, Bench
from brainless_engine.systems.lens.cable import Lens, departure, simulate
from brainless_engine.systems.lens.scene import PRESETS, blocks, measure, painted

X, W, NONE = Bench().x, oja.UNIFORM, (0.0,) * 4
extents, leaks, delays = st.floats(0.5, 2.5), st.floats(0, 3), st.integers(0, 120)
fours = st.tuples(*[st.floats(0.05, 1)] * 4)


def matrices(extent, leak):
    """The diagonal of C, and G, with the graph written out afresh."""
    laplacian = np.zeros((33, 33))
    for branch in range(4):
        path = [32, *range(8 * branch, 8 * branch + 8)]
        for edge in pairwise(path):
            laplacian[np.ix_(edge, edge)] += [[1, -1], [-1, 1]]
    return np.r_[[extent] * 32, 2], 0.3 / extent * laplacian + np.diag(np.r_[[0.012] * 32, 0.024] * leak)


def charge(course):
    return course.voltages @ matrices(course.lens.extent, 0)[0]


def exact(course):
    capacitance, conductance = matrices(course.lens.extent, course.lens.leak)
    top = np.hstack([-conductance, np.eye(33)]) / capacitance[:, None]
    tick, voltages = expm(np.vstack([top, np.zeros_like(top)]))[:33], [np.zeros(33)]
    for currents in course.currents[:-1]:
        voltages.append(tick @ np.r_[voltages[-1], currents])
    return np.array(voltages)


def test_the_scene_has_its_checksum_and_seventeen_blocks():
    assert painted().sum() == pytest.approx(666.570213, abs=1e-6)
    assert len(blocks(painted())) == 17


@pytest.mark.parametrize(
    ("preset", "contour", "brightness"),
    [
        ("vertical edge", (0.568617, 0, 0.568617, 0), (0.231383, 0.8, 0.8, 0.231383)),
        ("horizontal edge", (0.012766, 0.530319, 0, 0.543085), (0.256915, 0.269681, 0.8, 0.8)),
        ("flat", NONE, (0.9,) * 4),
    ],
)
def test_presets_measure_as_stated(preset, contour, brightness):
    assert measure(painted(), PRESETS[preset], "contour") == pytest.approx(contour, abs=1e-6)
    assert measure(painted(), PRESETS[preset], "brightness") == pytest.approx(brightness, abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "expected", "peak_tick"),
    [
        ({}, (0.338764, 0.0555076, 0.521125, 0.0594155, 0.0566978, 0.0127182), 152),
        ({"extent": 2}, (0.306816, 0.194103, 0.422269, 0.0825578, 0.0213705, 0.0180641), 229),
        ({"leak": 0.25}, (0.959565, 0.364286, 0.584263, 0.133745, 0.11654, 0.0867716), 178),
        ({"extent": 0.5, "leak": 0.25}, (1.56676, 0.303494, 0.648969, 0.0250723, 0.213985, 0.0924669), 145),
        ({"context": True, "delay": 90}, (0.338764, 0.158445, 0.521125, 0.457073, 0.0566978, 0.0197514), 152),
        ({"return_pulse": True}, (0.338764, 0.0555076, 0.825752, 0.0594155, 0.248175, 0.0561191), 270),
        ({"amplification": True}, (0.758828, 0.174559, 0.572278, 0.131723, 0.0887415, 0.0373849), 166),
        ({"measurement": "brightness"}, (0.923372, 0.0709484, 0.726578, 0.0612394, 0.103697, 0.024442), 157),
        ("adapt", (0.649367, 0.0554989, 0.721036, 0.0823094, 0.0784868, 0.0176068), 152),
    ],
)
def test_expected_values(changes, expected, peak_tick):
    run = (Bench().adapted() if changes == "adapt" else Bench().set(**changes)).current
    found = run.activity[150], run.retention, run.slope.max(), run.slope[200], run.soma.max(), run.soma[300]
    assert found == pytest.approx(expected, rel=1e-5)
    assert run.soma.argmax() == peak_tick


@given(extents, delays)
def test_without_leak_all_charge_is_kept(extent, delay):
    run = simulate(Lens(extent, 0, True, delay, True), X, W)
    injected = [math.fsum(run.currents[:tick].sum(axis=1)) for tick in range(0, 481, 10)]
    assert charge(run)[::10] == pytest.approx(injected, abs=1e-12, rel=0)
    assert charge(run)[-1] == pytest.approx(7.986170, abs=1e-6)


@given(leaks)
def test_charge_decays_by_a_fixed_factor(leak):
    held = charge(simulate(Lens(leak=leak), X, W))
    assert held[151:] / held[150:-1] == pytest.approx((1 - 0.003 * leak) ** 4, rel=1e-12)


def test_charge_decays_as_stated_at_the_defaults():
    held = charge(Bench().current)
    assert held[250] / held[150] == pytest.approx(0.300651465, abs=1e-9)


@given(extents, leaks, st.booleans(), delays, st.booleans(), fours)
def test_euler_stays_near_the_matrix_exponential(extent, leak, context, delay, return_pulse, x):
    run = simulate(Lens(extent, leak, context, delay, return_pulse), x, W)
    assert abs(run.voltages - exact(run)).max() < 0.02 * run.voltages.max()


def test_eulers_error_halves_with_its_step():
    coarse, fine = (abs((run := simulate(Lens(), X, W, steps)).voltages - exact(run)).max() for steps in (4, 8))
    assert coarse == pytest.approx(9.98e-4, abs=5e-7)
    assert fine / coarse == pytest.approx(0.5, abs=0.03)


@given(extents, leaks, delays, fours)
def test_responses_add_without_amplification(extent, leak, delay, x):
    lens = Lens(extent, leak, delay=delay)
    both = lens._replace(context=True, return_pulse=True)
    pulses = (simulate(lens._replace(**{name: True}), NONE, W).voltages for name in ("context", "return_pulse"))
    assert abs(simulate(both, x, W).voltages - simulate(lens, x, W).voltages - sum(pulses)).max() < 1e-12
    assert departure(both, x, W, "context") == departure(both, x, W, "return_pulse") == 0


def test_amplification_breaks_superposition():
    lens = Lens(amplification=True)
    assert departure(lens._replace(return_pulse=True), X, W, "return_pulse") == pytest.approx(0.005315, abs=5e-7)
    pulsed = lens._replace(context=True, delay=40)
    both, patch, pulse = (simulate(*each, W).soma[200] for each in ((pulsed, X), (lens, X), (pulsed, NONE)))
    assert departure(pulsed, X, W, "context") == pytest.approx(both - patch - pulse, rel=1e-12)


def test_the_step_is_stable_over_the_whole_range():
    worst = highest = 0
    for extent in np.linspace(CONTROLS["extent"].low, CONTROLS["extent"].high, 21):
        for leak in np.linspace(CONTROLS["leak"].low, CONTROLS["leak"].high, 13):
            capacitance, conductance = matrices(extent, leak)
            worst = max(worst, (0.25 * conductance.diagonal() / capacitance).max())
            voltages = simulate(Lens(extent, leak, True, 24, True, True), (1.0,) * 4, (1.0,) * 4).voltages
            assert voltages.min() >= 0
            highest = max(highest, voltages.max())
    assert worst == pytest.approx(0.618)
    assert highest == pytest.approx(5.42, abs=0.005)


def test_the_original_shares_the_switches_and_nothing_else():
    switched = Bench().set(context=True, return_pulse=True, amplification=True, measurement="brightness")
    changed = switched.set(extent=2, leak=0, delay=100).adapted()
    assert np.array_equal(switched.current.voltages, switched.original.voltages)
    assert np.array_equal(changed.original.voltages, switched.original.voltages)


def test_presentations_have_the_stated_second_moment():
    z, x = np.array(oja.presentations(X)), np.array(X)
    assert z.T @ z / 16 == pytest.approx(np.outer(x, x) + 0.00125 * (x @ x) * np.eye(4), abs=1e-15)


def test_oja_reaches_the_principal_direction():
    assert oja.adapt(W, X) == pytest.approx((0.691814, 0.145455, 0.692483, 0.145723), abs=1e-6)
    assert oja.adapt(W, X, 20, variation=0) == pytest.approx(np.divide(X, math.hypot(*X)), abs=1e-12)
    for patch in blocks(painted()):
        x = measure(painted(), patch, "contour")
        weights = oja.adapt(W, x, math.ceil(12 / (0.015 * np.dot(x, x)) / 160))
        assert weights == pytest.approx(np.divide(x, math.hypot(*x)), abs=0.005)
        assert math.hypot(*weights) == pytest.approx(1, abs=1e-4)


def test_a_flat_patch_teaches_nothing_and_has_no_retention():
    flat = Bench().set(**PRESETS["flat"]._asdict())
    assert math.isnan(flat.current.retention)
    assert math.isnan(oja.cosine(flat.weights, flat.x))
    with pytest.raises(BrainlessError, match="Nothing is learned"):
        flat.adapted()


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("extent", 0.4, "0.5 to 2.5"),
        ("extent", math.nan, "0.5 to 2.5"),
        ("leak", math.inf, "0 to 3"),
        ("delay", 2.5, "whole number from 0 to 120"),
        ("column", 41, "0 to 40"),
        ("row", 1.5, "whole number from 0 to 24"),
    ],
)
def test_a_bad_value_is_refused_with_its_range(name, value, allowed):
    with pytest.raises(BrainlessError, match=f"{name} must be .*{allowed}"):
        Bench().set(**{name: value})
