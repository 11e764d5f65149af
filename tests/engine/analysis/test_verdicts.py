"""Guarded intervals, verdicts and their sentences, against SciPy on a run's trial rows and against real pools."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from brainless_console.report.methods import methods
from brainless_engine.analysis import bootstrap, sentences, tables
from brainless_engine.analysis.catalogue import finding
from brainless_engine.analysis.curves import by_panel
from brainless_engine.analysis.query import Answer, Query
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.spread import Spread, combined
from brainless_engine.analysis.survey import survey
from brainless_engine.analysis.verdicts import Reading, judge
from brainless_engine.api import Run
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.schema import MAIN, AnalysisSettings
from brainless_engine.runs import control
from brainless_engine.runs.record import Record
from brainless_engine.systems.base import Column
from tests.engine.analysis import pools
from tests.support import finished, stopped

PLAN = """name = "verdicts"
blocks = 40
trials = 2
[models.falandays]
nodes = 32
[tasks.tracking]
ticks = 500
[tasks.cartpole]
ticks = 300
[tasks.delayed_cue]
[sweep]
scale = [0.1, 3]
[conditions]
both = {}
targets = { adapt_weights = false }
oracle = { controller = "oracle" }
[contrasts]
primary = "targets - both"
yardstick = "oracle - both"
"""


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    return finished(PLAN, tmp_path_factory.mktemp("runs"))


def block_means(record, task, scale):
    """By condition. CartPole's are of the logarithm."""
    rows = tables.trials(record).query("task == @task and scale == @scale")
    scores = np.log(rows["raw"]) if task == "cartpole" else rows["raw"]
    return rows.assign(raw=scores).pivot_table("raw", "block", "condition")


def one(estimates, **levels):
    (found,) = (each for each in estimates if levels.items() <= each.levels.items())
    return found


@pytest.mark.parametrize(("task", "jump"), [("tracking", 0.25), ("cartpole", 1.2), ("delayed_cue", 0.5)])
def test_the_interval_and_the_verdict_are_their_formulas(record, task, jump):
    means = block_means(record, task, 3)
    values = (means["targets"] - means["both"]).to_numpy()
    estimate = one(Results(record).contrasts([MAIN], record.plan().primary), task=task, scale=3)
    shown = np.exp if task == "cartpole" else np.asarray

    resampled = values[np.random.Generator(np.random.Philox(0)).integers(0, 40, (5000, 40))].mean(axis=1)
    tail = stats.norm.cdf(np.sqrt(40 / 39) * stats.t.ppf(0.025, 39))
    reach = np.hypot(np.quantile(resampled, [tail, 1 - tail]) - values.mean(), np.log(20) * jump / 40)
    assert (estimate.low, estimate.high) == pytest.approx(shown(values.mean() + reach * [-1, 1]))
    assert (estimate.value, estimate.interval) == (pytest.approx(shown(values.mean())), "guarded")

    rate = 0.05 / 6  # three tasks at two scales
    half = np.hypot(stats.t.ppf(1 - rate / 2, 39) * stats.sem(values), np.log(1 / rate) * jump / 40)
    assert estimate.verdict[1:] == pytest.approx(shown(values.mean() + half * np.array([-1, 1])))
    assert estimate.side == np.sign(values.mean()) * (abs(values.mean()) > half)


def test_a_verdict_does_not_depend_on_what_is_shown(record):
    usual = [each.verdict.word for each in Results(record).contrasts([MAIN])]
    assert {"higher", "unclear"} <= set(usual)
    other = Results(record, record.plan().analysis_with(interval="percentile", seed=5, bands=True))
    assert tables.contrasts(record.plan(), other.contrasts([MAIN]))["verdict"].tolist() == usual
    alone = Results(record).contrasts(["geometric"])
    assert [(each.levels["task"], each.among) for each in alone] == [("cartpole", 6)] * 4


def test_a_split_counts_each_of_its_parts(record):
    found = survey(Results(record, record.plan().analysis_with(by="delay")), [MAIN], record.plan().primary)
    contrasts = [each for each in found if each.contrast]
    assert {each.among for each in contrasts} == {len(contrasts)} == {10}
    assert {each.among for each in found if not each.contrast} == {len(found) - 10}


def test_an_extended_run_is_read_as_a_confidence_sequence(runs):
    record = finished(PLAN, runs, "tasks={tracking={ticks=100}}", "blocks=8")
    control.extend(record, 20)
    assert stopped(record).state == "completed"
    means = block_means(record, "tracking", 3)
    values, rate, r = means["targets"] - means["both"], 0.05 / 2, 4 / 24
    b = (rate**2 * r) ** (1 / 20)
    half = np.hypot(np.sqrt(19 * (1 - b) / (b - r)) * stats.sem(values), np.log(1 / rate / r**0.5) * 0.25 / 20)
    estimate = one(Results(record).contrasts([MAIN], record.plan().primary), scale=3)
    assert estimate.verdict[1:] == pytest.approx(values.mean() + half * np.array([-1, 1]))


