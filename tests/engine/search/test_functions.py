"""Searches of functions whose optimum and indices are known."""

from itertools import count
from unittest import mock

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import brainless_engine as brainless
from brainless_console.api import list_views, report, summary, view
from brainless_engine import BrainlessError, PlanFile, Run, plugins
from brainless_engine.runs import control, supervisor, work
from brainless_engine.runs.record import layout
from brainless_engine.runs.record.writer import Writer
from brainless_engine.runs.search.history import History
from tests.engine.plugins.conftest import _no_plugins_left  # noqa: F401
from tests.engine.search import known
from tests.support import finished, supervise_here

XS = ["x1", "x2", "x3"]


@pytest.fixture
def search(runs, _no_plugins_left):  # noqa: F811
    plugins.load(known.PLUGIN)
    with mock.patch.object(control, "_supervise", supervise_here):
        yield lambda *changes, plan=known.BOWL, **more: Run(finished(plan, runs, *changes, **more))


def candidates(run):
    return run.trials().query("settings == 'candidate'").reset_index(drop=True)


def faults(run):
    return [fault for check in run.verify(sample=None) for fault in check.faults]


def test_sensitivity_gives_the_indices_of_ishigamis_function_through_noise(search):
    table = search("search.points=1280", "noise=2", plan=known.ISHIGAMI).table("importance").sort_values("parameter")
    for name, truth in (("first", known.FIRST), ("total", known.TOTAL)):
        # One of six 95% intervals often misses, so this allows their whole width. test_indices.py checks coverage.
        assert (abs(table[name] - truth) <= table[f"{name}_high"] - table[f"{name}_low"]).all()
        assert np.allclose(table[name], truth, atol=0.2)


@pytest.mark.parametrize(("goal", "near"), [("high", [1, -0.5, 2]), ("low", [-np.pi, np.pi, -np.pi])])
def test_evolve_finds_the_optimum(search, goal, near):
    champion = search("search.points=320", f"search.goal={goal}").table("champion").iloc[0]
    assert np.allclose(champion[XS].astype(float), near, atol=0.15)
    assert champion["mean"] == pytest.approx(known.bowl(champion))
    assert champion["gain"] == pytest.approx(known.bowl(champion) + 5.25)  # the plan's own settings are all 0


def test_a_generation_shares_its_blocks_and_no_other_trial_meets_them(search):
    trials = search("search.points=32", "search.repeats=2", "noise=1").trials()
    phase = 40 * (trials.x1 + 2 * trials.x2 + 3 * trials.x3)
    trials = trials.assign(noise=trials.raw - known.bowl(trials), one=1.0, cos=np.cos(phase), sin=np.sin(phase))
    draws = []
    for _, block in trials.groupby(["repeat", "generation", "block"], dropna=False):
        fit, *_ = np.linalg.lstsq(block[["one", "cos", "sin"]], block.noise)
        assert np.allclose(block[["one", "cos", "sin"]] @ fit, block.noise)  # three draws explain all its trials
        draws.append(round(fit[0], 6))
    assert len(set(draws)) == len(draws) == 2 * 4 * 2 + 16


def test_a_failed_trial_never_wins(search, monkeypatch):
    cliff, usual = 0.5, work._run

    def failing(unit):
        return usual(unit) | {
            "error": ["fell" if c.values["x1"] > cliff else "" for c in unit.cells] * len(unit.blocks)
        }

    monkeypatch.setattr(work, "_run", failing)
    for method in ("evolve", "sobol"):
        run = search("search.points=48", f"search.method={method}")
        assert run.status().failed == (run.trials().status == "failed").sum() > 0
        assert run.table("champion").x1.item() <= 0.5
        assert run.table("ranking")["rank"].isna().eq(run.table("ranking").x1 > 0.5).all()
    cliff = -5
    run = search("search.points=16")
    assert run.table("champion").empty
    assert "no champion" in view(run, "champion").words
    assert not faults(run)


def test_sobol_fills_the_space_and_its_champion_has_the_best_mean(search):
    run = search("search.method=sobol", "search.points=64", "search.population=24", "noise=1")
    ranking, trials = run.table("ranking"), candidates(run)
    for name in XS:
        assert np.histogram(ranking[name], 8, (-np.pi, np.pi))[0].tolist() == [8] * 8
    means = trials.groupby("candidate").raw.mean().sort_values(ascending=False)
    assert ranking.candidate.tolist() == means.index.tolist()
    assert np.allclose(ranking["mean"], means)
    assert np.allclose(run.cells("raw").query("exploratory")["mean"], means.sort_index())
    champion = run.table("champion").iloc[0]
    assert champion[XS].tolist() == ranking.loc[0, XS].tolist()
    assert champion["mean"] == pytest.approx(run.trials().query("settings == 'champion'").raw.mean())
    profile = view(run, "profiles").frame().query("parameter == 'x1'")
    assert np.average(profile["mean"], weights=profile.points) == pytest.approx(means.mean())
    squares = view(run, "landscape", {"x": "x3", "y": "x1"}).frame()
    assert np.average(squares["mean"], weights=squares.points) == pytest.approx(means.mean())


