"""Measures in the analysis: undefined ones, their relations to the score, their distributions, and their claims."""

import numpy as np
import pytest
from scipy.stats import spearmanr

import brainless_engine as brainless
from brainless_console import views
from brainless_engine.analysis.association import associate
from brainless_engine.analysis.verdicts import Reading
from tests.support import finished

PLAN = """
name = "x"
blocks = 24
measures = ["mean_rate", "fano_factor"]
[models.falandays]
nodes = 20
[tasks.tracking]
ticks = 100
[conditions]
adapting = {}
frozen = { adapt_weights = false, scale = 3 }
faint = { input_gain = 0.3 }
[contrasts]
freezing = "frozen - adapting"
dimming = "faint - adapting"
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return brainless.Run(finished(PLAN, tmp_path_factory.mktemp("runs")))


def block_means(run, condition):
    trials = run.trials().query("condition == @condition")
    return trials.groupby("block")[["raw", "mean_rate", "fano_factor"]].agg(lambda each: each.mean(skipna=False))


def test_an_undefined_measure_fails_no_trial_and_its_selected_mean_is_given_only_on_request(run):
    lacking = run.trials().query("condition == 'faint'")["fano_factor"].isna().sum()
    whole = block_means(run, "faint")["fano_factor"].dropna()
    assert 1 < len(whole) < 24
    assert run.status().failed == 0
    row = run.cells("fano_factor").iloc[2]
    assert np.isnan(row["mean"])
    assert (row["undefined"], row["failed"]) == (lacking, 0)
    assert f"undefined in {lacking} of 96 trials" in row["note"]
    row = run.cells("fano_factor", complete_blocks=True).iloc[2]
    assert (row["mean"], row["blocks"]) == (pytest.approx(whole.mean()), len(whole))
    assert "the other blocks are a selected sample" in row["note"]
    assert run.contrasts("fano_factor", "dimming", complete_blocks=True)["blocks"].item() == len(whole)
    assert run.cells("mean_rate", complete_blocks=True)["blocks"].tolist() == [24] * 3


def test_relations_are_rank_correlations_over_the_blocks_of_each_cell(run):
    table = run.table("relations").set_index(["condition", "measure"])
    means = block_means(run, "adapting")
    row = table.loc["adapting", "mean_rate"]
    assert row["correlation"] == pytest.approx(spearmanr(means["mean_rate"], means["raw"]).statistic)
    assert -1 < row["low"] < row["correlation"] < row["high"] < 1
    assert table.loc["faint", "fano_factor"]["note"].startswith("withheld")
    selected = run.table("relations", "fano_factor", complete_blocks=True)
    assert selected["note"].iloc[2].startswith("a selected sample")
    shown = views.show_figure(run.select(None), "relations", {"cell": "adapting", "measure": "mean_rate"})
    (points,) = shown.figure[0][0].series
    assert [*points.x, *points.y] == pytest.approx([*means["mean_rate"], *means["raw"]])


def test_a_distribution_stacks_every_block_once(run):
    shown = views.show_figure(run.select(None), "distribution", {"cell": "frozen", "outcome": "mean_rate"})
    (points,) = shown.figure[0][0].series
    assert points.x == shown.frame()["mean"].tolist() == pytest.approx(block_means(run, "frozen")["mean_rate"].tolist())
    assert max(points.y) == np.histogram(points.x, 10)[0].max()


@pytest.mark.parametrize("blocks", [8, 32])
@pytest.mark.parametrize("pearson", [0, 0.8])
def test_an_associations_interval_covers_and_its_verdict_is_seldom_wrong(blocks, pearson):
    samples = np.random.default_rng(0).multivariate_normal([0, 0], [[1, pearson], [pearson, 1]], (400, blocks))
    found, truth = [associate(np.exp(x), y, Reading(10)) for x, y in samples.swapaxes(1, 2)], np.arcsin(pearson / 2)
    assert np.mean([each.low <= 6 / np.pi * truth <= each.high for each in found]) > 0.93
    assert np.mean([each.verdict == "negative" for each in found]) < 0.01
    assert (np.mean([each.verdict == "positive" for each in found]) > 0.9) == (blocks == 32 and pearson > 0)


def test_rounding_and_a_lone_block_make_no_association():
    assert "does not vary" in associate(np.array([0.3, 0.1 + 0.2] * 10), np.arange(20.0), Reading(1)).note
    assert np.isnan(associate(np.arange(20.0) // 19, np.arange(20.0), Reading(1)).low)


def test_confirming_claims_the_measures_too_or_only_what_is_named(run):
    claims = run.confirmation().plan().claims
    assert claims["tracking_mean_rate_peak"].outcome == "mean_rate"
    plan = run.confirmation(outcome="mean_rate", contrast=["freezing", "Dimming"]).plan()
    assert list(plan.claims) == ["tracking_freezing_mean_rate_peak", "tracking_dimming_mean_rate_trough"]
    with pytest.raises(brainless.BrainlessError, match="no outcome 'rate'"):
        run.confirmation(outcome="rate")
