"""The quick sensors against their definitions."""

import math
from types import SimpleNamespace

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from brainless_engine.kernels import rough
from brainless_engine.systems.closed_loop.task import wrap
from brainless_engine.systems.closed_loop.tasks import pong, tracking
from tests.engine.systems import reference


def sensed(task, count, **world):
    receptors = np.zeros(count)
    world = SimpleNamespace(sensory_gain=1.0, **world)
    if task is pong.PONG:
        pong.locate_ball(world)
    else:
        world.theta0, world.phi0 = world.heading, world.stimulus
        task.start(world, np.zeros(3))
    task.sense(world, 0, receptors)
    return receptors


def test_rough_bearing_is_within_a_hundredth_of_a_degree():
    angles = np.linspace(-89.9999, 89.9999, 40_001)
    found = [pong.rough_bearing(rise, 1.0) for rise in np.tan(np.radians(angles)).tolist()]
    assert abs(found - angles).max() < 0.01


def test_pong_sensors_match_the_definition_at_every_edge():
    offsets = [0, *(sign * size for sign in (1, -1) for size in (1e-14, 1e-9, 0.009, 0.019, 0.021, 0.031, 2))]
    places = [
        (100 + run, 250 + run * math.tan(math.radians(edge + offset)))
        for run in (5.0, 895.0)
        for edge in range(-88, 89, 4)
        for offset in offsets
    ]
    places += [(x, 250 + rise) for x in (0.0, 95.0, 100.0, 105.0, 995.0) for rise in (0, 3e-14, -3e-14, 245, -245)]
    for x, y in places:
        np.testing.assert_array_equal(
            sensed(pong.PONG, 46, x=x, y=y, paddle=250.0), reference.pong_sensors(x, y, 250.0)
        )


def test_a_ball_straight_ahead_lights_both_neighbours():
    for rise in (0.0, 3e-14, -3e-14):
        assert np.flatnonzero(sensed(pong.PONG, 46, x=995.0, y=250 + rise, paddle=250.0)).tolist() == [22, 23]


def test_tracking_sensors_match_the_definition_all_round():
    for heading, stimulus in np.random.default_rng(0).uniform(-math.pi, 2 * math.pi, (1000, 2)):
        found = sensed(tracking.TRACKING, 62, heading=heading, stimulus=stimulus)
        np.testing.assert_allclose(found, reference.tracking_sensors(heading, stimulus), rtol=1e-11, atol=1e-24)


def test_tracking_sensors_for_float32_match_the_definition_to_its_precision():
    task = tracking.stand_in({each.name: each.default for each in tracking.TRACKING.parameters} | {"dtype": "float32"})
    for heading, stimulus in np.random.default_rng(0).uniform(-math.pi, 2 * math.pi, (1000, 2)):
        found = sensed(task, 62, heading=heading, stimulus=stimulus)
        np.testing.assert_allclose(found, reference.tracking_sensors(heading, stimulus), rtol=2e-6, atol=1e-11)


def test_a_stimulus_on_a_sensor_saturates_it_and_both_neighbours():
    found = sensed(tracking.TRACKING, 62, heading=0.0, stimulus=math.radians(2))
    np.testing.assert_allclose(found, reference.tracking_sensors(0.0, math.radians(2)), rtol=1e-11, atol=1e-24)
    assert np.flatnonzero(found == 1).tolist() == [7, 8, 9, 53, 54, 55]


@given(st.floats(-1000, 1000), st.sampled_from([180.0, math.pi]))
@example(180.0, 180.0)
@example(-180.0, 180.0)
@example(-1e-15, 180.0)
def test_wrap_is_its_definition_to_the_bit(angle, half):
    assert wrap(angle, half) == reference.wrap(angle, half)


@given(st.integers(-500, 500), st.integers(-3, 3), st.sampled_from([180.0, math.pi]))
def test_wrap_is_its_definition_beside_every_seam(turns, steps, half):
    angle = (2 * turns - 1) * half
    angle += steps * math.ulp(angle)
    assert wrap(angle, half) == reference.wrap(angle, half)


def test_the_polynomials_of_float32_worlds_are_as_close_as_they_say():
    powers, angles = np.linspace(-3.2, 0, 10_001), np.linspace(-2 * math.pi, 2 * math.pi, 10_001)
    np.testing.assert_allclose(rough.exp(powers), np.exp(powers), rtol=2e-7)
    np.testing.assert_allclose(rough.cos(angles), np.cos(angles), rtol=0, atol=1e-8)
