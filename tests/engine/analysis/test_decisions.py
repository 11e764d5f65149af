"""Refinement, the precision rule and confirmation, through real runs."""

import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainless_console.report.methods import methods
from brainless_engine.analysis import decisions, tables
from brainless_engine.analysis.catalogue import finding
from brainless_engine.analysis.claims import judgements
from brainless_engine.analysis.confirmation import confirmation, spaced_like
from brainless_engine.analysis.midpoints import Level, midpoints
from brainless_engine.analysis.query import Answer, Query
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.scales import logarithmic
from brainless_engine.analysis.verify import verify
from brainless_engine.api import Run
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from brainless_engine.runs import control
from brainless_engine.runs.record import Record, archive
from tests.support import finished, stopped, until

PLAN = """name = "refined"
blocks = 12
trials = 4
[models.falandays]
[tasks.tracking]
ticks = 600
[tasks.cartpole]
ticks = 100
[sweep]
scale = [0, 0.1, 0.3, 1, 3]
[conditions]
both = {}
targets = { adapt_weights = false }
[contrasts]
primary = "targets - both"
"""
REFINED = PLAN + "[refine]\nrounds = 2\npoints = 2\n"


@pytest.fixture(scope="module")
def refined(tmp_path_factory):
    return finished(REFINED, tmp_path_factory.mktemp("runs"))


def signed(line):
    """Each level with the sign of its value, as if every verdict were clear."""
    return [[Level(level, value, (value > 0) - (value < 0)) for level, value in sorted(line.items())]]


@pytest.mark.parametrize("published", [True, False])
def test_the_priorities_give_the_studys_own_sequence(published):
    line = {0.0: 0.0, 0.1: 0.14, 0.3: 0.16, 1.0: -0.28, 3.0: -0.29}
    assert midpoints(signed(line), 3, published) == [
        (0.5477, "the sign changes"),
        (0.1732, "next to an extremum"),
        (1.732, "the largest change"),
    ]
    assert [value for value, _ in midpoints(signed(line | {0.5477: 0.05}), 2, published)] == [0.7401, 0.4054]


def test_without_clear_verdicts_no_change_of_sign_or_extremum_is_given_as_a_reason():
    noise = [[Level(0.1, 0.01, 0), Level(1.0, -0.02, 0), Level(10.0, 0.02, 0)]]
    assert midpoints(noise, 2) == [(3.162, "the largest change"), (0.3162, "the largest change")]
    across = [[Level(0.1, 0.5, 1), Level(1.0, 0.02, 0), Level(10.0, -0.1, -1)]]
    assert midpoints(across, 1) == [(3.162, "the sign changes")]


@given(st.dictionaries(st.floats(0, 1e6) | st.just(0.0), st.floats(-1, 1) | st.just(float("nan")), min_size=2))
def test_a_new_value_lies_strictly_inside_a_gap_above_zero(line):
    for value, _ in midpoints(signed(line), 5):
        low, high = next(gap for gap in pairwise(sorted(line)) if gap[0] < value < gap[1])
        assert value == pytest.approx(low**0.5 * high**0.5, rel=1e-3)


def test_an_axis_that_goes_below_zero_is_halved():
    line = signed({-60.0: 1, -20.0: 2, 20.0: 4, 60.0: 8})
    assert [value for value, _ in midpoints(line, 3)] == [40, 0, -40]
    assert [value for value, _ in midpoints(line, 3, published=True)] == [34.64]


def test_whole_numbers_stay_whole():
    assert midpoints(signed({16: 1.0, 17: -1.0, 64: -0.5}), 2) == [(33, "next to an extremum")]


def test_the_shipped_study_has_its_published_protocol_beside_it():
    published, usual = (PlanFile.open(name).plan() for name in ("weight-scale-published", "weight-scale"))
    assert (sum(published.expected_cells.values()), published.expected_total) == (176, 5632)
    assert (published.analysis.interval, published.refine.rule) == ("percentile", "published")
    assert (usual.blocks, usual.analysis.interval, usual.cells) == (128, "guarded", published.cells)


def test_refined_cells_are_marked_and_equal_those_of_a_plain_plan(refined, runs):
    plan = refined.plan()
    assert refined.status().done == refined.status().total == 2 * 9 * 2 * 12 * 4
    added = sorted(point.value for point in plan.refined if point.task == "tracking")
    cells = tables.cells(plan, Results(refined).cells(["raw"])).query("task == 'tracking' and exploratory")
    assert sorted(set(cells["scale"])) == added
    plain = tables.trials(finished(PLAN, runs, f"scale={added}")).query("task == 'tracking'")
    assert (
        tables.trials(refined).query("task == 'tracking' and scale in @added")["raw"].tolist() == plain["raw"].tolist()
    )