def test_a_young_run_has_no_verdict(record):
    means = Results(record).means
    means.leading[:] = 5
    curve = by_panel(Results(record, means=means).contrasts([MAIN], {"c": "oracle - both"}))[0]
    assert sentences.statement(curve) == "too few blocks for a verdict."


def test_cartpole_has_a_geometric_mean_and_null_beside_its_wide_plain_mean(record):
    results, logs = Results(record), block_means(record, "cartpole", 0.1)["both"]
    main, plain = (one(results.cells([name]), task="cartpole", scale=0.1, condition="both") for name in (MAIN, "raw"))
    assert (main.outcome, main.value) == ("geometric", pytest.approx(np.exp(logs.mean())))
    assert plain.high - plain.value >= np.log(20) * 299 / 40
    assert plain.low == max(1, plain.low)
    null = results.means.calibrations[next(iter(main.weights))]
    calibration = finding(Answer(results, Query("calibration"))).frame.set_index("task")["null_geometric"]
    assert calibration["cartpole"] == pytest.approx(stats.gmean(null.scores))
    assert np.isnan(calibration["tracking"])


def test_a_null_adjusted_interval_is_the_plain_one_rescaled_where_the_null_is_exact(record):
    results = Results(record)
    raw, adjusted = (
        one(results.cells([name]), task="delayed_cue", scale=3, condition="both") for name in ("raw", "normalised")
    )
    assert (adjusted.low, adjusted.high) == pytest.approx((2 * raw.low - 1, 2 * raw.high - 1))
    assert one(results.cells(["raw"]), task="delayed_cue", scale=3, condition="oracle").high == 1


def test_a_sentence_names_its_average_and_bounds_what_it_cannot_tell(record):
    results = Results(record)
    said = {
        (curve.estimates[0].levels["task"], curve.estimates[0].name): curve
        for curve in by_panel(results.contrasts([MAIN]))
    }
    assert sentences.statement(said["delayed_cue", "yardstick"]) == "'oracle' is higher at every scale tried."
    null = said["delayed_cue", "primary"]
    bound = float(re.fullmatch(r"no difference larger than (.+) at any scale tried\.", sentences.statement(null))[1])
    largest = max(abs(end) for each in null.estimates for end in each.verdict[1:])
    assert largest <= bound <= 1.1 * largest
    averages = [
        sentences.averaged(one(results.contrasts([outcome], {"c": expression}), task="cartpole", scale=3))
        for outcome, expression in [(MAIN, "targets - both"), ("raw", "targets - both"), ("raw", "targets / both")]
    ]
    assert averages == [
        f"Steps until the pole falls ({average})"
        for average in ("geometric mean over trials", "mean over blocks", "geometric mean over blocks")
    ]


def test_the_highest_cell_is_named_among_its_ties(record):
    cells = [each for each in Results(record).cells([MAIN]) if each.levels["task"] == "delayed_cue"]
    assert re.fullmatch(
        r"Picked as highest: scale 0.1, oracle \(a choice among 2 ties\); as lowest: .* \(a choice among 4 ties\)\..*",
        sentences.ranking(cells),
    )


def test_a_jump_is_the_largest_declared_or_else_the_whole_range():
    values = np.array([2.0, 4.0])
    column = Column("x", float, "", low=0, high=10)
    assert Spread.declared(column, 4, values).jump == 10
    assert Spread.declared(column._replace(jump=1, trial_jump=8, relative_jump=0.5), 4, values).jump == 2
    assert Spread.declared(column._replace(jump=1, relative_jump=0.5), 4, values).jump == 1.5
    assert Spread.declared(Column("x", float, ""), 4, values, seen=np.array([-1.0, 7.0])).jump == 8
    assert Spread.declared(column._replace(high=3), 4, values).high == np.inf  # the data contradict it
    assert combined([(2, Spread(0, 1, 0.5)), (-1, Spread(0, np.inf, 0.1))]) == (-np.inf, 2, 1)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=40), st.floats(0, 1), st.integers(1, 1000))
def test_more_caution_only_ever_widens_and_stays_in_range(values, jump, among):
    series, spreads = np.array([values]), [Spread(0, 1, jump)]
    guarded, expanded = (
        bootstrap.intervals(series, spreads, AnalysisSettings(100, 0, kind))[0] for kind in ("guarded", "expanded")
    )
    assert 0 <= guarded[1] <= max(0, expanded[1]) + 1e-12
    assert min(1, expanded[2]) - 1e-12 <= guarded[2] <= 1
    alone, many, watched = (
        judge(series, spreads, each)[0] for each in (Reading(1), Reading(among), Reading(among, True))
    )
    assert 0 <= watched.low <= many.low <= alone.low <= alone.high <= many.high <= watched.high <= 1


