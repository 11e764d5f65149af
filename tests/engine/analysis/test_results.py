"""Estimates and tables against pandas on the trial rows."""

import io

import numpy as np
import pandas as pd
import pytest

from brainless_engine.analysis import decisions, tables
from brainless_engine.analysis.catalogue import finding
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.sentences import ranking
from brainless_engine.api import Run
from brainless_engine.plan.schema import AnalysisSettings
from tests.support import finished

BLOCKS = 12
PLAN = f"""
name = "analysis"
blocks = {BLOCKS}
trials = 3
models = {{ small = {{ kind = "falandays", nodes = 20 }}, large = {{ kind = "falandays", nodes = 40 }} }}
tasks = {{ tracking = {{}}, cartpole = {{}} }}
sweep = {{ scale = [0.1, 1], ticks = [40, 200] }}
conditions.both = {{}}
conditions.targets = {{ adapt_weights = false }}
conditions.leaky = {{ leak = 0.5, task = "tracking" }}
conditions.blind = {{ input_gain = 0, task = "cartpole" }}  # its blocks differ little, so the null's error shows
analysis = {{ interval = "percentile", seed = 5, resamples = 1000 }}
contrasts = {{ primary = "targets - both", size = "large - small", longer = "ticks[200] - ticks[40]" }}
"""
# At this rate the weights grow without bound, and in some blocks they overflow before the trial ends.
FAILING = """
name = "failing"
blocks = 24
trials = 2
models.falandays.nodes = 16
tasks.tracking.ticks = 250
conditions = { calm = {}, wild = { weight_rate = 100 } }
contrasts.primary = "wild - calm"
"""
FACTORS = ["model", "task", "scale", "set_ticks", "condition"]


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    return finished(PLAN, tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="module")
def trials(record):
    return tables.trials(record)


def picks(seed, resamples, size):
    return np.random.Generator(np.random.Philox(seed)).integers(0, size, (resamples, size))


def block_means(trials, outcome="raw"):
    """[cell, block]"""
    return trials.groupby([*FACTORS, "block"])[outcome].mean().unstack("block")


def assert_summarises(frame, column, series, back=lambda values: values):
    """`frame` has a row for each of `series`, with its mean and percentile interval."""
    found = frame.set_index(series.index.names).loc[series.index]
    assert len(frame) == len(series) > 0
    ends = np.percentile(series.to_numpy()[:, picks(5, 1000, BLOCKS)].mean(axis=2), [2.5, 97.5], axis=1)
    expected = back(np.array([series.mean(axis=1), *ends]).T)
    np.testing.assert_allclose(found[[column, "low", "high"]], expected, rtol=1e-10, atol=1e-12)
    assert set(found.blocks) == {BLOCKS}


def test_cell_means(record, trials):
    assert_summarises(tables.cells(record.plan(), Results(record).cells(["raw"])), "mean", block_means(trials))


@pytest.mark.parametrize(
    ("expression", "factor", "combine"),
    [
        ("targets - both", "condition", lambda at: at("targets") - at("both")),
        ("(leaky + targets) / 2 - both", "condition", lambda at: (at("leaky") + at("targets")) / 2 - at("both")),
        ("large - small", "model", lambda at: at("large") - at("small")),
        ("scale[1] - scale[0.1]", "scale", lambda at: at(1) - at(0.1)),
        ("ticks[200] - ticks[40]", "set_ticks", lambda at: at(200) - at(40)),
        ("task[cartpole] - task[tracking]", "task", lambda at: at("cartpole") - at("tracking")),
    ],
)
def test_contrasts_at_every_level_of_the_other_factors(record, trials, expression, factor, combine):
    means = block_means(trials)
    frame = tables.contrasts(record.plan(), Results(record).contrasts(["raw"], expressions={"c": expression}))
    assert_summarises(frame, "estimate", combine(lambda level: means.xs(level, level=factor)).dropna())
    assert frame[factor].isna().all()


def test_a_ratio_is_of_geometric_means_and_needs_positive_ones(record, trials):
    results = Results(record)
    ratios = results.contrasts(["raw"], expressions={"c": "targets / both"})
    found = {task: [each for each in ratios if each.levels["task"] == task] for task in ("cartpole", "tracking")}
    means = block_means(trials[trials.task == "cartpole"])
    logs = np.log(means.xs("targets", level="condition") / means.xs("both", level="condition"))
    frame = tables.contrasts(results.plan, found["cartpole"])
    assert_summarises(frame, "estimate", logs, np.exp)
    for estimate in found["tracking"]:
        assert np.isnan(estimate.value)
        assert "needs positive means" in estimate.note


def test_null_adjusted_trials(record, trials):
    nulls = tables.calibration(Results(record)).set_index("calibration").loc[trials.calibration]
    assert nulls.task.tolist() == trials.task.tolist()
    assert nulls.upper_bound.tolist() == trials.set_ticks.where(trials.task == "cartpole", 1).tolist()
    null, best = nulls.null_mean.to_numpy(), nulls.upper_bound.to_numpy()
    np.testing.assert_allclose(trials.normalised, (trials.raw - null) / (best - null), rtol=1e-14)
    assert trials.normalised.min() < 0