def test_a_decision_holds_the_estimates_that_it_read(refined):
    first = decisions.stored(refined)[0]
    rows = tables.trials(refined)
    rows.loc[rows["task"] == "cartpole", "raw"] = np.log(rows.query("task == 'cartpole'")["raw"])
    means = rows.pivot_table("raw", ["task", "scale"], "condition")
    assert len(first.inputs) == 10
    for each in first.inputs:
        difference = np.subtract(*means.loc[(each.levels["task"], each.levels["scale"]), ["targets", "both"]])
        assert each.figure == pytest.approx(np.exp(difference) if each.levels["task"] == "cartpole" else difference)
    assert decisions.recheck(refined) == ("2 made again from the rows", [])


def test_a_run_stopped_after_a_decision_ends_the_same(refined, runs):
    record = control.launch(PlanFile(REFINED), runs)
    until(lambda: (record.path / "decisions").exists() or not record.status().active)
    (record.path / ".pause").touch()
    stopped(record)
    control.resume(record)
    assert stopped(record).state == "completed"
    assert decisions.stored(record) == decisions.stored(refined)
    pd.testing.assert_frame_equal(tables.trials(record), tables.trials(refined))


def test_extending_keeps_the_decisions(refined, runs):
    record = Record(shutil.copytree(refined.path, runs / refined.id))
    control.extend(record, 14, PlanFile(REFINED, overrides=["conditions.leaky.leak=0.5"]))
    assert stopped(record).done == 2 * 9 * 3 * 14 * 4
    assert record.plan().refined == refined.plan().refined
    assert decisions.recheck(record) == ("2 made again from the rows", [])
    kept = tables.trials(record).query("block < 12 and condition != 'leaky'").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept, tables.trials(refined))


@pytest.mark.parametrize(("cap", "reason"), [(500, "narrow enough"), (20, "at the cap")])
def test_blocks_are_added_until_the_intervals_are_narrow(runs, cap, reason):
    record = finished(PLAN, runs, "tasks={tracking={ticks=100}}", f"precision={{width=0.07, max_blocks={cap}}}")
    estimates = Results(record).contrasts(["raw"])
    assert 12 < record.plan().blocks == estimates[0].blocks == record.plan_file().plan().blocks <= cap
    assert (max(each.high - each.low for each in estimates) <= 0.07) == (cap == 500)
    assert reason in decisions.stored(record)[-1].summary
    assert decisions.recheck(record)[1] == []


def test_confirmation_fixes_its_claims_and_uses_fresh_seeds(refined, runs):
    file = confirmation(refined, 24)
    assert file == confirmation(refined, 24)
    plan = file.plan()
    assert plan.partition != refined.plan().partition
    assert not plan.undecided
    tracking = [each for each in Results(refined).contrasts(["raw"]) if each.levels["task"] == "tracking"]
    lowest = min((each for each in tracking if each.side < 0), key=lambda each: each.value)
    assert plan.claims["tracking_trough"].below == lowest.levels
    results = Results(finished(file.text, runs))
    assert {each.name: each.word for each in judgements(results)}["tracking_trough"] == "held"


def test_a_claim_can_fail(runs):
    claims = """[claims]
wrong = { above = { task = "Tracking", scale = 3 } }
idle = { contrast = "same", below = { task = "tracking", scale = 3 } }
"""
    record = finished(PLAN + 'same = "twin - both"\n' + claims, runs, "scale=[3]", "conditions.twin={}")
    assert [(each.name, each.word) for each in judgements(Results(record))] == [
        ("wrong", "reversed"),
        ("idle", "not confirmed"),
    ]
    with pytest.raises(BrainlessError, match="claims are fixed"):
        control.extend(record, file=PlanFile(record.plan_file().text, overrides=["claims={}", "blocks=13"]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("refine.axis=leak", "refine.axis: needs an axis with two numbers above 0"),
        ("scale=[0, 1]", "needs an axis with two numbers above 0"),
        ("contrasts={}", "needs a primary contrast"),
        ("contrasts.primary=scale[1] - scale[0]", "which the primary contrast does not compare"),
        ("refine.rounds=21", "from 0 to 20"),
        ("precision.max_blocks=9", "needs a width"),
        ("precision={width=1, outcome='ticks'}", "Allowed: raw, normalised"),
        ("precision={width=1, max_blocks=1000000}", "could bring the plan to 144,000,000 trials"),
        ("analysis.by=delay", "cannot be split by 'delay'"),
        ("claims.a={above={task='tracking', scale=0.2}}", "needs one scale of the plan"),
        ("claims.a={}", "must say where"),
        ("claims.a={contrast='primry'}", "Did you mean 'primary'"),
    ],
)
def test_faults(change, message):
    with pytest.raises(PlanError, match=message):
        PlanFile(REFINED, overrides=[change]).plan()


def test_failed_trials_are_not_passed_off_as_narrow_intervals(runs):
    failing = ["tasks={tracking={ticks=250}}", "nodes=16", "sweep={weight_rate=[0.1, 1, 100]}", "precision.width=5"]
    record = finished(REFINED, runs, *failing, "conditions.targets={adapt_targets=false}", "refine.rounds=1")
    first, second, _ = decisions.stored(record)
    assert first.summary.endswith("and 1 of 3 have none: stopped, the rest narrow enough")
    assert [point.value for point in second.points] == [0.3162]