def test_conditions_are_tuned_apart_and_held_out_tasks_are_only_scored(search, tmp_path):
    run = search(
        "search.points=32",
        "tasks.other.kind=function",
        "search.held_out=Other",
        "conditions={calm = {}, noisy = {noise = 30}}",
        "contrasts.primary=noisy - calm",
    )
    table = run.table("champion")
    assert set(candidates(run).task) == {"function"}
    assert table[["condition", "task", "held_out"]].to_numpy().tolist() == [
        [condition, task, task == "other"] for condition in ("calm", "noisy") for task in ("function", "other")
    ]
    assert table.x1.nunique() == 2
    tuned = run.contrasts("raw").query("settings == 'champion' and task == 'function'")
    assert tuned.estimate.item() == pytest.approx(table["mean"][2] - table["mean"][0])
    again = run.confirmation().plan()
    assert again.partition != "development"
    assert {cell.values["x1"] for cell in again.cells} == {0, *table.x1}
    assert all(view(run, name).picture(80, 20) for name in list_views(run))
    assert "CMA-ES" in report(run, tmp_path / "report.html")[0].read_text()


def test_the_objective_can_be_a_contrast_or_the_mean_of_tasks(search):
    both = "conditions={bowl = {}, waves = {bowl = false}}"
    run = search("search.method=sobol", "search.points=16", both, "search.contrast=waves - bowl")
    means = candidates(run).pivot_table("raw", "candidate", "condition")
    assert run.table("champion").loc[0, "mean"] == pytest.approx((means.waves - means.bowl).max())
    run = search("search.method=sobol", "search.points=16", "tasks.other.kind=function")
    first = run.table("champion").iloc[0]
    assert first.outcome == "normalised"
    assert first["mean"] == pytest.approx(candidates(run).groupby("candidate").normalised.mean().max())


def test_workers_stops_and_damage_change_nothing(search, runs):
    changes = ["search.points=96", "noise=1"]
    whole, commits, commit = search(*changes, workers=1), count(), Writer.list_files

    def stopping(self, ledger):
        if any(name.startswith(layout.CANDIDATES) for name in ledger) and next(commits) == 3:
            raise supervisor.Pause("stopped between writing files and listing them")
        commit(self, ledger)

    with mock.patch.object(Writer, "list_files", stopping):
        run = brainless.launch(PlanFile(known.BOWL, overrides=changes), runs=runs, workers=3)
    for _ in range(2):
        assert run.status().state == "paused"
        with mock.patch.object(supervisor.Supervisor, "_heartbeat", side_effect=[None] * 20 + [supervisor.Pause()] * 9):
            run.resume(tell=print, workers=2)
    run.resume(tell=print)
    min(run.path.glob(f"{layout.SEARCHED}/*")).write_bytes(b"damaged")
    assert run.status(thorough=True).state == "damaged"
    assert_frame_equal(run.resume(tell=print).trials(), whole.trials())
    assert not faults(run)


@pytest.mark.parametrize("method", ["evolve", "sobol"])
def test_an_extended_search_is_the_longer_one(search, method):
    changes = [f"search.method={method}", "noise=1"]
    run = search(*changes, "search.points=20").extend(points=48).extend(blocks=20)
    longer = search(*changes, "search.points=48", "search.fresh_blocks=20")
    assert_frame_equal(candidates(run), candidates(longer))
    table = run.table("champion")
    assert table.settings.tolist() == ["champion 2", "champion"]
    assert table["mean"][0] == longer.table("champion")["mean"].item()
    assert not faults(run)
    with pytest.raises(BrainlessError, match="no fewer"):
        run.extend(points=32)
    with pytest.raises(BrainlessError, match="only points and fresh blocks"):
        run.extend(plan=PlanFile(known.BOWL, overrides=[changes[0], "search.points=64", "noise=2"]))


def test_each_generation_is_in_the_record_before_it_runs(search, runs, monkeypatch):
    usual, seen = work._run, []

    def watched(unit):
        if "/search/" in unit.seeds.partition:
            record = brainless.open_run("latest", runs=runs).record
            stored = History.read(record, record.plan()).values["x1"].ravel().tolist()
            seen.append({cell.values["x1"] for cell in unit.cells} <= set(stored))
        return usual(unit)

    monkeypatch.setattr(work, "_run", watched)
    search("search.points=24")
    assert seen == [True] * 6


