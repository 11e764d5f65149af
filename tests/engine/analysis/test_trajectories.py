"""Recorded quantities, from a plan to its curves, against pandas on the stored rows."""

import numpy as np
import pytest
from scipy import stats

from brainless_console.render.estimates import plot
from brainless_engine.analysis import tables
from brainless_engine.analysis.curves import curves
from brainless_engine.analysis.results import Results
from brainless_engine.analysis.trajectories import quantities, trajectories
from brainless_engine.errors import BrainlessError
from brainless_engine.plan.faults import PlanError
from brainless_engine.plan.files import PlanFile
from tests.support import command, finished, stored_table

PLAN = """
name = "recorded"
blocks = 6
trials = 3
analysis.interval = "expanded"
[models.falandays]
nodes = 30
[tasks.delayed_cue]
[conditions]
both = { samples = 12 }
targets = { samples = 6, adapt_weights = false }
silent = {}
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return Results(finished(PLAN, tmp_path_factory.mktemp("runs")))


def test_means_and_intervals_are_over_blocks_of_the_trials_still_running(results):
    rows = stored_table(results.record).to_pandas()
    estimates = trajectories(results, "firing_rate", "delayed_cue", survivors=True)
    assert [e.levels["tick"] for e in estimates] == [*range(12, 145, 12), *range(24, 145, 24)]
    for estimate in estimates:
        (cell,), tick = estimate.weights, estimate.levels["tick"]
        running = rows[(rows.cell == cell) & (rows.ticks >= tick)]
        place = tick // (12, 24)[cell] - 1
        means = running.firing_rate.str[place].groupby(running.block).mean()
        margin = stats.t.ppf(0.975, len(means) - 1) * means.sem()
        expected = means.mean() + np.array([0, -margin, margin])
        np.testing.assert_allclose([estimate.value, estimate.low, estimate.high], expected, atol=1e-12)
        assert estimate.note == ("" if tick <= 24 else f"{len(running)} of 18 trials still run")
    assert "144" in plot(curves(estimates, "tick"), 80, 20).plain


def test_a_curve_ends_with_its_shortest_trial(results):
    estimates = trajectories(results, "weight_change", "delayed_cue")
    assert [(e.levels["condition"], e.levels["tick"], e.value > 0) for e in estimates] == [
        ("both", 12, True),
        ("both", 24, True),
        ("targets", 24, False),
    ]


def test_a_failed_trial_withholds_its_curve(runs):
    plan = 'name = "t"\nblocks = 2\n[models.falandays]\nsamples = 2\nweight_rate = 100\n[tasks.tracking]'
    estimates = trajectories(Results(finished(plan, runs)), "mean_target", "tracking")
    assert [(np.isnan(e.value), "overflowed" in e.note) for e in estimates] == [(True, True)] * 2


def test_quantities_are_listed_and_kept_out_of_the_table(results):
    assert list(quantities(results.plan)) == ["firing_rate", "weight_change", "mean_target"]
    assert not quantities(results.plan).keys() & set(tables.trials(results.record))
    with pytest.raises(BrainlessError, match="firing_rate"):
        trajectories(results, "firing", "delayed_cue")


def test_a_run_can_be_extended_by_recording_cells_and_verified(runs, tmp_path):
    record = finished(PLAN.replace("both = { samples = 12 }\ntargets", "#"), runs)
    with pytest.raises(BrainlessError, match="recorded nothing"):
        trajectories(Results(record), "firing_rate", "delayed_cue")
    (file := tmp_path / "more.toml").write_text(PLAN)
    for blocks in (6, 7, 8):  # enough commits to be merged with the first, which has no such columns
        command("extend", record.path, "--plan", file, "--blocks", blocks, check=True)
    assert {e.blocks for e in trajectories(Results(record), "firing_rate", "delayed_cue")} == {8}
    command("verify", record.path, check=True)


def test_the_budget_is_stated_and_enforced():
    assert "recording" in command("check", "timed-freezing", check=True).stdout
    with pytest.raises(PlanError, match="could take 1,236 MiB; the budget is 1,024 MiB"):
        PlanFile(PLAN, overrides=["blocks=1000000"]).plan()