def test_a_run_past_a_newer_limit_is_confirmed_as_any_other(refined, monkeypatch):
    usual = confirmation(refined, 24)
    monkeypatch.setattr("brainless_engine.plan.expand.MOST_ESTIMATES", 0)
    assert confirmation(refined, 24) == usual


def test_confirmation_keeps_a_switch_that_another_setting_needs(runs):
    changes = ["tasks={tracking={ticks=300}}", "conditions={}", "weight_rate=0.5", "sweep.adapt_weights=[true, false]"]
    changes += ["contrasts.primary=scale[3] - scale[0]", "scale=[0, 3]"]
    record = finished(PLAN, runs, *changes)
    plan = confirmation(record).plan()
    assert plan.axes == {"scale": (0, 3), "adapt_weights": (True, False)}


@given(st.sets(st.sampled_from([0, 0.01, 0.03, 0.1, 0.3, 0.5, 1, 1.5, 2, 3, 30]), min_size=2), st.data())
def test_a_confirmation_interpolates_its_crossings_as_the_first_run_did(values, data):
    named = data.draw(st.sets(st.sampled_from(sorted(values)), min_size=2))
    kept = spaced_like(list(values), list(named), True)
    assert named <= set(kept) <= values
    assert logarithmic(kept) == logarithmic(sorted(values))
    assert len(spaced_like([0, 0.01, 0.03, 0.1, 0.3, 1, 3], [1, 0.3], True)) < 5


CLAIMED = (
    PLAN
    + """[claims]
frozen_loses = { below = { task = "tracking", scale = 3 } }
"""
)


def test_a_claim_is_judged_once_at_its_planned_blocks(runs):
    record = finished(CLAIMED, runs, "tasks={tracking={ticks=600}}", "scale=[3]", "blocks=2")
    assert [each.word for each in judgements(Results(record))] == ["not confirmed"]
    control.extend(record, 48)
    assert stopped(record).state == "completed"
    (judged,) = judgements(Results(record))
    assert (judged.word, judged.parts[0][1].blocks) == ("not confirmed", 2)
    assert Results(record).contrasts(["raw"])[0].verdict.word == "lower"
    assert "extended" in finding(Answer(Results(record), Query("claims"))).words


SPLIT = """name = "split"
blocks = 16
trials = 6
[models.falandays]
nodes = 16
[tasks.delayed_cue]
[conditions]
oracle = { controller = "oracle" }
left = { controller = "constant_left" }
[contrasts]
primary = "oracle - left"
[analysis]
by = "delay"
interval = "percentile"
"""


def test_a_confirmation_keeps_the_split_and_takes_the_default_interval(runs):
    record = finished(SPLIT, runs, "blocks=48", "sweep.response_ticks=[2, 4]")
    file = confirmation(record, 48)
    plan = file.plan()
    assert (plan.analysis.by, plan.analysis.interval) == ("delay", "guarded")
    assert sorted(claim.above["delay"] for claim in plan.claims.values()) == list(plan.cells[0].values["delays"])
    fresh = finished(file.text, runs)
    rows = tables.trials(fresh)
    for judged in judgements(Results(fresh)):
        ((_, estimate),) = judged.parts
        assert judged.word == "held"
        assert estimate.blocks == rows[rows["delay"] == estimate.levels["delay"]]["block"].nunique()
    (pooled,) = confirmation(record, by="none").plan().claims.values()
    assert "delay" not in pooled.above


def test_a_claim_on_a_value_that_no_trial_drew_is_not_confirmed(runs):
    (judged,) = judgements(Results(finished(SPLIT, runs, "claims.odd={above={delay=7}}")))
    assert (judged.word, judged.parts[0][1].note) == ("not confirmed", "no trial drew delay 7")


def test_decisions_and_claims_stored_by_a_release_keep_their_own_rules(tmp_path):
    """They read CartPole's plain mean and unguarded intervals. Never make this file again."""
    record = archive.unpack(Path(__file__).parent / "decided-by-0.2.0.zip", tmp_path)
    assert decisions.recheck(record) == ("4 made again from the rows", [])
    assert [check for check in verify(record, 1, 1) if check.faults] == []
    assert judgements(Results(record))[0].parts[0][1].outcome == "raw"
    logs = np.log(tables.trials(record).query("scale == 0.1 and condition == 'both'")["raw"])
    assert Results(record).cells(["geometric"])[0].value == pytest.approx(np.exp(logs.mean()))


def test_only_a_plan_that_names_the_former_default_interval_is_shown_with_it(tmp_path, runs):
    old = archive.unpack(Path(__file__).parent / "decided-by-0.2.0.zip", tmp_path)
    named = finished(PLAN, runs, "analysis.interval=expanded", "refine.rounds=0")
    for record, asked, shown in ((old, None, "guarded"), (old, "expanded", "expanded"), (named, None, "expanded")):
        assert set(finding(Run(record).select("cells", "raw", interval=asked)).frame["interval"]) == {shown}
    words = methods(Answer(Results(old, old.analysis()), Query()), old.environments())
    assert "widened in quadrature" in words
    assert "until every expanded interval of the primary contrast was" in words