@pytest.mark.parametrize("expression", ["blind", "both", "targets - both", "ticks[200] - ticks[40]"])
def test_null_adjusted_intervals_follow_the_published_recipe(record, expression):
    """Resample the blocks and, apart from them, the null's scores; form the score from the two means."""
    results = Results(record, AnalysisSettings(4000, 5, "percentile"))
    blocks = picks(5, 4000, BLOCKS)
    trajectories = np.random.Generator(np.random.Philox(5).jumped()).integers(0, 1024, (4000, 1024))
    nulls = {each.id: np.array(each.scores)[trajectories].mean(axis=1) for each in record.calibrations().values()}
    widened = []
    for estimate in results.contrasts(["normalised"], expressions={"c": expression}):
        scores = fixed = 0
        for cell, weight in estimate.weights.items():
            raw, each = results.means.outcomes["raw"][cell][blocks].mean(axis=1), results.means.calibrations[cell]
            scores += weight * (raw - nulls[each.id]) / (each.upper_bound - nulls[each.id])
            fixed += weight * (raw - each.null_mean) / (each.upper_bound - each.null_mean)
        low, high = np.percentile(scores, [2.5, 97.5])
        # The engine adds the two errors, which leaves out their product.
        assert (estimate.low, estimate.high) == pytest.approx((low, high), abs=0.02 * (high - low))
        widened.append((high - low) / np.ptp(np.percentile(fixed, [2.5, 97.5])))
    assert expression != "blind" or max(widened) > 1.5  # so leaving out the null's error would be noticed


def test_failed_trials_withhold_their_cell_and_contrasts_unless_complete_blocks_are_asked_for(runs):
    record = finished(FAILING, runs)
    rows = tables.trials(record)
    failed = rows[rows.status == "failed"]
    whole = rows[~rows.block.isin(failed.block)].groupby("condition").raw.mean()
    assert set(failed.condition) == {"wild"}
    assert 0 < failed.block.nunique() < 23
    assert failed.raw.isna().all()
    assert record.status().failed == len(failed)

    calm, wild, primary = (*Results(record).cells(["raw"]), *Results(record).contrasts(["raw"]))
    assert (calm.value, calm.failed) == (pytest.approx(rows[rows.condition == "calm"].raw.mean()), 0)
    for withheld in (wild, primary):
        assert np.isnan([withheld.value, withheld.low, withheld.high]).all()
        assert withheld.failed == len(failed)
        assert "overflowed" in withheld.note

    partial = Results(record, complete_blocks=True)
    (kept, wild), (primary,) = partial.cells(["raw"]), partial.contrasts(["raw"])
    assert kept == calm
    assert (wild.value, primary.value) == pytest.approx((whole.wild, whole.wild - whole.calm))
    assert wild.blocks == primary.blocks == 24 - failed.block.nunique()
    assert primary.note.startswith("complete blocks only")


def csv(frame):
    tables.write_csv(frame, file := io.StringIO())
    return file.getvalue()


def test_csv_has_the_promised_columns_at_full_precision(record, trials):
    results = Results(record)
    frames = {
        "block,trial,status,raw,normalised,ticks,scored_ticks,calibration": trials,
        "outcome,mean,low,high,blocks,failed": tables.cells(results.plan, results.cells()),
        "contrast,outcome,estimate,low,high,blocks": tables.contrasts(results.plan, results.contrasts()),
    }
    for columns, frame in frames.items():
        text = csv(frame)
        assert text.startswith(f"{','.join(FACTORS)},{columns},")
        numbers = frame.select_dtypes("number")
        read = pd.read_csv(io.StringIO(text), dtype=str)
        np.testing.assert_array_equal(read[numbers.columns].map(float), numbers.astype(float))


def test_csv_spells_every_kind_of_level_as_a_plan_does(runs):
    plan = 'name = "levels"\nblocks = 2\ntrials = 1\nmodels.falandays = {}\ntasks.delayed_cue = {}\n'
    plan += 'sweep = { delays = [[1], [2, 3]], rectify = [true, false], ports = ["fixed"], nodes = [9] }\n'
    plan += 'contrasts = { a = "rectify[true] - rectify[false]", b = "delays[[1]] - delays[[2, 3]]" }'
    results = Results(finished(plan, runs))
    frames = [tables.cells(results.plan, results.cells()), tables.contrasts(results.plan, results.contrasts())]
    for frame in (*frames, tables.trials(results.record)):
        read = pd.read_csv(io.StringIO(csv(frame)), dtype=str)
        found = {name: set(read[name].dropna()) for name in results.plan.axes}
        assert found == {"delays": {"[1]", "[2, 3]"}, "rectify": {"true", "false"}, "ports": {"fixed"}, "nodes": {"9"}}


def test_csv_keeps_text_from_being_a_formula_and_leaves_numbers_alone():
    frame = pd.DataFrame({"text": ["=A1", "-a + b", "@x", 'a,"b"'], "number": [-1.5, np.nan, 1e-300, 0.1 + 0.2]})
    assert csv(frame).splitlines()[1:] == ["'=A1,-1.5", "'-a + b,", "'@x,1e-300", '"a,""b""",0.30000000000000004']


def test_a_claim_shows_the_bounds_that_judged_it_and_says_if_blocks_were_left_out(runs):
    record = finished(FAILING, runs, "claims.worse={below={task='tracking'}}")
    withheld, partial = (finding(Run(record).select("claims", complete_blocks=each)) for each in (False, True))
    assert "overflowed" in withheld.frame["note"][0]
    assert ["left out" in each.words for each in (withheld, partial)] == [False, True]
    (primary,) = Results(record, complete_blocks=True).contrasts(["raw"])
    assert partial.frame[["band_low", "band_high"]].to_numpy().tolist() == [list(primary.verdict[1:])]


def test_choices_say_that_they_could_not_see_failed_cells(runs):
    record = finished(FAILING, runs, "sweep.scale=[0.1, 1]", "refine.rounds=1")
    assert ranking(Results(record).cells(["raw"])).endswith("Cells with no mean are left out.")
    assert decisions.stored(record)[0].summary.endswith("no gap is left between two estimates")