def worst_coverage(task, blocks, interval):
    """Of 1,000 experiments, so that the worst of a task's series reads about two points low."""
    pool = np.concatenate([pools.cells(task), pools.contrasts(task)]).reshape(-1, pools.cells(task).shape[2])
    rng, held = np.random.default_rng(0), []
    for seed in range(40):
        samples = pool[:, rng.integers(pool.shape[1], size=(25, blocks))].reshape(-1, blocks)
        _, low, high = bootstrap.intervals(
            samples, pools.spreads(task, len(samples)), AnalysisSettings(300, seed, interval)
        ).T
        truth = pool.mean(axis=1).repeat(25)
        held.append(((low <= truth + 1e-9) & (truth - 1e-9 <= high)).reshape(-1, 25).mean(axis=1))
    return np.mean(held, axis=0).min()


@pytest.mark.parametrize(("task", "blocks"), [("tracking", 8), ("wall", 32), ("cartpole_log", 32)])
def test_the_worst_level_of_a_real_task_is_covered(task, blocks):
    assert worst_coverage(task, blocks, "guarded") >= 0.92
    assert worst_coverage(task, blocks, "expanded") < 0.9


@pytest.mark.parametrize(
    "looks",
    [[(8, False)], [(32, False)], pools.watched(128, 8), pools.extended(32, 128, 8)],
    ids=lambda each: len(each),
)
def test_few_null_runs_get_a_false_sentence(looks):
    primary = {task: pools.contrasts(task)[0] for task in pools.JUMPS}
    assert pools.false_runs(primary, looks, 400, np.random.default_rng(0)) <= 0.05


def test_weights_that_do_not_cancel_are_named_and_never_applied_to_logarithms(record):
    results, expressions = Results(record), {"sum": "targets + both", "twice": "2 * targets - both"}
    rows = tables.trials(record).query("task == 'cartpole' and scale == 3").groupby("condition")["raw"].mean()
    total, twice = (one(results.contrasts([MAIN], {"c": e}), task="cartpole", scale=3) for e in expressions.values())
    assert (total.outcome, total.value) == ("raw", pytest.approx(rows["targets"] + rows["both"]))
    assert (twice.outcome, twice.value) == ("raw", pytest.approx(2 * rows["targets"] - rows["both"]))
    assert sentences.meaning(twice) == "above 0: 2 × 'targets' outweigh 'both'"
    asked = results.contrasts(["geometric"], expressions)
    assert {each.note for each in asked} == {"a contrast of geometric means needs weights that add up to 0"}
    assert np.isnan([each.value for each in asked]).all()
    thirds = results.contrasts([MAIN], {"c": "both / 3 + targets * 2 / 3 - oracle"})
    assert one(thirds, task="cartpole", scale=3).outcome == "geometric"


@pytest.mark.parametrize("interval", ["guarded", "expanded"])
def test_an_outcome_of_unknown_size_that_was_always_0_is_not_said_to_be_exactly_0(record, interval):
    results = Results(Record(record.path), record.plan().analysis_with(interval=interval, effect=0.1))
    results.means.outcomes["crashes"] = np.zeros(results.means.done.shape)
    for columns in results.plan.averaged_columns.values():
        columns["crashes"] = Column("crashes", float, "crashes", outcome=True, low=0)
    answer = Answer(results, Query("power", "crashes", results.plan.primary))
    assert {sentences.statement(curve) for curve in by_panel(answer.contrasts)} == {"no verdict."}
    assert finding(answer).frame["blocks_needed"].isna().all()
    if interval == "guarded":
        assert np.isnan([each.high for each in answer.contrasts]).all()
        assert answer.contrasts[0].note == "no interval: crashes has never varied, and declares no range or jump"


def test_a_sentence_on_some_picked_levels_does_not_speak_of_all(runs):
    record = finished(PLAN, runs, "tasks={delayed_cue={}}", "scale=[0.1, 0.3, 1]")
    picked = Run(record).select("contrasts", at=[("scale", "0.1"), ("scale", "1")])
    (curve,) = by_panel(picked.estimate([MAIN], {"c": "oracle - both"}))
    assert sentences.statement(curve) == "'oracle' is higher at scale 0.1, 1."


def test_an_effect_beyond_the_scores_range_needs_no_number_of_blocks(record):
    results = Results(record, record.plan().analysis_with(effect=10))
    needed = finding(Answer(results, Query("power"))).frame.groupby("task")["blocks_needed"].count()
    assert needed.to_dict() == {"cartpole": 4, "delayed_cue": 0, "tracking": 0}


@pytest.mark.parametrize(("by", "cue"), [("", "0.5"), ("delay", "1")])
def test_the_methods_give_each_tasks_jump(record, by, cue):
    words = methods(Answer(Results(record, record.analysis(by=by)), Query()), record.environments())
    assert f"J was 0.25 on tracking, 1.2 on cartpole (of the logarithm), {cue} on delayed_cue." in words


def test_a_geometric_mean_of_another_task_is_refused_by_name(record):
    with pytest.raises(BrainlessError, match="only within cartpole"):
        finding(Run(record).select("contrasts", "geometric", ["task[cartpole] - task[tracking]"]))
