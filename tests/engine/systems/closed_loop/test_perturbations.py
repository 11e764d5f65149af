"""Swaps, lesions, lost and noisy sensors, and the ends of interventions, against the plain reference."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainless_engine.plan.faults import PlanError
from brainless_engine.systems.closed_loop.interventions import INTERVENTIONS
from tests.engine.systems import reference
from tests.engine.systems.closed_loop.test_layouts import in_lanes
from tests.engine.systems.direct import plan_of, rows

NAMES = [each.name for each in INTERVENTIONS]
AMOUNTS = {"sensor_noise": {"sensor_noise": 0.4}, "lesion": {"lesion_share": 0.4}}


def period(name, at, until=0):
    return {f"{name}_at": at, f"{name}_until": until, **AMOUNTS.get(name, {})}


def one_of_each(at, until):
    """An intact cell, and two for each intervention. They share one kernel, which holds them all."""
    return [{}, *(period(name, at, end) for name in NAMES for end in (0, until))]


def check(plan, task, trials=2):
    found = rows(plan, [3], trials)["raw"][0]
    expected = [
        [reference.trial(task, cell.values, *plan.seeds, 3, n)[0] for n in range(trials)] for cell in plan.cells
    ]
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)
    return found


@pytest.mark.parametrize("model", ["falandays", "sorn"])
def test_each_intervention_and_its_end_give_the_trials_of_the_reference(model):
    own = {"stdp_rate": 0.02, "threshold_rate": 0.02} if model == "sorn" else {}
    plan = plan_of("tracking", one_of_each(20, 40), model, ticks=90, stimulus_speed=9, input_gain=3, **own)
    assert len(np.unique(check(plan, "tracking", 3), axis=0)) == len(plan.cells)


def test_they_act_in_every_frame_of_a_tick():
    conditions = [{}, *(period(name, 2, 7) for name in ("swap", "lesion", "sensor_loss", "sensor_noise"))]
    assert len(np.unique(check(plan_of("cartpole", conditions, nodes=40), "cartpole", 4), axis=0)) == len(conditions)


@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(1, 25), st.integers(1, 15)), min_size=len(NAMES), max_size=len(NAMES)))
def test_overlapping_periods_combine_as_in_the_reference(periods):
    plan = plan_of("tracking", one_of_each(5, 9)[:1], ticks=50, stimulus_speed=9, input_gain=3, nodes=30)
    for name, (at, length) in zip(NAMES, periods, strict=True):
        plan.cells[0].values.update(period(name, at, at + length))
    check(plan, "tracking")


def test_the_layouts_agree(monkeypatch):
    plan = plan_of("tracking", one_of_each(20, 40), "sorn", ticks=90, nodes=77)
    assert in_lanes(monkeypatch, 1, plan, 2) == in_lanes(monkeypatch, 8, plan, 2)


def test_an_intact_cell_keeps_its_trials_beside_perturbed_ones():
    alone, beside = (rows(plan_of("tracking", each, ticks=90), [0], 3)["raw"] for each in ([{}], one_of_each(20, 40)))
    np.testing.assert_array_equal(alone[:, 0], beside[:, 0])


def test_two_models_meet_the_same_draws():
    perturbed = period("lesion", 5) | period("sensor_loss", 5) | period("sensor_noise", 5)
    plans = (plan_of("pong", model=model, **perturbed) for model in ("falandays", "sorn"))
    one, other = (plan.system.streams(plan.cells[0], 1, 2) for plan in plans)
    assert {name for name in one if one[name] == other[name]} == {"world", "lesion", "sensor-loss", "sensor-noise"}


def test_the_reference_noise_is_split_mix_and_standard_normal():
    # SplitMix64's first output from seed 0 is 0xE220A8397B1DCDAF.
    assert next(reference.split_mix_normals(0)) == pytest.approx(reference.ndtri((0xE220 + 0.5) / 65536), rel=1e-7)
    drawn = np.fromiter(reference.split_mix_normals(7), float, 20_000)
    assert (drawn.mean(), drawn.std(), np.mean(drawn[1:] * drawn[:-1])) == pytest.approx((0, 1, 0), abs=0.025)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"swap_until": 9}, "needs swap_at above 0"),
        ({"swap_at": 9, "swap_until": 9}, "swap_until: must be above swap_at, which is 9"),
        ({"blind_at": 9, "blind_until": 2001}, "2001 is never reached"),
        ({"lesion_share": 0.5}, "needs lesion_at above 0"),
        ({"lesion_at": 9, "lesion_share": 0}, "needs lesion_share above 0"),
        ({"sensor_noise_at": 9}, "needs sensor_noise above 0"),
        ({"sensor_noise": 1, "input_gain": 0}, "needs input_gain above 0"),
        ({"sensor_loss_at": 9, "sensor_loss_until": 20, "blind_at": 5, "blind_until": 20}, "before blind_at"),
    ],
)
def test_a_setting_without_an_effect_is_refused(given, message):
    with pytest.raises(PlanError, match=message):
        plan_of("tracking", **given)


def test_a_shuffle_may_follow_a_blinding_that_ends():
    assert plan_of("tracking", blind_at=5, blind_until=20, shuffle_at=9).cells