def test_a_search_can_gain_a_measure(search):
    run = search("search.points=16", "ticks=50").measure("mean_rate").wait()
    assert run.trials().groupby("settings").mean_rate.count().to_dict() == {"own": 16, "champion": 16, "candidate": 0}
    assert not faults(run)


def test_candidates_from_before_a_measure_have_no_estimate_of_it_and_still_verify(search):
    name = "avalanche_size_exponent"  # which so few frames never define
    run = search("search.method=sobol", "search.points=6", "ticks=50").measure("mean_rate", name).wait()
    assert set(run.cells("mean_rate").settings) == {"own", "champion"}
    run.extend(points=10).wait()  # so that one generation has candidates of both kinds
    assert not faults(run)
    assert "the 6 that were tried before mean_rate" in run.table("ranking", outcome="mean_rate").attrs["words"]
    assert "6 of 10 points have no mean" in run.table("profiles", outcome="mean_rate").attrs["words"]
    tried = run.cells(name).query("settings == 'candidate'")
    assert tried.candidate.tolist() == [6, 7, 8, 9]
    assert set(tried.note) == {f"{name} is undefined in 2 of 2 trials"}


def test_compare_lists_how_searches_differ_and_sets_a_plain_run_beside_the_own_settings(search):
    high, low = (search("search.points=16", f"search.goal={goal}") for goal in ("high", "low"))
    differing = brainless.compare(high, low).plans().set_index("setting")
    assert differing.loc["search.goal"].tolist() == ["high", "low"]
    assert "x1 (champion)" in differing.index
    plain = known.BOWL.partition("[search]")[0]
    assert brainless.compare(high, search(plan=plain)).differences().settings.tolist() == ["own"]
    replayed = search("partition=development/search/0/1", plan=plain)
    assert "no fresh test" in brainless.compare(high, replayed).words[0]


def test_the_words_name_what_a_champion_scores_and_the_budget_that_a_search_began_with(search, tmp_path):
    run = search("search.points=16").extend(points=24).wait()
    assert "Mean value is" in view(run, "champion").words
    (page,) = report(run, tmp_path / "report.html")
    assert "extended 1 time, from 16 points and 16 fresh blocks" in page.read_text()


def test_a_contrast_at_the_champion_is_not_said_of_every_setting_tried(search):
    plan = known.BOWL + "[conditions]\na = {}\nb = { noise = 1 }\n[contrasts]\nc = 'b - a'\n"
    said = summary(search("search.points=16", plan=plan))
    assert "at settings own, champion" in said
    assert "tried" not in said


def test_a_fixed_set_of_blocks_is_not_called_fresh(search):
    plan = 'name = "x"\n[models.lens]\n[tasks.patches]\n'
    run = search("blocks=2", "search.points=16", "search.space.extent={from = 0.5, to = 2}", plan=plan)
    assert "No blocks are fresh" in view(run, "champion").words


def test_verify_notices_another_method_and_other_trials(search):
    run = search("search.points=16", "noise=1")
    with mock.patch("brainless_engine.runs.search.methods.SPREAD", 0.2):
        assert "is not what evolve proposes" in faults(run)[0]
    with mock.patch("brainless_engine.plan.search.schema.Search.partition", return_value="other"):
        assert "now has another raw" in faults(run)[0]


GRID = known.BOWL.partition("[search]")[0] + "[sweep]\nx1 = [-1, 1, 2]\nx2 = [0, 1]\nx3 = [0, 3]\n"


def test_a_grid_has_importance_a_landscape_and_a_confirmation_of_its_best(search):
    run = search("blocks=3", plan=GRID)
    parts = np.array([np.var([4, 0, 1]), np.var([0.25, 2.25]), np.var([4, 1])])
    assert np.allclose(run.table("importance").sort_values("parameter")["total"], parts / parts.sum())
    through = view(run, "landscape", {"rest": "best"}).frame()
    assert np.allclose(through["mean"], known.bowl(through.assign(x3=3)))
    again = run.confirm(4, best=2, runs=run.path.parent)
    assert again.contrasts("raw").estimate.tolist() == pytest.approx([5.25 - 1.25, 5.25 - 2.25])


def test_evaluate_gives_a_runs_trials_and_leaves_no_record(search, runs):
    found = brainless.evaluate(PlanFile(GRID), noise=np.float64(0.5), blocks=5)
    assert not runs.exists()
    assert_frame_equal(found, search("noise=0.5", "blocks=5", plan=GRID).trials())
    with pytest.raises(BrainlessError, match="use run"):
        brainless.evaluate(PlanFile(known.BOWL))
