import numpy as np
import pytest
from scipy import stats

from brainless_engine.plan.expand import resolve
from brainless_engine.systems.pdne.kinds import ARMS
from brainless_engine.systems.pdne.memory import NOT_SUPPORTED, SUPPORTED, UNDECIDED, controls, examine, falsify
from brainless_engine.systems.pdne.summary import summarise
from tests.engine.systems.pdne.synthetic import Made, arm, fail


@pytest.fixture(scope="module")
def pools():
    rng = np.random.default_rng(0)
    return {"random": arm(rng, 2000), "planted": arm(rng, 200, planted=1)}


def part(rows, which):
    return {name: values[which].copy() for name, values in rows.items()}


def arms(pools, runs=100, planted=(), present=ARMS):
    return {
        name: part(pools["planted"], np.arange(runs) + 25 * index)
        if name in planted
        else part(pools["random"], np.arange(runs) + 200 * index)
        for index, name in enumerate(present)
    }


def examined(given, effect=0.0):
    evidence = Made(effect, **given)
    return examine(evidence, evidence.cells[0])


def test_a_planted_pattern_is_supported(pools):
    finding = falsify(Made(**arms(pools, planted=["evolved"])))
    assert set(finding.frame["verdict"]) == {SUPPORTED}
    assert finding.words.startswith("Material memory is supported. Over 100 runs")


def test_random_networks_are_not_supported_though_their_agreement_is_above_zero(pools):
    test = examined(arms(pools, runs=200))
    assert test.measures[0].low > 0
    assert test.verdict == NOT_SUPPORTED
    assert examined(arms(pools, runs=200), effect=0.01).verdict == UNDECIDED


def test_random_networks_pass_the_excess_at_its_nominal_rate(pools):
    """The benchmark does this with fresh networks for each study."""
    rng, pool = np.random.default_rng(1), pools["random"]
    assert abs(pool["sign_excess"].mean()) < 3 * stats.sem(pool["sign_excess"].ravel())
    ends = np.array([Made().interval(rng.choice(pool["sign_excess"].ravel(), 40))[1:] for _ in range(600)])
    assert np.mean((ends[:, 0] > 0) | (ends[:, 1] < 0)) == pytest.approx(0.05, abs=0.025)


@pytest.mark.parametrize("control", ARMS[1:])
def test_support_takes_every_control(pools, control):
    matched = examined(arms(pools, planted=["evolved", control]))
    assert (matched.verdict, f"not clearly above these controls: {control}." in matched.words) == (UNDECIDED, True)
    lacking = examined(arms(pools, planted=["evolved"], present=[name for name in ARMS if name != control]))
    assert (lacking.verdict, f"lacks: arm = {control}." in lacking.words) == (UNDECIDED, True)


def test_too_few_runs_or_no_spread_decide_nothing(pools):
    for runs in (0, 1, 7):
        assert f"{UNDECIDED}. A verdict takes at least 8" in examined(arms(pools, runs, ["evolved"])).words
    alike = arms(pools)
    alike["evolved"]["sign_excess"][:] = 0
    assert f"{UNDECIDED}. All 100 runs have the same" in examined(alike).words


def test_a_small_subset_gets_no_interval_and_the_verdict_says_so(pools):
    test = examined(arms(pools, 12, ["evolved"]))
    assert {(each.runs >= 8, np.isnan(each.low)) for each in test.measures} == {(True, False), (False, True)}
    assert "give no interval" in test.words


def test_the_table_of_an_unfinished_run_has_no_final_verdict(pools):
    evidence = Made(**arms(pools, planted=["evolved"]))
    evidence.provisional = True
    assert set(falsify(evidence).frame["verdict"]) == {"supported, so far"}


@pytest.mark.parametrize("where", ["evolved", "unrelated"])
def test_a_failed_trial_withholds_the_verdict_and_says_why(pools, where):
    given = arms(pools, planted=["evolved"])
    fail(given[where], 3)
    test = examined(given)
    assert (test.verdict, "1 of its trials failed: it broke" in test.words) == (UNDECIDED, True)
    assert np.isnan(test.deciding[-1].mean)
    assert np.isnan(summarise(Made(), given[where], "e_to_i").mean)


def test_the_measures_are_what_they_are_named(pools):
    given = arms(pools)
    own = {name: values.ravel() for name, values in given["evolved"].items()}
    test = examined(given)
    found = {each.measure: (each.mean, each.runs) for each in test.measures}
    middle = [abs(own[name] - stats.scoreatpercentile(own[name], [25, 75]).mean()) for name in ("raw", "nodes")]
    alike = (middle[0] <= stats.iqr(own["raw"]) / 2) & (middle[1] <= stats.iqr(own["nodes"]) / 2)
    expected = {
        "excess - unselected": own["sign_excess"] - given["unselected"]["sign_excess"].ravel(),
        "agreement - unrelated": own["sign_agreement"] - given["unrelated"]["sign_agreement"].ravel(),
        "excess, matched": own["sign_excess"][alike],
        "agreement, highest errors": own["sign_agreement"][own["raw"] > np.quantile(own["raw"], 0.75)],
    }
    for name, values in expected.items():
        assert found[name] == pytest.approx((values.mean(), len(values)))

    assert (
        f"{alike.sum()} runs of matched error and size, the excess is {found['excess, matched'][0]:+.2f}" in test.words
    )
    missing = [np.isnan(own[flow]).sum() for flow in ("e_to_e", "e_to_i", "i_to_e")]
    assert f"{sum(missing)} of 300 entries had no edge" in test.words
    entry = summarise(Made(), given["evolved"], "e_to_i")
    assert (entry.mean, entry.missing) == (pytest.approx(np.nanmean(own["e_to_i"])), missing[1])
    assert entry.runs == 100 - missing[1] < 100


def test_controls_are_found_by_their_settings():
    conditions = {
        "long": {"steps": 300},
        "short": {"steps": 50},
        "start": {"arm": "unexposed"},
        "grown": {"arm": "unselected", "steps": 50},
        "apart": {"arm": "unrelated", "steps": 300, "slow_factor": 2},
    }
    tables = {"models": {"pdne": {}}, "tasks": {"wilson_cowan": {}}, "sweep": {"leak": [0.2, 0.4]}}
    cells = resolve({"name": "x", "conditions": conditions, **tables}).cells
    found = [[(each.condition, each.point["leak"]) for each in controls(cell, cells)] for cell in cells]
    assert found[0] == [("start", 0.2), ("apart", 0.2)]
    assert found[6] == [("start", 0.4), ("grown", 0.4)]
