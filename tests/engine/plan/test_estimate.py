"""What `check` expects of a plan, and the limit on its contrasts."""

from dataclasses import replace
from itertools import combinations

import pytest

from brainless_engine.plan import estimate
from brainless_engine.plan.contrasts import parse_contrast
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile

PLAN = """name = "costed"
blocks = 8
trials = 1
models.falandays.nodes = 16
tasks.tracking = {}
conditions = { a = {}, b = { adapt_weights = false } }
contrasts.p = "b - a"
"""


def plan(*overrides):
    return PlanFile(PLAN, overrides=overrides).plan()


def test_each_calibration_is_counted_by_the_length_of_its_trials():
    """200 calibrations of Tracking take 13 CPU seconds."""
    many, one = (plan(f"sweep.{axis}={{from=0.1,to=4,points=200}}") for axis in ("stimulus_speed", "scale"))
    assert (len(many.all_preparations), len(one.all_preparations)) == (200, 1)
    assert 13 / 2 < estimate.estimate(many, 1).seconds - estimate.estimate(one, 1).seconds < 13 * 2
    assert estimate.estimate(plan("ticks=200000", "blocks=1"), 1).seconds > estimate.START_SECONDS + 3


def test_the_analysis_is_counted_by_its_resamples_and_decisions():
    usual = plan("blocks=5000", "sweep.scale=[0.1, 1]")
    finer = replace(usual, analysis=replace(usual.analysis, resamples=100_000))
    assert estimate.estimate(finer, 2).seconds - estimate.estimate(usual, 2).seconds > 5  # for 500 million draws
    refined = plan("blocks=5000", "sweep.scale=[0.1, 1]", "refine.rounds=20")
    assert estimate.analysis_seconds(refined) > 20 * estimate.analysis_seconds(usual)


def test_contrasts_are_counted_by_the_estimates_that_they_give():
    given = plan("sweep.scale=[0.1, 1, 3]", "tasks.pong={}", "conditions.c={task='pong', leak=0.5}")
    for expression in ("b - a", "c - a", "scale[1] / scale[3]"):
        groups = parse_contrast(expression, given.factors).groups(given.cells)
        assert estimate.contrast_estimates(given, [expression]) == len(groups)


def test_too_many_estimates_are_refused_unless_the_plan_has_run():
    text = PLAN + "sweep.scale = { from = 0.1, to = 1, points = 1000 }\n"
    text += "".join(f'contrasts.p{number} = "b - {number} * a"\n' for number in range(1, 200))
    with pytest.raises(PlanError, match="200 contrasts over 2,000 cells give 200,000 estimates; the limit is 50,000"):
        PlanFile(text).plan()
    assert len(PlanFile(text, recorded=True).plan().contrasts) == 200


def test_all_pairs_of_twenty_conditions_are_within_the_limit():
    text = PLAN + "sweep.scale = { from = 0.1, to = 1, points = 100 }\n"
    text = text.replace("a = {},", "a = {}, " + "".join(f"c{n} = {{ leak = 0.{n + 30} }}, " for n in range(20)))
    text += "".join(f'contrasts.p{a}_{b} = "c{a} - c{b}"\n' for a, b in combinations(range(20), 2))
    assert len(PlanFile(text).plan().contrasts) == 191
